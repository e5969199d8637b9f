package fastpath

import (
	"crypto/sha256"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// signature is equal for pods that one plugin cannot tell apart.
//
// Upstream's SignPod is too coarse for this. It leaves out a host port's protocol
// and address, and the default requests with which NodeResourcesFit scores.
type signature [sha256.Size]byte

// podProjection returns a pod with only the fields that a plugin reads. The result may share them with the argument.
type podProjection func(*corev1.Pod) *corev1.Pod

func (project podProjection) sign(pod *corev1.Pod) (signature, error) {
	encoded, err := project(pod).Marshal() // It sorts the keys of maps.
	return sha256.Sum256(encoded), err
}

func nodeAffinityOf(pod *corev1.Pod) *corev1.Pod {
	read := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: pod.Spec.NodeSelector}}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		read.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity.NodeAffinity}
	}
	return read
}

func hostPortsOf(pod *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: schedutil.GetHostPorts(pod)}}}}
}

// declaredInputsOf keeps all that a built-in plugin with these inputs, or a resource plugin, may read. It lists the fields
// to drop rather than those to keep, so a field that Kubernetes adds is part of the signature.
func declaredInputsOf(inputs plugin.Inputs) podProjection {
	return func(pod *corev1.Pod) *corev1.Pod {
		read := &corev1.Pod{Spec: *pod.Spec.DeepCopy(), Status: *pod.Status.DeepCopy()}
		trim.Trimmer{}.Pod(read)
		read.ObjectMeta = declaredMetadata(pod, inputs)

		spec, status := &read.Spec, &read.Status
		spec.TopologySpreadConstraints, spec.ResourceClaims, spec.Volumes = nil, nil, nil
		for container := range podutil.ContainerIter(spec, podutil.AllContainers) {
			container.Image = ""
		}
		if spec.Affinity != nil {
			spec.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
		}
		status.NominatedNodeName, status.ObservedGeneration, status.ResourceClaimStatuses = "", 0, nil
		return read
	}
}

func declaredMetadata(pod *corev1.Pod, inputs plugin.Inputs) metav1.ObjectMeta {
	var read metav1.ObjectMeta
	for _, key := range inputs.PodLabels {
		if value, ok := pod.Labels[key]; ok {
			metav1.SetMetaDataLabel(&read, key, value)
		}
	}
	if inputs.Workload {
		read.Namespace = pod.Namespace
		if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
			read.OwnerReferences = []metav1.OwnerReference{*controller}
		}
	}
	return read
}
