package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// dominantWeightRatio is how many times a packing plugin's weight must exceed a spreading plugin's
// for there to be no warning. Spreading then decides only between nodes that are within 5 points of each other.
const dominantWeightRatio = 20

// strategyScorer is a score plugin that packs or spreads.
type strategyScorer struct {
	name       string
	strategies plugin.Strategies
	// perResource is true if the plugin's arguments choose a strategy for each resource.
	perResource bool
}

func (s strategyScorer) packs() bool {
	return slices.Contains(slices.Collect(maps.Values(s.strategies)), plugin.Packs)
}

// spreadAgainst returns the sorted names of the resources that s spreads and packer packs.
func (s strategyScorer) spreadAgainst(packer strategyScorer) []string {
	var resources []string
	for name, strategy := range s.strategies {
		if strategy == plugin.Spreads && packer.strategies[name] == plugin.Packs {
			resources = append(resources, string(name))
		}
	}
	slices.Sort(resources)
	return resources
}

// strategyScorers returns the built-in plugins that score, and then NodeResourcesFit if it does.
func (r *Resolved) strategyScorers() []strategyScorer {
	var scorers []strategyScorer
	for name, config := range r.runningBuiltIn() {
		if r.runsAt(score, name) {
			scorers = append(scorers, strategyScorer{name: name, strategies: config.Strategies, perResource: len(config.Resources) > 0})
		}
	}
	if r.runsAt(score, resourcesFit) {
		scoring, strategy := argsOf[config.NodeResourcesFitArgs](r).ScoringStrategy, plugin.Spreads
		if prefersFullNodes(scoring) {
			strategy = plugin.Packs
		}
		fit := strategyScorer{name: resourcesFit, strategies: plugin.Strategies{}}
		for _, resource := range scoring.Resources {
			fit.strategies[corev1.ResourceName(resource.Name)] = strategy
		}
		scorers = append(scorers, fit)
	}
	return scorers
}

// packer names the first plugin whose scores pack, or returns "".
func (r *Resolved) packer() string {
	for _, scorer := range r.strategyScorers() {
		if scorer.packs() {
			return scorer.name
		}
	}
	return ""
}

// warnOfWeakPacking finds what the spec says against a scorer that is meant to fill nodes up.
func (r *resolver) warnOfWeakPacking() {
	scorers := r.strategyScorers()
	for _, scorer := range scorers {
		r.warnOfOpposingScorer(scorer, scorers)
	}
	if packer := r.packer(); packer != "" && *r.Effective.PercentageOfNodesToScore < 100 {
		r.warn(v1alpha1.WarningSamplingDefeatsPacking, percentagePath,
			"in a cluster of more than %d nodes, only a sample of the nodes is scored for each pod, so %s can choose an empty node while others have free resources; "+
				"remove this field to score every node", minNodesScored, packer)
	}
}

// canOverride says when the spreader's score can override the packer's. It returns "" if the weights leave the spreader only near-ties.
func (r *Resolved) canOverride(spreader, packer string) string {
	spreadWeight, packWeight := int64(weightOf(&r.Plugins, spreader)), int64(weightOf(&r.Plugins, packer))
	if packWeight >= dominantWeightRatio*spreadWeight {
		return ""
	}
	text := fmt.Sprintf("%s (weight %d) can override %s (weight %d)", spreader, spreadWeight, packer, packWeight)
	if packWeight > spreadWeight {
		text += fmt.Sprintf(" when %s scores two nodes within %d points out of 100", packer, fwk.MaxScore*spreadWeight/packWeight)
	}
	return text
}

// warnOfOpposingScorer warns once if spreader spreads a resource that one of the scorers packs.
func (r *resolver) warnOfOpposingScorer(spreader strategyScorer, scorers []strategyScorer) {
	for _, packer := range scorers {
		resources, override := strings.Join(spreader.spreadAgainst(packer), ", "), r.canOverride(spreader.name, packer.name)
		if resources == "" || override == "" {
			continue
		}
		// The spec may enable NodeResourcesFit by the name of a removed plugin.
		at, fix := cmp.Or(whereEnabled(&r.spec.Plugins, spreader.name), pluginsPath.Child(score, "enabled")), "score with only one of the two plugins"
		enabledAtScore := slices.ContainsFunc(r.Effective.Profiles[0].Plugins.Score.Enabled, func(p config.Plugin) bool { return p.Name == spreader.name })
		if spreader.name == resourcesFit && !enabledAtScore {
			at, fix = pluginsPath.Child(score, "disabled"), "list NodeResourcesFit here, which keeps its filter"
		} else if spreader.perResource {
			fix = fmt.Sprintf("remove %s from the arguments of %s, or %s", resources, spreader.name, fix)
		}
		r.warn(v1alpha1.WarningOpposingScorers, at, "%s prefers busy nodes and %s prefers empty ones; %s; %s", packer.name, spreader.name, override, fix)
		return
	}
}

func prefersFullNodes(strategy *config.ScoringStrategy) bool {
	if strategy.Type != config.RequestedToCapacityRatio {
		return strategy.Type == config.MostAllocated
	}
	shape := strategy.RequestedToCapacityRatio.Shape
	return slices.ContainsFunc(shape, func(point config.UtilizationShapePoint) bool { return point.Score > shape[0].Score })
}
