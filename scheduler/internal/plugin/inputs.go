package plugin

// Inputs says which metadata a plugin reads of the pod being scheduled, so that the fast path can cache its results.
//
// A plugin's filter result and raw score for a node may also depend on the node, the pods on it and its load metrics,
// as package trim leaves them. They must not depend on other nodes, on annotations, or on these fields of the pod being
// scheduled, which the key of the fast path's cache leaves out:
//   - spec.resourceClaims and status.resourceClaimStatuses
//   - status.nominatedNodeName
//   - spec.volumes, and the containers' images
//   - spec.affinity.podAffinity and spec.affinity.podAntiAffinity
//   - spec.topologySpreadConstraints
type Inputs struct {
	// Workload is true if the plugin reads the namespace or the controller.
	Workload bool
	// PodLabels are the keys of the labels that the plugin reads.
	PodLabels []string
}

// UsageReader is a plugin that sets Config.Usage. The fast path caches none of its rejections, so it sees every pod that it rejects.
type UsageReader interface {
	// UsageGeneration increases whenever the load metrics that the plugin uses change.
	UsageGeneration() int64
}
