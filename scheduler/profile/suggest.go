package profile

import (
	"maps"
	"slices"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// SuggestPlugin returns the plugin that an unknown name in spec was probably meant to be.
// The candidates are the available plugins and the removed ones, which old guides still name.
func SuggestPlugin(name string, spec *v1alpha1.SchedulerProfileSpec, available []string) (string, bool) {
	if _, isThirdParty := LookupThirdParty(name); isThirdParty {
		return "", false
	}
	closest, ok := suggest.Closest(name, slices.Concat(available, slices.Sorted(maps.Keys(strategyPlugins)), slices.Sorted(maps.Keys(droppedPlugins))))
	if !ok || suggest.IsTypo(name, closest) {
		return closest, ok
	}
	// Out-of-tree plugins are often named after the plugin that they replace. A spec that
	// enables one also gives it arguments, or disables the original.
	disablesClosest := slices.ContainsFunc(entries(&spec.Plugins), func(e entry) bool { return !e.enabled && e.Name == closest })
	if whereEnabled(&spec.Plugins, name) != nil && (disablesClosest || indexOfConfig(spec.PluginConfig, name) >= 0) {
		return "", false
	}
	return closest, true
}
