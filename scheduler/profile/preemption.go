package profile

import (
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// ImpliesNoGroupPreemption reports whether plugins disable DefaultPreemption at postFilter, and say nothing of it at podGroupPostFilter.
// kube-scheduler would let pod groups preempt. Resolve does not, because whoever turns preemption off expects no evictions.
func ImpliesNoGroupPreemption(plugins *v1alpha1.Plugins) bool {
	enables := func(set v1alpha1.PluginSet) bool { return indexOfPlugin(set.Enabled, names.DefaultPreemption) >= 0 }
	disables := func(set v1alpha1.PluginSet) bool {
		return indexOfPlugin(set.Disabled, names.DefaultPreemption) >= 0 || indexOfPlugin(set.Disabled, everyPlugin) >= 0
	}
	return disables(plugins.PostFilter) && !enables(plugins.PostFilter) && !disables(plugins.PodGroupPostFilter) && !enables(plugins.PodGroupPostFilter)
}

// defaultGroupPreemption ignores the feature gates, so that a plugin order that was checked without a cluster holds in every cluster.
func defaultGroupPreemption(plugins *v1alpha1.Plugins) {
	if ImpliesNoGroupPreemption(plugins) {
		plugins.PodGroupPostFilter.Disabled = append(plugins.PodGroupPostFilter.Disabled, v1alpha1.Plugin{Name: names.DefaultPreemption})
	}
}
