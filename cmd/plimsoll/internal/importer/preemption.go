package importer

import (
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
