package importer

import (
	"encoding/json"
	"fmt"
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

var volumeLimits = []string{"AzureDiskLimits", "CinderLimits", "EBSLimits", "GCEPDLimits"}

// dropIgnoredEntries handles the entries that name a removed plugin, and that kube-scheduler ignored.
// The profile keeps the scheduler's behaviour, and a note shows how to get what the author meant.
func (c *conversion) dropIgnoredEntries() {
	const merge = "merge this into the profile's spec: "
	ignoresScorers := c.format >= formatV1beta2 && !c.enables(resourceScorers...)
	ignored := func(name string) string {
		return "this version has no plugin " + name + ", so the scheduler ignored this entry; "
	}
	c.dropDisabled(func(point, name string) string {
		isAt := func(wanted string) bool { return slices.Contains([]string{wanted, "multiPoint"}, point) }
		switch strategy := profile.StrategyOf(name); {
		case strategy != "" && ignoresScorers && (strategy != c.scoringStrategy() || !c.runsAt("score", names.NodeResourcesFit)):
			return ignored(name) + fmt.Sprintf("the profile does not score with the %s strategy, so there is nothing to disable", strategy)
		case strategy != "" && ignoresScorers:
			return ignored(name) + fmt.Sprintf("NodeResourcesFit still scores with the %s strategy; to turn that scoring off, ", strategy) +
				"remove any entry that enables it at score, and " + merge + "plugins: {score: {disabled: [{name: NodeResourcesFit}]}}"
		case c.enables(name): // The entry only changed the plugin's order or weight.
		case slices.Contains(volumeLimits, name) && isAt("filter") && c.runsAt("filter", names.NodeVolumeLimits) && !c.enables(names.NodeVolumeLimits):
			return "Kubernetes removed " + name + "; NodeVolumeLimits still checks the volume limits of every CSI driver; " +
				"to turn that check off for all drivers, " + merge + "plugins: {multiPoint: {disabled: [{name: NodeVolumeLimits}]}}"
		case slices.Contains(selectorSpreaders, name) && isAt("score") && c.runsAt("score", names.PodTopologySpread) && c.spreadFrom == "":
			return "Kubernetes removed " + name + "; PodTopologySpread still spreads replicas by default; " +
				"to turn that spreading off, " + merge + "topologySpread: {defaultConstraints: []}"
		}
		return ""
	})
	c.dropConfigs(func(entry v1alpha1.PluginConfig) string {
		if profile.StrategyOf(entry.Name) == "" || !ignoresScorers {
			return ""
		}
		translated, _, errs := profile.Translate(&v1alpha1.SchedulerProfileSpec{
			Plugins:      v1alpha1.Plugins{Score: v1alpha1.PluginSet{Enabled: []v1alpha1.Plugin{{Name: entry.Name}}}},
			PluginConfig: []v1alpha1.PluginConfig{entry},
		})
		if len(errs) > 0 {
			return ignored(entry.Name) + "NodeResourcesFit takes such arguments now, in its scoringStrategy"
		}
		return ignored(entry.Name) + "to score with these arguments, " + merge + "pluginConfig: " + string(encode(translated.PluginConfig))
	})
}

// runsAt reports whether the spec leaves one of the default plugins running at an extension point.
func (c *conversion) runsAt(point, name string) bool {
	for _, at := range []string{point, "multiPoint"} {
		if has(pluginList(&c.spec.Plugins, at, "enabled"), name) {
			return true
		}
		if has(pluginList(&c.spec.Plugins, at, "disabled"), name, everyPlugin) {
			return false
		}
	}
	return true
}

func (c *conversion) scoringStrategy() configv1.ScoringStrategyType {
	strategy := configv1.ScoringStrategy{Type: configv1.LeastAllocated}
	// Invalid arguments are reported when the profile is validated.
	_ = json.Unmarshal(c.arguments(names.NodeResourcesFit)["scoringStrategy"], &strategy)
	return strategy.Type
}
