package simulate

import "plimsoll.dev/plimsoll/api/v1alpha1"

// Repack says what the profile's rebalancing did, and how the nodes are used now.
type Repack struct {
	// Namespaces are the only ones whose pods moved. Without any, all did.
	Namespaces []string `json:"namespaces,omitempty"`
	// NodesInUse is as in Outcome, before any pod has moved.
	NodesInUse int `json:"nodesInUse"`
	// MovedPods counts the running pods that were moved. A pod may take several Evictions.
	MovedPods int `json:"movedPods"`
	Evictions int `json:"evictions"`
	// Limits has first the reason that costs most nodes.
	Limits []Limit `json:"limits"`
	// OverRequested has the largest waste first.
	OverRequested []OverRequested `json:"overRequested,omitempty"`
	// Risk is that of the cluster as it is.
	Risk *Risk `json:"risk"`
	// TerminatingPods are taken to be gone.
	TerminatingPods int `json:"terminatingPods"`
	// Staying counts the other running pods.
	Staying []Staying `json:"staying"`
	// Nodes are all of the cluster's, by name.
	Nodes []NodeOccupancy `json:"nodes"`
}

// Limit is a reason that keeps nodes in use.
type Limit struct {
	Reason v1alpha1.BlockedReason `json:"reason"`
	// Nodes would also be freed without this reason alone.
	Nodes int `json:"nodes"`
	// Workloads have names such as "shop/Deployment/web", as in the types below.
	Workloads []string `json:"workloads"`
}

// OverRequested is a workload whose requests are far above its usage.
type OverRequested struct {
	Workload    string         `json:"workload"`
	Pods        int            `json:"pods"`
	MilliCPU    RequestAndPeak `json:"milliCPU"`
	MemoryBytes RequestAndPeak `json:"memoryBytes"`
}

// RequestAndPeak has the largest request and the largest usage among a workload's pods.
type RequestAndPeak struct {
	Requested int64 `json:"requested"`
	Peak      int64 `json:"peak"`
}

// Risk is what the loss of one node or of one zone would do.
type Risk struct {
	Workloads          int       `json:"workloads"`
	WorkloadsOnOneNode []string  `json:"workloadsOnOneNode"`
	Node               WorstLoss `json:"node"`
	// Zone is absent unless there are several zones.
	Zone *WorstLoss `json:"zone,omitempty"`
	// Keep counts the empty nodes that either loss needs. PendingAnyway is the most pods that a loss leaves Pending even so.
	Keep          []KeptNodes `json:"keep,omitempty"`
	PendingAnyway int         `json:"pendingAnyway"`
}

// WorstLoss has the worst node or zone for each measure.
type WorstLoss struct {
	WorkloadsDown Worst `json:"workloadsDown"`
	BudgetsBroken Worst `json:"budgetsBroken"`
	PodsPending   Worst `json:"podsPending"`
}

// Worst is the highest count, and the node or zone whose loss gives it.
type Worst struct {
	Count int    `json:"count"`
	Lost  string `json:"lost,omitempty"`
	// Names are those of the workloads or the budgets.
	Names []string `json:"names,omitempty"`
}

// KeptNodes counts the empty nodes to keep in one zone.
type KeptNodes struct {
	Zone  string `json:"zone"`
	Nodes int    `json:"nodes"`
}

// Loss is what the loss of the selected nodes takes down.
type Loss struct {
	Nodes []string `json:"nodes"`
	// Pods were on the nodes, besides DaemonSets' and static ones. NotReplaced of them have no controller.
	Pods          int      `json:"pods"`
	NotReplaced   int      `json:"notReplaced"`
	WorkloadsDown []string `json:"workloadsDown"`
	BudgetsBroken []string `json:"budgetsBroken"`
}

// Staying counts the running pods that a repack leaves on their nodes for one reason.
type Staying struct {
	Reason StayReason `json:"reason"`
	Pods   int        `json:"pods"`
}

// StayReason says why a repack does not move a pod. It is one of these, or a v1alpha1.BlockedReason.
type StayReason string

const (
	// StayDaemonSetOrStatic is for a DaemonSet's pod or a static pod. Only these do not keep a node in use.
	StayDaemonSetOrStatic StayReason = "DaemonSetOrStatic"
	// StayOtherNamespace is for a pod outside RepackOptions.Namespaces.
	StayOtherNamespace StayReason = "OtherNamespace"
	// StayNoController is for a pod that nothing would recreate.
	StayNoController StayReason = "NoController"
	// StayUnknownVolume is for a pod whose claim or PersistentVolume is not in the input.
	StayUnknownVolume StayReason = "UnknownVolume"
	// StayDevices is for a pod with devices from dynamic resource allocation.
	StayDevices StayReason = "Devices"
	// StayNodeInUse is for a pod that could move, on a node that is not emptied.
	StayNodeInUse StayReason = "NodeInUse"
)

// NodeOccupancy is how much of a node is in use at one moment.
type NodeOccupancy struct {
	Name string `json:"name"`
	Zone string `json:"zone"`
	// Pods counts those that keep the node in use.
	Pods        int          `json:"pods"`
	MilliCPU    NodeResource `json:"milliCPU"`
	MemoryBytes NodeResource `json:"memoryBytes"`
	// Load is absent for a node without metrics.
	Load *Load `json:"load,omitempty"`
}

// NodeResource is how much of a node's resource all its pods request.
type NodeResource struct {
	Requested   int64 `json:"requested"`
	Allocatable int64 `json:"allocatable"`
}

// FreedNode is a node that is in use now and would not be afterwards, with its allocatable resources.
type FreedNode struct {
	Name        string `json:"name"`
	Zone        string `json:"zone"`
	MilliCPU    int64  `json:"milliCPU"`
	MemoryBytes int64  `json:"memoryBytes"`
}
