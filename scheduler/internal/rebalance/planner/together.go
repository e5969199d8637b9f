package planner

import (
	"context"

	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// Prefer returns a search that takes one of the wanted nodes, if that costs the pod nothing in spreading, in load targets or
// in its own preferences. It is for use within a scheduling cycle.
func (v *View) Prefer(wanted func(node string) bool, next hook.ChooseFunc) hook.ChooseFunc {
	return func(ctx context.Context, c hook.Cycle) (hook.Result, error) {
		usual, err := next(ctx, c)
		if err != nil || wanted(usual.SuggestedHost) {
			return usual, err
		}
		skew, err := spread.SkewOf(ctx, v.scheduler, v.framework(), c.Pod)
		if err != nil {
			return usual, err
		}
		from, narrowed := v.node(usual.SuggestedHost), c
		compare := skew.Comparison(from.Node())
		narrowed.Candidates = func(node fwk.NodeInfo) bool {
			if !wanted(node.Node().Name) || c.Candidates != nil && !c.Candidates(node) {
				return false
			}
			_, worse := compare(node.Node())
			return !worse && (v.Target == nil || v.Target.LoadOf(node).Measured && !v.Target.ExceedsTarget(c.State, c.Pod, node))
		}
		result, err := next(ctx, narrowed)
		if err == nil {
			if lost, err := v.lostPreference(ctx, c, from, v.node(result.SuggestedHost)); lost == "" && err == nil {
				return result, nil
			}
		} else if !hook.IsUnfit(err) {
			return result, err
		}
		// The plugins' state must be that of the search which chose the node.
		return next(ctx, c)
	}
}
