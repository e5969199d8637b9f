package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SchedulerProfile is a scheduler that runs beside the default one. Pods choose
// it by setting spec.schedulerName to the profile's name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sprof
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Replicas",type=string,JSONPath=`.status.summary.replicas`
// +kubebuilder:printcolumn:name="Scored",type=string,JSONPath=`.status.summary.nodesScored`
// +kubebuilder:printcolumn:name="In Use",type=integer,JSONPath=`.status.nodes.inUse`
// +kubebuilder:printcolumn:name="Warnings",type=integer,JSONPath=`.status.summary.warnings`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.activity.pendingPods`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Revision",type=string,priority=1,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Score Plugins",type=string,priority=1,JSONPath=`.status.summary.scorePlugins`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name is used as a label value; shorten it to 63 characters or fewer"
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'default-scheduler'",message="metadata.name default-scheduler would compete with the cluster's own scheduler for every pod; choose another name"
type SchedulerProfile struct {
	metav1.TypeMeta `json:",inline"`

	// metadata is the standard object metadata. Its name is the schedulerName that pods use.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says how the scheduler differs from the default one. An empty spec gives a copy of the default scheduler.
	// +optional
	Spec SchedulerProfileSpec `json:"spec,omitzero"`

	// status reports what is running.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SchedulerProfileStatus `json:"status,omitzero"`
}

// SchedulerProfileList is a list of SchedulerProfiles.
//
// +kubebuilder:object:root=true
type SchedulerProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []SchedulerProfile `json:"items"`
}

// SchedulerProfileSpec says how a scheduler differs from the default one.
type SchedulerProfileSpec struct {
	// plugins enables, disables and reweights plugins, with the same fields and meaning
	// as in a KubeSchedulerConfiguration. If unset, the default plugins run. In a profile that packs,
	// a default scorer that works against the packing scores only if the spec names it.
	// +optional
	Plugins Plugins `json:"plugins,omitzero"`

	// pluginConfig gives arguments to plugins. A plugin that is not listed uses its defaults.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	PluginConfig []PluginConfig `json:"pluginConfig,omitempty"`

	// percentageOfNodesToScore ends the search for a pod's node once this percentage of the
	// cluster's nodes is found feasible, but never below 100 nodes. If 0, it depends on the
	// cluster's size: 50 - nodes/125, and at least 5. A value above 100 is
	// treated as 100, with a warning. Defaults to 100 in a profile that packs, and to 0 in any other.
	// +optional
	// +kubebuilder:validation:Minimum=0
	PercentageOfNodesToScore *int32 `json:"percentageOfNodesToScore,omitempty"`

	// topologySpread replaces the spread constraints of pods that have none of their own.
	// If unset, a profile that packs keeps a controller's long-running pods even over zones, with at most a quarter
	// of them, rounded up, on one node. Any other profile has Kubernetes' built-in defaults: ScheduleAnyway, with a maxSkew
	// of 3 by hostname and 5 by zone.
	// +optional
	TopologySpread *TopologySpread `json:"topologySpread,omitempty"`

	// rebalancing moves running pods, to empty nodes, relieve overloaded ones and restore spread constraints.
	// If unset, the scheduler decides only when a pod is created.
	// +optional
	Rebalancing *Rebalancing `json:"rebalancing,omitempty"`

	// extenders are HTTP services that filter, score or bind after the plugins, in this order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Extenders []Extender `json:"extenders,omitempty"`

	// tuning sets the scheduler's throughput, and what it records.
	// +optional
	Tuning Tuning `json:"tuning,omitzero"`

	// deployment says how many replicas of the scheduler run, and where.
	// +optional
	Deployment Deployment `json:"deployment,omitzero"`
}

// TopologySpread holds the spread constraints of pods that have none of their own.
type TopologySpread struct {
	// defaultConstraints is the whole list of defaults; [] means no spreading.
	// A constraint with a labelSelector applies to the pods that match the selector. A constraint
	// with only matchLabelKeys applies to pods that have one of the keys. A constraint with neither
	// applies to pods that a Service selects or that have a controller other than a DaemonSet.
	// If several constraints with the same topologyKey and whenUnsatisfiable apply to a pod,
	// the first one is used.
	// A ScheduleAnyway constraint holds its maxSkew against the resource and load scorers. It gives way
	// rather than leave a pod Pending or take a node past a load target. Its nodeTaintsPolicy defaults to Honor.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XValidation:rule="!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",message="minDomains works only with whenUnsatisfiable: DoNotSchedule; set that, or remove minDomains"
	DefaultConstraints []corev1.TopologySpreadConstraint `json:"defaultConstraints"`

	// applyAt says when a pod gets its defaults. With Scheduling, only the scheduler's copy of the pod has them.
	// With Admission, they are also written on each new pod, where node autoscalers see them. Admission needs
	// the component spread-admission. Defaults to Scheduling.
	// +optional
	ApplyAt ApplyAt `json:"applyAt,omitempty"`
}

// AppliesAtAdmission reports whether the defaults are to be written on new pods. The receiver may be nil.
func (t *TopologySpread) AppliesAtAdmission() bool {
	return t != nil && t.ApplyAt == ApplyAtAdmission
}

// ApplyAt is when a pod gets its default spread constraints.
//
// +kubebuilder:validation:Enum=Scheduling;Admission
type ApplyAt string

const (
	// ApplyAtScheduling leaves the stored pod unchanged.
	ApplyAtScheduling ApplyAt = "Scheduling"
	// ApplyAtAdmission writes the constraints on a pod as it is created.
	ApplyAtAdmission ApplyAt = "Admission"
)

// Tuning sets a scheduler's throughput, and what it records.
//
// +kubebuilder:validation:XValidation:rule="(has(self.podInitialBackoffSeconds) ? self.podInitialBackoffSeconds : 1) <= (has(self.podMaxBackoffSeconds) ? self.podMaxBackoffSeconds : 10)",message="podInitialBackoffSeconds (1 if absent) exceeds podMaxBackoffSeconds (10 if absent); lower the first or raise the second"
type Tuning struct {
	// qps is how many requests a second the scheduler may send to the API server.
	// Binding a pod takes one. Defaults to 500, where kube-scheduler has 50.
	// +optional
	// +kubebuilder:validation:Minimum=1
	QPS *int32 `json:"qps,omitempty"`

	// burst is how many requests may be sent at once, above qps. Defaults to 1000.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Burst *int32 `json:"burst,omitempty"`

	// parallelism is how many nodes are filtered or scored at a time. Defaults to 16.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	Parallelism *int32 `json:"parallelism,omitempty"`

	// podInitialBackoffSeconds is the wait before a pod is tried a second time.
	// It doubles with each attempt. Defaults to 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	PodInitialBackoffSeconds *int32 `json:"podInitialBackoffSeconds,omitempty"`

	// podMaxBackoffSeconds is the longest wait between attempts. Defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	PodMaxBackoffSeconds *int32 `json:"podMaxBackoffSeconds,omitempty"`

	// fastPath lets the scheduler cache results for nodes that have not changed, and drop from
	// cached objects what no plugin reads. Its decisions are the same either way. Defaults to true.
	// +optional
	FastPath *bool `json:"fastPath,omitempty"`

	// recordPlacements sets what the scheduler writes about each decision in the pod's annotation
	// plimsoll.dev/placement, which "plimsoll why" shows. Whoever can read the pod can read the record.
	// If unset, the record has node counts and the score differences between the pod's node and the runner-up.
	// If true, the record also has the runner-up's name and the scores of both nodes. If false, there is no record.
	// +optional
	RecordPlacements *bool `json:"recordPlacements,omitempty"`
}

// Deployment says how many replicas of a scheduler run, and where. It has no image,
// command, volume or service account: a scheduler can bind and delete any pod, so a
// profile must not be a way to run other code with its permissions.
type Deployment struct {
	// replicas is the number of scheduler pods. One leads and the others stand by. Defaults to 2.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	Replicas *int32 `json:"replicas,omitempty"`

	// resources are the scheduler container's requests and limits. It requests 100m CPU and
	// 256Mi memory unless that resource has a request or a limit here. There are no default
	// limits, as memory grows with the cluster. A memory limit here sets GOMEMLIMIT to 90% of it.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// podLabels are added to the scheduler's own pods, and replace the installation's defaults key by key.
	// app.kubernetes.io/name, app.kubernetes.io/component, pod-template-hash and keys
	// that start with plimsoll.dev/ are reserved.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	PodLabels map[string]LabelValue `json:"podLabels,omitempty"`

	// podAnnotations are added to the scheduler's own pods, and replace the installation's defaults
	// key by key. Keys that start with plimsoll.dev/ are reserved.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	PodAnnotations map[string]AnnotationValue `json:"podAnnotations,omitempty"`

	// nodeSelector restricts the nodes that the scheduler's own pods run on. It replaces the
	// installation's defaults key by key. kubernetes.io/os: linux is always added.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]LabelValue `json:"nodeSelector,omitempty"`

	// tolerations are those of the scheduler's own pods, in addition to the installation's defaults.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// affinity applies to the scheduler's own pods. Unless it has a podAntiAffinity,
	// replicas prefer different nodes.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// topologySpreadConstraints spread the scheduler's own pods. A constraint without a
	// labelSelector counts this profile's pods, and during a rollout only the new ones.
	// For the pods that the scheduler places, see spec.topologySpread.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// priorityClassName applies to the scheduler's own pods. Defaults to the
	// installation's default or, if it has none, the PriorityClass plimsoll.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// logLevel is the scheduler's verbosity, kube-scheduler's -v. Defaults to 2, which logs each binding.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	LogLevel *int32 `json:"logLevel,omitempty"`
}

// LabelValue is the value of a Kubernetes label.
//
// +kubebuilder:validation:MaxLength=63
type LabelValue string

// AnnotationValue is the value of a Kubernetes annotation.
//
// +kubebuilder:validation:MaxLength=16384
type AnnotationValue string
