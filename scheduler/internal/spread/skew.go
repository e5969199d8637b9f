package spread

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

const skewKey fwk.StateKey = "plimsoll.dev/skew"

// Skew has the pod counts per domain for each of one pod's spread constraints. It covers
// the pod's own constraints or the profile's defaults, both hard and soft.
type Skew struct {
	limits []limit
}

// SkewOf counts the pods in the scheduler's snapshot. It runs a cycle only as far as this package's hook, so that the fast path's index is used.
func SkewOf(ctx context.Context, s *hook.Scheduler, f framework.Framework, pod *corev1.Pod) (*Skew, error) {
	skew, c := &Skew{}, hook.NewHypotheticalCycle(f, pod)
	c.State.Write(skewKey, skew)
	_, err := s.Choose(ctx, c)
	return skew, err
}

// wantedSkew returns the Skew that a cycle is to fill in, or nil.
func wantedSkew(c *hook.Cycle) *Skew {
	wanted, _ := c.State.Read(skewKey)
	skew, _ := wanted.(*Skew)
	return skew
}

// countsOwnPod is false for a constraint whose skew does not depend on where the pod runs.
func countsOwnPod(c corev1.TopologySpreadConstraint, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// Clone implements fwk.StateData.
func (s *Skew) Clone() fwk.StateData { return s }

// IsCrowded reports whether one of the node's domains holds more pods than a constraint allows.
func (s *Skew) IsCrowded(node *corev1.Node) bool {
	return slices.ContainsFunc(s.limits, func(l limit) bool {
		domain, ok := l.domainOf(node)
		return ok && l.pods[domain] > l.maxPods
	})
}

// Comparison returns a function that compares a node with from, as the place for a pod that is not counted.
// A node is better if it is better for some constraint, and worse if it is worse for some constraint. It may be both.
func (s *Skew) Comparison(from *corev1.Node) func(to *corev1.Node) (better, worse bool) {
	before := make([]int, len(s.limits))
	for i := range s.limits {
		before[i] = s.limits[i].cost(from)
	}
	return func(to *corev1.Node) (better, worse bool) {
		for i := range s.limits {
			after := s.limits[i].cost(to)
			better, worse = better || after < before[i], worse || after > before[i]
		}
		return better, worse
	}
}

// cost is -1 for the only emptiest domain while another domain is over the limit, because a pod there raises the limit. Otherwise it is excess.
func (l *limit) cost(node *corev1.Node) int {
	if domain, ok := l.domainOf(node); ok && l.emptiest != nil && domain == *l.emptiest && l.anyCrowded {
		return -1
	}
	return l.excess(node)
}
