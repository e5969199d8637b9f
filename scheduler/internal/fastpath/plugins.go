package fastpath

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// scope is what a plugin's filter result and raw score for one node depend on, besides the pod.
type scope int

const (
	// scopeUnknown keeps the plugin's profile on the upstream path.
	scopeUnknown scope = iota
	// scopeTaints is the node's taints and whether it is cordoned. The plugin is called once per equivalence class.
	scopeTaints
	// scopeImages is the node's records of the pod's images, and the number of nodes. The plugin is called once per equivalence class.
	scopeImages
	// scopeTopology is the matching pods in the node's topology domains. The plugin is called once per equivalence class.
	scopeTopology
	// scopeNodeObject is the Node object. Results are cached until it changes.
	scopeNodeObject
	// scopeNode is the node and the pods on it. Results are cached until either changes.
	scopeNode
	// scopeNodeUsage is scopeNode and the load metrics.
	scopeNodeUsage
	// scopeResources is the node's allocatable and requested amounts. It is treated as scopeNode if resources.go cannot handle the pod.
	scopeResources
	// scopeZone is the node's zone and region. The plugin is called once per equivalence class.
	scopeZone
	// scopeVolumes is the pod's claims. If all are bound, the plugin is called once per equivalence class, and every node scores the same.
	scopeVolumes
	// scopeVolumeLimits is the volumes of the node and its pods. The plugin is called for the nodes that may be near a limit.
	scopeVolumeLimits
	// scopeDevices is the pod's resource claims. If PreFilter skips the pod, it has none and every node scores the same.
	scopeDevices
	// scopeCluster is anything else. The plugin is called for every node in every cycle.
	scopeCluster
	// scopeNone is for plugins that neither filter nor score.
	scopeNone
)

// traits are what the fast path knows of a plugin.
type traits struct {
	scope scope
	// reads is set if results are cached.
	reads podProjection
	// version, if set, changes whenever the plugin's results for all nodes become stale.
	version func() int64
	// topology is set for scopeTopology, once the plugin is loaded.
	topology *topologyClasses
	// formula, if set, takes the place of the plugin's Score.
	formula formula
}

// countsMisses is false for a load plugin, whose results expire too often to say anything about the cache.
func (t *traits) countsMisses() bool { return t.reads != nil && t.scope != scopeNodeUsage }

// inTree classifies the in-tree plugins. Read a plugin's source before adding it, and check that package trim keeps all it reads.
//
// A plugin that is called once per equivalence class must give the same normalized scores whether or not the list has duplicates.
var inTree = map[string]traits{
	names.NodeName:          {scope: scopeTaints}, // It passes every node, because a pod with a node name takes the upstream path.
	names.NodeUnschedulable: {scope: scopeTaints},
	names.TaintToleration:   {scope: scopeTaints},

	names.ImageLocality:     {scope: scopeImages},
	names.PodTopologySpread: {scope: scopeTopology},
	names.InterPodAffinity:  {scope: scopeTopology},

	names.NodeAffinity:                    {scope: scopeNodeObject, reads: nodeAffinityOf},
	names.NodePorts:                       {scope: scopeNode, reads: hostPortsOf},
	names.NodeResourcesFit:                {scope: scopeResources, reads: declaredInputsOf(plugin.Inputs{})}, // But see usesDeviceClass.
	names.NodeResourcesBalancedAllocation: {scope: scopeResources, reads: declaredInputsOf(plugin.Inputs{})},

	names.VolumeBinding:        {scope: scopeVolumes},
	names.VolumeZone:           {scope: scopeZone},
	names.DynamicResources:     {scope: scopeDevices},
	names.VolumeRestrictions:   {scope: scopeCluster},
	names.NodeVolumeLimits:     {scope: scopeVolumeLimits},
	names.NodeDeclaredFeatures: {scope: scopeCluster}, // It reads only the node, but may read any of the pod's spec.

	names.SchedulingGates:   {scope: scopeNone},
	names.PrioritySort:      {scope: scopeNone},
	names.DefaultPreemption: {scope: scopeNone},
	names.DefaultBinder:     {scope: scopeNone},

	// These act only on pod groups. A group's cycle takes the upstream path, and leaves the snapshot as it found it.
	names.GangScheduling:             {scope: scopeNone},
	names.TopologyPlacementGenerator: {scope: scopeNone},
	names.PodGroupPodsCount:          {scope: scopeNone},

	// It is off by default. It schedules running pods, which are trimmed.
	names.DeferredPodScheduling: {scope: scopeUnknown},
}

// traitsOf goes by a built-in plugin's declaration, or else by inTree.
func traitsOf(name string, builtIn map[string]plugin.Instance) traits {
	instance, ok := builtIn[name]
	if !ok {
		return inTree[name]
	}
	if instance.Usage == nil {
		return traits{scope: scopeNode, reads: declaredInputsOf(instance.Inputs)}
	}
	if reader, ok := instance.Plugin.(plugin.UsageReader); ok {
		return traits{scope: scopeNodeUsage, reads: declaredInputsOf(instance.Inputs), version: reader.UsageGeneration}
	}
	return traits{scope: scopeUnknown}
}

// loadedPlugin is an instance that the fast path can call.
type loadedPlugin struct {
	fwk.Plugin
	traits
}

// instanceOf finds or builds an instance of an in-tree plugin of f.
func instanceOf(ctx context.Context, name string, args runtime.Object, f framework.Framework, nodes *nodeTable) (fwk.Plugin, error) {
	switch {
	case name == names.PodTopologySpread:
		return newTopologySpread(ctx, args, f, nodes)
	case name == names.InterPodAffinity && canIndexPodAffinity():
		return newPodAffinity(ctx, args, f, nodes)
	}
	// This is the only place where a framework gives out its in-tree plugins, and only those that can reject a pod.
	for _, instance := range f.EnqueueExtensions() {
		if instance.Name() == name {
			return instance, nil
		}
	}
	// The other in-tree plugins only score, and keep no state between cycles. A second instance is as good as the first.
	return plugins.NewInTreeRegistry()[name](ctx, args, f)
}
