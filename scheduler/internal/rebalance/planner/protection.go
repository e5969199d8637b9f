package planner

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/pkg/apis/scheduling"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// Users have already marked what must not move, for the tools that own these keys.
const (
	doNotDisrupt            = "karpenter.sh/do-not-disrupt"
	safeToEvict             = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	safeToEvictLocalVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	scaleDownDisabled       = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	preferNoEviction        = "descheduler.alpha.kubernetes.io/prefer-no-eviction"
	removalDisabled         = "autoscaling.cast.ai/removal-disabled"
)

// KeepInputs has a trimmer keep what planning reads.
func KeepInputs(t *trim.Trimmer) {
	t.ForRebalancing = true
	t.PodAnnotations = append(t.PodAnnotations, doNotDisrupt, safeToEvict, safeToEvictLocalVolumes, preferNoEviction, removalDisabled)
	t.PodAnnotations = append(t.PodAnnotations, podgroup.ThirdPartyKeys...)
	t.NodeAnnotations = append(t.NodeAnnotations, doNotDisrupt, scaleDownDisabled, removalDisabled)
}

// removalTaints are what autoscalers put on a node that they are about to remove.
var removalTaints = []string{"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted"}

// isMarked takes any value but "false" for a mark, such as Karpenter's durations. Some tools also read their key as a label.
func isMarked(meta *metav1.ObjectMeta, keys ...string) bool {
	for _, key := range keys {
		for _, in := range []map[string]string{meta.Annotations, meta.Labels} {
			if value, ok := in[key]; ok && !strings.EqualFold(value, "false") {
				return true
			}
		}
	}
	return false
}

// isLeaving reports whether a node is cordoned, not Ready or being removed. No pod is moved from or to such a node.
func isLeaving(node *corev1.Node) bool {
	return node.Spec.Unschedulable || node.DeletionTimestamp != nil ||
		slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable || slices.Contains(removalTaints, t.Key)
		})
}

// protects reports whether a node is marked against a goal.
func protects(node *corev1.Node, goal v1alpha1.RebalancingGoal) bool {
	return isMarked(&node.ObjectMeta, doNotDisrupt, removalDisabled) || goal == v1alpha1.GoalUnderused && isMarked(&node.ObjectMeta, scaleDownDisabled)
}

// Immovable returns the reasons that last for a pod's whole life. c is nil if the pod has no such controller.
func Immovable(pod *corev1.Pod, c *Controller, evictLastReplica bool) (reasons []v1alpha1.BlockedReason) {
	if c == nil || c.Template.Spec.NodeName != "" || len(c.Template.Spec.SchedulingGates) > 0 || inGang(pod) || hasDevices(pod) || hasLocalData(pod) {
		reasons = append(reasons, v1alpha1.BlockedByPinned)
	}
	if isMarked(&pod.ObjectMeta, doNotDisrupt, preferNoEviction, removalDisabled) || strings.EqualFold(pod.Annotations[safeToEvict], "false") ||
		corev1helpers.PodPriority(pod) >= scheduling.SystemCriticalPriority {
		reasons = append(reasons, v1alpha1.BlockedByDoNotEvict)
	}
	if c != nil && c.Replicas == 1 && !evictLastReplica {
		reasons = append(reasons, v1alpha1.BlockedByLastReplica)
	}
	return reasons
}

func inGang(pod *corev1.Pod) bool {
	return pod.Spec.SchedulingGroup != nil || podgroup.ThirdPartyKey(pod) != ""
}

func hasDevices(pod *corev1.Pod) bool {
	requestsDevice := func(c corev1.Container) bool {
		for name := range c.Resources.Limits { // An extended resource must have a limit.
			if v1helper.IsExtendedResourceName(name) {
				return true
			}
		}
		return false
	}
	return len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Containers, requestsDevice) || slices.ContainsFunc(pod.Spec.InitContainers, requestsDevice)
}

// hasLocalData follows Cluster Autoscaler's rule, and also counts generic ephemeral volumes, which are deleted with the pod.
func hasLocalData(pod *corev1.Pod) bool {
	return pod.Annotations[safeToEvict] != "true" && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		isLocal := v.HostPath != nil || v.Ephemeral != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory
		return isLocal && !slices.Contains(strings.Split(strings.ReplaceAll(pod.Annotations[safeToEvictLocalVolumes], " ", ""), ","), v.Name)
	})
}

// budget is a PodDisruptionBudget, ready to be matched against pods.
type budget struct {
	selector       labels.Selector
	allowsEviction bool
}

func budgetsByNamespace(all []*policyv1.PodDisruptionBudget) map[string][]budget {
	budgets := map[string][]budget{}
	for _, b := range all {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil { // The Eviction API ignores the others too.
			budgets[b.Namespace] = append(budgets[b.Namespace], budget{selector, b.Status.DisruptionsAllowed > 0})
		}
	}
	return budgets
}

// whyNotMovable returns every reason why a pod may not be evicted now. None means that it may.
func (p *pass) whyNotMovable(pod *corev1.Pod) []v1alpha1.BlockedReason {
	name := ControllerNameOf(pod)
	c := p.Controllers[name]
	reasons := Immovable(pod, c, p.EvictLastReplica)
	if c != nil && !p.isRouted(c, pod) {
		reasons = append(reasons, v1alpha1.BlockedByOtherScheduler)
	}
	budgets := slices.DeleteFunc(slices.Clone(p.budgets[pod.Namespace]), func(b budget) bool { return !b.selector.Matches(labels.Set(pod.Labels)) })
	// A move that is under way uses up the workload's budget, but only until it is done.
	unavailable := c != nil && !p.moving.Has(name) && (!c.Available || len(p.pods[name]) != int(c.Replicas) || len(budgets) == 1 && !budgets[0].allowsEviction)
	// The Eviction API refuses a pod that has two budgets.
	if unavailable || len(budgets) > 1 {
		reasons = append(reasons, v1alpha1.BlockedByDisruptionBudget)
	}
	return slices.DeleteFunc(reasons, func(r v1alpha1.BlockedReason) bool { return r == p.Ignore })
}

func (p *pass) isRouted(c *Controller, running *corev1.Pod) bool {
	routed, known := p.routed[c]
	if !known {
		routed = p.WouldSchedule(c.newPod(running))
		p.routed[c] = routed
	}
	return routed
}
