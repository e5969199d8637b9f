package guard

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
)

// conflict is why a pod does not fit on a node.
type conflict struct {
	reason reason
	// message completes a sentence that starts with the node. It names no other
	// pod and no total, because those who read this pod's events may not see other pods or nodes.
	message string
}

// namespaceLabelsFunc returns a namespace's labels.
type namespaceLabelsFunc func(namespace string) labels.Set

// findConflict returns nil if a pod fits on a node beside the other pods.
func findConflict(pod *cachedPod, node *cachedNode, others []*cachedPod, labelsOf namespaceLabelsFunc) *conflict {
	for _, other := range others {
		if port := sharedHostPort(pod, other); port != nil {
			return &conflict{reasonHostPort, fmt.Sprintf("has host port %d/%s in use", port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP))}
		}
	}
	for _, short := range noderesources.Fits(podRequesting(pod.requests), nodeInfoOf(node, others), nil, noderesources.ResourceRequestsOptions{}) {
		// A resource that the node does not advertise is an extender's or a DRA driver's to count.
		if short.Capacity > 0 {
			return &conflict{reasonResources, "has insufficient " + string(short.ResourceName)}
		}
	}
	if !node.hasHostname {
		return nil
	}
	for _, other := range others {
		if excludes(pod, other, labelsOf) {
			return &conflict{reasonAntiAffinity, "has a pod that matches this pod's required anti-affinity"}
		}
		if excludes(other, pod, labelsOf) {
			return &conflict{reasonAntiAffinity, "has a pod whose required anti-affinity matches this pod"}
		}
	}
	return nil
}

// sharedHostPort returns a port of the pod that the other pod uses too, or nil.
func sharedHostPort(pod, other *cachedPod) *corev1.ContainerPort {
	if len(pod.hostPorts) == 0 {
		return nil
	}
	used := fwk.HostPortInfo{}
	for _, port := range other.hostPorts {
		used.Add(port.HostIP, string(port.Protocol), port.HostPort)
	}
	for _, port := range pod.hostPorts {
		if used.CheckConflict(port.HostIP, string(port.Protocol), port.HostPort) {
			return &port
		}
	}
	return nil
}

// usersOfHostPorts returns the other pods that use one of the pod's host ports.
func usersOfHostPorts(pod *cachedPod, others []*cachedPod) []*cachedPod {
	return slices.DeleteFunc(slices.Clone(others), func(other *cachedPod) bool { return sharedHostPort(pod, other) == nil })
}

// nodeInfoOf fills in the fields that the resource check reads.
func nodeInfoOf(node *cachedNode, pods []*cachedPod) *framework.NodeInfo {
	info := framework.NewNodeInfo()
	info.Allocatable, info.Pods = node.allocatable, make([]fwk.PodInfo, len(pods))
	for _, pod := range pods {
		info.Requested.MilliCPU += pod.requests.GetMilliCPU()
		info.Requested.Memory += pod.requests.GetMemory()
		info.Requested.EphemeralStorage += pod.requests.GetEphemeralStorage()
		for name, amount := range pod.requests.GetScalarResources() {
			info.Requested.AddScalar(name, amount)
		}
	}
	return info
}

// podRequesting returns a pod with one container that makes the given requests.
func podRequesting(requests fwk.Resource) *corev1.Pod {
	list := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(requests.GetMilliCPU(), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(requests.GetMemory(), resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(requests.GetEphemeralStorage(), resource.BinarySI),
	}
	for name, amount := range requests.GetScalarResources() {
		list[name] = *resource.NewQuantity(amount, resource.DecimalSI)
	}
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: list}}}}}
}

// excludes is true if one of the owner's anti-affinity terms matches the other pod.
func excludes(owner, other *cachedPod, labelsOf namespaceLabelsFunc) bool {
	return slices.ContainsFunc(owner.antiAffinity, func(term fwk.AffinityTerm) bool {
		return term.Matches(&corev1.Pod{ObjectMeta: other.ObjectMeta}, labelsOf(other.Namespace))
	})
}
