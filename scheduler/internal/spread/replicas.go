package spread

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// minNodes is how many nodes a large workload is spread over. Losing a node then costs it a quarter of its pods.
const minNodes = 4

// replicaLimits keeps a controller's pods off a node that has its share of them, and even over zones.
// The node's share comes first, or a zone of one node would put a third of every workload on that node.
// Neither rule is written on the pod, because upstream's score would send every replica to a node of its own.
func (c *cycle) replicaLimits(pod *corev1.Pod, replicas int) []limit {
	selector := &metav1.LabelSelector{MatchLabels: labels.Set{controllerLabel: workload.Revision(pod)}}
	zones := c.skewLimits(pod, isSoft, corev1.TopologySpreadConstraint{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway,
		NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor), LabelSelector: selector,
	})
	nodes, pods := limit{pods: map[string]int{}}, 0
	if !c.Hypothetical { // A pod that is only moved adds none.
		pods++
	}
	for node := range c.nodesOfPods(pod.Namespace, selector) {
		nodes.pods[node.Name]++
		pods++
	}
	nodes.maxPods = (max(replicas, pods) + minNodes - 1) / minNodes
	return append([]limit{nodes}, zones...)
}

// controllers looks up the controllers whose pods are kept apart.
type controllers struct {
	replicaSets            appslisters.ReplicaSetLister
	statefulSets           appslisters.StatefulSetLister
	replicationControllers corelisters.ReplicationControllerLister
}

func newControllers(factory informers.SharedInformerFactory) *controllers {
	apps := factory.Apps().V1()
	return &controllers{apps.ReplicaSets().Lister(), apps.StatefulSets().Lister(), factory.Core().V1().ReplicationControllers().Lister()}
}

// replicasOf returns the number of pods that the pod's controller is to have, and false for a pod that is not kept apart.
// The number is 0 for a custom controller, or while the informer lacks the controller. That only makes the limit stricter.
func (c *controllers) replicasOf(pod *corev1.Pod) (replicas int, ok bool) {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	switch owner.Kind {
	case "ReplicaSet":
		if set, err := c.replicaSets.ReplicaSets(pod.Namespace).Get(owner.Name); err == nil {
			// A rollout scales the new ReplicaSet up in steps. Going by each step would leave its pods on more nodes than they need.
			desired, _ := strconv.ParseInt(set.Annotations[trim.DesiredReplicasAnnotation], 10, 32)
			replicas = max(int(ptr.Deref(set.Spec.Replicas, 0)), int(desired))
		}
	case "StatefulSet":
		if set, err := c.statefulSets.StatefulSets(pod.Namespace).Get(owner.Name); err == nil {
			replicas = int(ptr.Deref(set.Spec.Replicas, 0))
		}
	case "ReplicationController":
		if controller, err := c.replicationControllers.ReplicationControllers(pod.Namespace).Get(owner.Name); err == nil {
			replicas = int(ptr.Deref(controller.Spec.Replicas, 0))
		}
	default:
		// Pods that run to completion are batch work, which gains nothing from being apart.
		return 0, owner.Kind != "" && !workload.BelongsToNode(pod) && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	}
	return replicas, true
}
