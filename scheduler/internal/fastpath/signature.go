package fastpath

import (
	"crypto/sha256"
	"slices"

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

func resourceFieldsOf(pod *corev1.Pod) *corev1.Pod {
	status := &pod.Status
	hasStatuses := len(status.ContainerStatuses)+len(status.InitContainerStatuses) > 0
	read := withContainers(pod, func(c *corev1.Container) corev1.Container {
		kept := corev1.Container{Resources: corev1.ResourceRequirements{Requests: c.Resources.Requests}, RestartPolicy: c.RestartPolicy}
		if hasStatuses { // The plugin reads the name only to find the container's status.
			kept.Name = c.Name
		}
		return kept
	})
	read.Spec.Overhead, read.Spec.Resources = pod.Spec.Overhead, pod.Spec.Resources
	read.Status = corev1.PodStatus{
		ContainerStatuses: status.ContainerStatuses, InitContainerStatuses: status.InitContainerStatuses,
		AllocatedResources: status.AllocatedResources, Resources: status.Resources,
		NodeAllocatableResourceClaimStatuses: status.NodeAllocatableResourceClaimStatuses,
		Conditions: slices.DeleteFunc(slices.Clone(status.Conditions), func(c corev1.PodCondition) bool {
			return c.Type != corev1.PodResizePending
		}),
	}
	return read
}

// withContainers returns a pod that has only the projections of pod's containers.
func withContainers(pod *corev1.Pod, project func(*corev1.Container) corev1.Container) *corev1.Pod {
	projectAll := func(containers []corev1.Container) []corev1.Container {
		projected := make([]corev1.Container, len(containers))
		for i := range containers {
			projected[i] = project(&containers[i])
		}
		return projected
	}
	return &corev1.Pod{Spec: corev1.PodSpec{InitContainers: projectAll(pod.Spec.InitContainers), Containers: projectAll(pod.Spec.Containers)}}
}

// declaredInputsOf keeps all that a built-in plugin with these inputs may read. It lists the fields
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
