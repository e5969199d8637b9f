package profile

import (
	"fmt"
	"slices"

	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// gateByPlugin has the in-tree plugins that run only if a feature gate is on.
var gateByPlugin = map[string]featuregate.Feature{
	names.DeferredPodScheduling:      features.InPlacePodVerticalScalingSchedulerPreemption,
	names.DynamicResources:           features.DynamicResourceAllocation,
	names.GangScheduling:             features.GenericWorkload,
	names.NodeDeclaredFeatures:       features.NodeDeclaredFeatures,
	names.PodGroupPodsCount:          features.TopologyAwareWorkloadScheduling,
	names.TopologyPlacementGenerator: features.TopologyAwareWorkloadScheduling,
}

// whyGated gives the cause and the fix for an entry that enables a plugin whose feature gate is off.
func whyGated(plugin string) string {
	gate := gateByPlugin[plugin]
	fix := fmt.Sprintf("remove this entry, or pass --feature-gates=%s=true to the operator and to the plimsoll command", gate)
	switch {
	case !featuregates.Exists(gate):
		fix = "remove this entry, or upgrade the cluster"
	case gate == features.GenericWorkload:
		fix = "to turn the gate on, start API servers of 1.37 or later with --feature-gates=GenericWorkload=true and " +
			"--runtime-config=scheduling.k8s.io/v1beta1=true; the operator detects this, and the plimsoll command needs the same --feature-gates; " +
			"the plugin then runs by default, so you can remove this entry"
	}
	return fmt.Sprintf("this plugin's feature gate is off in Kubernetes %s; %s", kubeversion.Current(), fix)
}

// WithoutGatedPlugins returns a copy of spec that neither enables nor configures the plugins whose feature gates are off.
func WithoutGatedPlugins(spec *v1alpha1.SchedulerProfileSpec) *v1alpha1.SchedulerProfileSpec {
	isGated := func(plugin string) bool {
		gate, hasGate := gateByPlugin[plugin]
		return hasGate && (!featuregates.Exists(gate) || !featuregates.Enabled(gate))
	}
	spec = spec.DeepCopy()
	for _, set := range pluginSets(&spec.Plugins) {
		set.Enabled = slices.DeleteFunc(set.Enabled, func(p v1alpha1.Plugin) bool { return isGated(p.Name) })
	}
	spec.PluginConfig = slices.DeleteFunc(spec.PluginConfig, func(c v1alpha1.PluginConfig) bool { return isGated(c.Name) })
	return spec
}

// warnOfDisabledGangs only warns. With an error, turning on the cluster's API would invalidate each profile that disables "*".
func (r *Resolved) warnOfDisabledGangs(plugins *catalog, found *findings) {
	if plugins.canRun(names.GangScheduling, multiPoint) && !r.runs(names.GangScheduling) {
		found.warn(v1alpha1.WarningGangSchedulingDisabled, r.disabledBy(preEnqueue, names.GangScheduling),
			"without GangScheduling, the pods of a gang stay Pending; to schedule them, enable GangScheduling under spec.plugins.multiPoint")
	}
}
