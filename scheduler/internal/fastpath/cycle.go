package fastpath

import (
	"context"
	"iter"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// cycle is the framework that upstream's algorithm sees while it chooses a node for one pod.
// Preemption and binding go on with the profile's own framework, from the same state as on the upstream path.
//
// If a filter or score plugin returns an error, the profile's framework repeats the call and reports the error.
type cycle struct {
	framework.Framework
	*profile
	// batchable is true if upstream's batch may suggest a node.
	batchable bool
	// prepareAfterHint is true if the filters are prepared only if the batch suggests none.
	prepareAfterHint bool

	// prepared is true once steps is set. Otherwise the profile's framework filters and scores.
	prepared bool
	steps    []*filterStep
	// lastFiltered is the position of the last node that was filtered.
	lastFiltered atomic.Int64
	// These count the filtered nodes.
	filterHits, filterMisses atomic.Int64
}

var _ spread.FastCycle = (*cycle)(nil)

// RunPreFilterPlugins also prepares the filters, unless only a few nodes will be filtered.
func (c *cycle) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	result, status, narrowedBy := c.indexed.RunPreFilterPlugins(ctx, state, pod)
	switch {
	case !status.IsSuccess():
	case c.prepared:
		// Package spread repeats a search, over more nodes.
	case !result.AllNodes():
		// Each pod of a DaemonSet has a signature of its own, whose results would only evict others from the cache.
		c.metrics.fellBack(reasonNamedNodes)
	case c.batchable:
		c.prepareAfterHint = true
	default:
		c.prepareFilters(ctx, state, pod)
	}
	return result, status, narrowedBy
}

// GetNodeHint leaves the cycle to the profile's framework if upstream's batch suggests a node.
// The batch still refers to the last ranking then, so this cycle must not overwrite c.buffers.
func (c *cycle) GetNodeHint(ctx context.Context, pod *corev1.Pod, signature fwk.PodSignature, state fwk.CycleState, cycleCount int64) string {
	hint := c.indexed.GetNodeHint(ctx, pod, signature, state, cycleCount)
	if hint == "" && c.prepareAfterHint {
		c.prepareFilters(ctx, state, pod)
	}
	return hint
}

// StoreScheduleResults feeds the batch that GetNodeHint asks.
func (c *cycle) StoreScheduleResults(ctx context.Context, signature fwk.PodSignature, hinted, chosen string, others framework.SortedScoredNodes, cycleCount int64) {
	c.indexed.StoreScheduleResults(ctx, signature, hinted, chosen, others, cycleCount)
}

// RunPreScorePlugins uses the pod index.
func (c *cycle) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	return c.indexed.RunPreScorePlugins(ctx, state, pod, nodes)
}

// SelectPods implements spread.FastCycle.
func (c *cycle) SelectPods(namespace string, selector labels.Selector) iter.Seq2[*corev1.Pod, *corev1.Node] {
	return func(yield func(*corev1.Pod, *corev1.Node) bool) {
		for pod, s := range c.nodes.pods.selectedBy(selector, namespace) {
			if !yield(pod.Pod, c.nodes.entries[s].object) {
				return
			}
		}
	}
}

func (c *cycle) finish(pod *corev1.Pod) {
	// The DeviceClass has appeared during the cycle, so some cached results may depend on it.
	if usesDeviceClass(c, pod) {
		c.results.clear()
	}
	c.metrics.count(stepFilter, int(c.filterHits.Load()), int(c.filterMisses.Load()))
	for _, step := range c.steps {
		step.calls.add(int(step.called.Load()))
	}
}
