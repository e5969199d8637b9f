package trim

import (
	"crypto/sha256"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// These caches hold recently seen values. Nothing changes a cached object, so equal values can be kept once.
var (
	lists, imageNames                 = lru.New(2048), lru.New(8192)
	metas, specs, volumes, affinities = lru.New(2048), lru.New(2048), lru.New(2048), lru.New(2048)
)

// share replaces value by an earlier one that has the same encoding.
func share[T any](seen *lru.Cache, value *T, encoded []byte) {
	key := sha256.Sum256(encoded)
	if earlier, ok := seen.Get(key); ok {
		*value = earlier.(T)
	} else {
		seen.Add(key, *value)
	}
}

// encode sorts the keys of maps. Kubernetes' generated encoders cannot fail.
func encode(message interface{ Marshal() ([]byte, error) }) []byte {
	encoded, _ := message.Marshal()
	return encoded
}

// shareList saves a map of over half a kilobyte, which a pod's status and all its replicas repeat.
func shareList(list *corev1.ResourceList) {
	if len(*list) > 0 {
		share(lists, list, encode(&corev1.ResourceRequirements{Requests: *list}))
	}
}

func shareBoth(resources *corev1.ResourceRequirements) {
	if resources != nil {
		shareList(&resources.Requests)
		shareList(&resources.Limits)
	}
}

func shareNames(image *corev1.ContainerImage) {
	share(imageNames, &image.Names, []byte(strings.Join(image.Names, " ")))
}

// ShareWithReplicas has a trimmed pod use the labels, owners and spec of an equal pod.
// Besides saving memory, that keeps them in the processor's cache while a selector is matched against the replicas.
func ShareWithReplicas(pod *corev1.Pod) {
	meta := metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.GenerateName, Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences}
	share(metas, &meta, encode(&meta))
	pod.Namespace, pod.GenerateName, pod.Labels, pod.Annotations, pod.OwnerReferences = meta.Namespace, meta.GenerateName, meta.Labels, meta.Annotations, meta.OwnerReferences

	// Replicas may differ in their claims, and a DaemonSet's pods differ in their affinity.
	own, spec := pod.Spec, pod.Spec
	spec.NodeName, spec.Volumes, spec.Affinity = "", nil, nil
	share(specs, &spec, encode(&spec))
	share(volumes, &own.Volumes, encode(&corev1.PodSpec{Volumes: own.Volumes}))
	share(affinities, &own.Affinity, encode(&corev1.PodSpec{Affinity: own.Affinity}))
	spec.NodeName, spec.Volumes, spec.Affinity = own.NodeName, own.Volumes, own.Affinity
	pod.Spec = spec
}
