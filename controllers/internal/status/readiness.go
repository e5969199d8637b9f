package status

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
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
func computeReadyState(p *plan.Plan, seen *Observation) readyState {
	if seen.Uninstalling {
		return readyState{reason: v1alpha1.ReasonUninstalled,
			message: "the operator has been removed, and schedulers lose their permissions with it; delete this profile, or install Plimsoll again"}
	}
	if !p.Cluster.Supported() {
		return readyState{reason: v1alpha1.ReasonUnsupportedKubeVersion, message: p.Cluster.Mismatch()}
	}
	if len(p.Errs) > 0 {
		return readyState{reason: v1alpha1.ReasonInvalidSpec, message: listErrors(p.Errs) + ". " + describeLastValidSpec(p, seen)}
	}
	if blocked, ok := errors.AsType[apply.BlockedError](seen.ApplyErr); ok {
		return readyState{reason: blocked.Reason, message: blocked.Message}
	}
	if seen.ApplyErr != nil {
		if seen.now.Sub(seen.failingSince) >= gracePeriod {
			return failed("the API server keeps failing: %v", seen.ApplyErr)
		}
		return rollingOut("retrying: %v", seen.ApplyErr)
	}
	return stateOfReplicas(p, seen)
}

// stateOfReplicas is for a profile whose objects are as planned.
func stateOfReplicas(p *plan.Plan, seen *Observation) readyState {
	complete, leader := seen.rolledOut(), seen.Leader()
	if complete && seen.Denied != "" {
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
		return rollingOut("waiting for every replica to be ready with revision %s", p.Resolved.Revision)
	case complete:
		return readyState{reason: v1alpha1.ReasonNoLeader, message: "no replica holds Lease " + seen.lease.Name + "; pods wait until one takes it"}
	default:
		return rollingOut("waiting for a replica to lead with revision %s; pods wait until then", p.Resolved.Revision)
	}
}

// describeScheduling is the STATUS column of a Ready profile. Missing load metrics do not stop a scheduler, so no other column shows them.
func describeScheduling(p *plan.Plan, seen *Observation) string {
	message := "scheduling with revision " + p.Resolved.Revision
	if load, _ := loadMetricsCondition(p, seen); load.Status == metav1.ConditionFalse {
		message += ", but without load metrics: " + load.Message
	}
	return message
}

// describeLastValidSpec says what becomes of pods while the spec is invalid.
func describeLastValidSpec(p *plan.Plan, seen *Observation) string {
	switch {
	case p.Spec == nil && seen.Deployment.UID != "":
		return "Status has no last valid spec, so the Deployment is left as it is"
	case p.Spec == nil:
		return "No scheduler is started until the spec is fixed"
	case p.Resolved == nil:
		return "This version of Plimsoll also refuses the last valid spec, so the Deployment is left as it is"
	case seen.ApplyErr != nil:
		return fmt.Sprintf("The last valid spec cannot be applied: %v", seen.ApplyErr)
	case seen.Leader() != nil && seen.Denied != "":
		return "The last valid spec cannot place every pod: " + permissionFailure(seen)
	case seen.Leader() == nil:
		return "The last valid spec is not placing pods: " + cmp.Or(rolloutFailure(seen), seen.electionFailure, "no replica leads yet")
	default:
		return "The last valid spec, revision " + p.Resolved.Revision + ", keeps running"
	}
}
