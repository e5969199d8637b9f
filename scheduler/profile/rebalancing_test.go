package profile

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestRebalancingGoals(t *testing.T) {
	const (
		byLoad      = `plugins: {score: {enabled: [{name: TargetLoadPacking}]}}`
		byRequests  = `pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`
		noSpreading = `plugins: {multiPoint: {disabled: [{name: PodTopologySpread}]}}`
	)
	for text, want := range map[string]struct {
		goals []v1alpha1.RebalancingGoal
		err   string
	}{
		byLoad:                           {},
		byLoad + `, rebalancing: {}`:     {goals: []v1alpha1.RebalancingGoal{"Overloaded", "Skewed", "Underused"}},
		byRequests + `, rebalancing: {}`: {goals: []v1alpha1.RebalancingGoal{"Skewed", "Underused"}},
		`rebalancing: {}`:                {goals: []v1alpha1.RebalancingGoal{"Skewed"}},

		byLoad + `, rebalancing: {goals: [Underused]}`: {goals: []v1alpha1.RebalancingGoal{"Underused"}},

		byRequests + `, rebalancing: {goals: [Skewed, Overloaded]}`: {err: `spec.rebalancing.goals[1]: Invalid value: "Overloaded": no score plugin has a load target`},
		`rebalancing: {goals: [Underused]}`:                         {err: `spec.rebalancing.goals[0]: Invalid value: "Underused": no score plugin packs`},
		noSpreading + `, rebalancing: {goals: [Skewed]}`:            {err: `PodTopologySpread is disabled; enable it, or remove this goal`},
		noSpreading + `, rebalancing: {}`:                           {err: `spec.rebalancing: Forbidden: the profile supports no goal`},
		`rebalancing: {maxNodes: 0}`:                                {err: `spec.rebalancing.maxNodes: Invalid value`},

		`rebalancing: {}, extenders: [{urlPrefix: "http://a.example", filterVerb: filter}]`: {err: `planning would send pods that do not exist to spec.extenders[0]`},
	} {
		g := NewWithT(t)
		var spec v1alpha1.SchedulerProfileSpec
		g.Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec)).To(Succeed())
		resolved, errs := Resolve("moving", &spec, Options{})
		if want.err != "" {
			g.Expect(errs).To(ConsistOf(MatchError(ContainSubstring(want.err))), text)
			continue
		}
		g.Expect(errs).To(BeEmpty(), text)
		g.Expect(resolved.RebalancingGoals()).To(Equal(want.goals), text)
		g.Expect(resolved.Spec()).To(Equal(&spec), text)
	}
}
