package planner

import (
	"math"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// minGrowth is how much more than their pods the nodes in use must be able to hold. On nodes that are
// packed any tighter, most scale-outs and rollouts would fill an empty node, and a drain would follow each.
const minGrowth = 0.10

// totals are the free resources of the nodes that can take pods. They rule out most drains without a search.
type totals struct {
	unrequested, underTargets load.Amounts
	// used is the nodes' expected load.
	used load.Amounts
}

func (t *totals) add(node *nodeSummary) {
	if !isLeaving(node.Node) && node.load.Measured {
		t.unrequested = t.unrequested.Plus(node.available.Minus(node.requests).Max(load.Amounts{}))
		t.underTargets = t.underTargets.Plus(node.load.Target.Minus(node.load.Expected).Max(load.Amounts{}))
		t.used = t.used.Plus(node.load.Expected)
	}
}

// keepFree sets resources aside for growth, or for the pods that have recently been scaled in if those need more.
// An oscillating HorizontalPodAutoscaler would otherwise have a node emptied and filled in turn.
func (t *totals) keepFree(requests, peakRequests load.Amounts) {
	for _, r := range load.Resources {
		growth := max(minGrowth, peakRequests[r]/max(requests[r], 1)-1)
		t.unrequested[r] -= growth * requests[r]
		t.underTargets[r] -= growth * t.used[r]
	}
}

// without returns the totals once a node's pods, which use moved, are on the other nodes.
func (t totals) without(node *nodeSummary, moved load.Amounts) totals {
	t.unrequested = t.unrequested.Minus(node.available.Max(node.requests))
	for _, r := range load.Resources {
		if !math.IsInf(node.load.Target[r], 1) {
			t.underTargets[r] -= max(node.load.Target[r]-node.load.Expected[r], 0) + moved[r]
		}
	}
	return t
}

func (t totals) fitRequests() bool { return isWithin(load.Amounts{}, t.unrequested) }
func (t totals) fitLoad() bool     { return isWithin(load.Amounts{}, t.underTargets) }
