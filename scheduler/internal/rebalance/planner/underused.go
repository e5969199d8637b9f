package planner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// drainableNodes returns the smallest nodes first, because large nodes pack with less waste. Among like nodes, those with the fewest pods come first.
// It also notes the nodes that the totals could do without.
func (p *pass) drainableNodes() []string {
	names := p.sortedNodes(
		func(node *nodeSummary) bool { return !isLeaving(node.Node) },
		func(a, b *nodeSummary) int {
			return cmp.Or(a.Status.Capacity.Cpu().Cmp(*b.Status.Capacity.Cpu()), len(a.pods)-len(b.pods), slices.Compare(a.requests[:], b.requests[:]))
		})
	remaining := p.totals
	for _, name := range names {
		if next := remaining.without(p.nodes[name], p.usageOf(p.nodes[name])); !p.pinned.Has(name) && !p.touched.Has(name) && next.fitRequests() && next.fitLoad() {
			remaining = next
			p.surplus.Insert(name)
		}
	}
	return names
}

func (p *pass) sortedNodes(wanted func(*nodeSummary) bool, order func(a, b *nodeSummary) int) []string {
	nodes := slices.DeleteFunc(slices.Collect(maps.Values(p.nodes)), func(node *nodeSummary) bool { return !wanted(node) })
	slices.SortFunc(nodes, func(a, b *nodeSummary) int { return cmp.Or(order(a, b), cmp.Compare(a.Name, b.Name)) })
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// drain moves all of a node's pods to nodes that stay in use, or none.
func (p *pass) drain(ctx context.Context, name string) (moves []Move, blockers []Blocker, _ error) {
	node := p.nodes[name]
	p.surplus.Delete(name)
	if protects(node.Node, v1alpha1.GoalUnderused) && p.Ignore != v1alpha1.BlockedByDoNotEvict {
		blockers = append(blockers, Blocker{Reason: v1alpha1.BlockedByDoNotEvict})
	}
	for _, info := range node.pods {
		for _, reason := range p.whyNotMovable(info.GetPod()) {
			blockers = append(blockers, Blocker{reason, info.GetPod()})
		}
	}
	remaining := p.totals.without(node, p.usageOf(node))
	switch {
	case len(blockers) > 0:
		return nil, blockers, nil
	case !node.load.Measured || !remaining.fitLoad():
		return nil, nil, nil
	case !remaining.fitRequests():
		return nil, []Blocker{{Reason: v1alpha1.BlockedByRequests}}, nil
	case p.touched.Has(name):
		return nil, nil, nil
	}

	// The largest pods are the hardest to place, so a node that cannot be emptied shows that soon.
	slices.SortFunc(node.pods, func(a, b fwk.PodInfo) int {
		first, second := requestsOf(a), requestsOf(b)
		return cmp.Or(slices.Compare(second[:], first[:]), cmp.Compare(a.GetPod().Name, b.GetPod().Name))
	})
	mark := len(p.view.changes)
	rollBack := func() error { return p.view.with(ctx, func() error { p.view.rollBack(mark); return nil }) }
	for _, info := range node.pods {
		move, err := p.move(ctx, v1alpha1.GoalUnderused, info.GetPod(), "")
		if stuck, ok := errors.AsType[noDestinationError](err); ok {
			if stuck.reason != "" {
				blockers = []Blocker{{stuck.reason, info.GetPod()}}
			}
			return nil, blockers, rollBack()
		} else if err != nil {
			return nil, nil, err
		}
		moves = append(moves, move)
	}
	if wanted, err := p.fitsPendingPod(ctx, name); wanted || err != nil {
		return nil, []Blocker{{Reason: v1alpha1.BlockedByRequests}}, cmp.Or(err, rollBack())
	}
	p.totals = remaining
	return moves, nil, nil
}

// usageOf is what a node's pods would add to other nodes, at least.
func (p *pass) usageOf(node *nodeSummary) (usage load.Amounts) {
	for i := 0; i < len(node.pods) && p.view.Target != nil; i++ {
		usage = usage.Plus(p.view.Target.UsageOf(node.pods[i].GetPod()))
	}
	return usage
}

// checkPendingPods stops a drain that is under way if an unschedulable pod would fit on its node.
func (p *pass) checkPendingPods(ctx context.Context, plan Plan) error {
	if len(p.Unschedulable) == 0 {
		return nil
	}
	mark := len(p.view.changes)
	err := p.view.with(ctx, func() error {
		for _, move := range plan.Moves {
			p.view.remove(move.Pod)
		}
		return nil
	})
	if wanted, searchErr := p.fitsPendingPod(ctx, plan.Name); wanted || searchErr != nil {
		return cmp.Or(searchErr, errors.New("a Pending pod would fit on its node"))
	}
	return cmp.Or(err, p.view.with(ctx, func() error { p.view.rollBack(mark); return nil }))
}

// fitsPendingPod reports whether an unschedulable pod would fit on a node that has been emptied. Emptying it would then save nothing.
func (p *pass) fitsPendingPod(ctx context.Context, name string) (wanted bool, err error) {
	for i := 0; i < len(p.Unschedulable) && !wanted && err == nil; i++ {
		err = p.view.with(ctx, func() error {
			c := hook.NewHypotheticalCycle(p.view.framework(), Replacement(p.Unschedulable[i], nil, p.view.profile))
			found, _, err := p.search(ctx, c, func(node fwk.NodeInfo) bool { return node.Node().Name == name })
			wanted = found != ""
			return err
		})
	}
	return wanted, err
}
