package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rebalancing lets the leading scheduler move running pods. It evicts a pod, and places the
// replacement on a node that it has reserved. The empty value is a complete and safe setting.
type Rebalancing struct {
	// goals are the reasons to move a pod. Overloaded relieves a node that is 10 points above a load target.
	// Skewed restores spread constraints. Underused empties a node whose pods fit on the other nodes in use.
	// Defaults to the goals that the profile's plugins support.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	Goals []RebalancingGoal `json:"goals,omitempty"`

	// dryRun plans and reports in status.rebalancing, and evicts nothing.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// stabilizationWindowSeconds is how long a goal's condition must have held before a pod is moved.
	// Pods and nodes that are younger than this are left alone. Defaults to 600.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	StabilizationWindowSeconds *int32 `json:"stabilizationWindowSeconds,omitempty"`

	// maxNodes is how many nodes are emptied at a time: a number, or a percentage of the nodes in use.
	// A percentage is rounded down, and its result is at least 1. Defaults to 10%.
	// +optional
	MaxNodes *intstr.IntOrString `json:"maxNodes,omitempty"`

	// maxEvictionsPerHour is a number, or a percentage of the pods that this profile would schedule.
	// A percentage is rounded down, and its result is at least 10. Defaults to 25%.
	// +optional
	MaxEvictionsPerHour *intstr.IntOrString `json:"maxEvictionsPerHour,omitempty"`

	// windows are the times at which pods are moved. The goal Overloaded ignores them. Defaults to any time.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Windows []RebalancingWindow `json:"windows,omitempty"`

	// evictLastReplica also moves a workload that has only one pod. That workload is down until the replacement is Ready.
	// +optional
	EvictLastReplica bool `json:"evictLastReplica,omitempty"`
}

// RebalancingGoal is a reason to move a pod.
//
// +kubebuilder:validation:Enum=Overloaded;Skewed;Underused
type RebalancingGoal string

// The goals, the most urgent first.
const (
	GoalOverloaded RebalancingGoal = "Overloaded"
	GoalSkewed     RebalancingGoal = "Skewed"
	GoalUnderused  RebalancingGoal = "Underused"
)

// RebalancingWindow is a recurring time at which pods may be moved.
type RebalancingWindow struct {
	// schedule is when the window opens, in the cron format of a CronJob, such as "0 2 * * 1-5".
	// +required
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// duration is how long the window stays open, such as "4h".
	// +required
	// +kubebuilder:validation:MaxLength=32
	Duration string `json:"duration"`

	// timeZone is the schedule's time zone, such as "Europe/Paris". Defaults to UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// RebalancingStatus says what rebalancing has done, and what it can still do.
type RebalancingStatus struct {
	// evictions is the number of pods that were evicted in the last 24 hours.
	// +required
	Evictions int32 `json:"evictions"`

	// lastEvictionTime is when a pod was last evicted.
	// +optional
	LastEvictionTime *metav1.Time `json:"lastEvictionTime,omitempty"`

	// freeableNodes is the number of nodes that the latest plan would empty, with no regard to windows, ages or rates.
	// +required
	FreeableNodes int32 `json:"freeableNodes"`

	// blockedNodes counts the nodes in use that cannot be emptied, by the first reason that was found.
	// A node that is needed to stay under the load targets is not counted.
	// +optional
	// +listType=map
	// +listMapKey=reason
	// +kubebuilder:validation:MaxItems=16
	BlockedNodes []BlockedNodes `json:"blockedNodes,omitempty"`

	// message says why planned moves are not being made, if any are not.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}

// BlockedNodes counts the nodes that one reason keeps in use.
type BlockedNodes struct {
	// reason is Requests, DisruptionBudget, DoNotEvict, LastReplica, OtherScheduler, Pinned or Spread.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Reason BlockedReason `json:"reason"`

	// nodes is the number of nodes.
	// +required
	Nodes int32 `json:"nodes"`
}

// BlockedReason says why a node cannot be emptied.
type BlockedReason string

// The reasons why a node cannot be emptied.
const (
	// BlockedByRequests means that a pod's requests fit on no other node in use.
	BlockedByRequests BlockedReason = "Requests"
	// BlockedByDisruptionBudget means that a budget allows no eviction, or that the workload is not fully available.
	BlockedByDisruptionBudget BlockedReason = "DisruptionBudget"
	// BlockedByDoNotEvict means that the node or a pod is marked to be left alone, or that a pod is system-critical.
	BlockedByDoNotEvict BlockedReason = "DoNotEvict"
	// BlockedByLastReplica means that a pod is the only one of its workload.
	BlockedByLastReplica BlockedReason = "LastReplica"
	// BlockedByOtherScheduler means that another scheduler would place a pod's replacement.
	BlockedByOtherScheduler BlockedReason = "OtherScheduler"
	// BlockedByPinned means that nothing would replace a pod, or that its data, devices, gang or affinity keep it on its node.
	BlockedByPinned BlockedReason = "Pinned"
	// BlockedBySpread means that moving a pod would break a spread constraint or an anti-affinity.
	BlockedBySpread BlockedReason = "Spread"
)

// Reasons of events about the controllers whose pods are moved.
const (
	// ReasonRebalanced means that a pod was evicted, to be replaced on another node.
	ReasonRebalanced = "Rebalanced"
	// ReasonRebalancingFailed means that an eviction was refused, or that a replacement did not become Ready on the planned node.
	ReasonRebalancingFailed = "RebalancingFailed"
)
