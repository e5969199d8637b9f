package rebalance

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// maxUnschedulable bounds the searches that unschedulable pods add to each drain.
const maxUnschedulable = 20

// listers read the scheduler's informers. Listing a cache cannot fail.
type listers struct {
	pods                   corelisters.PodLister
	nodes                  corelisters.NodeLister
	replicaSets            appslisters.ReplicaSetLister
	statefulSets           appslisters.StatefulSetLister
	replicationControllers corelisters.ReplicationControllerLister
	disruptionBudgets      policylisters.PodDisruptionBudgetLister
}

func newListers(factory informers.SharedInformerFactory) listers {
	core, apps := factory.Core().V1(), factory.Apps().V1()
	return listers{
		core.Pods().Lister(), core.Nodes().Lister(), apps.ReplicaSets().Lister(), apps.StatefulSets().Lister(),
		core.ReplicationControllers().Lister(), factory.Policy().V1().PodDisruptionBudgets().Lister(),
	}
}

func (l listers) controllers(namespace string) planner.Controllers {
	replicaSets, _ := l.replicaSets.ReplicaSets(namespace).List(labels.Everything())
	statefulSets, _ := l.statefulSets.StatefulSets(namespace).List(labels.Everything())
	replicationControllers, _ := l.replicationControllers.ReplicationControllers(namespace).List(labels.Everything())
	return planner.NewControllers(replicaSets, statefulSets, replicationControllers)
}

// controllerOf looks up one controller, and so cannot tell whether its workload has other revisions.
func (l listers) controllerOf(pod *corev1.Pod) *planner.Controller {
	name := planner.ControllerNameOf(pod)
	return planner.NewControllers(
		found[*appsv1.ReplicaSet](l.replicaSets.ReplicaSets(pod.Namespace).Get(name.Name)),
		found[*appsv1.StatefulSet](l.statefulSets.StatefulSets(pod.Namespace).Get(name.Name)),
		found[*corev1.ReplicationController](l.replicationControllers.ReplicationControllers(pod.Namespace).Get(name.Name)))[name]
}

func found[T any](object T, err error) []T {
	if err != nil {
		return nil
	}
	return []T{object}
}

func (l listers) budgets(namespace string) []*policyv1.PodDisruptionBudget {
	budgets, _ := l.disruptionBudgets.PodDisruptionBudgets(namespace).List(labels.Everything())
	return budgets
}

// current returns the informer's version of a pod, or nil if the pod is gone or is terminating.
func (l listers) current(pod *corev1.Pod) *corev1.Pod {
	current, err := l.pods.Pods(pod.Namespace).Get(pod.Name)
	if err != nil || current.UID != pod.UID || current.DeletionTimestamp != nil {
		return nil
	}
	return current
}

// unschedulable returns one pod of each workload for which some scheduler has found no node.
func (l listers) unschedulable() (pods []*corev1.Pod) {
	all, _ := l.pods.List(labels.Everything())
	seen := sets.New[workload.Workload]()
	for _, pod := range all {
		if pod.Spec.NodeName != "" || !workload.KeepsNodeInUse(pod) || seen.Has(workload.Of(pod)) || len(pods) == maxUnschedulable {
			continue
		}
		if _, scheduled := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled); scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable {
			pods = append(pods, pod)
			seen.Insert(workload.Of(pod))
		}
	}
	return pods
}
