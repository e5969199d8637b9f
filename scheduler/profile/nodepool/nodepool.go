// Package nodepool compares a profile's settings with the cluster's nodes, and warns of those that the nodes defeat.
package nodepool

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Cluster is what a profile's settings are compared with.
type Cluster struct {
	// Nodes are whole, or trimmed by TrimNode. Their order does not matter.
	Nodes []*corev1.Node
	// HasClusterAutoscaler is true if some namespace has the ConfigMap ClusterAutoscalerStatus.
	HasClusterAutoscaler bool
}

// Pool is the nodes that a profile's scheduler may use. Its methods add to Warnings.
type Pool struct {
	Warnings []v1alpha1.Warning

	// all are the cluster's nodes, and nodes are those in the pool.
	all, nodes           []*corev1.Node
	hasClusterAutoscaler bool
}

// New returns a pool of all of a cluster's nodes.
func New(cluster Cluster) *Pool {
	return &Pool{all: cluster.Nodes, nodes: cluster.Nodes, hasClusterAutoscaler: cluster.HasClusterAutoscaler}
}

// Len returns the number of nodes in the pool. The checks need at least one.
func (p *Pool) Len() int {
	return len(p.nodes)
}

func (p *Pool) warn(reason v1alpha1.WarningReason, at *field.Path, format string, args ...any) {
	p.Warnings = append(p.Warnings, v1alpha1.Warning{Reason: reason, Field: at.String(), Message: fmt.Sprintf(format, args...)})
}

// TrimNode returns only what a Pool reads of a node: its name, its labels, the taints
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

// CheckResources warns of each scored resource that no node advertises.
func (p *Pool) CheckResources(resources []plugin.Setting) {
	offered := sets.New(string(corev1.ResourceCPU), string(corev1.ResourceMemory))
	for _, node := range p.nodes {
		for name := range node.Status.Allocatable {
			offered.Insert(string(name))
		}
	}
	for _, scored := range resources {
		// A DeviceClass's resource is offered through ResourceSlices, not by nodes.
		if offered.Has(scored.Value) || strings.HasPrefix(scored.Value, resourcev1.ResourceDeviceClassPrefix) {
			continue
		}
		fix := "correct the name, install the resource's device plugin, or remove this entry"
		if closest, ok := suggest.Closest(scored.Value, sets.List(offered)); ok {
			fix = fmt.Sprintf("did you mean %q?", closest)
		}
		p.warn(v1alpha1.WarningUnknownResource, scored.Path,
			"none of this scheduler's nodes advertises %q, so this resource does not affect scores; %s", scored.Value, fix)
	}
}
