package fastpath

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// filterStep is one filter plugin in one cycle. With neither classes nor cached, the plugin is called for every node.
type filterStep struct {
	*filterPlugin
	classes *classes
	byClass []*fwk.Status
	cached  *results
	// passes, if set, is true only for nodes that the plugin would pass.
	passes func(*nodeEntry) bool
	called int
	// searches is true if the plugin looks for volumes or devices on each node, which is slow enough for several goroutines.
	searches bool
}

// prepareFilters calls the plugins that have equivalence classes, and looks up the cached results of the others.
func (c *cycle) prepareFilters(ctx context.Context) {
	c.prepared = true
	c.taintClasses.divide(c.nodes, c.nodes.listed, nodeFields{}, nil)
	for _, p := range c.filters {
		if c.state.GetSkipFilterPlugins().Has(p.Name()) {
			continue
		}
		step := &filterStep{filterPlugin: p, classes: c.filterClassesOf(p)}
		if step.classes == nil {
			step.cached = c.resultsFor(c.pod, p.Name(), metrics.Filter, p.traits)
			step.searches = p.scope == scopeVolumes || p.scope == scopeDevices
			if p.scope == scopeVolumeLimits && c.volumes != nil {
				step.passes = c.volumes.farFromLimits(c.SharedInformerFactory())
			}
		} else {
			for _, node := range step.classes.representatives {
				step.byClass = append(step.byClass, c.call(ctx, step, node))
			}
			if p.topology != nil {
				c.metrics.count(p.topology.step, len(c.nodes.list), step.called)
			}
			if !slices.ContainsFunc(step.byClass, func(status *fwk.Status) bool { return status != nil }) {
				p.calls.add(step.called)
				continue
			}
		}
		c.steps = append(c.steps, step)
	}
}

// filterClassesOf returns nil for a plugin that filters each node.
func (c *cycle) filterClassesOf(p *filterPlugin) *classes {
	switch t := c.nodes; {
	case p.topology != nil:
		return p.topology.filter.orNil()
	case p.scope == scopeTaints:
		return &c.taintClasses
	case p.scope == scopeZone:
		return p.divided.divide(t, t.listed, zoneFields, nil)
	case p.scope == scopeVolumes && c.volumes != nil:
		return p.divided.divide(t, t.listed, c.volumes.fields, nil)
	case p.scope == scopeResources && c.requests != nil && !c.requestsScalars:
		c.shortfalls = resized(c.shortfalls, len(t.resources))
		for s := range t.resources {
			c.shortfalls[s] = t.resources[s].shortfall(c.requests)
		}
		return p.divided.divideByNumber(t, t.listed, c.shortfalls, shortfallValues, nil)
	}
	return nil
}

// RunFilterPluginsWithNominatedPods returns the first rejection in the plugins' order, as upstream does.
func (c *cycle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if !c.prepared {
		return c.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	}
	status := c.reporting.status
	if c.reporting.piece == 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.position = c.nodes.positionOf(node, c.position+1)
		status = c.filter(ctx, c.nodes.listed[c.position])
	}
	if status == nil {
		c.feasible++
	}
	return status
}

func (c *cycle) filter(ctx context.Context, s slot) (status *fwk.Status) {
	c.filtered++
	node := &c.nodes.entries[s]
	// A nomination reserves resources on a node without changing the node's generation.
	nominated := c.anyNominated && len(c.NominatedPodsForNode(node.name)) > 0
	for i := 0; i < len(c.steps) && status == nil && !nominated; i++ {
		step := c.steps[i]
		if step.classes != nil {
			status = step.byClass[step.classes.of[s]]
			continue
		}
		var known bool
		if status, known = step.cached.status(s); known || step.passes != nil && step.passes(node) {
			continue
		}
		status = c.call(ctx, step, node.viewFor(step.traits))
		// A load plugin must see each pod that it rejects, to requeue it later.
		if step.cached != nil && (status == nil || status.IsRejected() && step.scope != scopeNodeUsage) {
			step.cached.setStatus(s, status)
		}
	}
	if nominated || status != nil && !status.IsRejected() {
		return c.Framework.RunFilterPluginsWithNominatedPods(ctx, c.state, c.pod, node.NodeInfo)
	}
	return status
}

// call returns nil if the node passes.
func (c *cycle) call(ctx context.Context, step *filterStep, node fwk.NodeInfo) *fwk.Status {
	step.called++
	started := startTimer(c.state, step.called == 1)
	if step.searches {
		c.mu.Unlock()
		defer c.mu.Lock()
	}
	status := step.Filter(ctx, c.state, c.pod, node)
	step.calls.observe(started, status)
	if status.IsSuccess() {
		return nil
	}
	return status.WithPlugin(step.Name())
}

// Parallelizer filters on one goroutine unless a plugin searches. For look-ups, several would spend more on contention than they save.
func (c *cycle) Parallelizer() fwk.Parallelizer {
	switch {
	case !c.prepared || slices.ContainsFunc(c.steps, func(step *filterStep) bool { return step.searches }):
		return c.Framework.Parallelizer()
	case c.holdsBack:
		return c
	}
	return serial{}
}

// verdict is the filter result for one of upstream's pieces of work.
type verdict struct {
	piece  int
	status *fwk.Status
}

// Until filters every node, and holds the rejections back from upstream's algorithm if there are two feasible nodes.
// Upstream would put each in a map that nothing then reads, which costs more than all the filtering.
func (c *cycle) Until(ctx context.Context, nodes int, check workqueue.DoWorkPieceFunc, _ string) {
	// The first node that arrives shows where in the list upstream starts.
	piece := 0
	for before := c.filtered; piece < nodes && c.filtered == before; piece++ {
		check(piece)
	}
	c.rejected = c.rejected[:0]
	for ; piece < nodes; piece++ {
		if c.position++; c.position == nodes {
			c.position = 0
		}
		if v := (verdict{piece, c.filter(ctx, c.nodes.listed[c.position])}); v.status != nil && v.status.IsRejected() {
			c.rejected = append(c.rejected, v)
		} else {
			c.reporting = v
			check(piece)
		}
	}
	if c.feasible > 1 {
		c.heldBack = len(c.rejected)
	} else {
		for _, c.reporting = range c.rejected {
			check(c.reporting.piece)
		}
	}
	c.reporting = verdict{}
}

// serial does all pieces of work on the calling goroutine.
type serial struct{}

func (serial) Until(ctx context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for i := 0; i < pieces && ctx.Err() == nil; i++ {
		work(i)
	}
}
