package rebalance

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// quietWindows is for how many stabilization windows scaled-in pods are expected back, and an emptied node is not emptied again.
const quietWindows = 6

// memory is what one pass leaves for the next. A new leader starts without it, which only delays moves.
type memory struct {
	nextPass time.Time
	// since has the subjects that had a plan whenever they were looked at, and when they first had one.
	since map[planner.Subject]time.Time
	// unplanned has the subjects that were looked at in vain, and why. Passes skip them until all others have had their turn.
	unplanned map[planner.Subject]v1alpha1.BlockedReason
	// lastIncomplete is when a pass last ran out of effort.
	lastIncomplete time.Time
	// peaks has the highest requests of each recent stabilization window, by the window's number.
	peaks map[int64]load.Amounts

	// routed saves evaluating the routing policy for every controller in every pass. It is evaluated afresh before each eviction.
	routed map[planner.ControllerName]routing

	maxEvictions int
	freeable     int32
	blocked      []v1alpha1.BlockedNodes
	message      string
}

type routing struct {
	toProfile bool
	expires   time.Time
}

func newMemory() *memory {
	return &memory{
		since: map[planner.Subject]time.Time{}, unplanned: map[planner.Subject]v1alpha1.BlockedReason{},
		peaks: map[int64]load.Amounts{}, routed: map[planner.ControllerName]routing{},
	}
}

// skipped returns what the next pass need not look at. While passes run out of effort,
// a condition is checked only at the start and at the end of its stabilization window.
func (m *memory) skipped(now time.Time, window time.Duration) sets.Set[planner.Subject] {
	skipped := sets.KeySet(m.unplanned)
	for subject, since := range m.since {
		if now.Sub(m.lastIncomplete) < window && now.Sub(since) < window && subject.Goal != v1alpha1.GoalOverloaded {
			skipped.Insert(subject)
		}
	}
	return skipped
}

func (m *memory) remember(result *planner.Result, skipped sets.Set[planner.Subject], now time.Time, window time.Duration) {
	current := now.UnixNano() / int64(window)
	m.peaks[current] = m.peaks[current].Max(result.Requests)
	maps.DeleteFunc(m.peaks, func(number int64, _ load.Amounts) bool { return number < current-quietWindows })

	planned := sets.New[planner.Subject]()
	m.freeable = int32(result.NodesBeingEmptied)
	for _, plan := range result.Plans {
		if planned.Insert(plan.Subject); m.since[plan.Subject].IsZero() {
			m.since[plan.Subject] = now
		}
		if plan.Goal == v1alpha1.GoalUnderused {
			m.freeable++
		}
	}
	maps.DeleteFunc(m.since, func(subject planner.Subject, _ time.Time) bool { return !planned.Has(subject) && !skipped.Has(subject) })
	if !result.Complete {
		m.lastIncomplete = now
	}

	known := len(m.unplanned)
	for subject, blockers := range result.Unplanned {
		if len(blockers) > 0 {
			m.unplanned[subject] = blockers[0].Reason
		} else if subject.Goal != v1alpha1.GoalOverloaded {
			m.unplanned[subject] = ""
		}
	}
	if result.Complete || len(m.unplanned) == known {
		m.blocked = countByReason(m.unplanned)
		clear(m.unplanned)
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

func (m *memory) peakRequests() (peak load.Amounts) {
	for _, requests := range m.peaks {
		peak = peak.Max(requests)
	}
	return peak
}

func (m *memory) forgetRouting(now time.Time) {
	maps.DeleteFunc(m.routed, func(_ planner.ControllerName, r routing) bool { return now.After(r.expires) })
}
