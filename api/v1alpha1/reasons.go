package v1alpha1

// Condition types.
const (
	// ConditionReady is True when every replica runs this generation, one holds an unexpired lease, and they have their RBAC permissions.
	ConditionReady = "Ready"
	// ConditionReconciling is True while the scheduler is on its way to Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is True when the scheduler will not become Ready without help.
	ConditionStalled = "Stalled"
	// ConditionLoadMetricsAvailable says whether the plugins that schedule by load have measurements to work from.
	ConditionLoadMetricsAvailable = "LoadMetricsAvailable"
	// ConditionBindingsGuarded says whether the binding guard checks the cluster's bindings. It does not affect Ready.
	ConditionBindingsGuarded = "BindingsGuarded"
)

// Reasons of Ready, Reconciling and Stalled.
const (
	// ReasonScheduling means that this generation is placing pods.
	ReasonScheduling = "Scheduling"
	// ReasonRollingOut means that some replica does not run this generation yet.
	ReasonRollingOut = "RollingOut"
	// ReasonNoLeader means that no replica holds an unexpired lease. If that outlasts a failover, the profile is Stalled.
	ReasonNoLeader = "NoLeader"
	// ReasonInvalidSpec means that the spec has errors. The last valid one keeps running.
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonRolloutFailed means that new replicas cannot start. The old ones keep running.
	ReasonRolloutFailed = "RolloutFailed"
	// ReasonMissingPermissions means that the schedulers' service account is gone, or lacks an RBAC permission that they need.
	ReasonMissingPermissions = "MissingPermissions"
	// ReasonApplyConflict means that another controller or an admission policy keeps undoing the operator's writes.
	ReasonApplyConflict = "ApplyConflict"
	// ReasonNameConflict means that an object the profile needs belongs to something else.
	ReasonNameConflict = "NameConflict"
	// ReasonUnsupportedKubeVersion means that the cluster is older than the scheduler supports.
	ReasonUnsupportedKubeVersion = "UnsupportedKubeVersion"
	// ReasonUninstalled means that the operator has been removed, and the profile has not. It is a reason of BindingsGuarded too.
	ReasonUninstalled = "Uninstalled"
)

// Reasons of LoadMetricsAvailable.
const (
	// ReasonMetricsComplete means that every node has a fresh measurement.
	ReasonMetricsComplete = "MetricsComplete"
	// ReasonMetricsPartial means that some nodes have none, or that memory or pod metrics which the profile uses are missing.
	ReasonMetricsPartial = "MetricsPartial"
	// ReasonMetricsMissing means that the source answers, but no node has a fresh measurement.
	ReasonMetricsMissing = "MetricsMissing"
	// ReasonSourceFailed means that the source cannot be read.
	ReasonSourceFailed = "SourceFailed"
	// ReasonNotReported means that no leading scheduler has reported yet.
	ReasonNotReported = "NotReported"
)

// Reasons of BindingsGuarded.
const (
	// ReasonGuardActive means that bindings reach the guard, and that it checks them.
	ReasonGuardActive = "GuardActive"
	// ReasonGuardNotInstalled means that the guard's mode is Never.
	ReasonGuardNotInstalled = "GuardNotInstalled"
	// ReasonGuardStarting means that the guard has not answered yet. New schedulers wait for it.
	ReasonGuardStarting = "GuardStarting"
	// ReasonGuardUnavailable means that the guard should run, but that bindings are admitted unchecked.
	ReasonGuardUnavailable = "GuardUnavailable"
	// ReasonGuardCheckFailed means that the API server refuses, or does not answer, the operator's check of the guard.
	ReasonGuardCheckFailed = "GuardCheckFailed"
)

// Reasons of a profile's events about its SchedulerCheckpoint.
const (
	// ReasonCheckpointMissing means that there was no checkpoint to restore, and that the leader has created one.
	ReasonCheckpointMissing = "CheckpointMissing"
	// ReasonCheckpointDamaged means that an entry cannot be read, and is replaced.
	ReasonCheckpointDamaged = "CheckpointDamaged"
	// ReasonCheckpointFull means that records were left out to stay within the size limit.
	ReasonCheckpointFull = "CheckpointFull"
	// ReasonCheckpointFailed means that the checkpoint cannot be saved.
	ReasonCheckpointFailed = "CheckpointFailed"
)

// Reasons of Warning events about other objects than profiles.
const (
	// ReasonSchedulerNotFound is for a pod that no scheduler has tried to place, and whose scheduler name matches no profile.
	ReasonSchedulerNotFound = "SchedulerNotFound"
	// ReasonProfileNotFound is for a namespace whose routing label names no profile.
	ReasonProfileNotFound = "ProfileNotFound"
)

// WarningReason is the kind of a Warning.
type WarningReason string

// Warnings that follow from the spec alone.
const (
	// WarningRemovedPlugin is for a plugin name that Kubernetes has removed and that was translated.
	WarningRemovedPlugin WarningReason = "RemovedPlugin"
	// WarningPercentageClamped is for a percentageOfNodesToScore above 100.
	WarningPercentageClamped WarningReason = "PercentageClamped"
	// WarningLowPercentage is for a percentageOfNodesToScore below 10.
	WarningLowPercentage WarningReason = "LowPercentage"
	// WarningFilterDisabled is for a default filter plugin that is disabled, so that pods can be placed where they cannot run.
	WarningFilterDisabled WarningReason = "FilterDisabled"
	// WarningOpposingScorers is for a named score plugin that spreads what another packs, unless the latter has 20 times its weight.
	WarningOpposingScorers WarningReason = "OpposingScorers"
	// WarningSamplingDefeatsPacking is for packing that sees only some of the nodes.
	WarningSamplingDefeatsPacking WarningReason = "SamplingDefeatsPacking"
	// WarningWeightReset is for a default plugin that is listed without a weight, which lowers its weight to 1.
	WarningWeightReset WarningReason = "WeightReset"
	// WarningUnusedPluginConfig is for arguments that no running plugin reads.
	WarningUnusedPluginConfig WarningReason = "UnusedPluginConfig"
	// WarningNoEffect is for any other setting that changes nothing.
	WarningNoEffect WarningReason = "NoEffect"
	// WarningHardSpreadDefault is for a default constraint that can leave pods Pending unseen by autoscalers.
	WarningHardSpreadDefault WarningReason = "HardSpreadDefault"
	// WarningLoopbackAddress is for an extender or load source whose address is the scheduler's own pod.
	WarningLoopbackAddress WarningReason = "LoopbackAddress"
	// WarningQueryNotInPercent is for a Prometheus query that seems to give a ratio.
	WarningQueryNotInPercent WarningReason = "QueryNotInPercent"
)

// Warnings that depend on the cluster.
const (
	// WarningNoMatchingNodes is for an addedAffinity that selects no node.
	WarningNoMatchingNodes WarningReason = "NoMatchingNodes"
	// WarningTopologyKeyMissing is for a spread key that nodes lack.
	WarningTopologyKeyMissing WarningReason = "TopologyKeyMissing"
	// WarningTooFewDomains is for a spread constraint with fewer usable domains than it counts on.
	WarningTooFewDomains WarningReason = "TooFewDomains"
	// WarningUnknownResource is for a scored resource that no node advertises, as when its node group is scaled to zero.
	WarningUnknownResource WarningReason = "UnknownResource"
	// WarningPercentageHasNoEffect is for a percentageOfNodesToScore that the 100-node minimum overrides, or a profile that scores nothing.
	WarningPercentageHasNoEffect WarningReason = "PercentageHasNoEffect"
	// WarningHiddenFromAutoscaler is for a setting that can leave pods Pending, on nodes that an autoscaler manages without knowing of it.
	WarningHiddenFromAutoscaler WarningReason = "HiddenFromAutoscaler"
	// WarningSpreadAdmissionMissing is for topologySpread.applyAt: Admission in a cluster without the component spread-admission.
	WarningSpreadAdmissionMissing WarningReason = "SpreadAdmissionMissing"
	// WarningStatusTooLarge is for a profile that the cluster can store only without status.lastValidSpec.
	WarningStatusTooLarge WarningReason = "StatusTooLarge"
	// WarningNewerKubeVersion is for a cluster that is newer than the embedded scheduler.
	WarningNewerKubeVersion WarningReason = "NewerKubeVersion"
	// WarningMissingAPI is for an API that a scheduler cannot start without, and that the cluster does not serve.
	WarningMissingAPI WarningReason = "MissingAPI"
	// WarningUnsupportedPodGroupAPI is for a cluster whose API for gangs is older than the one that schedulers read.
	WarningUnsupportedPodGroupAPI WarningReason = "UnsupportedPodGroupAPI"
	// WarningGangSchedulingDisabled is for a cluster that serves PodGroups, and a profile or feature gate that turns gangs off.
	WarningGangSchedulingDisabled WarningReason = "GangSchedulingDisabled"
)
