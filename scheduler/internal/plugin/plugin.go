// Package plugin defines what a built-in scheduler plugin declares about itself.
//
// Validation, status, the fast path, import and simulate work from these declarations, and name no plugin.
package plugin

import (
	"context"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// Extension points, by their field names in a profile.
const (
	PreFilter = "preFilter"
	Filter    = "filter"
	PreScore  = "preScore"
	Score     = "score"
)

// Declaration describes a built-in plugin. It holds what is true whatever the plugin's arguments are.
type Declaration struct {
	// Name is the plugin's name in a profile.
	Name string
	// ExtensionPoints are those that the plugin implements, in the order in which a pod passes them.
	// Each must work without the others, because a profile can disable any of them.
	ExtensionPoints []string
	// ArgumentPoints lists the arguments that only one extension point reads.
	ArgumentPoints []ArgumentPoint
	// Configure parses and validates the plugin's arguments. raw is JSON, or empty if the
	// profile gives no arguments. It returns either a Config or every error, under the path at.
	Configure func(raw []byte, at *field.Path) (*Config, field.ErrorList)
	// ImportArgs, if set, rewrites in place the arguments that another scheduler's plugin of this name took.
	ImportArgs func(args RawArgs, importer Importer)
	// OriginalDefaults are that plugin's defaults, where they differ from this one's. An import writes them out.
	OriginalDefaults RawArgs
}

// ArgumentPoint names the only extension point that reads an argument.
// A profile that sets the argument and disables the extension point gets a warning.
type ArgumentPoint struct {
	// Path leads from the arguments to the field.
	Path           []string
	ExtensionPoint string
}

// Config describes a plugin that has valid arguments. Only New is required.
// Everything else is consulted only for a profile that runs the plugin.
type Config struct {
	// New builds the plugin. It is also called to validate a profile, with informers that never start.
	New func(ctx context.Context, handle Handle) (fwk.Plugin, error)

	// WithoutScore is the warning for a profile that enables the plugin, but not at score. It is empty if the plugin is of use anyway.
	WithoutScore string
	// Warnings are about the arguments alone.
	Warnings []v1alpha1.Warning

	// Inputs says which metadata the plugin reads of the pod being scheduled.
	Inputs Inputs
	// ScoresPreference is true if the scores say which nodes suit the pod, however full they are.
	// They then count like the pod's preferred affinity, which a soft default spread constraint does not override.
	ScoresPreference bool

	// Strategies say which resources the plugin's scores pack or spread.
	Strategies Strategies
	// HasLoadTarget is true if the plugin implements LoadTarget. Rebalancing can then relieve overloaded nodes.
	HasLoadTarget bool
	// Resources are the resource names that the plugin scores by. One that no node offers gets a warning.
	Resources []Setting
	// Maximums are the paths of the arguments above which the plugin's filter rejects a node.
	// They are an error unless the plugin runs at filter. Autoscalers do not know of them, so each can get a warning.
	Maximums []*field.Path
	// Usage is set if the plugin subscribes to load metrics. The profile then has the LoadMetricsAvailable
	// condition, and the scheduler's pod mounts the source's Secrets.
	Usage *load.Subscription
}

// OnlyScores returns the Config.WithoutScore of a plugin whose other extension points only prepare for Score.
func OnlyScores(name string) string {
	return name + " does nothing unless it runs at score; list it under spec.plugins.score.enabled, or remove this entry"
}

// Setting is a value in a plugin's arguments, with its place for use in warnings.
type Setting struct {
	Value string
	Path  *field.Path
}

// Strategy is the effect of a plugin's scores on the number of nodes in use.
type Strategy int

// Strategies are by resource. The scores do not depend on how full a node is of any other resource.
type Strategies map[corev1.ResourceName]Strategy

const (
	// Spreads prefers emptier nodes, and so works against a plugin that packs the same resource.
	Spreads Strategy = iota + 1
	// Packs prefers fuller nodes. A profile that scores with such a plugin gets the defaults for packing.
	Packs
)

// LoadTarget is a score plugin that fills nodes only up to a target. A soft default spread constraint gives way to the target.
type LoadTarget interface {
	// ExceedsTarget reports whether the node would be past a target with the pod.
	ExceedsTarget(state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) bool
	// LoadOf returns a node's load with the pods that it has.
	LoadOf(fwk.NodeInfo) NodeLoad
	// UsageOf returns what a running pod was last measured to use, or else its prediction.
	UsageOf(*corev1.Pod) load.Amounts
}

// OverloadMargin is the share of its capacity by which a node must be above a target to count as overloaded.
const OverloadMargin = 0.1

// NodeLoad is a node's load beside its targets.
type NodeLoad struct {
	// Measured is false if the node has no fresh sample.
	Measured bool
	// Expected is what the plugin schedules by. Sampled is the last sample, which may still include pods that have left.
	Expected, Sampled load.Amounts
	// Target is infinite for a resource that has none.
	Target, Capacity load.Amounts
}

// Excess returns the resource that is furthest above its target, and by what share of the capacity. The share is negative under the targets.
func (l NodeLoad) Excess() (worst load.Resource, share float64) {
	share = math.Inf(-1)
	for _, r := range load.Resources {
		if excess := (min(l.Expected[r], l.Sampled[r]) - l.Target[r]) / l.Capacity[r]; excess > share {
			worst, share = r, excess
		}
	}
	return worst, share
}

// Predictor is a plugin that predicts what a pod will use.
type Predictor interface {
	// Predict is for a pod that is not on a node yet.
	Predict(*corev1.Pod) placement.Prediction
	// HasMetrics reports whether the plugin has a recent sample of the node.
	HasMetrics(node string) bool
}

// Stateful is a plugin that learns something which must outlive the scheduler's pods.
type Stateful interface {
	// State returns what to save in the profile's checkpoint, or nil if the plugin's arguments leave nothing to save.
	State() checkpoint.State
}

// Handle is the framework's handle, and what Plimsoll's plugins share.
type Handle struct {
	fwk.Handle
	// Usage polls the scheduler's metrics sources.
	Usage *load.Pollers
}
