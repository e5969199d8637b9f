package profile

import (
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	rebalancing "plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
)

var rebalancingPath = specPath.Child("rebalancing")

// goalNeeds says what each goal needs of a profile.
var goalNeeds = []struct {
	goal      v1alpha1.RebalancingGoal
	supported func(*Resolved) bool
	missing   string
}{
	{v1alpha1.GoalOverloaded, (*Resolved).hasLoadTarget, "no score plugin has a load target; enable one that has"},
	{v1alpha1.GoalSkewed, func(r *Resolved) bool { return r.runs(names.PodTopologySpread) }, "PodTopologySpread is disabled; enable it"},
	{v1alpha1.GoalUnderused, func(r *Resolved) bool { return r.packer() != "" }, "no score plugin packs, so new pods would fill the emptied nodes again; enable one that packs"},
}

func (r *Resolved) hasLoadTarget() bool {
	for name, config := range r.runningBuiltIn() {
		if config.HasLoadTarget && r.runsAt(score, name) {
			return true
		}
	}
	return false
}

// defaultGoals chooses the goals that the profile's plugins support.
func (r *resolver) defaultGoals(d *draft) {
	if d.Rebalancing == nil || len(d.Rebalancing.Goals) > 0 {
		return
	}
	for _, needs := range goalNeeds {
		if needs.supported(r.Resolved) {
			d.Rebalancing.Goals = append(d.Rebalancing.Goals, needs.goal)
		}
	}
}

func (r *resolver) validateRebalancing(d *draft) {
	if d.Rebalancing == nil {
		return
	}
	_, errs := rebalancing.Parse(d.Rebalancing, rebalancingPath)
	r.fail(errs...)
	for i, extender := range d.Extenders {
		if extender.FilterVerb != "" || extender.PrioritizeVerb != "" {
			r.forbidden(rebalancingPath, "planning would send pods that do not exist to %s; remove rebalancing, or the extender's filterVerb and prioritizeVerb", extendersPath.Index(i))
		}
	}
}

// checkGoals reports the goals that the plugins cannot reach.
func (r *resolver) checkGoals() {
	if r.spec.Rebalancing == nil {
		return
	}
	for _, needs := range goalNeeds {
		if i := slices.Index(r.spec.Rebalancing.Goals, needs.goal); i >= 0 && !needs.supported(r.Resolved) {
			r.invalid(rebalancingPath.Child("goals").Index(i), needs.goal, "%s, or remove this goal", needs.missing)
		}
	}
	if len(r.RebalancingGoals()) == 0 {
		r.forbidden(rebalancingPath, "the profile supports no goal, because no score plugin packs and PodTopologySpread is disabled; enable either, or remove rebalancing")
	}
}

// RebalancingGoals returns the goals that the scheduler pursues. There are none without spec.rebalancing.
func (r *Resolved) RebalancingGoals() []v1alpha1.RebalancingGoal {
	if spec, _ := rebalancing.Setting.Read(&r.Effective.Profiles[0]); spec != nil { // Resolve wrote the entry.
		return spec.Goals
	}
	return nil
}
