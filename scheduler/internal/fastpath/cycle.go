package fastpath

import (
	"context"
	"iter"
	"sync"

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
	// state and pod are those of the last PreFilter.
	state fwk.CycleState
	pod   *corev1.Pod
	// requests and volumes are nil if the pod's are not of the simple kind.
	requests        *requests
	requestsScalars bool
	volumes         *boundVolumes
	anyNominated    bool

	// batchable is true if upstream's batch may suggest a node.
	batchable bool
	// prepareAfterHint is true if the filters are prepared only if the batch suggests none.
	prepareAfterHint bool
	// prepared is true once steps is set. Otherwise the profile's framework filters and scores.
	prepared bool
	// holdsBack is true if Until filters the nodes. heldBack counts the rejections that it has kept from upstream.
	holdsBack bool
	heldBack  int

	// mu is held while a node is filtered, except during a call of a plugin that searches.
	mu    sync.Mutex
	steps []*filterStep
	// position is that of the last node that was filtered.
	position           int
	filtered, feasible int
	// reporting is set while Until hands a result to upstream.
	reporting verdict

	// ranked is true if scoring has the plugins' scores for the nodes in slots.
	ranked  bool
	scoring []*scorePlugin
	slots   []slot
}

const cycleKey fwk.StateKey = "plimsoll.dev/fast-path"

// Clone implements fwk.StateData.
func (c *cycle) Clone() fwk.StateData { return c }

var _ spread.FastCycle = (*cycle)(nil)

// RunPreFilterPlugins also prepares the filters, unless only a few nodes will be filtered.
func (c *cycle) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	c.state, c.pod = state, pod
	c.requests, c.requestsScalars = requestsOf(pod)
	if c.bindsVolumes {
		c.volumes = boundVolumesOf(c.SharedInformerFactory(), pod)
	}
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
		c.prepareFilters(ctx)
	}
	return result, status, narrowedBy
}

// GetNodeHint leaves the cycle to the profile's framework if upstream's batch suggests a node.
// The batch still refers to the last ranking then, so this cycle must not overwrite it.
func (c *cycle) GetNodeHint(ctx context.Context, pod *corev1.Pod, signature fwk.PodSignature, state fwk.CycleState, cycleCount int64) string {
	hint := c.indexed.GetNodeHint(ctx, pod, signature, state, cycleCount)
	if hint == "" && c.prepareAfterHint {
		c.prepareFilters(ctx)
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
			if c.selected.addNode(s); !yield(pod.Pod, c.nodes.entries[s].object) {
				return
			}
		}
	}
}

// Classes implements spread.FastCycle.
func (c *cycle) Classes(pod *corev1.Pod, nodes []fwk.NodeInfo, topologyKeys []string) ([]fwk.NodeInfo, func(int) int) {
	fields, slots := nodeAffinityFields(&pod.Spec), c.nodes.slotsOf(nodes)
	for _, key := range topologyKeys {
		fields = fields.withTopologyKey(c.nodes, key)
	}
	classes := c.spreadClasses.divide(c.nodes, slots, fields, &c.selected)
	return classes.withSecondMembers(c.nodes, slots, topologyKeys), func(i int) int { return int(classes.of[slots[i]]) }
}

func (c *cycle) finish(pod *corev1.Pod) {
	// The DeviceClass has appeared during the cycle, so some cached results may depend on it.
	if usesDeviceClass(c, pod) {
		clear(c.results.entries)
	}
	misses := 0
	for _, step := range c.steps {
		if step.calls.add(step.called); step.cached != nil && step.countsMisses() {
			misses = max(misses, step.called)
		}
	}
	c.metrics.count(stepFilter, c.filtered, misses)
}
