package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// unknown reports a name in spec that no plugin has.
func (c *Catalog) unknown(at *field.Path, name string, spec *v1alpha1.SchedulerProfileSpec) *field.Error {
	if plugin, ok := LookupThirdParty(name); ok {
		return field.Invalid(at, name, "Plimsoll does not include this plugin from "+plugin.Project+"; "+plugin.Instead)
	}
	if closest, ok := c.Suggest(name, spec); ok {
		return field.Invalid(at, name, fmt.Sprintf("no such plugin; did you mean %q?", closest))
	}
	return field.Invalid(at, name, "no such plugin; use one of "+strings.Join(c.available(), ", "))
}

// Suggest returns the plugin that an unknown name in spec was probably meant to be.
// The candidates are the available plugins and the removed ones, which old guides still name.
func (c *Catalog) Suggest(name string, spec *v1alpha1.SchedulerProfileSpec) (string, bool) {
	if _, isThirdParty := LookupThirdParty(name); isThirdParty {
		return "", false
	}
	closest, ok := suggest.Closest(name, slices.Concat(c.available(), slices.Sorted(maps.Keys(strategyPlugins)), slices.Sorted(maps.Keys(droppedPlugins))))
	if !ok || suggest.IsTypo(name, closest) {
		return closest, ok
	}
	// Out-of-tree plugins are often named after the plugin that they replace. A spec that
	// enables one also gives it arguments, or disables the original.
	disablesClosest := slices.ContainsFunc(entries(&spec.Plugins), func(e entry) bool { return !e.enabled && e.Name == closest })
	if whereEnabled(&spec.Plugins, name) != nil && (disablesClosest || indexOfConfig(spec.PluginConfig, name) >= 0) {
		return "", false
	}
	return closest, true
}

// ThirdPartyPlugin is a plugin of another scheduler that Plimsoll does not have.
type ThirdPartyPlugin struct {
	// Project is where it comes from.
	Project string
	// Instead says what to use. It completes a message that has named the plugin.
	Instead string
}

const (
	schedulerPlugins = "scheduler-plugins"
	koordinator      = "Koordinator"

	useKueue             = "for quotas, use Kueue, which works with any scheduler"
	useTopologyManager   = "for NUMA alignment within a node, use the kubelet's Topology Manager; to choose nodes by their NUMA zones, keep that project's scheduler"
	useTargetLoadPacking = "to place pods by measured load, use TargetLoadPacking, whose maxUtilization keeps pods off busy nodes"
	usePodAffinity       = "to place pods that communicate near each other, use pod affinity"
)

var thirdPartyPlugins = map[string]ThirdPartyPlugin{
	"Coscheduling": {schedulerPlugins + " and " + koordinator, "for gangs, use Kubernetes' own PodGroups (scheduling.k8s.io/v1beta1) and " +
		"spec.schedulingGroup in the pods; a profile places them with no further setting once the cluster's feature gate GenericWorkload is on"},

	"CapacityScheduling":        {schedulerPlugins, useKueue},
	"CrossNodePreemption":       {schedulerPlugins, "DefaultPreemption preempts across nodes for a PodGroup, and on one node for any other pod"},
	"LowRiskOverCommitment":     {schedulerPlugins, useTargetLoadPacking},
	"NetworkOverhead":           {schedulerPlugins, usePodAffinity},
	"NodeMetadata":              {schedulerPlugins, "to prefer nodes by their labels, use NodeAffinity's addedAffinity"},
	"NodeResourcesAllocatable":  {schedulerPlugins, "to prefer small or large nodes, label them and use NodeAffinity's addedAffinity; to pack, use NodeResourcesFit with MostAllocated"},
	"NodeResourceTopologyMatch": {schedulerPlugins, useTopologyManager},
	"Peaks":                     {schedulerPlugins, "to save power by using fewer nodes, use TargetLoadPacking"},
	"PodState":                  {schedulerPlugins, "no plugin scores by terminating or nominated pods; if you need this plugin, build it into a binary of your own"},
	"PreemptionToleration":      {schedulerPlugins, "to protect pods from preemption, use a higher PriorityClass or a PodDisruptionBudget"},
	"QOSSort":                   {schedulerPlugins, "to order the queue, use PriorityClasses, which PrioritySort follows"},
	"SySched":                   {schedulerPlugins, "to keep pods with different system calls apart, use pod anti-affinity or node pools"},
	"TopologicalSort":           {schedulerPlugins, usePodAffinity},

	"BatchResourceFit":            {koordinator, "NodeResourcesFit checks every extended resource that a node advertises"},
	"CompatibleDefaultPreemption": {koordinator, "use DefaultPreemption, which this plugin wraps"},
	"DefaultPreBind":              {koordinator, "only Koordinator's other plugins need it"},
	"DeviceShare":                 {koordinator, "to share devices, use Dynamic Resource Allocation or a device plugin; to pack whole GPUs, use NodeResourcesFitPlus"},
	"ElasticQuota":                {koordinator, useKueue},
	"LoadAwareScheduling":         {koordinator, useTargetLoadPacking},
	"NodeNUMAResource":            {koordinator, useTopologyManager},
	"Reservation":                 {koordinator, "to reserve capacity for later pods, run placeholder pods of low priority"},
	"SchedulingHint":              {koordinator, "only Koordinator's other plugins need it"},
}

// LookupThirdParty returns the plugin of that name, if it is a known one of another scheduler.
func LookupThirdParty(name string) (ThirdPartyPlugin, bool) {
	plugin, ok := thirdPartyPlugins[name]
	return plugin, ok
}
