package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// recheckInterval paces the search for what no watch reports: a pod's events, the
// schedulers' permissions, and whether the API server still refuses an object.
const recheckInterval = 5 * time.Second

// +kubebuilder:rbac:groups=plimsoll.dev,resources=schedulerprofiles,verbs=get;list;watch
// +kubebuilder:rbac:groups=plimsoll.dev,resources=schedulerprofiles/status;schedulerprofiles/finalizers,verbs=update

type reconciler struct {
	install     installation
	client      client.Client // Reads from the cache.
	live        client.Reader
	recorder    events.EventRecorder
	memos       *memos
	metrics     *profileMetrics
	nodes       *nodeTracker
	permissions *permissionMonitor
	guard       *guardReconciler
	// uninstallingSince is nil unless an uninstall has begun.
	uninstallingSince atomic.Pointer[time.Time]
}

// Reconcile runs the scheduler that a profile asks for, and reports on it.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	stored := newStoredProfile()
	if err := r.client.Get(ctx, req.NamespacedName, stored); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if stored.GetUID() == "" || stored.GetDeletionTimestamp() != nil {
		r.metrics.forget(req.Name)
		r.memos.forget(req.Name) // The garbage collector removes the rest.
		return ctrl.Result{}, nil
	}
	sp, undecodable := decodeProfile(stored)
	account, err := r.schedulerAccount(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	memo := r.memos.get(sp, account, func() *plan { return newPlan(sp, undecodable, r.install) })

	deployment, applyErr := r.apply(ctx, sp, memo)
	if apierrors.IsConflict(applyErr) {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	seen, err := r.observe(ctx, sp, memo.plan, deployment)
	if err != nil {
		return ctrl.Result{}, errors.Join(applyErr, err)
	}
	seen.applyErr, seen.failingSince = applyErr, memo.noteApply(applyErr, seen.now)
	seen.electionFailure = r.findElectionFailure(ctx, seen, &memo.leaderless)
	nodesDue := r.nodes.refresh(&memo.nodes, memo.plan.resolved, seen.now)

	status := newStatus(sp, memo.plan, seen, memo.nodes.findings)
	r.metrics.record(sp.Name, status.Conditions, seen.leader() != nil)
	if err := r.reportWithinLimit(ctx, stored, sp, status, memo); err != nil {
		return ctrl.Result{}, err
	}
	if err := r.prune(ctx, memo.plan, seen, status.Revision); err != nil {
		return ctrl.Result{}, err
	}
	if applyErr != nil && !isBlocked(applyErr) {
		return ctrl.Result{}, applyErr
	}
	return ctrl.Result{RequeueAfter: soonest(seen.staleAfter(), nodesDue)}, nil
}

// report writes the status if it has changed, and tells of the change in events.
func (r *reconciler) report(ctx context.Context, stored *unstructured.Unstructured, sp *v1alpha1.SchedulerProfile, status *v1alpha1.SchedulerProfileStatus) error {
	if equality.Semantic.DeepEqual(&sp.Status, status) {
		return nil
	}
	encoded, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil {
		return err
	}
	stored.Object["status"] = encoded
	// An update fails on a stale copy, which keeps lastValidSpec from going back in time.
	switch err := r.client.Status().Update(ctx, stored); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil // The newer version is on its way through the watch.
	case err != nil:
		return fmt.Errorf("writing status: %w", err)
	}
	for _, e := range statusEvents(&sp.Status, status) {
		ctrl.LoggerFrom(ctx).Info("Status changed", "reason", e.reason, "message", e.note)
		r.recorder.Eventf(referenceTo(stored, e.field), nil, e.kind, e.reason, "Reconcile", "%s", e.note)
	}
	return nil
}

// soonest returns the shorter of two waits, where zero is none.
func soonest(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
