package profile

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

func TestDefaultsForPacking(t *testing.T) {
	const (
		percentage, fit, balanced, images, apart = "percentage", "NodeResourcesFit", "NodeResourcesBalancedAllocation", "ImageLocality", "spread"

		byLoad     = "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}\n"
		byRequests = "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]\n"
	)
	all := []string{percentage, fit, balanced, images, apart}
	allBut := func(kept ...string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(kept, name) })
	}
	for name, tc := range map[string]struct {
		spec string
		want []string
	}{
		"an empty spec":         {"", nil},
		"a plugin that spreads": {"plugins: {score: {enabled: [{name: LoadVariationRiskBalancing}]}}", nil},
		"a packer that only filters": {
			"plugins: {filter: {enabled: [{name: TargetLoadPacking}]}}\npluginConfig: [{name: TargetLoadPacking, args: {maxUtilization: 90}}]", nil},
		"a strategy that does not score": {byRequests + "plugins: {score: {disabled: [{name: NodeResourcesFit}]}}", nil},

		"TargetLoadPacking":  {byLoad, all},
		"MostAllocated":      {byRequests, allBut(fit)},
		"its removed plugin": {"plugins: {score: {enabled: [{name: NodeResourcesMostAllocated}]}}", allBut(fit)},
		"one packed resource": {"plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}\n" +
			"pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 1}}}}]", all},

		"the adaptive sample":         {byLoad + "percentageOfNodesToScore: 0", allBut(percentage)},
		"no spreading":                {byLoad + "topologySpread: {defaultConstraints: []}", allBut(apart)},
		"the built-in constraints":    {byLoad + "pluginConfig: [{name: PodTopologySpread, args: {defaultingType: System}}]", allBut(apart)},
		"no scoring by spread":        {byRequests + "plugins: {score: {disabled: [{name: PodTopologySpread}]}}", allBut(fit, apart)},
		"a scorer that is enabled":    {byRequests + "plugins: {score: {enabled: [{name: ImageLocality}]}}", allBut(fit, images)},
		"a scorer that is configured": {byLoad + "pluginConfig: [{name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu}]}}]", allBut(balanced)},
		"LeastAllocated, by name":     {byLoad + "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: LeastAllocated}}}]", allBut(fit)},
		"entries without arguments":   {byLoad + "pluginConfig: [{name: ImageLocality}, {name: NodeResourcesBalancedAllocation, args: {}}, {name: PodTopologySpread}]", all},
		"only the filter's arguments": {byLoad + "pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [a.example/x]}}]", all},
	} {
		t.Run(name, func(t *testing.T) {
			spec := parseSpec(t, tc.spec)
			resolved := mustResolve(t, spec)
			explicit := mustResolve(t, resolved.SpecWithKubernetesDefaults())
			if len(explicit.Defaults) > 0 {
				t.Errorf("with Kubernetes' defaults written out, it still has %v", explicit.Defaults)
			}

			// Each default is found by its effect, and must then be reported in the same order.
			var got []string
			if resolved.Sampling() != explicit.Sampling() && resolved.Sampling().Percentage == 100 {
				got = append(got, percentage)
			}
			order := orderByPoint(&explicit.Plugins)
			for _, scorer := range []string{fit, balanced, images} {
				if explicit.runsAt(score, scorer) && !resolved.runsAt(score, scorer) {
					got = append(got, scorer)
					order[score] = slices.DeleteFunc(order[score], func(entry string) bool { return entry == scorer+":1" })
				}
			}
			if args, _ := spread.Setting.Read(&resolved.Effective.Profiles[0]); args.KeepReplicasApart {
				got = append(got, apart)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("the defaults in effect (-want +got):\n%s", diff)
			}
			if !slices.EqualFunc(resolved.Defaults, got, func(d v1alpha1.Default, name string) bool {
				return strings.Contains(strings.ToLower(d.Field+d.Message), strings.ToLower(name)) && strings.Contains(d.Message, "; for Kubernetes' default, ")
			}) {
				t.Errorf("reported %v, want one for each of %v", resolved.Defaults, got)
			}
			for _, point := range []string{filter, score} {
				if diff := cmp.Diff(order[point], orderByPoint(&resolved.Plugins)[point]); diff != "" {
					t.Errorf("the other plugins at %s have changed (-want +got):\n%s", point, diff)
				}
			}
			if diff := cmp.Diff(parseSpec(t, tc.spec), spec); diff != "" {
				t.Errorf("the spec has changed:\n%s", diff)
			}
		})
	}
}

// A second entry for the plugin would be an error.
func TestDefaultPointsAtAnEmptyEntryForPodTopologySpread(t *testing.T) {
	defaults := mustResolve(t, parseSpec(t, "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}, {name: PodTopologySpread, args: {}}]")).Defaults
	if got, want := defaults[len(defaults)-1].Message, "set spec.pluginConfig[1].args to {defaultingType: System}"; !strings.HasSuffix(got, want) {
		t.Errorf("the message is %q, want it to end with %q", got, want)
	}
}

// This is what the messages of status.defaults tell the user to write.
func TestKubernetesDefaultsCanBeWrittenOut(t *testing.T) {
	upstream := mustResolve(t, parseSpec(t, ""))
	resolved := mustResolve(t, parseSpec(t, `
percentageOfNodesToScore: 0
plugins:
  multiPoint:
    enabled:
    - {name: TargetLoadPacking}
    - {name: ImageLocality, weight: 1}
    - {name: NodeResourcesFit, weight: 1}
    - {name: NodeResourcesBalancedAllocation, weight: 1}
pluginConfig: [{name: PodTopologySpread, args: {defaultingType: System}}]`))

	want := append(slices.Clone(upstream.Plugins.Score), v1alpha1.EffectivePlugin{Name: "TargetLoadPacking", Weight: 1})
	if diff := cmp.Diff(want, resolved.Plugins.Score); diff != "" {
		t.Errorf("the scorers (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(upstream.Effective.Profiles[0].PluginConfig, resolved.Effective.Profiles[0].PluginConfig); diff != "" {
		t.Errorf("the plugins' arguments (-want +got):\n%s", diff)
	}
	if resolved.Sampling() != upstream.Sampling() || len(resolved.Defaults) > 0 {
		t.Errorf("it has the sampling %+v and the defaults %v", resolved.Sampling(), resolved.Defaults)
	}
}
