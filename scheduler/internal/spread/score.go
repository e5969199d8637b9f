package spread

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// scorer replaces PodTopologySpread's score with one that holds a pod's limits. It is not safe for concurrent use.
//
// No fixed weight would do. One that outweighs every resource and load scorer also outweighs the pod's own preferences.
type scorer struct {
	// maxScore is PodTopologySpread's highest weighted score.
	maxScore int64
	// preferences are the plugins that score what the pod asks for.
	preferences []string
	targets     []plugin.LoadTarget

	// These buffers are reused by each cycle.
	candidates            []candidate
	excesses              []int
	spreading, preference []int64
}

// candidate is a feasible node.
type candidate struct {
	node fwk.NodeInfo
	// upstreamTotal includes PodTopologySpread's score, and total does not. preference is the part of both that the pod asks for.
	upstreamTotal, total, preference int64
	// excess has how far the pod would take the node over each limit. An earlier limit counts for more than all later ones.
	excess []int
	// exceedsTarget is looked up only if it matters.
	exceedsTarget bool
}

func newScorer(f framework.Framework, builtIn map[string]plugin.Instance) *scorer {
	s := &scorer{maxScore: fwk.MaxScore, preferences: []string{names.NodeAffinity, names.InterPodAffinity, names.TaintToleration, names.DynamicResources}}
	for _, scoring := range f.ListPlugins().Score.Enabled {
		instance := builtIn[scoring.Name]
		if scoring.Name == names.PodTopologySpread {
			s.maxScore = fwk.MaxScore * int64(scoring.Weight)
		}
		if instance.ScoresPreference {
			s.preferences = append(s.preferences, scoring.Name)
		}
		if target, ok := instance.Plugin.(plugin.LoadTarget); ok {
			s.targets = append(s.targets, target)
		}
	}
	return s
}

// rescore changes scores, which are in the order of nodes. It reports whether the best node is within every limit.
func (s *scorer) rescore(f framework.Framework, state fwk.CycleState, pod *corev1.Pod, limits []limit, nodes []fwk.NodeInfo, scores []fwk.NodePluginScores) bool {
	all := s.describe(f, pod, limits, nodes, scores)

	// 1. Upstream's ranking decides how much of the pod's own preferences is met. The limits choose among the nodes that meet as much.
	preference := best(all, 0, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.upstreamTotal, a.upstreamTotal), cmp.Compare(b.preference, a.preference))
	}).preference
	unlimited, chosen := best(all, preference, byTotal), best(all, preference, byExcess)

	// 2. A limit does not move the pod from a node that stays under a load target to one that does not.
	exceedsTarget := func(c *candidate) bool {
		return slices.ContainsFunc(s.targets, func(t plugin.LoadTarget) bool { return t.ExceedsTarget(state, pod, c.node) })
	}
	if exceedsTarget(chosen) && !exceedsTarget(unlimited) {
		for i := range all {
			// unlimited is not asked again: a refresh of the load could otherwise leave no candidate.
			all[i].exceedsTarget = &all[i] != unlimited && exceedsTarget(&all[i])
		}
		chosen = best(all, preference, byExcess)
	}

	// 3. The nodes that exceed the limits no more than the chosen one get the lowest multiple of maxScore that wins. The others get 0.
	reward := s.maxScore * (1 + (best(all, 0, byTotal).total-chosen.total)/s.maxScore)
	rewarded, others := []fwk.PluginScore{{Name: names.PodTopologySpread, Score: reward}}, []fwk.PluginScore{{Name: names.PodTopologySpread}}
	for i := range all {
		score := others
		if !all[i].exceedsTarget && slices.Compare(all[i].excess, chosen.excess) <= 0 {
			score = rewarded
		}
		scores[i].TotalScore, scores[i].Scores = all[i].total+score[0].Score, withScore(scores[i].Scores, score)
	}
	return slices.Max(chosen.excess) == 0
}

func (s *scorer) describe(f framework.Framework, pod *corev1.Pod, limits []limit, nodes []fwk.NodeInfo, scores []fwk.NodePluginScores) []candidate {
	var keys []string
	for i := range limits {
		keys = append(keys, limits[i].topologyKey)
	}
	representatives, classOf := classesOf(f, pod, nodes, keys...)
	s.candidates, s.excesses = s.candidates[:0], s.excesses[:0]
	for _, node := range representatives {
		for i := range limits {
			s.excesses = append(s.excesses, limits[i].excess(node.Node()))
		}
	}
	s.spreading, s.preference = sums(f, s.spreading, scores, names.PodTopologySpread), sums(f, s.preference, scores, s.preferences...)
	for i, node := range nodes {
		total := scores[i].TotalScore
		s.candidates = append(s.candidates, candidate{
			node: node, upstreamTotal: total, total: total - s.spreading[i], preference: s.preference[i], excess: s.excesses[classOf(i)*len(limits):][:len(limits)],
		})
	}
	return s.candidates
}

// best returns the first in order of the candidates that meet a preference and exceed no target.
func best(all []candidate, preference int64, order func(a, b *candidate) int) (first *candidate) {
	for i := range all {
		if c := &all[i]; c.preference >= preference && !c.exceedsTarget && (first == nil || order(c, first) < 0) {
			first = c
		}
	}
	return first
}

func byTotal(a, b *candidate) int {
	return cmp.Compare(b.total, a.total)
}

func byExcess(a, b *candidate) int {
	return cmp.Or(slices.Compare(a.excess, b.excess), byTotal(a, b))
}

// sums adds up some plugins' weighted scores for each node, in buffer's array.
func sums(f framework.Framework, buffer []int64, scores []fwk.NodePluginScores, plugins ...string) []int64 {
	sums := slices.Grow(buffer[:0], len(scores))[:len(scores)]
	clear(sums)
	if fast, ok := f.(FastCycle); ok {
		fast.AddScores(sums, plugins)
	}
	for i := range scores {
		for _, score := range scores[i].Scores {
			if slices.Contains(plugins, score.Name) {
				sums[i] += score.Score
			}
		}
	}
	return sums
}

// withScore puts one plugin's score among a node's. The fast path lists none, so its nodes share the slice one.
func withScore(scores, one []fwk.PluginScore) []fwk.PluginScore {
	if len(scores) == 0 {
		return one
	}
	if i := slices.IndexFunc(scores, func(s fwk.PluginScore) bool { return s.Name == one[0].Name }); i >= 0 {
		scores[i] = one[0]
		return scores
	}
	return append(scores, one...)
}
