// Package unscheduled watches the pods that wait for a scheduler other than the default one.
package unscheduled

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"plimsoll.dev/plimsoll/internal/eventhandler"
)

// fieldSelector has the API server leave out nearly all of a cluster's pods.
const fieldSelector = "spec.nodeName=,status.phase=Pending,spec.schedulerName!=" + corev1.DefaultSchedulerName

// maxNameLength is the length of a profile's longest name. The API sets no limit on a pod's schedulerName.
const maxNameLength = validation.LabelValueMaxLength

// State is how far a pod has come.
type State uint8

const (
	// Untouched means that no scheduler has written to the pod.
	Untouched State = iota
	// Ineligible means that the pod has a scheduling gate or is being deleted, so that schedulers skip it.
	Ineligible
	// Unschedulable means that a scheduler found no node for the pod at its last attempt.
	Unschedulable
	// Attempted means that a scheduler has nominated a node for the pod, or has reported anything else on it.
	Attempted
)

// Pod is cached in place of the API's type, which is several times as large even when empty.
type Pod struct {
	Namespace, Name string
	UID             types.UID
	// SchedulerName is cut short if it is longer than any profile's name.
	SchedulerName string
	State         State

	resourceVersion string
}

// GetObjectMeta gives an informer what it reads. An embedded ObjectMeta would triple the size of a Pod.
func (p *Pod) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, UID: p.UID, ResourceVersion: p.resourceVersion}
}

func newPod(pod *corev1.Pod) *Pod {
	name := pod.Spec.SchedulerName
	if cut := fmt.Sprintf("%.*s", maxNameLength, name); cut != name {
		name = cut + "..."
	}
	return &Pod{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, SchedulerName: name, State: stateOf(pod), resourceVersion: pod.ResourceVersion}
}

func stateOf(pod *corev1.Pod) State {
	if len(pod.Spec.SchedulingGates) > 0 || pod.DeletionTimestamp != nil {
		return Ineligible
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type != corev1.PodScheduled:
		case condition.Reason == corev1.PodReasonSchedulingGated:
			// The API server sets this reason, and leaves it when the last gate is removed.
		case condition.Reason == corev1.PodReasonUnschedulable:
			return Unschedulable
		default:
			return Attempted
		}
	}
	if pod.Status.NominatedNodeName != "" {
		return Attempted
	}
	return Untouched
}

// NewInformer returns an informer of the unscheduled pods of all namespaces.
func NewInformer(client kubernetes.Interface) (cache.SharedIndexInformer, error) {
	informer := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, nil, func(o *metav1.ListOptions) { o.FieldSelector = fieldSelector })
	return informer, informer.SetTransform(eventhandler.Transform(newPod))
}
