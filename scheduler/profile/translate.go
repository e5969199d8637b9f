package profile

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// droppedPlugin is a plugin that Kubernetes removed and that leaves nothing to translate.
type droppedPlugin struct {
	fix string
	// restricted says that it kept pods off nodes in a way that nothing does by default
	// today, so that dropping it where it is enabled would misplace them.
	restricted bool
}

var (
	volumeLimits   = droppedPlugin{fix: "NodeVolumeLimits checks every volume limit now"}
	selectorSpread = droppedPlugin{fix: "spec.topologySpread sets the default spread constraints now, and defaultConstraints: [] turns them off"}

	droppedPlugins = map[string]droppedPlugin{
		"AzureDiskLimits":          volumeLimits,
		"CinderLimits":             volumeLimits,
		"EBSLimits":                volumeLimits,
		"GCEPDLimits":              volumeLimits,
		"DefaultPodTopologySpread": selectorSpread,
		"SelectorSpread":           selectorSpread,
		"NodePreferAvoidPods":      {fix: "a PreferNoSchedule taint on the node replaces it"},
		"NodeResourceLimits":       {fix: "no plugin scores by resource limits now"},
		"NodeLabel":                {fix: "NodeAffinity's addedAffinity argument replaces it", restricted: true},
		"ServiceAffinity":          {fix: "pod affinity on the workloads replaces it", restricted: true},
	}
)

func isRemoved(plugin string) bool {
	_, dropped := droppedPlugins[plugin]
	_, isStrategy := strategyPlugins[plugin]
	return dropped || isStrategy
}

// Rewrite says what Translate made of an entry that names a removed plugin.
type Rewrite struct {
	Field, Outcome string
}

// Translate returns a copy of spec that says the same without the plugin names that Kubernetes has removed.
func Translate(spec *v1alpha1.SchedulerProfileSpec) (*v1alpha1.SchedulerProfileSpec, []Rewrite, field.ErrorList) {
	var found findings
	translated := translate(spec, &found)
	return translated, found.rewrites, found.errors
}

// translate is Translate for Resolve, which also wants the warnings.
func translate(spec *v1alpha1.SchedulerProfileSpec, found *findings) *v1alpha1.SchedulerProfileSpec {
	reportDropped(spec, found)
	out := spec.DeepCopy()
	translateStrategies(out, found)

	for _, set := range PluginSets(&out.Plugins) {
		set.Enabled = withoutRemoved(set.Enabled)
		set.Disabled = withoutRemoved(set.Disabled)
	}
	out.PluginConfig = slices.DeleteFunc(out.PluginConfig, func(c v1alpha1.PluginConfig) bool { return isRemoved(c.Name) })
	return out
}

func reportDropped(spec *v1alpha1.SchedulerProfileSpec, found *findings) {
	ignore := func(at *field.Path, name string) {
		fix := droppedPlugins[name].fix
		found.rewrote(at, "dropped; "+fix, "Kubernetes removed %s, so this entry is ignored; %s; remove this entry", name, fix)
	}
	for _, e := range entries(&spec.Plugins) {
		switch plugin, dropped := droppedPlugins[e.Name]; {
		case dropped && plugin.restricted && e.enabled:
			found.invalid(e.path.Child("name"), e.Name, "Kubernetes removed this plugin, and pods would be placed differently without it; %s", plugin.fix)
		case dropped:
			ignore(e.path.Child("name"), e.Name)
		}
	}
	for i, entry := range spec.PluginConfig {
		if _, dropped := droppedPlugins[entry.Name]; dropped {
			ignore(pluginConfigPath.Index(i).Child("name"), entry.Name)
		}
	}
}

// withoutRemoved returns nil for a list that ends up empty, so that its point is not rendered.
func withoutRemoved(plugins []v1alpha1.Plugin) []v1alpha1.Plugin {
	var kept []v1alpha1.Plugin
	for _, plugin := range plugins {
		if !isRemoved(plugin.Name) {
			kept = append(kept, plugin)
		}
	}
	return kept
}
