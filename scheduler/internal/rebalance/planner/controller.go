package planner

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/utils/ptr"
)

// Controller is a ReplicaSet, a StatefulSet or a ReplicationController. Only their pods are moved.
type Controller struct {
	ControllerName
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	Replicas int32
	// Available is true if the controller reports that all of its replicas are available and up to date.
	Available bool
	// parent is the UID of the controller's own controller, such as a Deployment.
	parent types.UID
}

// ControllerName identifies a pod's direct controller.
type ControllerName struct {
	Kind, Namespace, Name string
}

func (n ControllerName) String() string { return n.Kind + " " + n.Namespace + "/" + n.Name }

// ControllerNameOf returns the zero name for a pod that has no controller.
func ControllerNameOf(pod *corev1.Pod) ControllerName {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ControllerName{}
	}
	group := appsv1.SchemeGroupVersion
	if owner.Kind == "ReplicationController" {
		group = corev1.SchemeGroupVersion
	}
	if owner.APIVersion != group.String() {
		// Another API group's StatefulSet is not Kubernetes'.
		return ControllerName{owner.APIVersion + " " + owner.Kind, pod.Namespace, owner.Name}
	}
	return ControllerName{owner.Kind, pod.Namespace, owner.Name}
}

// Controllers are by name.
type Controllers map[ControllerName]*Controller

// NewControllers describes the given objects.
func NewControllers(replicaSets []*appsv1.ReplicaSet, statefulSets []*appsv1.StatefulSet, replicationControllers []*corev1.ReplicationController) Controllers {
	all, revisions := Controllers{}, map[types.UID]int{}
	add := func(kind string, meta *metav1.ObjectMeta, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, replicas *int32, observed int64, counts ...int32) {
		c := &Controller{ControllerName: ControllerName{kind, meta.Namespace, meta.Name}, Selector: selector, Template: template, Replicas: ptr.Deref(replicas, 1)}
		if c.Replicas == 0 || template == nil {
			return
		}
		c.Available = meta.DeletionTimestamp == nil && observed == meta.Generation
		for _, count := range counts {
			c.Available = c.Available && count == c.Replicas
		}
		if parent := metav1.GetControllerOfNoCopy(meta); parent != nil && kind != "StatefulSet" {
			c.parent = parent.UID
			revisions[c.parent]++
		}
		all[c.ControllerName] = c
	}
	for _, s := range replicaSets {
		add("ReplicaSet", &s.ObjectMeta, s.Spec.Selector, &s.Spec.Template, s.Spec.Replicas, s.Status.ObservedGeneration, s.Status.Replicas, s.Status.AvailableReplicas)
	}
	for _, s := range statefulSets {
		add("StatefulSet", &s.ObjectMeta, s.Spec.Selector, &s.Spec.Template, s.Spec.Replicas, s.Status.ObservedGeneration, s.Status.Replicas, s.Status.AvailableReplicas, s.Status.UpdatedReplicas)
	}
	for _, c := range replicationControllers {
		add("ReplicationController", &c.ObjectMeta, &metav1.LabelSelector{MatchLabels: c.Spec.Selector}, c.Spec.Template, c.Spec.Replicas, c.Status.ObservedGeneration, c.Status.Replicas, c.Status.AvailableReplicas)
	}
	// A workload that has two revisions with replicas is rolling out.
	for _, c := range all {
		c.Available = c.Available && revisions[c.parent] <= 1
	}
	return all
}

// newPod returns the pod that the controller would submit for admission. The priority is the running pod's, as admission would resolve it.
func (c *Controller) newPod(running *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: c.Template.ObjectMeta, Spec: c.Template.Spec}
	pod.Namespace, pod.GenerateName, pod.OwnerReferences = c.Namespace, c.Name+"-", running.OwnerReferences
	pod.Spec.SchedulerName, pod.Spec.Priority = cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName), running.Spec.Priority
	return pod
}

// Replacement returns the pod that would take a running pod's place. It starts from the running pod, which has what
// admission adds, such as sidecars. The template's demands are added, because a resize or an edit may have set the two apart.
func Replacement(running *corev1.Pod, c *Controller, profile string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: running.ObjectMeta, Spec: *running.Spec.DeepCopy(), Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.UID, pod.Spec.NodeName, pod.Spec.SchedulerName = uuid.NewUUID(), "", profile
	if c == nil {
		return pod
	}
	template := &c.Template.Spec
	pod.Spec.InitContainers = withLargerRequests(pod.Spec.InitContainers, template.InitContainers)
	pod.Spec.Containers = withLargerRequests(pod.Spec.Containers, template.Containers)
	if template.Resources != nil {
		pod.Spec.Resources = new(larger(ptr.Deref(pod.Spec.Resources, corev1.ResourceRequirements{}), *template.Resources))
	}
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, template.NodeSelector)
	if template.Affinity != nil && template.Affinity.NodeAffinity != nil {
		pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
		pod.Spec.Affinity.NodeAffinity = template.Affinity.NodeAffinity
	}
	return pod
}

func withLargerRequests(running, templates []corev1.Container) []corev1.Container {
	for _, template := range templates {
		i := slices.IndexFunc(running, func(c corev1.Container) bool { return c.Name == template.Name })
		if i < 0 {
			i, running = len(running), append(running, template)
		}
		running[i].Resources = larger(running[i].Resources, template.Resources)
	}
	return running
}

// larger gives a template's limit as its request if it has none, as the API server does for a pod.
func larger(running, template corev1.ResourceRequirements) corev1.ResourceRequirements {
	requests := corev1.ResourceList{}
	maps.Copy(requests, template.Limits)
	maps.Copy(requests, template.Requests)
	running.Requests = quota.Max(running.Requests, requests)
	return running
}
