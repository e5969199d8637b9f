package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SchedulerProfileStatus reports what is running for a profile.
type SchedulerProfileStatus struct {
	// observedGeneration is the generation that this status describes. It is -1 until
	// the operator has seen the profile, so that GitOps tools wait for it.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Reconciling, Stalled and BindingsGuarded, and LoadMetricsAvailable
	// for a profile that schedules by load. Ready means that every replica runs this
	// generation and that one of them holds an unexpired lease. BindingsGuarded means
	// that the binding guard checks the bindings of every scheduler in the cluster.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// revision identifies the configuration that the lease holder runs.
	// It is absent until a scheduler has held the lease.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Revision string `json:"revision,omitempty"`

	// version is the version of Plimsoll that the lease holder runs.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Version string `json:"version,omitempty"`

	// kubeVersion is the Kubernetes version that this revision emulates, such as "1.37".
	// +optional
	// +kubebuilder:validation:MaxLength=16
	KubeVersion string `json:"kubeVersion,omitempty"`

	// featureGates are this revision's feature gates that differ from kubeVersion's defaults.
	// They follow the APIs that the cluster serves, unless the operator's --feature-gates overrides them.
	// +optional
	// +kubebuilder:validation:MaxProperties=512
	FeatureGates map[string]bool `json:"featureGates,omitempty"`

	// effectivePlugins has this revision's plugins for each extension point, in the order in which they are called.
	// Each has a name, and a score plugin has a weight.
	// +optional
	EffectivePlugins EffectivePlugins `json:"effectivePlugins,omitzero"`

	// defaults are this revision's settings that the spec leaves open, and that differ from
	// Kubernetes' defaults because the profile packs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Defaults []Default `json:"defaults,omitempty"`

	// nodes says how much of the cluster is in use, and how much is considered for each pod.
	// +optional
	Nodes *NodeCounts `json:"nodes,omitempty"`

	// rebalancing says what rebalancing has done, and what it can still do. It is absent without spec.rebalancing.
	// +optional
	Rebalancing *RebalancingStatus `json:"rebalancing,omitempty"`

	// activity says whether pods are waiting, and when one was last bound.
	// The operator updates it at most every 30 seconds, so it can be that much out of date.
	// +optional
	Activity *Activity `json:"activity,omitempty"`

	// warnings name settings that work as written, but probably not as meant.
	// While the spec is invalid, they are about lastValidSpec.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Warnings []Warning `json:"warnings,omitempty"`

	// lastValidSpec is the latest valid spec that a leading scheduler has run. Until one has run, it is the
	// latest valid spec. While the spec is invalid, the operator keeps running lastValidSpec.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	LastValidSpec *SchedulerProfileSpec `json:"lastValidSpec,omitempty"`

	// summary holds the columns of kubectl get. It is for people; programs should read the other fields.
	// +optional
	Summary *Summary `json:"summary,omitempty"`
}

// Default is a setting that Plimsoll chose because the spec does not mention it.
type Default struct {
	// field is the path of the setting.
	// +required
	// +kubebuilder:validation:MaxLength=512
	Field string `json:"field"`

	// message says what was chosen, and what to write to get Kubernetes' default back.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// NodeCounts says how much of the cluster is in use, and how much is considered for each pod.
type NodeCounts struct {
	// total is the number of nodes in the cluster.
	// +required
	Total int32 `json:"total"`

	// maxScored is the number of feasible nodes at which the search for a pod's node stops.
	// +required
	MaxScored int32 `json:"maxScored"`

	// inUse is the number of nodes with a pod other than DaemonSet and static ones, whichever scheduler placed it.
	// It is absent until a leading scheduler has counted them.
	// +optional
	InUse *int32 `json:"inUse,omitempty"`
}

// Activity describes the pods that name a profile as their scheduler.
type Activity struct {
	// pendingPods is the number of pods that wait for a node, whether or not a replica leads.
	// Pods with scheduling gates are not counted.
	// +required
	PendingPods int32 `json:"pendingPods"`

	// unschedulablePods is the number of pendingPods that the scheduler has tried and found no node for.
	// +required
	UnschedulablePods int32 `json:"unschedulablePods"`

	// lastBindTime is when a replica last bound a pod. It is absent until one has.
	// +optional
	LastBindTime *metav1.Time `json:"lastBindTime,omitempty"`
}

// Warning names a setting that works as written, but probably not as meant.
type Warning struct {
	// reason is the kind of warning, in CamelCase.
	// +required
	// +kubebuilder:validation:MaxLength=128
	Reason WarningReason `json:"reason"`

	// field is the path of the setting. It is absent if the cause lies outside the profile.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Field string `json:"field,omitempty"`

	// message gives the cause and how to fix it.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	Message string `json:"message"`
}

// Summary holds what printer columns cannot compute.
type Summary struct {
	// replicas is the number of ready and of desired scheduler pods, such as "2/2".
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Replicas string `json:"replicas,omitempty"`

	// nodesScored is nodes.maxScored and nodes.total, such as "500/5000".
	// +optional
	// +kubebuilder:validation:MaxLength=32
	NodesScored string `json:"nodesScored,omitempty"`

	// warnings is the number of warnings.
	// +required
	Warnings int32 `json:"warnings"`

	// scorePlugins lists the score plugins with their weights, such as "TaintToleration:3,NodeAffinity:2".
	// +optional
	// +kubebuilder:validation:MaxLength=32768
	ScorePlugins string `json:"scorePlugins,omitempty"`
}
