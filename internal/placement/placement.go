// Package placement is the record of a scheduling decision, which a scheduler writes on the pod and "plimsoll why" reads.
package placement

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Annotation is the pod annotation that holds an encoded Record.
const Annotation = "plimsoll.dev/placement"

// Method is how a scheduler chose among the nodes.
type Method string

const (
	// Scored means that the node had the highest total score, alone or tied with others.
	Scored Method = "Scored"
	// OnlyFeasible means that no other examined node passed the filters, so none was scored.
	OnlyFeasible Method = "OnlyFeasible"
	// FirstFeasible means that the profile scores no nodes, so the search ended at the first that passed the filters.
	FirstFeasible Method = "FirstFeasible"
	// Nominated means that the pod's nominated node passed the filters, so no other was examined.
	Nominated Method = "Nominated"
	// Batched means that the scheduler reused an earlier pod's ranking of the nodes, and that the best node passed the filters.
	Batched Method = "Batched"
)

// Record is one scheduling decision.
// A full record names the runner-up and has the scores of both nodes. A reduced record has only the differences.
type Record struct {
	// PodUID tells the pod's own record from one that was copied with a manifest.
	PodUID  types.UID `json:"podUID"`
	Profile string    `json:"profile"`
	// Revision is absent if the scheduler has no configuration file.
	Revision string     `json:"revision,omitempty"`
	Method   Method     `json:"method"`
	Nodes    NodeCounts `json:"nodes"`
	Node     string     `json:"node"`

	// RankedFor is the pod whose ranking a Batched decision reused, if it is in the same namespace.
	RankedFor string `json:"rankedFor,omitempty"`

	// RejectedBy counts the nodes that each filter plugin rejected. It is set only if Method is OnlyFeasible.
	RejectedBy map[string]int `json:"rejectedBy,omitempty"`
	// Prediction is set if a load plugin predicted the pod's usage.
	Prediction *Prediction `json:"prediction,omitempty"`
	// NodeWithoutMetrics is true if that plugin had no recent sample of the node.
	NodeWithoutMetrics bool `json:"nodeWithoutMetrics,omitempty"`

	// The rest is set only if Method is Scored.

	// RunnerUp is the node with the next highest total. Only a full record has it.
	RunnerUp string `json:"runnerUp,omitempty"`
	// Tied is the number of nodes that share the highest total, if there are several.
	Tied int `json:"tied,omitempty"`

	// Scores is by plugin, in a full record. An extender is named by its place in the profile, as in "extenders[0]".
	Scores map[string]Scores `json:"scores,omitempty"`
	// OtherScores is the sum of the scores that do not fit in the annotation.
	OtherScores *Scores `json:"otherScores,omitempty"`

	// Differences replaces Scores in a reduced record. Each is the chosen node's weighted score minus the runner-up's.
	Differences map[string]int64 `json:"differences,omitempty"`
	// OtherDifferences is the sum of the differences that do not fit in the annotation.
	OtherDifferences int64 `json:"otherDifferences,omitempty"`
}

// Prediction is what a load plugin expected a pod to use.
type Prediction struct {
	MilliCPU    int64  `json:"milliCPU"`
	MemoryBytes int64  `json:"memoryBytes"`
	Source      Source `json:"source"`
	// RaisedForStartup is true if init containers, or the memory that the workload has needed to start, exceed what Source gives.
	RaisedForStartup bool `json:"raisedForStartup,omitempty"`
}

// Source is where a Prediction comes from.
type Source string

const (
	// FromHistory is the recent peak of the pod's workload.
	FromHistory Source = "History"
	// FromShortHistory is the larger of that peak and FromRequests, because the history is still short.
	FromShortHistory Source = "ShortHistory"
	// FromRequests is a multiple of the pod's requests, because its workload has no history.
	FromRequests Source = "Requests"
	// FromLimits is the pod's limits or else a multiple of its requests, because the plugin keeps no history.
	FromLimits Source = "Limits"
)

// NodeCounts says how far the search for a node went.
type NodeCounts struct {
	Total    int `json:"total"`
	Examined int `json:"examined"`
	Feasible int `json:"feasible"`
}

// Scores has the weighted score of the chosen node, and then that of the runner-up.
type Scores [2]int64

// Difference is how far the chosen node is ahead. It is negative if the runner-up is.
func (s Scores) Difference() int64 { return s[0] - s[1] }

// Plus returns the sum for each node.
func (s Scores) Plus(other Scores) Scores { return Scores{s[0] + other[0], s[1] + other[1]} }

// HasScores tells a full record of a Scored decision from a reduced one.
func (r *Record) HasScores() bool { return r.RunnerUp != "" }

// Reduced returns a full record without the runner-up's name and without absolute scores.
// It lists the fields to keep, so that a new field is not shown to tenants by accident.
func (r *Record) Reduced() Record {
	reduced := Record{
		PodUID: r.PodUID, Profile: r.Profile, Revision: r.Revision, Method: r.Method, Nodes: r.Nodes, Node: r.Node,
		RankedFor: r.RankedFor, Tied: r.Tied, Differences: map[string]int64{},
		RejectedBy: r.RejectedBy, Prediction: r.Prediction, NodeWithoutMetrics: r.NodeWithoutMetrics,
	}
	for plugin, scores := range r.Scores {
		// A zero explains nothing, but shows that the plugin did not skip the pod. That can depend on other tenants' pods.
		if scores.Difference() != 0 {
			reduced.Differences[plugin] = scores.Difference()
		}
	}
	if r.OtherScores != nil {
		reduced.OtherDifferences = r.OtherScores.Difference()
	}
	return reduced
}

// Totals returns the total scores of the two nodes in a full record.
func (r *Record) Totals() (totals Scores) {
	if r.OtherScores != nil {
		totals = *r.OtherScores
	}
	for _, scores := range r.Scores {
		totals = totals.Plus(scores)
	}
	return totals
}

// Difference returns how much higher a plugin scored the chosen node than the runner-up, in a full or a reduced record.
func (r *Record) Difference(plugin string) int64 {
	if r.HasScores() {
		return r.Scores[plugin].Difference()
	}
	return r.Differences[plugin]
}

// TotalDifference is Difference for the total scores.
func (r *Record) TotalDifference() int64 {
	if r.HasScores() {
		return r.Totals().Difference()
	}
	total := r.OtherDifferences
	for _, difference := range r.Differences {
		total += difference
	}
	return total
}

// PluginsByDifference returns the record's plugins. The plugin that favours the chosen node most comes first.
func (r *Record) PluginsByDifference() []string {
	plugins := maps.Keys(r.Differences)
	if r.HasScores() {
		plugins = maps.Keys(r.Scores)
	}
	return slices.SortedFunc(plugins, func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Difference(b), r.Difference(a)), cmp.Compare(a, b))
	})
}
