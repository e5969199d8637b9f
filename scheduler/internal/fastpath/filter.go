package fastpath

import (
	"context"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// filterStep is one filter plugin in one cycle. With neither classes nor cached, the plugin is called for every node.
type filterStep struct {
	*filterPlugin
	classes *classes
	byClass []*fwk.Status
	cached  *results
	called  atomic.Int64
}

// prepareFilters calls the plugins that have equivalence classes, and looks up the cached results of the others.
func (c *cycle) prepareFilters(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) {
	c.prepared = true
	c.taintClasses.divide(c.nodes, c.nodes.listed, nodeFields{}, nil)
	for i := range c.filters {
		step := &filterStep{filterPlugin: &c.filters[i]}
		if state.GetSkipFilterPlugins().Has(step.Name()) {
			continue
		}
		switch {
		case step.scope == scopeTaints:
			step.classes = &c.taintClasses
		case step.topology != nil:
			step.classes = step.topology.filter.orNil()
		default:
			step.cached = c.resultsFor(pod, step.Name(), metrics.Filter, step.traits)
		}
		if step.classes != nil && c.filterClasses(ctx, state, pod, step) {
			step.calls.add(len(step.byClass))
			continue
		}
		c.steps = append(c.steps, step)
	}
}

// filterClasses fills step.byClass, and reports whether every class passed.
func (c *cycle) filterClasses(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, step *filterStep) (allPassed bool) {
	step.byClass = make([]*fwk.Status, len(step.classes.representatives))
	for class, node := range step.classes.representatives {
		step.byClass[class] = step.call(ctx, state, pod, node)
	}
	if step.topology != nil {
		c.metrics.count(step.topology.step, len(c.nodes.list)-len(step.byClass), len(step.byClass))
	}
	return !slices.ContainsFunc(step.byClass, func(status *fwk.Status) bool { return status != nil })
}

// Parallelizer filters on one goroutine unless some plugin must be called for every node.
// For look-ups, several goroutines would spend more on contending for upstream's counters than they save.
func (c *cycle) Parallelizer() fwk.Parallelizer {
	if !c.prepared || slices.ContainsFunc(c.steps, func(step *filterStep) bool { return step.classes == nil && step.cached == nil }) {
		return c.Framework.Parallelizer()
	}
	return serial{}
}

// RunFilterPluginsWithNominatedPods returns the first rejection in the plugins' order, as upstream does.
func (c *cycle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if c.prepared {
		position := c.nodes.positionOf(node, int(c.lastFiltered.Load())+1)
		c.lastFiltered.Store(int64(position))
		// A nomination reserves resources on a node without changing the node's generation.
		if s := c.nodes.listed[position]; len(c.NominatedPodsForNode(c.nodes.entries[s].name)) == 0 {
			if status := c.filter(ctx, state, pod, node, s); status == nil || status.IsRejected() {
				return status
			}
		}
	}
	return c.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
}

func (c *cycle) filter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo, s slot) (status *fwk.Status) {
	counter := &c.filterHits
	for _, step := range c.steps {
		var known bool
		if status, known = step.lookUp(s); !known {
			status = step.call(ctx, state, pod, node)
			step.store(s, status)
			if step.cached != nil && step.scope != scopeNodeUsage {
				counter = &c.filterMisses
			}
		}
		if status != nil {
			break
		}
	}
	counter.Add(1)
	return status
}

func (step *filterStep) lookUp(s slot) (_ *fwk.Status, known bool) {
	switch {
	case step.classes != nil:
		return step.byClass[step.classes.of[s]], true
	case step.cached != nil:
		return step.cached.status(s)
	}
	return nil, false
}

// store caches neither an error nor a load plugin's rejection. That plugin must see each pod that it rejects, to requeue it later.
func (step *filterStep) store(s slot, status *fwk.Status) {
	if step.cached != nil && (status == nil || status.IsRejected() && step.scope != scopeNodeUsage) {
		step.cached.setStatus(s, status)
	}
}

// call returns nil if the node passes.
func (step *filterStep) call(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	started := startTimer(state, step.called.Add(1) == 1)
	status := step.Filter(ctx, state, pod, node)
	step.calls.observe(started, status)
	if status.IsSuccess() {
		return nil
	}
	return status.WithPlugin(step.Name())
}
