package profile

import (
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// Upstream keeps these figures private. An end-to-end test checks them against the running scheduler.
const (
	minNodesScored         = 100
	adaptiveStartPercent   = 50
	adaptiveMinPercent     = 5
	adaptiveNodesPerPoint  = 125
	lowestAdvisablePercent = 10
)

func (d *document) setPercentage(percentage int32, found *findings) {
	switch {
	case percentage < 0:
		found.invalid(percentagePath, percentage, "use 1 to 100, or 0 to adapt to the cluster's size")
		return
	case percentage > 100:
		found.warn(v1alpha1.WarningPercentageClamped, percentagePath, "%d is treated as 100; set it to 100", percentage)
	case percentage > 0 && percentage < lowestAdvisablePercent:
		found.warn(v1alpha1.WarningLowPercentage, percentagePath,
			"at %d%% the best nodes are often not scored; use %d or more, unless scheduling speed matters more than placement",
			percentage, lowestAdvisablePercent)
	}
	d.PercentageOfNodesToScore = min(percentage, 100)
}

// Sampling is when a scheduler ends the search for a pod's node.
type Sampling struct {
	// Percentage is of the nodes that must have been found to fit. 0 adapts to the cluster's size.
	Percentage int `json:"percentage,omitempty"`
	// FirstFit is true if one node is enough.
	FirstFit bool `json:"firstFit,omitempty"`
}

// Sampling returns when the profile's scheduler ends the search.
func (r *Resolved) Sampling() Sampling {
	return Sampling{Percentage: int(*r.Effective.PercentageOfNodesToScore), FirstFit: r.takesFirstFit()}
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

// takesFirstFit says whether nothing could prefer one feasible node to another.
func (r *Resolved) takesFirstFit() bool {
	return len(r.Plugins.Score) == 0 && !slices.ContainsFunc(r.Effective.Extenders, func(e config.Extender) bool {
		return e.FilterVerb != "" || e.PrioritizeVerb != ""
	})
}
