package simulate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// mobility decides which running pods a repack can move.
type mobility struct {
	cluster    *snapshot.Snapshot
	namespaces []string
	// eligible caches the result of eligibleNodes, by the text of the selectors.
	eligible map[string]eligibility
}

// eligibility says how many nodes a pod's selectors match. If that is one, only is its name.
type eligibility struct {
	nodes int
	only  string
}

// movablePod is a running pod that a repack places again.
type movablePod struct {
	*corev1.Pod
	workload      *podSource
	requests      fwk.Resource
	eligibleNodes int
}

func newMobility(cluster *snapshot.Snapshot, namespaces []string) *mobility {
	return &mobility{cluster: cluster, namespaces: namespaces, eligible: map[string]eligibility{}}
}

// of returns either a pod that can move, or the reason that it stays.
// A pod stays if the input cannot tell where it could go, so that a gap in the input never frees a node.
func (m *mobility) of(pod *corev1.Pod) (movablePod, StayReason) {
	switch {
	case workload.BelongsToNode(pod):
		return movablePod{}, StayDaemonSetOrStatic
	case len(m.namespaces) > 0 && !slices.Contains(m.namespaces, pod.Namespace):
		return movablePod{}, StayOtherNamespace
	case metav1.GetControllerOfNoCopy(pod) == nil:
		return movablePod{}, StayNoController
	case len(pod.Spec.ResourceClaims) > 0, pod.Status.ExtendedResourceClaimStatus != nil:
		return movablePod{}, StayDevices
	case !m.knowsGroup(pod):
		return movablePod{}, StayUnknownPodGroup
	}
	volumeAffinities, known := m.volumeAffinities(pod)
	if !known {
		return movablePod{}, StayUnknownVolume
	}
	eligible := m.eligibleNodes(pod, volumeAffinities)
	if eligible.only == pod.Spec.NodeName {
		return movablePod{}, StayPinned
	}
	return movablePod{Pod: pod, requests: requestsOf(pod).Resource, eligibleNodes: eligible.nodes}, ""
}

func requestsOf(pod *corev1.Pod) fwk.PodResource {
	return (&framework.PodInfo{Pod: pod}).CalculateResource()
}

func (m *mobility) knowsGroup(pod *corev1.Pod) bool {
	name := dryrun.GroupName(pod)
	_, found := snapshot.Find[*schedulingv1beta1.PodGroup](m.cluster, pod.Namespace, name)
	return name == "" || found && featuregates.Enabled(features.GenericWorkload)
}

// volumeAffinities leaves out ephemeral volumes, which are made anew with the pod.
func (m *mobility) volumeAffinities(pod *corev1.Pod) (affinities []*corev1.NodeSelector, known bool) {
	for i := range pod.Spec.Volumes {
		source := pod.Spec.Volumes[i].PersistentVolumeClaim
		if source == nil {
			continue
		}
		claim, found := snapshot.Find[*corev1.PersistentVolumeClaim](m.cluster, pod.Namespace, source.ClaimName)
		if !found {
			return nil, false
		}
		volume, found := snapshot.Find[*corev1.PersistentVolume](m.cluster, "", claim.Spec.VolumeName)
		if !found {
			return nil, false
		}
		if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			affinities = append(affinities, affinity.Required)
		}
	}
	return affinities, true
}

// eligibleNodes matches the nodes against a pod's nodeSelector, its required node affinity, and that of its volumes.
func (m *mobility) eligibleNodes(pod *corev1.Pod, required []*corev1.NodeSelector) eligibility {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		required = append(required, a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if len(required) == 0 && len(pod.Spec.NodeSelector) == 0 {
		return eligibility{nodes: len(snapshot.Of[*corev1.Node](m.cluster))}
	}
	key := fmt.Sprint(pod.Spec.NodeSelector, required)
	eligible, cached := m.eligible[key]
	if cached {
		return eligible
	}

	type selector interface {
		Match(*corev1.Node) (bool, error)
	}
	selectors := []selector{nodeaffinity.NewRequiredNodeAffinity(pod.Spec.NodeSelector, nil)}
	for _, terms := range required {
		selectors = append(selectors, nodeaffinity.NewLazyErrorNodeSelector(terms))
	}
	for name, node := range snapshot.Of[*corev1.Node](m.cluster) {
		if slices.ContainsFunc(selectors, func(s selector) bool {
			matches, _ := s.Match(node.(*corev1.Node)) // An invalid selector matches nothing, as in the scheduler.
			return !matches
		}) {
			continue
		}
		if eligible = (eligibility{nodes: eligible.nodes + 1}); eligible.nodes == 1 {
			eligible.only = name.Name
		}
	}
	m.eligible[key] = eligible
	return eligible
}
