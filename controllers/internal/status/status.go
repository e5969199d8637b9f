// Package status observes what runs for a profile, and reports that in the profile's status and events.
package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// Nodes is the part of a status that depends on the nodes.
type Nodes struct {
	Total    int
	Warnings []v1alpha1.Warning
}

// New returns what a profile's status should be. What cannot be seen at the
// moment, such as the revision while no replica leads, stays as it was.
func New(sp *v1alpha1.SchedulerProfile, p *plan.Plan, seen *Observation, nodes Nodes) *v1alpha1.SchedulerProfileStatus {
	status := sp.Status.DeepCopy()
	status.ObservedGeneration = sp.Generation
	setRevision(status, p, seen)
	status.Nodes = nodeCounts(nodes.Total, status.Revision, p, seen)
	// A spec that is valid but cannot start is nothing to fall back on, unless none has ever run.
	if status.Revision == "" || status.LastValidSpec == nil || hasTakenOver(p, seen) {
		status.LastValidSpec = p.Spec
	}

	setReport(status, sp.Status.Nodes, seen)

	var specWarnings []v1alpha1.Warning
	if p.Resolved != nil {
		specWarnings = p.Resolved.Warnings
	}
	status.Warnings = BoundWarnings(slices.Concat(p.Cluster.Warnings(), seen.admissionWarnings, nodes.Warnings, specWarnings))

	set := func(condition metav1.Condition) {
		condition.Message = shorten(condition.Message, maxConditionMessage)
		condition.ObservedGeneration = sp.Generation
		condition.LastTransitionTime = metav1.NewTime(seen.now)
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	state := computeReadyState(p, seen)
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		condition := metav1.Condition{Type: kind, Status: conditionStatus(kind == state.condition()), Reason: state.reason}
		if kind == state.condition() || kind == v1alpha1.ConditionReady {
			condition.Message = state.message
		}
		set(condition)
	}
	if condition, applies := loadMetricsCondition(p, seen); applies {
		set(condition)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionLoadMetricsAvailable)
	}
	if seen.Uninstalling {
		set(metav1.Condition{Type: v1alpha1.ConditionBindingsGuarded, Status: metav1.ConditionFalse, Reason: state.reason, Message: state.message})
	} else if seen.Guarded != nil {
		set(*seen.Guarded)
	}

	status.Summary = summarise(status, seen)
	return status
}

// hasTakenOver is true once the lease holder runs the plan.
func hasTakenOver(p *plan.Plan, seen *Observation) bool {
	leader := seen.Leader()
	return p.Objects != nil && seen.ApplyErr == nil && leader != nil && seen.isCurrent(leader)
}

// setRevision describes what the lease holder runs.
func setRevision(status *v1alpha1.SchedulerProfileStatus, p *plan.Plan, seen *Observation) {
	leader := seen.Leader()
	if leader == nil {
		return
	}
	revision := leader.Labels[objects.RevisionLabel]
	if info, known := lookUpRevision(revision, p, seen); known {
		status.KubeVersion, status.FeatureGates, status.EffectivePlugins, status.Defaults = info.KubeVersion, info.FeatureGates, info.Plugins, info.Defaults
	} else if revision != status.Revision {
		status.KubeVersion, status.FeatureGates, status.EffectivePlugins, status.Defaults = "", nil, v1alpha1.EffectivePlugins{}, nil
	}
	status.Revision = revision
}

// setReport adds what the leader has counted. Earlier figures stay until a new leader has its own.
func setReport(status *v1alpha1.SchedulerProfileStatus, earlier *v1alpha1.NodeCounts, seen *Observation) {
	var report leaseannotation.Report
	if seen.Leader() != nil {
		report = leaseannotation.GetReport(seen.lease)
		status.Version = shorten(report.Version, maxVersion)
	}
	if status.Nodes != nil {
		status.Nodes.InUse = cmp.Or(report.NodesInUse, ptr.Deref(earlier, v1alpha1.NodeCounts{}).InUse)
	}
	if report.Rebalancing != nil {
		status.Rebalancing = report.Rebalancing
		status.Rebalancing.Message = shorten(status.Rebalancing.Message, maxRebalancingMessage)
	} else if status.LastValidSpec == nil || status.LastValidSpec.Rebalancing == nil {
		status.Rebalancing = nil
	}
}

func lookUpRevision(revision string, p *plan.Plan, seen *Observation) (info objects.RevisionInfo, known bool) {
	if p.Resolved != nil && p.Resolved.Revision == revision {
		return objects.InfoOf(p.Resolved), true
	}
	for _, configMap := range seen.configMaps {
		if configMap.Labels[objects.RevisionLabel] == revision {
			known = json.Unmarshal([]byte(configMap.Annotations[objects.RevisionAnnotation]), &info) == nil
			break
		}
	}
	return info, known
}

// nodeCounts is about the revision that runs or, until one does, the planned one.
func nodeCounts(total int, revision string, p *plan.Plan, seen *Observation) *v1alpha1.NodeCounts {
	if p.Resolved == nil {
		return nil // The nodes have not been counted.
	}
	info, known := lookUpRevision(revision, p, seen)
	if !known {
		info = objects.InfoOf(p.Resolved)
	}
	return &v1alpha1.NodeCounts{Total: count32(total), MaxScored: count32(info.Sampling.MaxScored(total))}
}

// loadMetricsCondition applies from when the plugin is planned until no leader reports on it.
func loadMetricsCondition(p *plan.Plan, seen *Observation) (_ metav1.Condition, applies bool) {
	condition := metav1.Condition{Type: v1alpha1.ConditionLoadMetricsAvailable}
	load := leaseannotation.GetLoadMetrics(seen.lease)
	reported := seen.Leader() != nil && load != nil && isLoadMetricsReason(load.Reason)
	if reported {
		condition.Status, condition.Reason, condition.Message = conditionStatus(load.Available), load.Reason, load.Message
	} else {
		condition.Status, condition.Reason = metav1.ConditionUnknown, v1alpha1.ReasonNotReported
		condition.Message = "no leading scheduler has reported on its load source yet"
	}
	return condition, reported || p.Resolved != nil && p.Resolved.UsesLoadMetrics()
}

// isLoadMetricsReason keeps a garbled annotation from making the whole status unwritable.
func isLoadMetricsReason(reason string) bool {
	return slices.Contains([]string{
		v1alpha1.ReasonMetricsComplete, v1alpha1.ReasonMetricsPartial, v1alpha1.ReasonMetricsMissing, v1alpha1.ReasonSourceFailed,
	}, reason)
}

func summarise(status *v1alpha1.SchedulerProfileStatus, seen *Observation) *v1alpha1.Summary {
	scorers := make([]string, 0, len(status.EffectivePlugins.Score))
	for _, plugin := range status.EffectivePlugins.Score {
		scorers = append(scorers, fmt.Sprintf("%s:%d", plugin.Name, plugin.Weight))
	}
	summary := &v1alpha1.Summary{
		Replicas:     fmt.Sprintf("%d/%d", seen.Deployment.Status.ReadyReplicas, ptr.Deref(seen.Deployment.Spec.Replicas, 0)),
		Warnings:     count32(len(status.Warnings)),
		ScorePlugins: shorten(strings.Join(scorers, ","), maxScorePlugins),
	}
	if status.Nodes != nil {
		summary.NodesScored = fmt.Sprintf("%d/%d", status.Nodes.MaxScored, status.Nodes.Total)
	}
	return summary
}

func conditionStatus(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
