package load_test

import (
	"context"
	"math"
	"slices"
	"sort"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/controller"
)

// replica is a running pod.
type replica struct {
	*corev1.Pod
	node              *node
	revision, ordinal int
	// factor is how much its revision uses, as a multiple of the workload's mean. cpuFactor is how much more CPU this pod uses.
	factor, cpuFactor float64
}

func (r *replica) ready() bool {
	return r.Status.ContainerStatuses[0].Ready
}

// reconcile stands in for a workload's controllers and for the kubelets. It returns the number of pods that fit nowhere.
func (s *simulation) reconcile(ctx context.Context, tb testing.TB, d *workload, wanted change) (pending int) {
	var old, ready int
	for _, r := range s.replicas[d] {
		if !r.ready() && s.clock.Since(r.CreationTimestamp.Time) >= startupTime {
			r.Pod = s.replace(ctx, tb, r.Pod, running(r.Pod, r.CreationTimestamp.Time, true))
		}
		if r.revision != wanted.revision {
			old++
		}
		if r.ready() {
			ready++
		}
	}
	surge := 0
	switch {
	case d.stateful && wanted.replicas > 0:
		// It replaces one pod at a time, the highest ordinal first.
		if old > 0 && ready == wanted.replicas {
			s.stop(ctx, tb, d, func(r *replica) bool { return r.ordinal == old-1 })
		}
	case old > 0:
		// A Deployment removes an old pod only once a new one is Ready.
		old -= s.scaleIn(ctx, tb, d, min(old, ready-wanted.replicas), func(r *replica) bool { return r.revision != wanted.revision })
		surge = min(old, (wanted.replicas+3)/4)
	default:
		s.scaleIn(ctx, tb, d, len(s.replicas[d])-wanted.replicas, func(*replica) bool { return true })
	}
	for range wanted.replicas + surge - len(s.replicas[d]) {
		if !s.create(ctx, tb, d, wanted) {
			pending++
		}
	}
	return pending
}

// scaleIn removes pods in the order of the ReplicaSet controller, and returns how many.
func (s *simulation) scaleIn(ctx context.Context, tb testing.TB, d *workload, count int, eligible func(*replica) bool) int {
	if count <= 0 {
		return 0
	}
	onNode, ranked := map[*node]int{}, controller.ActivePodsWithRanks{Now: metav1.NewTime(s.clock.Now())}
	for _, r := range s.replicas[d] {
		onNode[r.node]++
	}
	for _, r := range s.replicas[d] {
		if eligible(r) {
			ranked.Pods, ranked.Rank = append(ranked.Pods, r.Pod), append(ranked.Rank, onNode[r.node])
		}
	}
	sort.Sort(ranked)
	s.stop(ctx, tb, d, func(r *replica) bool { return slices.Contains(ranked.Pods[:count], r.Pod) })
	return count
}

func (s *simulation) stop(ctx context.Context, tb testing.TB, d *workload, chosen func(*replica) bool) {
	s.replicas[d] = slices.DeleteFunc(s.replicas[d], func(r *replica) bool {
		if chosen(r) {
			s.remove(ctx, tb, r.Pod)
		}
		return chosen(r)
	})
}

// create returns false if the pod fits nowhere.
func (s *simulation) create(ctx context.Context, tb testing.TB, d *workload, wanted change) bool {
	r := &replica{revision: wanted.revision, factor: wanted.factor}
	for slices.ContainsFunc(s.replicas[d], func(other *replica) bool { return other.ordinal == r.ordinal }) {
		r.ordinal++
	}
	s.created++
	pod := d.pod(wanted, r.ordinal, s.created)
	s.addOwner(tb, d.owner(wanted))
	if pod.Spec.NodeName = s.choose(tb, pod); pod.Spec.NodeName == "" {
		return false
	}
	r.node, r.cpuFactor = s.nodes[pod.Spec.NodeName], math.Exp(d.skew*s.random.NormFloat64()-d.skew*d.skew/2)
	r.Pod = s.add(ctx, tb, running(pod, s.clock.Now(), false))
	s.replicas[d] = append(s.replicas[d], r)
	return true
}

// running returns a copy of the pod that was created and started at the given time.
func running(pod *corev1.Pod, since time.Time, ready bool) *corev1.Pod {
	started, own := metav1.NewTime(since), *pod
	own.CreationTimestamp = started
	own.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: &started,
		ContainerStatuses: []corev1.ContainerStatus{{Ready: ready, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}}},
	}
	if ready {
		own.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(since.Add(startupTime))}}
	}
	return &own
}
