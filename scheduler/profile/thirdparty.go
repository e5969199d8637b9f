package profile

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
