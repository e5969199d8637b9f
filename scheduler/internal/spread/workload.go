package spread

import (
	"crypto/rand"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
)

// controllerLabel exists only in the scheduler's memory. It lets a label selector
// pick the pods of a controller of any kind, without looking the controller up.
//
// A selector takes only keys that a stored pod could have too. So the key is random: no
// stored label is overwritten or taken for it, and no stored selector matches it.
var controllerLabel = "plimsoll.dev/controller-" + rand.Text()

// labelWithController labels every pod, as running pods and those of other schedulers are counted too.
func labelWithController(pod *corev1.Pod) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, controllerLabel, controllerID(owner))
	} else {
		delete(pod.Labels, controllerLabel)
	}
}

// controllerID is a digest, because an owner reference may hold text that a label value may not.
func controllerID(owner *metav1.OwnerReference) string {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(owner.Kind + "/" + owner.Name + "/" + string(owner.UID))) // A hash's Write never fails.
	return strconv.FormatUint(digest.Sum64(), 36)
}

// workloadOf returns the labels that pick the pods of pod's controller or, for a
// bare pod, of all the Services that select it. It is empty for a pod of neither,
// and for a DaemonSet's, whose node is already decided.
func workloadOf(pod *corev1.Pod, services corelisters.ServiceLister) labels.Set {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		if owner.Kind == "DaemonSet" {
			return nil
		}
		return labels.Set{controllerLabel: controllerID(owner)}
	}
	selecting, _ := helper.GetPodServices(services, pod) // Listing a cache never fails.
	var shared labels.Set
	for _, service := range selecting {
		shared = labels.Merge(shared, service.Spec.Selector)
	}
	return shared
}
