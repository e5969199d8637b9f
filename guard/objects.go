package guard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/nomination"
)

// The informers cache the types below in place of the API's. They hold only what the checks read, and never change.

type cachedPod struct {
	metav1.ObjectMeta
	scheduling nomination.Pod
	requests   fwk.Resource
	hostPorts  []corev1.ContainerPort
	// antiAffinity has the required terms whose topology key is the hostname.
	antiAffinity []fwk.AffinityTerm
	// unschedulable is true if the pod's scheduler found no node at its last attempt.
	unschedulable bool
}

func newCachedPod(pod *corev1.Pod) *cachedPod {
	cached := &cachedPod{
		ObjectMeta: identityOf(&pod.ObjectMeta),
		scheduling: nomination.PodOf(pod),
		requests:   requestsOf(pod),
		hostPorts:  schedulerutil.GetHostPorts(pod),
		unschedulable: slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
		}),
	}
	cached.Labels = pod.Labels
	// A scheduler does not bind a pod whose terms do not parse, and ignores those of a bound pod.
	terms, _ := fwk.GetAffinityTerms(pod, fwk.GetPodAntiAffinityTerms(pod.Spec.Affinity))
	for _, term := range terms {
		if term.TopologyKey == corev1.LabelHostname {
			cached.antiAffinity = append(cached.antiAffinity, term)
		}
	}
	return cached
}

// requestsOf counts a pod's init containers, its overhead and any resize that is under way.
func requestsOf(pod *corev1.Pod) fwk.Resource {
	// Since Kubernetes 1.36, the kubelet reports the pod's totals with the overhead. Upstream would add it again.
	if overhead := pod.Spec.Overhead; overhead != nil && pod.Status.Resources != nil {
		pod = pod.DeepCopy()
		pod.Status.AllocatedResources = quota.SubtractWithNonNegativeResult(pod.Status.AllocatedResources, overhead)
		pod.Status.Resources.Requests = quota.SubtractWithNonNegativeResult(pod.Status.Resources.Requests, overhead)
	}
	return (&framework.PodInfo{Pod: pod}).CalculateResource().Resource
}

// boundTo returns the pod as it will be after a binding.
func (p cachedPod) boundTo(node string) *cachedPod {
	p.scheduling.Node = node
	return &p
}

type cachedNode struct {
	metav1.ObjectMeta
	allocatable *framework.Resource
	// hasHostname is false if the node lacks the hostname label. No anti-affinity by hostname applies there.
	hasHostname bool
}

func newCachedNode(node *corev1.Node) *cachedNode {
	return &cachedNode{
		ObjectMeta:  identityOf(&node.ObjectMeta),
		allocatable: framework.NewResource(node.Status.Allocatable),
		hasHostname: metav1.HasLabel(node.ObjectMeta, corev1.LabelHostname),
	}
}

type cachedNamespace struct{ metav1.ObjectMeta }

func newCachedNamespace(namespace *corev1.Namespace) *cachedNamespace {
	cached := &cachedNamespace{identityOf(&namespace.ObjectMeta)}
	cached.Labels = namespace.Labels
	return cached
}

type cachedClaim struct {
	metav1.ObjectMeta
	// devices are those that are allocated to the claim. Admin access does not allocate a device.
	devices []allocatedDevice
}

type allocatedDevice struct {
	id        structured.DeviceID
	exclusive bool
}

func newCachedClaim(claim *resourcev1.ResourceClaim) *cachedClaim {
	cached := &cachedClaim{ObjectMeta: identityOf(&claim.ObjectMeta)}
	if claim.Status.Allocation == nil {
		return cached
	}
	for _, result := range claim.Status.Allocation.Devices.Results {
		if !ptr.Deref(result.AdminAccess, false) {
			id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
			cached.devices = append(cached.devices, allocatedDevice{id: id, exclusive: result.ShareID == nil})
		}
	}
	return cached
}

// identityOf keeps the resource version, which informers use to tell an update from a resync.
func identityOf(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion}
}
