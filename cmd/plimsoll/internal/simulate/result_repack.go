package simulate

// Repack says which running pods were placed again, and how the nodes are used now.
type Repack struct {
	// Namespaces are the only ones whose pods moved. Without any, all did.
	Namespaces []string `json:"namespaces,omitempty"`
	// NodesInUse is as in Outcome, before any pod has moved.
	NodesInUse int `json:"nodesInUse"`
	// MovedPods counts the running pods that were placed again, apart from those of the workloads in the input.
	MovedPods int `json:"movedPods"`
	// TerminatingPods are taken to be gone.
	TerminatingPods int `json:"terminatingPods"`
	// Staying counts the other running pods.
	Staying []Staying `json:"staying"`
	// Nodes are all of the cluster's, by name.
	Nodes []NodeOccupancy `json:"nodes"`
}

// Staying counts the running pods that a repack leaves on their nodes for one reason.
type Staying struct {
	Reason StayReason `json:"reason"`
	Pods   int        `json:"pods"`
}

// StayReason says why a repack does not move a pod.
type StayReason string

const (
	// StayDaemonSetOrStatic is for a DaemonSet's pod or a static pod. Only these do not keep a node in use.
	StayDaemonSetOrStatic StayReason = "DaemonSetOrStatic"
	// StayOtherNamespace is for a pod outside RepackOptions.Namespaces.
	StayOtherNamespace StayReason = "OtherNamespace"
	// StayNoController is for a pod that nothing would recreate.
	StayNoController StayReason = "NoController"
	// StayPinned is for a pod whose volumes, node affinity or nodeSelector allow only the node that it is on.
	StayPinned StayReason = "Pinned"
	// StayUnknownVolume is for a pod whose claim or PersistentVolume is not in the input.
	StayUnknownVolume StayReason = "UnknownVolume"
	// StayDevices is for a pod with devices from dynamic resource allocation.
	StayDevices StayReason = "Devices"
	// StayUnknownPodGroup is for a pod whose PodGroup is not in the input, or is not read because of a feature gate.
	StayUnknownPodGroup StayReason = "UnknownPodGroup"
)

var stayReasons = []StayReason{StayDaemonSetOrStatic, StayOtherNamespace, StayNoController, StayPinned, StayUnknownVolume, StayDevices, StayUnknownPodGroup}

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
