package profile

import (
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// defaultChecks are the default plugins that keep pods from being misplaced, and what happens without each.
var defaultChecks = []struct{ point, plugin, without string }{
	{preEnqueue, names.SchedulingGates, "pods with scheduling gates are scheduled, and fail to bind until their gates are removed"},
	{filter, names.NodeUnschedulable, "pods can be placed on cordoned nodes"},
	{filter, names.TaintToleration, "pods can be placed on nodes whose taints they do not tolerate"},
	{filter, names.NodeAffinity, "node selectors and required node affinity are ignored"},
	{filter, names.NodePorts, "pods can be placed on nodes where their host ports are in use"},
	{filter, names.NodeResourcesFit, "pods can be placed on nodes with insufficient resources"},
	{filter, names.VolumeRestrictions, "pods can be placed although another pod has exclusive use of their volumes"},
	{filter, names.NodeVolumeLimits, "nodes get more volumes than they can attach"},
	{filter, names.VolumeBinding, "pods can be placed before their volumes are bound, or on nodes that cannot reach the volumes"},
	{filter, names.VolumeZone, "pods can be placed outside their volumes' zones"},
	{filter, names.PodTopologySpread, "DoNotSchedule spread constraints are ignored"},
	{filter, names.InterPodAffinity, "required pod affinity and anti-affinity are ignored"},
	{filter, names.DynamicResources, "pods are bound without the devices that they claim"},
	{filter, names.NodeDeclaredFeatures, "pods can be placed on nodes that lack the features they need"},
}

func (r *Resolved) warnOfDisabledFilters(plugins *catalog, found *findings) {
	for _, check := range defaultChecks {
		if plugins.canRun(check.plugin, check.point) && !r.runsAt(check.point, check.plugin) {
			fix := "keep the plugin enabled"
			if plugins.canRun(check.plugin, score) {
				fix = "to stop only its scoring, disable it under spec.plugins.score"
			}
			found.warn(v1alpha1.WarningFilterDisabled, r.disabledBy(check.point, check.plugin),
				"without %s at %s, %s; %s", check.plugin, check.point, check.without, fix)
		}
	}
}

// warnOfLostWeights finds the plugins that were listed without a weight, and so fell back to 1.
func (r *Resolved) warnOfLostWeights(plugins *catalog, found *findings) {
	for _, running := range r.Plugins.Score {
		intended := weightOf(&plugins.defaults, running.Name)
		var deciding *entry
		for _, e := range entries(&r.spec.Plugins) {
			if e.enabled && e.covers(score) && e.Name == running.Name {
				deciding, intended = &e, ptr.Deref(e.Weight, intended)
			}
		}
		if deciding != nil && running.Weight == 1 && intended > 1 {
			found.warn(v1alpha1.WarningWeightReset, deciding.path,
				"listing %s without a weight lowers its weight from %d to 1; add weight: %d to keep the weight, or weight: 1 to confirm the change",
				running.Name, intended, intended)
		}
	}
}
