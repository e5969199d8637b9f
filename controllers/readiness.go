package controllers

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// readyState is the reason and message of Ready. The reason also decides Reconciling and Stalled.
type readyState struct {
	reason  string
	message string
	// stalled is true once NoLeader has outlasted the grace period.
	stalled bool
}

func rollingOut(format string, args ...any) readyState {
	return readyState{reason: v1alpha1.ReasonRollingOut, message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) readyState {
	return readyState{reason: v1alpha1.ReasonRolloutFailed, message: fmt.Sprintf(format, args...)}
}

// condition returns the one of Ready, Reconciling and Stalled that is true.
func (state readyState) condition() string {
	switch {
	case state.reason == v1alpha1.ReasonScheduling:
		return v1alpha1.ConditionReady
	case state.reason == v1alpha1.ReasonRollingOut, state.reason == v1alpha1.ReasonNoLeader && !state.stalled:
		return v1alpha1.ConditionReconciling
	default:
		return v1alpha1.ConditionStalled
	}
}

// computeReadyState sums up a profile. If several things are wrong, it reports the one that the user has to fix first.
func computeReadyState(p *plan, seen *observation) readyState {
	if seen.uninstalling {
		return readyState{reason: v1alpha1.ReasonUninstalled,
			message: "the operator has been removed, and schedulers lose their permissions with it; delete this profile, or install Plimsoll again"}
	}
	if !p.cluster.Supported() {
		return readyState{reason: v1alpha1.ReasonUnsupportedKubeVersion, message: p.cluster.Mismatch()}
	}
	if len(p.errs) > 0 {
		return readyState{reason: v1alpha1.ReasonInvalidSpec, message: listErrors(p.errs) + ". " + describeLastValidSpec(p, seen)}
	}
	if blocked, ok := errors.AsType[blockedError](seen.applyErr); ok {
		return blocked.readyState
	}
	if seen.applyErr != nil {
		if seen.now.Sub(seen.failingSince) >= gracePeriod {
			return failed("the API server keeps failing: %v", seen.applyErr)
		}
		return rollingOut("retrying: %v", seen.applyErr)
	}
	return stateOfReplicas(p, seen)
}

// stateOfReplicas is for a profile whose objects are as planned.
func stateOfReplicas(p *plan, seen *observation) readyState {
	complete, leader := seen.rolledOut(), seen.leader()
	if complete && seen.denied != "" {
		return readyState{reason: v1alpha1.ReasonMissingPermissions, message: permissionFailure(seen)}
	}
	if complete && leader != nil && seen.isCurrent(leader) && len(seen.podsToDiagnose()) == 0 {
		return readyState{reason: v1alpha1.ReasonScheduling, message: describeScheduling(p, seen)}
	}
	if cause := rolloutFailure(seen); cause != "" {
		return failed("%s", cause)
	}
	switch {
	case seen.electionFailure != "":
		return readyState{reason: v1alpha1.ReasonNoLeader, message: seen.electionFailure, stalled: true}
	case leader != nil:
		return rollingOut("waiting for every replica to be ready with revision %s", p.resolved.Revision)
	case complete:
		return readyState{reason: v1alpha1.ReasonNoLeader, message: "no replica holds Lease " + seen.lease.Name + "; pods wait until one takes it"}
	default:
		return rollingOut("waiting for a replica to lead with revision %s; pods wait until then", p.resolved.Revision)
	}
}

// describeScheduling is the STATUS column of a Ready profile. Missing load metrics do not stop a scheduler, so no other column shows them.
func describeScheduling(p *plan, seen *observation) string {
	message := "scheduling with revision " + p.resolved.Revision
	if load, _ := loadMetricsCondition(p, seen); load.Status == metav1.ConditionFalse {
		message += ", but without load metrics: " + load.Message
	}
	return message
}

// describeLastValidSpec says what becomes of pods while the spec is invalid.
func describeLastValidSpec(p *plan, seen *observation) string {
	switch {
	case p.spec == nil && seen.deployment.UID != "":
		return "Status has no last valid spec, so the Deployment is left as it is"
	case p.spec == nil:
		return "No scheduler is started until the spec is fixed"
	case p.resolved == nil:
		return "This version of Plimsoll also refuses the last valid spec, so the Deployment is left as it is"
	case seen.applyErr != nil:
		return fmt.Sprintf("The last valid spec cannot be applied: %v", seen.applyErr)
	case seen.leader() != nil && seen.denied != "":
		return "The last valid spec cannot place every pod: " + permissionFailure(seen)
	case seen.leader() == nil:
		return "The last valid spec is not placing pods: " + cmp.Or(rolloutFailure(seen), seen.electionFailure, "no replica leads yet")
	default:
		return "The last valid spec, revision " + p.resolved.Revision + ", keeps running"
	}
}
