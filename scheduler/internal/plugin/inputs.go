package plugin

import (
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// Inputs says what a plugin reads, so that the fast path can cache its results and trim cached objects.
//
// Every plugin may read the labels of nodes and of running pods, and most of the pod's spec and status
// that package trim keeps. A plugin that reads other metadata lists it here.
//
// The pod signature, which is the key of the fast path's cache, leaves out these fields of the pod being
// scheduled. A plugin that reads any of them needs ScopeCluster, or it would get another pod's result:
//   - spec.resourceClaims and status.resourceClaimStatuses
//   - status.nominatedNodeName
//   - spec.volumes, and the containers' images
//   - spec.affinity.podAffinity and spec.affinity.podAntiAffinity
//   - spec.topologySpreadConstraints
type Inputs struct {
	Scope Scope
	// Workload is true if the plugin reads the namespace or the controller of the pod being scheduled.
	Workload bool
	// PodLabels are the keys that the plugin reads of the pod being scheduled.
	PodLabels []string
	// PodAnnotations are the keys that the plugin reads, of the pod being scheduled or of running pods.
	PodAnnotations []string
	// NodeAnnotations are the keys that the plugin reads of nodes.
	NodeAnnotations []string
}

// Scope says what a plugin's filter result and raw score for one node depend on, besides the pod.
type Scope int

const (
	// ScopeUnknown turns the fast path off for every profile that enables the plugin. Custom plugins have it.
	ScopeUnknown Scope = iota
	// ScopeNode is the node and the pods on it. The fast path caches results until either changes.
	ScopeNode
	// ScopeNodeUsage is ScopeNode and the node's load metrics. The plugin must implement UsageReader.
	// The fast path caches no rejection, so the plugin sees every pod that it rejects.
	ScopeNodeUsage
	// ScopeCluster is anything else, such as other nodes, or the fields that the pod signature
	// leaves out (see Inputs). The fast path calls the plugin in every cycle.
	ScopeCluster
)

// UsageReader is a plugin with ScopeNodeUsage.
type UsageReader interface {
	// UsageGeneration increases whenever the load metrics that the plugin uses change.
	UsageGeneration() int64
}

// Instance is a built-in plugin that a framework has built.
type Instance struct {
	Plugin fwk.Plugin
	Inputs Inputs
	// ScoresPreference is copied from the plugin's Declaration.
	ScoresPreference bool
}

// KeepAnnotations adds the annotations that the plugin reads to those that t keeps.
func (in Inputs) KeepAnnotations(t *trim.Trimmer) {
	t.PodAnnotations = append(t.PodAnnotations, in.PodAnnotations...)
	t.NodeAnnotations = append(t.NodeAnnotations, in.NodeAnnotations...)
}
