package importer

import (
	"encoding/json"
	"fmt"
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// This file handles the entries that name a removed plugin, and that kube-scheduler ignored.
// The profile keeps the scheduler's behaviour, and a note shows how to get what the author meant.

var volumeLimits = []string{"AzureDiskLimits", "CinderLimits", "EBSLimits", "GCEPDLimits"}

const (
	disableResourceScoring = `plugins:
  score:
    disabled:
    - name: NodeResourcesFit
`
	disableVolumeLimits = `plugins:
  multiPoint:
    disabled:
    - name: NodeVolumeLimits
`
	disableDefaultSpreading = `topologySpread:
  defaultConstraints: []
`
)

// dropIgnoredResourceScorers is for the versions in which the resourceScorers no longer existed.
func (c *conversion) dropIgnoredResourceScorers() {
	ignored := func(name string) string {
		return fmt.Sprintf("this version has no plugin %s, so the scheduler ignored this entry", name)
	}
	c.dropDisabled(func(_, name string) dropReason {
		strategy := profile.StrategyOf(name)
		switch {
		case strategy == "":
			return dropReason{}
		case strategy != c.scoringStrategy() || !c.runsAt("score", names.NodeResourcesFit):
			return dropReason{text: fmt.Sprintf("%s; the profile does not score with the %s strategy, so there is nothing to disable", ignored(name), strategy)}
		}
		fix := "add these lines to the profile's spec"
		if has(c.spec.Plugins.Score.Enabled, names.NodeResourcesFit) {
			fix = "remove NodeResourcesFit from spec.plugins.score.enabled and " + fix
		}
		return dropReason{
			text:    fmt.Sprintf("%s; NodeResourcesFit still scores with the %s strategy; to turn that scoring off, %s:", ignored(name), strategy, fix),
			example: disableResourceScoring,
		}
	})
	c.dropConfigs(func(entry v1alpha1.PluginConfig) dropReason {
		if profile.StrategyOf(entry.Name) == "" {
			return dropReason{}
		}
		example := asScoringStrategy(entry)
		if example == "" {
			return dropReason{text: ignored(entry.Name) + "; NodeResourcesFit takes such arguments now, in its scoringStrategy"}
		}
		fix := "add these lines to the profile's spec"
		if c.indexOfConfig(names.NodeResourcesFit) >= 0 {
			fix = "merge these lines into the profile's entry for NodeResourcesFit"
		}
		return dropReason{text: fmt.Sprintf("%s; to score with these arguments, %s:", ignored(entry.Name), fix), example: example}
	})
}

// dropDisabledRemovedPlugins handles the disabled plugins whose work another default plugin does now.
func (c *conversion) dropDisabledRemovedPlugins() {
	c.dropDisabled(func(point, name string) dropReason {
		isAt := func(wanted string) bool { return point == wanted || point == "multiPoint" }
		switch {
		case c.enables(name): // The entry only changed the plugin's order or weight.
		case slices.Contains(volumeLimits, name) && isAt("filter") && c.runsAt("filter", names.NodeVolumeLimits) && !c.enables(names.NodeVolumeLimits):
			return dropReason{
				text: fmt.Sprintf("Kubernetes removed %s; NodeVolumeLimits still checks the volume limits of every CSI driver; "+
					"to turn that check off for all drivers, add these lines to the profile's spec:", name),
				example: disableVolumeLimits,
			}
		case slices.Contains(selectorSpreaders, name) && isAt("score") && c.runsAt("score", names.PodTopologySpread) && c.spreadFrom == "":
			return dropReason{
				text: fmt.Sprintf("Kubernetes removed %s; PodTopologySpread still spreads replicas by default; "+
					"to turn that spreading off, add these lines to the profile's spec:", name),
				example: disableDefaultSpreading,
			}
		}
		return dropReason{}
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

// asScoringStrategy returns a resource scorer's arguments as those of NodeResourcesFit, in YAML. It returns "" if they are invalid.
func asScoringStrategy(entry v1alpha1.PluginConfig) string {
	translated, _, errs := profile.Translate(&v1alpha1.SchedulerProfileSpec{
		Plugins:      v1alpha1.Plugins{Score: v1alpha1.PluginSet{Enabled: []v1alpha1.Plugin{{Name: entry.Name}}}},
		PluginConfig: []v1alpha1.PluginConfig{entry},
	})
	if len(errs) > 0 {
		return ""
	}
	text, _ := yaml.JSONToYAML(encode(v1alpha1.SchedulerProfileSpec{PluginConfig: translated.PluginConfig}))
	return string(text)
}
