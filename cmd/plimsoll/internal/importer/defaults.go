package importer

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// keepGroupPreemption lets pod groups preempt where kube-scheduler does, and a profile by default would not.
// A scheduler that reads a version before v1 has no pod groups, so the profile's default keeps its behaviour.
func (c *conversion) keepGroupPreemption() {
	if c.format < formatV1 || !profile.ImpliesNoGroupPreemption(&c.spec.Plugins) {
		return
	}
	// With preemption back at postFilter, a profile has kube-scheduler's order at podGroupPostFilter.
	preempting := c.spec.DeepCopy()
	preempting.Plugins.PostFilter.Enabled = append(preempting.Plugins.PostFilter.Enabled, v1alpha1.Plugin{Name: names.DefaultPreemption})
	resolved, errs := profile.Resolve(c.name, preempting, profile.Options{Registry: c.registry})
	if len(errs) > 0 {
		return // The check of the imported profile reports them.
	}
	// Enabling DefaultPreemption alone would move it to the front, so the list has every plugin.
	var order []v1alpha1.Plugin
	for _, plugin := range resolved.Plugins.PodGroupPostFilter {
		order = append(order, v1alpha1.Plugin{Name: plugin.Name})
	}
	if has(order, names.DefaultPreemption) {
		c.spec.Plugins.PodGroupPostFilter.Enabled = order
		c.note(c.at("plugins.postFilter.disabled"), "kube-scheduler still lets PodGroups preempt, so the profile enables %s at podGroupPostFilter; "+
			"to turn off all preemption, remove it from spec.plugins.podGroupPostFilter.enabled", names.DefaultPreemption)
	}
}

// keepKubernetesDefaults writes out what the original had by default, and a profile that packs does not.
func (c *conversion) keepKubernetesDefaults(resolved *profile.Resolved) {
	before := c.spec
	c.spec = resolved.SpecWithKubernetesDefaults()
	if c.keepsReplicasApart {
		c.setArguments(names.PodTopologySpread, nil)
	}
	var added []string
	if before.PercentageOfNodesToScore == nil {
		added = append(added, "spec.percentageOfNodesToScore")
	}
	var scorers []string
	for _, scorer := range c.spec.Plugins.MultiPoint.Enabled[len(before.Plugins.MultiPoint.Enabled):] {
		scorers = append(scorers, scorer.Name)
	}
	if len(scorers) > 0 {
		added = append(added, strings.Join(scorers, ", ")+" under spec.plugins.multiPoint.enabled")
	}
	if len(c.spec.PluginConfig) > len(before.PluginConfig) {
		added = append(added, names.PodTopologySpread+" under spec.pluginConfig")
	}
	if len(added) > 0 {
		c.note(c.origin("spec"), "Kubernetes' defaults are written out, so that this scheduler behaves as it did, although they work against its packing; "+
			"to pack onto fewer nodes, delete %s", strings.Join(added, "; "))
	}
}

// keepOriginalDefaults writes out the arguments for which a plugin has another default than the plugin that it replaces.
func (c *conversion) keepOriginalDefaults(running *v1alpha1.EffectivePlugins) {
	if c.LeaderElection != nil && c.LeaderElection.ResourceName == profile.ObjectName(c.name) {
		return // Plimsoll rendered the original.
	}
	for _, d := range c.registry.BuiltIn() {
		if !slices.ContainsFunc(slices.Concat(running.Filter, running.Score), func(p v1alpha1.EffectivePlugin) bool { return p.Name == d.Name }) {
			continue
		}
		args, added := c.arguments(d.Name), []string(nil)
		for _, name := range slices.Sorted(maps.Keys(d.OriginalDefaults)) {
			if args[name] == nil {
				args[name], added = d.OriginalDefaults[name], append(added, name)
			}
		}
		if len(added) > 0 {
			c.setArguments(d.Name, args)
			c.note(c.origin("spec"), "the original defaults of %s are written out, so that it behaves as it did; for Plimsoll's defaults, delete its %s", d.Name, strings.Join(added, " and "))
		}
	}
}
