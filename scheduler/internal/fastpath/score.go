package fastpath

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// RunScorePlugins gives each node upstream's total. It leaves out the plugins' shares of the
// total, which in upstream only extenders and logging at scoreLogLevel read. PluginScores has them.
func (c *cycle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	if c.prepared {
		start := time.Now()
		if c.ranked = c.rank(ctx, pod, nodes); c.ranked {
			metrics.FrameworkExtensionPointDuration.WithLabelValues(metrics.Score, fwk.Success.String(), c.ProfileName()).Observe(metrics.SinceInSeconds(start))
			return c.ranking, nil
		}
		c.metrics.fellBack(reasonError)
	}
	return c.Framework.RunScorePlugins(ctx, state, pod, nodes)
}

// rank fills c.ranking, and reports whether every plugin succeeded.
func (c *cycle) rank(ctx context.Context, pod *corev1.Pod, nodes []fwk.NodeInfo) bool {
	c.scoring = slices.DeleteFunc(slices.Clone(c.scorers), func(p *scorePlugin) bool { return c.state.GetSkipScorePlugins().Has(p.Name()) })
	c.slots = c.nodes.slotsOf(nodes)
	c.taintClasses.divide(c.nodes, c.slots, nodeFields{}, nil)
	// Upstream's batch ranks the nodes for the next pod from their raw scores.
	rawPerNode := 0
	if c.batchable {
		rawPerNode = len(c.scoring)
	}
	c.raw, c.totals = resized(c.raw, len(nodes)*rawPerNode), resized(c.totals, len(nodes))
	clear(c.totals)

	misses := 0
	for i, p := range c.scoring {
		p.classes = c.scoreClassesOf(p, pod)
		called, ok := c.rawScores(ctx, pod, p)
		p.calls.add(called)
		if p.topology != nil {
			c.metrics.count(p.topology.step, len(nodes), called)
		} else if p.countsMisses() {
			misses = max(misses, called)
		}
		for n := 0; c.batchable && n < len(nodes); n++ {
			c.raw[n*rawPerNode+i] = fwk.PluginScore{Name: p.Name(), Score: p.scoreOf(n, c.slots[n])}
		}
		if !ok || !c.normalize(ctx, pod, p) {
			return false
		}
		p.addTo(c.totals, c.slots)
	}
	c.metrics.count(stepScore, len(nodes), misses)

	c.ranking = resized(c.ranking, len(nodes))
	for n, s := range c.slots {
		node, ranked := &c.nodes.entries[s], &c.ranking[n]
		*ranked = fwk.NodePluginScores{Name: node.name, TotalScore: c.totals[n], RawScores: slices.Clip(c.raw[n*rawPerNode:][:rawPerNode])}
		if c.holdsBack {
			// Without the rejected nodes, upstream would start each search elsewhere, and tied nodes would fill in turns.
			ranked.Randomizer = -node.position
		}
	}
	return true
}

// scoreClassesOf returns nil for a plugin that scores each node.
func (c *cycle) scoreClassesOf(p *scorePlugin, pod *corev1.Pod) *classes {
	switch {
	case p.topology != nil:
		return p.topology.score.orNil()
	case p.scope == scopeTaints:
		return &c.taintClasses
	case p.scope == scopeImages:
		return p.divided.divide(c.nodes, c.slots, c.nodes.findImages(&c.imageMatches, pod), &c.imageMatches)
	case p.scope == scopeVolumes && c.volumes != nil, p.scope == scopeDevices && c.state.GetSkipFilterPlugins().Has(p.Name()):
		return &c.taintClasses // Every node scores the same, so any classes will do.
	}
	return nil
}

// rawScores fills p.scores. It returns the number of calls, and whether all succeeded.
func (c *cycle) rawScores(ctx context.Context, pod *corev1.Pod, p *scorePlugin) (called int, ok bool) {
	ok = true
	call := func(node fwk.NodeInfo) int64 {
		called++
		started := startTimer(c.state, called == 1)
		score, status := p.Score(ctx, c.state, pod, node)
		p.calls.observe(started, status)
		ok = ok && status.IsSuccess()
		return score
	}
	switch p.scores = resized(p.scores, len(c.slots)); {
	case p.classes != nil:
		p.scores = p.scores[:len(p.classes.representatives)]
		for class, node := range p.classes.representatives {
			p.scores[class] = call(node)
		}
	case p.formula != nil && c.requests != nil:
		for n, s := range c.slots {
			p.scores[n] = p.formula(&c.nodes.resources[s], c.requests)
		}
	default:
		cached := c.resultsFor(pod, p.Name(), metrics.Score, p.traits)
		for n, s := range c.slots {
			var known bool
			if p.scores[n], known = cached.score(s); !known {
				if p.scores[n] = call(c.nodes.entries[s].viewFor(p.traits)); ok && cached != nil {
					cached.setScore(s, p.scores[n])
				}
			}
		}
	}
	return called, ok
}

// normalize reports whether the plugin left every score in the allowed range.
func (c *cycle) normalize(ctx context.Context, pod *corev1.Pod, p *scorePlugin) bool {
	if extensions := p.ScoreExtensions(); extensions != nil {
		slots := c.slots
		if p.classes != nil {
			slots = p.classes.slots
		}
		c.named = resized(c.named, len(slots))
		for i, s := range slots {
			c.named[i] = fwk.NodeScore{Name: c.nodes.entries[s].name, Score: p.scores[i]}
		}
		if !extensions.NormalizeScore(ctx, c.state, pod, c.named).IsSuccess() {
			return false
		}
		for i := range c.named {
			p.scores[i] = c.named[i].Score
		}
	}
	return !slices.ContainsFunc(p.scores, func(score int64) bool { return score < fwk.MinScore || score > fwk.MaxScore })
}

// scoreOf takes a node's index among the feasible nodes, and its slot.
func (p *scorePlugin) scoreOf(n int, s slot) int64 {
	if p.classes != nil {
		return p.scores[p.classes.of[s]]
	}
	return p.scores[n]
}

func (p *scorePlugin) addTo(sums []int64, slots []slot) {
	if slices.ContainsFunc(p.scores, func(score int64) bool { return score != 0 }) {
		for n, s := range slots {
			sums[n] += p.weight * p.scoreOf(n, s)
		}
	}
}

// AddScores implements spread.FastCycle.
func (c *cycle) AddScores(sums []int64, plugins []string) {
	for _, p := range c.scoring {
		if c.ranked && slices.Contains(plugins, p.Name()) {
			p.addTo(sums, c.slots)
		}
	}
}

// PluginScores returns the weighted scores that make up a node's total, whichever path has scored the node.
// Call it before the next scheduling cycle starts.
func PluginScores(state fwk.CycleState, node *fwk.NodePluginScores) (scores []fwk.PluginScore) {
	data, _ := state.Read(cycleKey)
	c, onFastPath := data.(*cycle)
	if !onFastPath || !c.ranked {
		return node.Scores
	}
	info, _ := c.SnapshotSharedLister().NodeInfos().Get(node.Name) // The cycle has scored only nodes of the snapshot.
	s := c.nodes.listed[c.nodes.positionOf(info, 0)]
	n := slices.Index(c.slots, s)
	for _, p := range c.scoring {
		scores = append(scores, fwk.PluginScore{Name: p.Name(), Score: p.weight * p.scoreOf(n, s)})
	}
	// Package spread replaces a score, or gives one for a plugin that was skipped.
	for _, replaced := range node.Scores {
		if i := slices.IndexFunc(scores, func(s fwk.PluginScore) bool { return s.Name == replaced.Name }); i >= 0 {
			scores[i] = replaced
		} else {
			scores = append(scores, replaced)
		}
	}
	return scores
}
