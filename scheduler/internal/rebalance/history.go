package rebalance

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// quietWindows is for how many stabilization windows scaled-in pods are expected back, and an emptied node is not emptied again.
const quietWindows = 6

// history is what one pass leaves for the next. A new leader starts without it, which only delays moves.
type history struct {
	nextPass time.Time
	// since has the subjects that had a plan whenever they were looked at, and when they first had one.
	since map[planner.Subject]time.Time
	// unplanned has the subjects that were looked at in vain, and why. Passes skip them until all others have had their turn.
	unplanned map[planner.Subject]v1alpha1.BlockedReason
	// lastIncomplete is when a pass last ran out of effort.
	lastIncomplete time.Time

	// routed saves evaluating the routing policy for every controller in every pass. It is evaluated afresh before each eviction.
	routed map[planner.ControllerName]routing

	// yielded are the nodes that Karpenter consolidates.
	yielded sets.Set[string]

	maxEvictions int
	freeable     int32
	blocked      []v1alpha1.BlockedNodes
	message      string
}

type routing struct {
	toProfile bool
	expires   time.Time
}

func newHistory() *history {
	return &history{
		since: map[planner.Subject]time.Time{}, unplanned: map[planner.Subject]v1alpha1.BlockedReason{},
		routed: map[planner.ControllerName]routing{},
	}
}

// skipped returns what the next pass need not look at. While passes run out of effort,
// a condition is checked only at the start and at the end of its stabilization window.
func (h *history) skipped(now time.Time, window time.Duration) sets.Set[planner.Subject] {
	skipped := sets.KeySet(h.unplanned)
	for subject, since := range h.since {
		if now.Sub(h.lastIncomplete) < window && now.Sub(since) < window && subject.Goal != v1alpha1.GoalOverloaded {
			skipped.Insert(subject)
		}
	}
	return skipped
}

func (h *history) remember(result *planner.Result, skipped sets.Set[planner.Subject], now time.Time) {
	planned := sets.New[planner.Subject]()
	h.freeable = int32(result.NodesBeingEmptied)
	for _, plan := range result.Plans {
		if planned.Insert(plan.Subject); h.since[plan.Subject].IsZero() {
			h.since[plan.Subject] = now
		}
		if plan.Goal == v1alpha1.GoalUnderused {
			h.freeable++
		}
	}
	maps.DeleteFunc(h.since, func(subject planner.Subject, since time.Time) bool {
		_, failed := result.Unplanned[subject]
		// A subject that a whole pass did not list is gone, or no longer meets the goal's condition.
		unlisted := !planned.Has(subject) && !skipped.Has(subject) && (result.Complete || subject.Goal == v1alpha1.GoalOverloaded || now.Sub(since) > day)
		return failed || unlisted
	})
	if !result.Complete {
		h.lastIncomplete = now
	}

	known := len(h.unplanned)
	for subject, blockers := range result.Unplanned {
		if len(blockers) > 0 {
			h.unplanned[subject] = blockers[0].Reason
		} else if subject.Goal != v1alpha1.GoalOverloaded {
			h.unplanned[subject] = ""
		}
	}
	if result.Complete || len(h.unplanned) == known {
		h.blocked = countByReason(h.unplanned)
		clear(h.unplanned)
	}
}

func countByReason(reasons map[planner.Subject]v1alpha1.BlockedReason) (blocked []v1alpha1.BlockedNodes) {
	counts := map[v1alpha1.BlockedReason]int32{}
	for _, reason := range reasons {
		counts[reason]++
	}
	delete(counts, "")
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		blocked = append(blocked, v1alpha1.BlockedNodes{Reason: reason, Nodes: counts[reason]})
	}
	return blocked
}

func (h *history) forgetRouting(now time.Time) {
	maps.DeleteFunc(h.routed, func(_ planner.ControllerName, r routing) bool { return now.After(r.expires) })
}
