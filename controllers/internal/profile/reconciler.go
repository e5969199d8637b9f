// Package profile is the reconciler of SchedulerProfiles.
package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/guard"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/permissions"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/status"
)

// +kubebuilder:rbac:groups=plimsoll.dev,resources=schedulerprofiles,verbs=get;list;watch
// +kubebuilder:rbac:groups=plimsoll.dev,resources=schedulerprofiles/finalizers,verbs=update

type reconciler struct {
	planner                             plan.Planner
	client                              client.Client // Reads from the cache.
	live                                client.Reader
	recorder                            events.EventRecorder
	memos                               *memos
	nodes                               *nodeTracker
	permissions, rebalancingPermissions *permissions.Monitor
	guard                               *guard.Reconciler
	// uninstallingSince is nil unless an uninstall has begun.
	uninstallingSince atomic.Pointer[time.Time]
}

// Reconcile runs the scheduler that a profile asks for, and reports on it.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// 1. Plan.
	stored := plan.EmptyProfile()
	if err := r.client.Get(ctx, req.NamespacedName, stored); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if stored.GetUID() == "" || stored.GetDeletionTimestamp() != nil {
		r.memos.forget(req.Name) // The garbage collector removes the rest.
		return ctrl.Result{}, nil
	}
	sp, undecodable := plan.Decode(stored)
	m, err := r.memoFor(ctx, sp, undecodable)
	if err != nil {
		return ctrl.Result{}, err
	}

	// 2. Apply.
	deployment, applyErr := m.applier.Plan(ctx, sp, m.plan, r.guard.IsStarting())
	if apierrors.IsConflict(applyErr) {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}

	// 3. Observe.
	denied := r.permissions.Missing()
	if m.rebalances.Load() {
		denied = cmp.Or(denied, r.rebalancingPermissions.Missing())
	}
	seen, err := m.reporter.Observe(ctx, sp, m.plan, status.Facts{
		Deployment: deployment, ApplyErr: applyErr, Denied: denied, Guarded: r.guard.Condition(), Uninstalling: r.isUninstalling(),
	})
	if err != nil {
		return ctrl.Result{}, errors.Join(applyErr, err)
	}
	if m.plan.Objects != nil && seen.HasSuspectPod() {
		r.permissions.ReviewAll() // A scheduler that lacks a permission looks just like one that is slow to start.
	}
	nodesDue := r.nodes.refresh(&m.nodes, m.plan.Resolved, time.Now())

	// 4. Report.
	next := status.New(sp, m.plan, seen, m.nodes.findings)
	m.recordMetrics(sp.Name, next.Conditions, seen.Leader() != nil)
	if err := m.reporter.Write(ctx, stored, sp, next); err != nil {
		return ctrl.Result{}, err
	}

	// 5. Prune.
	for _, configMap := range seen.UnusedConfigMaps(m.plan, next.Revision) {
		if err := apply.DeleteExactly(ctx, r.client, configMap); err != nil {
			return ctrl.Result{}, fmt.Errorf("deleting ConfigMap %s: %w", configMap.Name, err)
		}
	}
	if applyErr != nil && !errors.As(applyErr, new(apply.BlockedError)) {
		return ctrl.Result{}, applyErr
	}
	return ctrl.Result{RequeueAfter: soonest(seen.StaleAfter(), nodesDue)}, nil
}

// +kubebuilder:rbac:groups="",resources=serviceaccounts,resourceNames=plimsoll-scheduler,verbs=list;watch,namespace=plimsoll-system

// memoFor returns the memo of the profile's generation and the schedulers' service account, and starts one if there is none.
func (r *reconciler) memoFor(ctx context.Context, sp *v1alpha1.SchedulerProfile, undecodable field.ErrorList) (*memo, error) {
	var account corev1.ServiceAccount
	key := client.ObjectKey{Namespace: r.planner.Install.Namespace, Name: objects.SchedulerAccount}
	if err := r.client.Get(ctx, key, &account); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if account.DeletionTimestamp != nil {
		account.UID = ""
	}
	m := r.memos.get(sp.Name)
	if m.uid != sp.UID || m.generation != sp.Generation || m.plan.Account != account.UID {
		m.plan = r.planner.Plan(sp, undecodable, account.UID)
		m.uid, m.generation, m.nodes = sp.UID, sp.Generation, nodeView{}
		m.rebalances.Store(m.plan.Spec != nil && m.plan.Spec.Rebalancing != nil)
		m.applier = apply.New(r.client, r.live)
		m.reporter = &status.Reporter{Client: r.client, Live: r.live, Recorder: r.recorder, Namespace: key.Namespace}
	}
	return m, nil
}

// soonest returns the shorter of two waits, where zero is none.
func soonest(a, b time.Duration) time.Duration {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}
