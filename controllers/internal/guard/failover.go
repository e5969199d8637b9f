package guard

import (
	"context"
	"errors"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bindingguard "plimsoll.dev/plimsoll/guard"
)

// maxUnreachable is how long the API server may get no answer before the standby gets its turn. A failover takes half as long.
const maxUnreachable = 20 * time.Second

// replaceUnreachableLeader gives the guard's Lease to a ready standby. A leader that the API server
// cannot reach may still reach the API server. It then renews its Lease, and cannot tell that it misses calls.
func (r *Reconciler) replaceUnreachableLeader(ctx context.Context, now time.Time) error {
	if now.Sub(r.failingSince) < maxUnreachable || now.Sub(r.replacedAt) < maxUnreachable {
		return nil
	}
	r.replacedAt = now
	var lease coordinationv1.Lease
	var pods corev1.PodList
	if err := errors.Join(
		r.live.Get(ctx, client.ObjectKey{Namespace: r.install.Namespace, Name: bindingguard.Name}, &lease),
		r.live.List(ctx, &pods, client.InNamespace(r.install.Namespace), client.MatchingLabels(podLabels())),
	); err != nil {
		return err
	}
	// The replicas take turns, so that the third gets one if two cannot be reached.
	leader := ptr.Deref(lease.Spec.HolderIdentity, "")
	var standbys []string
	for _, pod := range pods.Items {
		if pod.Name != leader && pod.DeletionTimestamp == nil && podutil.IsPodReady(&pod) {
			standbys = append(standbys, pod.Name)
		}
	}
	if len(standbys) == 0 {
		return nil
	}
	slices.Sort(standbys)
	next, _ := slices.BinarySearch(standbys, leader)
	patch := client.MergeFrom(lease.DeepCopy())
	lease.Spec.HolderIdentity = &standbys[next%len(standbys)]
	ctrl.LoggerFrom(ctx).Info("The API server cannot reach the binding guard; trying another replica", "from", leader, "to", *lease.Spec.HolderIdentity)
	return r.client.Patch(ctx, &lease, patch)
}
