package importer

import (
	"fmt"
	"maps"
	"slices"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const everyPlugin = "*"

// pluginList returns the "enabled" or "disabled" list of a point.
func pluginList(all *v1alpha1.Plugins, point, list string) []v1alpha1.Plugin {
	set := maps.Collect(profile.PluginSets(all))[point]
	switch {
	case set == nil:
		return nil
	case list == "enabled":
		return set.Enabled
	}
	return set.Disabled
}

func has(list []v1alpha1.Plugin, names ...string) bool {
	return slices.ContainsFunc(list, func(p v1alpha1.Plugin) bool { return slices.Contains(names, p.Name) })
}

func (c *conversion) enables(names ...string) bool {
	for _, set := range profile.PluginSets(&c.spec.Plugins) {
		if has(set.Enabled, names...) {
			return true
		}
	}
	return false
}

// dropDisabled removes from every disabled list the entries for which why gives a reason.
func (c *conversion) dropDisabled(why func(point, name string) string) {
	for point, set := range profile.PluginSets(&c.spec.Plugins) {
		var kept []v1alpha1.Plugin
		for _, entry := range set.Disabled {
			if reason := why(point, entry.Name); reason != "" {
				c.note(c.pluginOrigin(point, "disabled", entry.Name), "dropped; %s", reason)
			} else {
				kept = append(kept, entry)
			}
		}
		set.Disabled = kept
	}
}

// dropConfigs is dropDisabled for pluginConfig.
func (c *conversion) dropConfigs(why func(entry v1alpha1.PluginConfig) string) {
	var kept []v1alpha1.PluginConfig
	for _, entry := range c.spec.PluginConfig {
		if reason := why(entry); reason != "" {
			c.note(c.configOrigin(entry.Name, ".name"), "dropped; %s", reason)
		} else {
			kept = append(kept, entry)
		}
	}
	c.spec.PluginConfig = kept
}

// dropZeroWeights handles what kube-scheduler --write-config-to prints for "no weight".
func (c *conversion) dropZeroWeights() {
	for _, set := range profile.PluginSets(&c.spec.Plugins) {
		for _, list := range [][]v1alpha1.Plugin{set.Enabled, set.Disabled} {
			for i := range list {
				if list[i].Weight != nil && *list[i].Weight == 0 {
					list[i].Weight = nil
					c.note(c.at("plugins"), "weights of 0 are dropped; the scheduler treats 0 as unset, which gives a score plugin a weight of 1")
				}
			}
		}
	}
}

// checkPluginNames deals with plugins that Plimsoll does not have. Only one that is enabled did anything.
func (c *conversion) checkPluginNames() {
	catalog, err := profile.NewCatalog(c.registry)
	if c.result.failed(err) {
		return
	}
	written := &v1alpha1.SchedulerProfileSpec{Plugins: c.source.Plugins.Plugins, PluginConfig: c.source.PluginConfig}
	didYouMean := func(name string) string {
		if closest, ok := catalog.Suggest(name, written); ok {
			return fmt.Sprintf("; did you mean %q?", closest)
		}
		return ""
	}
	reported := map[string]bool{}
	for point, set := range profile.PluginSets(&c.spec.Plugins) {
		for _, entry := range set.Enabled {
			if catalog.Has(entry.Name) || reported[entry.Name] {
				continue
			}
			reported[entry.Name] = true
			whose, hint := "", didYouMean(entry.Name)
			if plugin, ok := profile.LookupThirdParty(entry.Name); ok {
				whose, hint = " (from "+plugin.Project+")", "; "+plugin.Instead
			}
			c.fail(c.pluginOrigin(point, "enabled", entry.Name),
				"Plimsoll has no plugin %q%s, and pods would be placed differently without it; keep the old scheduler, "+
					"or remove the plugin and enable any default plugin that it replaced%s", entry.Name, whose, hint)
		}
	}
	ignored := func(name string) string {
		if catalog.Has(name) || name == everyPlugin {
			return ""
		}
		return fmt.Sprintf("Plimsoll has no plugin %q, so this entry has no effect%s", name, didYouMean(name))
	}
	c.dropDisabled(func(_, name string) string { return ignored(name) })
	c.dropConfigs(func(entry v1alpha1.PluginConfig) string { return ignored(entry.Name) })
}
