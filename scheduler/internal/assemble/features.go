package assemble

import (
	"context"

	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/internal/preemption"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// installHooks lists the features in order. A feature's hooks run before, and enclose, those of the features below it.
func (s *Scheduler) installHooks(ctx context.Context, leadership hook.Feature) error {
	s.FastPath, s.Rebalancer = &fastpath.FastPath{}, &rebalance.Rebalancer{}
	return s.Install(ctx,
		// No pod leaves the queue unless this replica leads.
		leadership,
		// A waiting pod is tried again when a node joins its profile's pool.
		nodePools,
		// A pod stays Pending if the scheduler cannot honour its group.
		podgroup.Hooks,
		// A moved pod's replacement goes to its reserved node, and other pods keep off the nodes that are being emptied.
		s.Rebalancer.Hooks,
		// Cached results take the place of most calls of the filter and score plugins.
		s.FastPath.Hooks,
		// The pod gets its default spread constraints, which correct the scores. Counting pods uses the fast path's index.
		spread.Hooks,
		// Filters count other schedulers' nominated pods. A pod whose preemptions keep failing pauses.
		preemption.Hooks,
		// The decision goes on the Binding. This is last, so that it sees each search as upstream's algorithm does.
		s.recorder.Hooks,
	)
}

// alwaysLeads is the leadership feature of a scheduler that has no leader election, or uses upstream's.
func alwaysLeads(context.Context, *hook.Scheduler) (hook.Hooks, error) { return hook.Hooks{}, nil }
