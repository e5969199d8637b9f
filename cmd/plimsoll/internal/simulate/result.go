package simulate

import (
	"encoding/json"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// Result is what a simulation found. Its JSON form is the output of
// "plimsoll simulate -o json": fields may be added, but none changes its
// meaning or goes away. Lists without omitempty are never null.
type Result struct {
	// KubeVersion is the version that both schedulers behaved as, such as "1.37".
	KubeVersion string `json:"kubeVersion"`
	// FeatureGates are those of both schedulers that differ from that version's defaults.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// Seed is what broke the ties.
	Seed uint64 `json:"seed"`
	// Cluster is the state that both schedulers started from.
	Cluster ClusterSize `json:"cluster"`
	// Repack is set if running pods were rebalanced.
	Repack *Repack `json:"repack,omitempty"`
	// Baseline is set if another profile ran in place of the default scheduler.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Profile is what the profile's scheduler did.
	Profile Outcome `json:"profile"`
	// Default is what the default scheduler, or else the baseline, did with the same pods.
	Default Outcome `json:"default"`
	// Warnings are those that the profile's status would have on these nodes.
	Warnings []v1alpha1.Warning `json:"warnings,omitempty"`
	// Notes say where, for this input, a real cluster could do otherwise.
	Notes []Note `json:"notes"`
}

// Baseline says how the profile differs from the one that it was compared with.
type Baseline struct {
	// Revision is the baseline's, and ProfileRevision the profile's. They are equal if the schedulers' configurations are.
	Revision        string `json:"revision"`
	ProfileRevision string `json:"profileRevision"`
	// Changes lead from the baseline's spec to the profile's.
	Changes []Change `json:"changes"`
}

// Change is a field that differs between two specs.
type Change struct {
	// Field is a path such as spec.deployment.replicas.
	Field string `json:"field"`
	// Before and After are absent where the field is not set, and for a custom plugin's arguments, which may be secret.
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// ClusterSize counts what a simulation started from.
type ClusterSize struct {
	Nodes int `json:"nodes"`
	// Pods are those that hold resources on the nodes.
	Pods int `json:"pods"`
}

// Outcome is what one scheduler did.
type Outcome struct {
	Scheduler string `json:"scheduler"`
	// Placed and Pending add up to the number of Pods.
	Placed  int `json:"placed"`
	Pending int `json:"pending"`
	// Ties counts the placed pods whose node shared the top score with another.
	Ties int `json:"ties"`
	// NodesInUse counts the nodes that have a pod afterwards, other than DaemonSets', static and terminating ones.
	// The running pods of a workload keep their nodes in use while one of its new pods is Pending.
	NodesInUse int `json:"nodesInUse"`
	// FreedNodes and Occupancy are set for a repack. Occupancy has all nodes as they are afterwards. Both are by name.
	FreedNodes []FreedNode     `json:"freedNodes,omitempty"`
	Occupancy  []NodeOccupancy `json:"occupancy,omitempty"`
	// Risk is set for a scheduler that has rebalanced, unless Loss is. It takes the empty nodes to be removed.
	Risk *Risk `json:"risk,omitempty"`
	// Loss is set if nodes were lost.
	Loss *Loss `json:"loss,omitempty"`
	// Zones are all of the cluster's, by name.
	Zones []Zone `json:"zones"`
	// Nodes are those that got a pod, by name.
	Nodes []Node `json:"nodes"`
	// Pods are in the order of the input, after the running pods that were moved or lost.
	Pods []Pod `json:"pods"`
	// Why explains the decision for the one pod that was asked about.
	Why *Decision `json:"why,omitempty"`
}

// Zone is one value of the label topology.kubernetes.io/zone.
type Zone struct {
	// Name is empty for the nodes without the label.
	Name string `json:"name"`
	// Nodes counts all of its nodes, and Pods the pods that the simulation placed on them.
	Nodes int `json:"nodes"`
	Pods  int `json:"pods"`
}

// Node is a node that got pods.
type Node struct {
	Name string `json:"name"`
	Zone string `json:"zone"`
	// Pods counts the pods that the simulation placed on it.
	Pods        int      `json:"pods"`
	MilliCPU    Requests `json:"milliCPU"`
	MemoryBytes Requests `json:"memoryBytes"`
	// LoadBefore is measured, less the pods that were taken out. LoadAfter is predicted. Both are absent without metrics.
	LoadBefore *Load `json:"loadBefore,omitempty"`
	LoadAfter  *Load `json:"loadAfter,omitempty"`
}

// Load is how much of a node's capacity is in use.
type Load struct {
	CPUPercent float64 `json:"cpuPercent"`
	// MemoryPercent is absent if the metrics do not give it.
	MemoryPercent *float64 `json:"memoryPercent,omitempty"`
}

// Requests is how much of a node's resource its pods ask for, before and
// after the simulation.
type Requests struct {
	Before      int64 `json:"before"`
	After       int64 `json:"after"`
	Allocatable int64 `json:"allocatable"`
}

// Pod is what became of one pod. It has either a Node or a Pending.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Workload is the kind and name of what it came from, such as "Deployment/web".
	Workload string `json:"workload"`
	// CurrentNode is where a pod that was moved or lost runs now.
	CurrentNode string   `json:"currentNode,omitempty"`
	Node        string   `json:"node,omitempty"`
	Pending     *Pending `json:"pending,omitempty"`
}

// Pending says why a pod has no node.
type Pending struct {
	Reason PendingReason `json:"reason"`
	// Message is for people. Where the scheduler has one, it is the scheduler's.
	Message string `json:"message"`
}

// PendingReason is the kind of a Pending.
type PendingReason string

// The first three are also the reasons of a real pod's PodScheduled condition.
const (
	// PendingUnschedulable is for a pod that no node accepts, whose gang does not fit, or that a permit plugin holds back.
	PendingUnschedulable PendingReason = "Unschedulable"
	// PendingGated is for a pod that is kept out of the queue.
	PendingGated PendingReason = "SchedulingGated"
	// PendingError is for a pod on which a plugin failed.
	PendingError PendingReason = "SchedulerError"
	// PendingNotCreated is for a StatefulSet's pod that waits for an earlier one.
	PendingNotCreated PendingReason = "NotCreated"
)

// Decision is the last attempt to schedule one pod.
type Decision struct {
	Pod Pod `json:"pod"`
	// Examined counts the nodes that the search reached, and Feasible those of
	// them that passed every filter.
	Examined int `json:"examined"`
	Feasible int `json:"feasible"`
	// Rejections has the most frequent first.
	Rejections []Rejection `json:"rejections"`
	// Leaders are the nodes with the best scores, the winner first. There are
	// none if fewer than two nodes were feasible or the profile scores nothing.
	Leaders []dryrun.NodeScore `json:"leaders"`
}

// Rejection is a group of nodes that one filter refused for one reason.
type Rejection struct {
	Plugin  string `json:"plugin"`
	Message string `json:"message"`
	// Nodes are sorted by name.
	Nodes []string `json:"nodes"`
}

// Note is one thing that the simulation assumed or left out.
type Note struct {
	Reason NoteReason `json:"reason"`
	// Workloads are those that it is about, as in Pod. Without any it is about the whole run.
	Workloads []string `json:"workloads,omitempty"`
	// Message is for people, and says what to do about it if anything can be done.
	Message string `json:"message"`
}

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
	// BlockedByLoad counts the nodes that stay in use because their pods would take the others above a load target.
	BlockedByLoad int `json:"blockedByLoad"`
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
	// BlockedNodes are kept in use by this reason, and perhaps by others too.
	BlockedNodes int `json:"blockedNodes"`
	// Nodes would also be freed without this reason alone. It is 0 if Unmeasured.
	Nodes int `json:"nodes"`
	// Unmeasured is true if Nodes cannot be known without pod metrics.
	Unmeasured bool `json:"unmeasured,omitempty"`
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
	Workloads int `json:"workloads"`
	// WorkloadsOnOneNode have two or more pods.
	WorkloadsOnOneNode []string  `json:"workloadsOnOneNode"`
	Node               WorstLoss `json:"node"`
	// Zone is absent unless there are several zones.
	Zone *WorstLoss `json:"zone,omitempty"`
	// Keep counts the empty nodes that either loss needs. PendingWithAllNodes is the most pods that a loss leaves Pending even so.
	Keep                []KeptNodes `json:"keep,omitempty"`
	PendingWithAllNodes int         `json:"pendingWithAllNodes"`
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
	// Names matter, because other nodes of the zone may be smaller or suit other pods.
	Names []string `json:"names"`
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
	// StayUnknownPodGroup is for a pod whose PodGroup is not in the input, or whose gangs are turned off.
	StayUnknownPodGroup StayReason = "UnknownPodGroup"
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
