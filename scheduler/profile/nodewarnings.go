package profile

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// TrimNode returns only what NodeWarnings reads of a node: its name, its labels, the taints
// that keep pods off it or show an autoscaler, and which resources it offers. Heartbeats change none
// of these, and the result has no resourceVersion, so equal results mean equal warnings.
func TrimNode(node *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
	trimmed.Spec.Taints = hardTaints(node)
	if hasTaint(node, deletionCandidateTaint) {
		trimmed.Spec.Taints = append(trimmed.Spec.Taints, corev1.Taint{Key: deletionCandidateTaint, Effect: corev1.TaintEffectPreferNoSchedule})
	}
	trimmed.Status.Allocatable = corev1.ResourceList{}
	for name := range node.Status.Allocatable {
		// Amounts are left out: they change as devices fail, and are 0 while a device plugin restarts.
		trimmed.Status.Allocatable[name] = resource.Quantity{}
	}
	return trimmed
}

// NodeWarnings returns the warnings that follow from the cluster's nodes, whole or
// trimmed. The order of the nodes does not matter.
func (r *Resolved) NodeWarnings(nodes []*corev1.Node) []v1alpha1.Warning {
	if len(nodes) == 0 {
		return nil
	}
	var found findings
	pool := r.poolOf(nodes, &found)
	if len(pool) == 0 {
		return found.warnings
	}
	r.warnOfUnmatchedPreferences(pool, &found)
	if r.spread != nil {
		cluster := newTopology(nodes, pool)
		for i, constraint := range r.spread.constraints {
			cluster.warnOf(constraint, r.spread.path.Index(i), &found)
		}
	}
	r.warnOfUnknownResources(pool, &found)
	r.warnOfAutoscaler(pool, &found)
	r.warnOfUnusedPercentage(len(nodes), len(pool), &found)
	return found.warnings
}

func (r *Resolved) warnOfUnknownResources(pool []*corev1.Node, found *findings) {
	offered := sets.New(string(corev1.ResourceCPU), string(corev1.ResourceMemory))
	for _, node := range pool {
		for name := range node.Status.Allocatable {
			offered.Insert(string(name))
		}
	}
	for _, scored := range r.scoredResources() {
		// A DeviceClass's resource is offered through ResourceSlices, not by nodes.
		if offered.Has(scored.Value) || strings.HasPrefix(scored.Value, resourcev1.ResourceDeviceClassPrefix) {
			continue
		}
		fix := "correct the name, install the resource's device plugin, or remove this entry"
		if closest, ok := suggest.Closest(scored.Value, sets.List(offered)); ok {
			fix = fmt.Sprintf("did you mean %q?", closest)
		}
		found.warn(v1alpha1.WarningUnknownResource, scored.Path,
			"none of this scheduler's nodes advertises %q, so this resource does not affect scores; %s", scored.Value, fix)
	}
}

// scoredResources lists the resource names that the profile's score plugins are configured with.
func (r *Resolved) scoredResources() []plugin.Setting {
	var scored []plugin.Setting
	add := func(resources []config.ResourceSpec, at *field.Path) {
		for i, resource := range resources {
			scored = append(scored, plugin.Setting{Value: resource.Name, Path: at.Index(i).Child("name")})
		}
	}
	if r.runsAt(score, resourcesFit) {
		strategy := argsOf[config.NodeResourcesFitArgs](r).ScoringStrategy
		add(strategy.Resources, r.scoredResourcesPath(strategy.Type))
	}
	if r.runsAt(score, names.NodeResourcesBalancedAllocation) {
		add(argsOf[config.NodeResourcesBalancedAllocationArgs](r).Resources,
			r.configPath(names.NodeResourcesBalancedAllocation).Child("args", "resources"))
	}
	for name, config := range r.runningBuiltIn() {
		if r.runsAt(score, name) {
			scored = append(scored, config.Resources...)
		}
	}
	return scored
}

// scoredResourcesPath finds NodeResourcesFit's resources, which a spec may list under a removed plugin's name.
func (r *Resolved) scoredResourcesPath(strategy config.ScoringStrategyType) *field.Path {
	for i, entry := range r.spec.PluginConfig {
		if string(strategyPlugins[entry.Name]) == string(strategy) && hasArgs(entry.Args) {
			return pluginConfigPath.Index(i).Child("args", "resources")
		}
	}
	return r.configPath(resourcesFit).Child("args", "scoringStrategy", "resources")
}

func (r *Resolved) warnOfUnusedPercentage(total, inPool int, found *findings) {
	percentage := int(ptr.Deref(r.spec.PercentageOfNodesToScore, 0))
	if percentage == 0 || percentage >= 100 || r.takesFirstFit() {
		return
	}
	switch scored := r.Sampling().MaxScored(total); {
	case total <= minNodesScored:
		found.warn(v1alpha1.WarningPercentageHasNoEffect, percentagePath,
			"the scheduler checks every node in a cluster of up to %d nodes, and this cluster has %d; remove this field until the cluster grows", minNodesScored, total)
	case inPool <= scored:
		found.warn(v1alpha1.WarningPercentageHasNoEffect, percentagePath,
			"the search stops at %d feasible nodes, but addedAffinity matches only %d, so all of them are scored; remove this field", scored, inPool)
	case total*percentage/100 < minNodesScored:
		found.warn(v1alpha1.WarningPercentageHasNoEffect, percentagePath,
			"%d%% of %d nodes is below the minimum of %d nodes, so the minimum applies; set this field to %d or more",
			percentage, total, minNodesScored, (minNodesScored*100+total-1)/total)
	}
}
