package fastpath

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// scoreBuffers last from cycle to cycle, because collecting them as garbage would cost more than scoring does.
type scoreBuffers struct {
	// These are in the order of the feasible nodes.
	slots   []slot
	totals  []int64
	missed  []bool
	ranking []fwk.NodePluginScores
	// raw has a sub-slice for each node, with each plugin's raw score.
	raw []fwk.PluginScore
	// normalized has a sub-slice for each plugin, with each node's score from 0 to 100.
	normalized []int8

	// These are for one plugin at a time. scores is by class if the plugin has classes, and by node otherwise.
	scores  fwk.NodeScoreList
	pending []int
}

// RunScorePlugins gives each node upstream's total. It leaves out the plugins' shares of the
// total, which in upstream only extenders and logging at scoreLogLevel read. PluginScores has them.
func (c *cycle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	if !c.prepared {
		return c.Framework.RunScorePlugins(ctx, state, pod, nodes)
	}
	start := time.Now()
	if !c.rank(ctx, state, pod, nodes) {
		c.metrics.fellBack(reasonError)
		return c.Framework.RunScorePlugins(ctx, state, pod, nodes)
	}
	metrics.FrameworkExtensionPointDuration.WithLabelValues(metrics.Score, fwk.Success.String(), c.ProfileName()).Observe(metrics.SinceInSeconds(start))
	return c.buffers.ranking, nil
}

// rank fills c.buffers.ranking, and reports whether every plugin succeeded.
func (c *cycle) rank(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) bool {
	scorers := slices.DeleteFunc(slices.Clone(c.scorers), func(p scorePlugin) bool { return state.GetSkipScorePlugins().Has(p.Name()) })
	// Upstream's batch ranks the nodes for the next pod from their raw scores.
	rawPerNode := 0
	if c.batchable {
		rawPerNode = len(scorers)
	}
	b := &c.buffers
	b.reset(c.nodes, nodes, rawPerNode)
	b.normalized = resized(b.normalized, len(scorers)*len(nodes))
	c.taintClasses.divide(c.nodes, b.slots, nodeFields{}, nil)

	for i := range scorers {
		p := &scorers[i]
		classes := c.scoreClassesOf(p, state, pod)
		if !c.rawScores(ctx, state, pod, p, classes, nodes) {
			return false
		}
		if c.batchable {
			b.keepRaw(p.Name(), classes, i, rawPerNode)
		}
		if !normalize(ctx, state, pod, p, b.scores) {
			return false
		}
		normalized := b.normalized[i*len(nodes):]
		for n := range b.totals {
			score := b.scoreOf(n, classes)
			b.totals[n] += p.weight * score
			normalized[n] = int8(score)
		}
	}
	state.Write(scoreTableKey, &scoreTable{scorers, c.SnapshotSharedLister().NodeInfos(), c.nodes, b.slots, b.normalized})

	misses := 0
	for n, s := range b.slots {
		b.ranking[n] = fwk.NodePluginScores{Name: c.nodes.entries[s].name, TotalScore: b.totals[n], RawScores: slices.Clip(b.raw[n*rawPerNode:][:rawPerNode])}
		if b.missed[n] {
			misses++
		}
	}
	c.metrics.count(stepScore, len(nodes)-misses, misses)
	return true
}

// scoreClassesOf returns nil for a plugin that scores each node.
func (c *cycle) scoreClassesOf(p *scorePlugin, state fwk.CycleState, pod *corev1.Pod) *classes {
	switch {
	case p.topology != nil:
		return p.topology.score.orNil()
	case p.scope == scopeTaints:
		return &c.taintClasses
	case p.scope == scopeImages:
		common := c.nodes.findImages(&c.imageMatches, pod)
		c.imageClasses.divide(c.nodes, c.buffers.slots, common, &c.imageMatches)
		return &c.imageClasses
	case p.scope == scopeClaims && state.GetSkipFilterPlugins().Has(p.Name()):
		return &c.taintClasses // Every node scores the same, so any classes will do.
	}
	return nil
}

// rawScores fills c.buffers.scores, and reports whether the plugin succeeded.
func (c *cycle) rawScores(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, p *scorePlugin, classes *classes, nodes []fwk.NodeInfo) bool {
	b := &c.buffers
	b.pending = b.pending[:0]
	if classes != nil {
		b.scores = resized(b.scores, len(classes.representatives))
		for class, node := range classes.representatives {
			b.scores[class].Name, b.pending = node.Node().Name, append(b.pending, class)
		}
		if p.topology != nil {
			c.metrics.count(p.topology.step, len(nodes)-len(b.scores), len(b.scores))
		}
		return c.scorePending(ctx, state, pod, p, classes.representatives)
	}

	cached := c.resultsFor(pod, p.Name(), metrics.Score, p.traits)
	b.scores = resized(b.scores, len(nodes))
	for n, s := range b.slots {
		score, known := cached.score(s)
		if b.scores[n] = (fwk.NodeScore{Name: c.nodes.entries[s].name, Score: score}); !known {
			b.pending = append(b.pending, n)
		}
	}
	if !c.scorePending(ctx, state, pod, p, nodes) {
		return false
	}
	if cached != nil {
		for _, n := range b.pending {
			cached.setScore(b.slots[n], b.scores[n].Score)
			b.missed[n] = b.missed[n] || p.scope != scopeNodeUsage
		}
	}
	return true
}

// scorePending calls the plugin for the nodes at the indexes in c.buffers.pending, and reports whether it succeeded.
func (c *cycle) scorePending(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, p *scorePlugin, nodes []fwk.NodeInfo) bool {
	b := &c.buffers
	var failed atomic.Bool
	serialIfSmall{c.Framework.Parallelizer()}.Until(ctx, len(b.pending), func(i int) {
		n := b.pending[i]
		started := startTimer(state, i == 0)
		score, status := p.Score(ctx, state, pod, nodes[n])
		p.calls.observe(started, status)
		if b.scores[n].Score = score; !status.IsSuccess() {
			failed.Store(true)
		}
	}, metrics.Score)
	p.calls.add(len(b.pending))
	return !failed.Load() && ctx.Err() == nil
}

// normalize reports whether the plugin left every score in the allowed range.
func normalize(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, p *scorePlugin, scores fwk.NodeScoreList) bool {
	if extensions := p.ScoreExtensions(); extensions != nil && !extensions.NormalizeScore(ctx, state, pod, scores).IsSuccess() {
		return false
	}
	return !slices.ContainsFunc(scores, func(s fwk.NodeScore) bool { return s.Score < fwk.MinScore || s.Score > fwk.MaxScore })
}

func (b *scoreBuffers) reset(t *nodeTable, nodes []fwk.NodeInfo, rawPerNode int) {
	b.slots = t.slotsOf(nodes, b.slots)
	b.totals, b.missed, b.ranking = resized(b.totals, len(nodes)), resized(b.missed, len(nodes)), resized(b.ranking, len(nodes))
	b.raw = resized(b.raw, len(nodes)*rawPerNode)
	clear(b.totals)
	clear(b.missed)
}

// scoreOf returns the current plugin's score for the nth feasible node.
func (b *scoreBuffers) scoreOf(n int, classes *classes) int64 {
	if classes != nil {
		return b.scores[classes.of[b.slots[n]]].Score
	}
	return b.scores[n].Score
}

// keepRaw copies the current plugin's scores to its offset in each node's sub-slice of b.raw.
func (b *scoreBuffers) keepRaw(plugin string, classes *classes, offset, rawPerNode int) {
	for n := range b.slots {
		b.raw[n*rawPerNode+offset] = fwk.PluginScore{Name: plugin, Score: b.scoreOf(n, classes)}
	}
}
