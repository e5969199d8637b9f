package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// maxObservationGap is far more than the time between two reconciles of a profile without a leader.
// After a longer gap, the API server may have been unreachable for the schedulers too.
const maxObservationGap = 3 * RecheckInterval

// leaderless is a period in which some replica should have led, and none has.
type leaderless struct {
	// since and lastSeen are by the operator's clock, because the leader's clock may be the fault.
	since, lastSeen time.Time
	// renewTime is the Lease's at the start of the period.
	renewTime *metav1.MicroTime
}

// exceedsGracePeriod records an observation, and reports whether the period is too long for a failover.
func (l *leaderless) exceedsGracePeriod(seen *Observation) bool {
	switch {
	case !seen.lacksLeader():
		*l = leaderless{}
		return false
	case seen.now.Sub(l.lastSeen) > maxObservationGap:
		*l = leaderless{since: seen.now, renewTime: seen.lease.Spec.RenewTime}
	}
	l.lastSeen = seen.now
	return seen.now.Sub(l.since) >= gracePeriod
}

// lacksLeader is true if no replica leads, although no replica is still starting and no other fault is known.
func (o *Observation) lacksLeader() bool {
	if o.Leader() != nil || o.Denied != "" || o.ApplyErr != nil || o.lease.UID == "" {
		return false
	}
	return o.rolledOut() || slices.ContainsFunc(o.pods, func(pod corev1.Pod) bool { return o.isCurrent(&pod) && podutil.IsPodReady(&pod) })
}

// explain gives the cause. refusal is the API server's answer to a trial renewal, if it refuses that.
func (l *leaderless) explain(seen *Observation, refusal error) string {
	holder := leaseannotation.HolderPod(seen.lease)
	isReplica := slices.ContainsFunc(seen.pods, func(pod corev1.Pod) bool { return pod.Name == holder })
	switch d := seen.Deployment; {
	case ptr.Deref(d.Spec.Replicas, 0) == 0:
		return fmt.Sprintf("admission scales Deployment %s to 0; exempt the Deployment from that policy, then delete it so that the operator recreates it", d.Name)
	case refusal != nil:
		return fmt.Sprintf("the API server refuses to update the Lease (%v); exempt the Lease from that admission policy", refusal)
	case holder != "" && !isReplica && leaseannotation.Expiry(seen.lease).After(seen.now):
		return fmt.Sprintf("%q holds it, and is not one of this profile's pods; stop that process", holder)
	case isReplica && !seen.lease.Spec.RenewTime.Equal(l.renewTime):
		return fmt.Sprintf("pod %s renews it with times that have already expired; synchronise the clocks of its node and the operator's", holder)
	default:
		return fmt.Sprintf("the schedulers may update the Lease, but are not renewing it; check that the pods can reach the API server, "+
			"and see kubectl logs -n %s deployment/%s --all-pods", d.Namespace, d.Name)
	}
}

// findElectionFailure says why no replica leads, or returns "" while one still may.
func (r *Reporter) findElectionFailure(ctx context.Context, seen *Observation) string {
	if seen.lacksLeader() {
		// During an outage of the API server, and just after one, the cached Lease has expired although nothing needs fixing.
		var current coordinationv1.Lease
		if err := r.Live.Get(ctx, client.ObjectKeyFromObject(seen.lease), &current); err != nil || current.UID != seen.lease.UID {
			r.leaderless = leaderless{}
			return ""
		}
		seen.lease = &current
	}
	if !r.leaderless.exceedsGracePeriod(seen) {
		return ""
	}
	// A dry run passes through admission, as the schedulers' renewals do.
	renewed := seen.lease.DeepCopy()
	renewed.Spec.RenewTime = new(metav1.NewMicroTime(seen.now))
	refusal := r.Client.Patch(ctx, renewed, client.MergeFrom(seen.lease), client.DryRunAll)
	if !apply.IsRefusedContent(refusal) && !isWebhookFailure(refusal) {
		refusal = nil
	}
	return fmt.Sprintf("no replica can take Lease %s, so pods wait: %s", seen.lease.Name, r.leaderless.explain(seen, refusal))
}

// isWebhookFailure goes by text, because the API server reports a webhook that it cannot call as an internal error.
func isWebhookFailure(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook")
}
