package profile

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// warnOfUnusedSettings finds what the scheduler would accept and then not act on.
func (r *resolver) warnOfUnusedSettings() {
	for _, e := range entries(&r.spec.Plugins) {
		if r.catalog.Has(e.Name) {
			r.warnOfUnusedEntry(e)
		} else if e.enabled && strategyPlugins[e.Name] != "" && !r.runsAt(score, resourcesFit) {
			r.warn(v1alpha1.WarningNoEffect, e.path,
				"%s does not score, because %s turns NodeResourcesFit's scoring off; list it under spec.plugins.score.enabled", e.Name, r.disabledBy(score, resourcesFit))
		}
	}
	for i, entry := range r.spec.PluginConfig {
		switch at := pluginConfigPath.Index(i); {
		case !r.catalog.Has(entry.Name):
		case !r.runs(entry.Name):
			r.warn(v1alpha1.WarningUnusedPluginConfig, at,
				"%s does not run, so nothing reads its arguments; enable it under spec.plugins.multiPoint, or remove this entry", entry.Name)
		default:
			r.warnOfUnusedArgs(entry, at.Child("args"))
		}
	}
	if ptr.Deref(r.spec.PercentageOfNodesToScore, 0) != 0 && r.Sampling().FirstFit {
		r.warn(v1alpha1.WarningPercentageHasNoEffect, percentagePath,
			"no plugin scores nodes, so the search stops at the first feasible node; enable a score plugin, or remove this field")
	}
}

// inTreeArgumentPoints lists, by plugin, the arguments that only one extension point reads.
var inTreeArgumentPoints = map[string][]plugin.ArgumentPoint{
	names.NodeResourcesFit:                {readAt(filter, "ignoredResources"), readAt(filter, "ignoredResourceGroups"), readAt(score, "scoringStrategy")},
	names.NodeResourcesBalancedAllocation: {readAt(score, "resources")},
	names.NodeAffinity: {
		readAt(filter, "addedAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
		readAt(score, "addedAffinity", "preferredDuringSchedulingIgnoredDuringExecution"),
	},
	names.InterPodAffinity:  {readAt(score, "hardPodAffinityWeight"), readAt(score, "ignorePreferredTermsOfExistingPods")},
	names.VolumeBinding:     {readAt(score, "shape")},
	names.DefaultPreemption: {readAt(postFilter, "minCandidateNodesPercentage"), readAt(postFilter, "minCandidateNodesAbsolute")},
}

func readAt(point string, path ...string) plugin.ArgumentPoint {
	return plugin.ArgumentPoint{Path: path, ExtensionPoint: point}
}

func (r *resolver) warnOfUnusedArgs(entry v1alpha1.PluginConfig, at *field.Path) {
	arguments := inTreeArgumentPoints[entry.Name]
	if d := r.registry.Lookup(entry.Name); d != nil {
		arguments = d.ArgumentPoints
	}
	for _, arg := range arguments {
		if !r.runsAt(arg.ExtensionPoint, entry.Name) && hasField(entry.Args.Raw, arg.Path) {
			r.warn(v1alpha1.WarningUnusedPluginConfig, at.Child(arg.Path[0], arg.Path[1:]...),
				"%s reads this argument only at %s, but does not run at %[2]s; change %[3]s, or remove this argument",
				entry.Name, arg.ExtensionPoint, r.disabledBy(arg.ExtensionPoint, entry.Name))
		}
	}
	if entry.Name != resourcesFit {
		return
	}
	for i, name := range argsOf[config.NodeResourcesFitArgs](r.Resolved).IgnoredResources {
		if !corehelper.IsExtendedResourceName(corev1.ResourceName(name)) {
			r.warn(v1alpha1.WarningNoEffect, at.Child("ignoredResources").Index(i),
				"only extended resources, such as example.com/fpga, can be ignored, so requests for %s still have to fit; remove this entry", name)
		}
	}
}

func (r *resolver) warnOfUnusedEntry(e entry) {
	enabledEverywhere := indexOfPlugin(r.spec.Plugins.MultiPoint.Enabled, e.Name) >= 0
	withoutScore := ptr.Deref(r.builtIn[e.Name], plugin.Config{}).WithoutScore
	switch points := r.catalog.points(e.Name); {
	case len(points) == 0 && !r.catalog.optional.Has(e.Name):
		r.warn(v1alpha1.WarningNoEffect, e.path, "%s does not run in Kubernetes %s, so there is nothing to disable; remove this entry, or keep it for a later version", e.Name, kubeversion.Current())
	case len(points) > 0 && !r.catalog.canRun(e.Name, e.point):
		r.warn(v1alpha1.WarningNoEffect, e.path, "%s does not implement %s, so there is nothing to disable; list it under multiPoint, or under %s", e.Name, e.point, strings.Join(points, ", "))
	case !e.enabled && r.catalog.optional.Has(e.Name) && !enabledEverywhere:
		r.warn(v1alpha1.WarningNoEffect, e.path, "%s is not a default plugin, so there is nothing to disable; remove this entry", e.Name)
	case ptr.Deref(e.Weight, 0) > 0 && !r.catalog.isWeighted(e):
		r.warn(v1alpha1.WarningNoEffect, e.path.Child("weight"), "a weight applies only to a plugin that is enabled at score; remove the weight, or set it under spec.plugins.score.enabled")
	case e.enabled && e.point == multiPoint && slices.Contains(points, score) && !r.runsAt(score, e.Name) &&
		(ptr.Deref(e.Weight, 0) > 0 || r.catalog.optional.Has(e.Name) && indexOfPlugin(r.spec.Plugins.Score.Disabled, e.Name) < 0):
		r.warn(v1alpha1.WarningNoEffect, e.path, "%s does not score, because spec.plugins.score.disabled overrides multiPoint; list it under spec.plugins.score.enabled", e.Name)
	case e.enabled && withoutScore != "" && !r.runsAt(score, e.Name):
		r.warn(v1alpha1.WarningNoEffect, e.path, "%s", withoutScore)
	}
}
