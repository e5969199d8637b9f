package profile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

// NodeWarnings returns the warnings that follow from the cluster's nodes and autoscaler.
func (r *Resolved) NodeWarnings(cluster nodepool.Cluster) []v1alpha1.Warning {
	if len(cluster.Nodes) == 0 {
		return nil
	}
	pool := nodepool.New(cluster)
	if pool.Require(r.addedAffinity(filter)); pool.Len() == 0 {
		return pool.Warnings
	}
	pool.CheckPreferences(r.addedAffinity(score))
	for i, constraint := range r.spread.constraints {
		pool.CheckConstraint(constraint, r.spread.path.Index(i))
	}
	pool.CheckResources(r.scoredResources())
	for _, config := range r.runningBuiltIn() {
		for _, at := range config.Maximums {
			pool.CheckAutoscaler(at, "remove the setting and rely on the plugin's score")
		}
	}
	hidden, fix := r.hiddenHardConstraints()
	for _, at := range hidden {
		pool.CheckAutoscaler(at, fix)
	}
	found := findings{warnings: pool.Warnings}
	r.warnOfUnusedPercentage(len(cluster.Nodes), pool.Len(), &found)
	return found.warnings
}

// addedAffinity returns NodeAffinity's argument and its place. It is empty if the plugin does not run at the point.
func (r *Resolved) addedAffinity(point string) (corev1.NodeAffinity, *field.Path) {
	at := r.configPath(names.NodeAffinity).Child("args", "addedAffinity")
	if !r.runsAt(point, names.NodeAffinity) {
		return corev1.NodeAffinity{}, at
	}
	return ptr.Deref(argsOf[config.NodeAffinityArgs](r).AddedAffinity, corev1.NodeAffinity{}), at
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
	if percentage == 0 || percentage >= 100 || r.Sampling().FirstFit {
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

// Upstream keeps these figures private. An end-to-end test checks them against the running scheduler.
const (
	minNodesScored        = 100
	adaptiveStartPercent  = 50
	adaptiveMinPercent    = 5
	adaptiveNodesPerPoint = 125
)

// Sampling is when a scheduler ends the search for a pod's node.
type Sampling struct {
	// Percentage is of the nodes that must have been found to fit. 0 adapts to the cluster's size.
	Percentage int `json:"percentage,omitempty"`
	// FirstFit is true if one node is enough.
	FirstFit bool `json:"firstFit,omitempty"`
}

// Sampling returns when the profile's scheduler ends the search.
func (r *Resolved) Sampling() Sampling {
	// Without scores and extenders, nothing could prefer one feasible node to another.
	firstFit := len(r.Plugins.Score) == 0 && !slices.ContainsFunc(r.Effective.Extenders, func(e config.Extender) bool {
		return e.FilterVerb != "" || e.PrioritizeVerb != ""
	})
	return Sampling{Percentage: int(*r.Effective.PercentageOfNodesToScore), FirstFit: firstFit}
}

// MaxScored returns how many feasible nodes end the search, in a cluster of the given size.
func (s Sampling) MaxScored(totalNodes int) int {
	if s.FirstFit {
		return min(totalNodes, 1)
	}
	percentage := s.Percentage
	if percentage == 0 {
		percentage = max(adaptiveStartPercent-totalNodes/adaptiveNodesPerPoint, adaptiveMinPercent)
	}
	return min(totalNodes, max(totalNodes*percentage/100, minNodesScored))
}
