package spread

import (
	"crypto/rand"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"

	"plimsoll.dev/plimsoll/internal/workload"
)

// controllerLabel exists only in the scheduler's memory. It lets a label selector
// pick the pods of a controller of any kind, without looking the controller up.
//
// A selector takes only keys that a stored pod could have too. So the key is random: no
// stored label is overwritten or taken for it, and no stored selector matches it.
var controllerLabel = "plimsoll.dev/controller-" + rand.Text()

// labelWithController labels every pod, as running pods and those of other schedulers are counted too.
func labelWithController(pod *corev1.Pod) {
	// An informer may pass a pod again, whose labels are shared by then. So nothing is written unless it must be.
	revision := workload.Revision(pod)
	switch current, labelled := pod.Labels[controllerLabel]; {
	case revision != "" && revision != current:
		metav1.SetMetaDataLabel(&pod.ObjectMeta, controllerLabel, revision)
	case revision == "" && labelled:
		delete(pod.Labels, controllerLabel)
	}
}

// peersOf returns the labels that pick the pods of pod's revision of its workload or, for a bare pod, of all
// the Services that select it. It is empty for a pod of neither, and for a pod whose node is already decided.
func peersOf(pod *corev1.Pod, services corelisters.ServiceLister) labels.Set {
	if workload.BelongsToNode(pod) {
		return nil
	}
	if revision := workload.Revision(pod); revision != "" {
		return labels.Set{controllerLabel: revision}
	}
	selecting, _ := helper.GetPodServices(services, pod) // Listing a cache never fails.
	var shared labels.Set
	for _, service := range selecting {
		shared = labels.Merge(shared, service.Spec.Selector)
	}
	return shared
}
