package profile

import (
	"reflect"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"

	"plimsoll.dev/plimsoll/controllers/internal/status"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

// nodeView is one profile's findings, which may lag behind the nodes.
type nodeView struct {
	findings status.Nodes
	// epoch is the tracker's when they were made; 0 is never.
	epoch int64
	// heldUntil is when they may next change.
	heldUntil time.Time
}

// nodeTracker holds the nodes for all profiles, and paces what they make of them.
//
// It shares the cache's own objects. A list from the cache would copy every node,
// and would keep the old labels in memory after a heartbeat has replaced them.
type nodeTracker struct {
	interval time.Duration
	changes  atomic.Int64
	store    cache.Store
	// clusterAutoscalers counts Cluster Autoscaler's status ConfigMaps.
	clusterAutoscalers atomic.Int64
}

func newNodeTracker(interval time.Duration) *nodeTracker {
	return &nodeTracker{interval: interval, store: cache.NewStore(cache.MetaNamespaceKeyFunc)}
}

// refresh brings a view up to date. If it is too soon for that, it returns how long to wait.
func (t *nodeTracker) refresh(view *nodeView, resolved *profile.Resolved, now time.Time) time.Duration {
	epoch := t.changes.Load() + 1
	if resolved == nil || view.epoch == epoch {
		return 0
	}
	if wait := view.heldUntil.Sub(now); wait > 0 {
		return wait
	}
	var nodes []*corev1.Node
	for _, node := range t.store.List() {
		nodes = append(nodes, node.(*corev1.Node))
	}
	cluster := nodepool.Cluster{Nodes: nodes, HasClusterAutoscaler: t.clusterAutoscalers.Load() > 0}
	findings := status.Nodes{Total: len(nodes), Warnings: resolved.NodeWarnings(cluster)}
	if view.epoch != 0 && !reflect.DeepEqual(findings, view.findings) {
		view.heldUntil = now.Add(t.interval)
	}
	view.findings, view.epoch = findings, epoch
	return 0
}

// trimCachedNode keeps the resource version, without which an informer takes every update for a resync.
func trimCachedNode(node *corev1.Node) *corev1.Node {
	trimmed := nodepool.TrimNode(node)
	trimmed.ResourceVersion = node.ResourceVersion
	return trimmed
}

// nodeChanged compares two trimmed nodes. It is false for a heartbeat.
func nodeChanged(before, after *corev1.Node) bool {
	aligned := *before
	aligned.ResourceVersion = after.ResourceVersion
	return !equality.Semantic.DeepEqual(&aligned, after)
}
