package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// minRelief is the least usage that is worth an eviction, as a share of the node's capacity.
const minRelief = 0.005

// overloadedNodes returns the most overloaded first.
func (p *pass) overloadedNodes() []string {
	excess := func(node *nodeSummary) float64 {
		_, share := node.load.Excess()
		return share
	}
	return p.sortedNodes(
		func(node *nodeSummary) bool { return p.view.Target != nil && excess(node) >= plugin.OverloadMargin },
		func(a, b *nodeSummary) int { return cmp.Compare(excess(b), excess(a)) })
}

// relieve brings a node back to its target with few evictions, or as near to it as other nodes allow.
func (p *pass) relieve(ctx context.Context, name string) (moves []Move, _ []Blocker, _ error) {
	node := p.nodes[name]
	if p.touched.Has(name) || !p.mayEvictFrom(node, v1alpha1.GoalOverloaded) {
		return nil, nil, nil
	}
	resource, excess := node.load.Excess()
	type candidate struct {
		pod   *corev1.Pod
		share float64
	}
	var candidates []candidate
	for _, info := range node.pods {
		pod := info.GetPod()
		if share := p.view.Target.UsageOf(pod)[resource] / node.load.Capacity[resource]; share >= minRelief && p.isMovable(pod) {
			candidates = append(candidates, candidate{pod, share})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.share, b.share), cmp.Compare(a.pod.Name, b.pod.Name))
	})

	for failures := 0; excess > 0 && len(candidates) > 0 && failures < maxFailedMoves; {
		// The smallest pod that is enough, or else the largest.
		i := slices.IndexFunc(candidates, func(c candidate) bool { return c.share >= excess })
		if i < 0 {
			i = len(candidates) - 1
		}
		switch move, err := p.move(ctx, v1alpha1.GoalOverloaded, candidates[i].pod, ""); {
		case err == nil:
			moves, excess = append(moves, move), excess-candidates[i].share
		case !errors.As(err, &noDestinationError{}):
			return nil, nil, err
		default:
			failures++
		}
		candidates = slices.Delete(candidates, i, i+1)
	}
	return moves, nil, nil
}
