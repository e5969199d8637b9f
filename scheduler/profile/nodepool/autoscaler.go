package nodepool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/karpenter"
)

// ClusterAutoscalerStatus names the ConfigMap that Cluster Autoscaler creates when it starts, and deletes when it stops.
// Its Lease would be a worse sign, because that outlives an uninstallation.
const ClusterAutoscalerStatus = "cluster-autoscaler-status"

const (
	// Cluster Autoscaler taints a node only while it scales down. A snapshot has no other sign of it.
	deletionCandidateTaint = "DeletionCandidateOfClusterAutoscaler"
	toBeDeletedTaint       = "ToBeDeletedByClusterAutoscaler"
)

// CheckAutoscaler is for a setting that rejects nodes. Autoscalers simulate the default scheduler, which does not have the setting.
func (p *Pool) CheckAutoscaler(at *field.Path, fix string) {
	var found string
	switch {
	case slices.ContainsFunc(p.nodes, karpenter.Manages):
		found = "Karpenter manages this scheduler's nodes"
	case p.hasClusterAutoscaler:
		found = "Cluster Autoscaler manages nodes in this cluster"
	case slices.ContainsFunc(p.nodes, func(node *corev1.Node) bool {
		return hasTaint(node, deletionCandidateTaint) || hasTaint(node, toBeDeletedTaint)
	}):
		found = "Cluster Autoscaler manages this scheduler's nodes"
	default:
		return
	}
	p.warn(v1alpha1.WarningHiddenFromAutoscaler, at, "%s and ignores this setting; "+
		"it adds no node for a pod that the setting leaves Pending, and it may remove a node whose pods then stay Pending; %s", found, fix)
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}
