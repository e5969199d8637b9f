// Package activity keeps status.activity of every profile up to date.
//
// The counts come from the pods and not from a scheduler's queue, so they stay true while no replica leads.
package activity

import (
	"cmp"
	"context"
	"iter"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/unscheduled"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	// writeInterval is the least time between two writes to one profile.
	writeInterval = 30 * time.Second
	// settleTime lets a new pod be tried, and its binding reach the Lease, before
	// a write. Otherwise a state that lasted a moment would be shown for writeInterval.
	settleTime = 3 * time.Second
)

// Reporter writes status.activity. It is not safe for concurrent use.
type Reporter struct {
	client    client.Client
	namespace string
	// timings has an entry for each profile of the last call to Report.
	timings map[types.UID]timing
}

type timing struct {
	// outdatedSince is zero while the status is right.
	outdatedSince time.Time
	lastWrite     time.Time
}

// NewReporter returns a Reporter that reads the schedulers' Leases in namespace from c, which should have a cache.
func NewReporter(c client.Client, namespace string) *Reporter {
	return &Reporter{client: c, namespace: namespace}
}

// Report updates the profiles whose activity has changed and is due. It does not modify its arguments.
func (r *Reporter) Report(ctx context.Context, now time.Time, profiles []unstructured.Unstructured, pods iter.Seq[*unscheduled.Pod]) {
	counts := countPods(profiles, pods)
	timings := make(map[types.UID]timing, len(profiles))
	for i := range profiles {
		stored := &profiles[i]
		t := r.timings[stored.GetUID()]
		if err := r.reportOne(ctx, now, stored, counts[stored.GetName()], &t); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot update status.activity", "profile", stored.GetName())
		}
		timings[stored.GetUID()] = t
	}
	r.timings = timings
}

func countPods(profiles []unstructured.Unstructured, pods iter.Seq[*unscheduled.Pod]) map[string]*v1alpha1.Activity {
	counts := make(map[string]*v1alpha1.Activity, len(profiles))
	for i := range profiles {
		counts[profiles[i].GetName()] = &v1alpha1.Activity{}
	}
	for pod := range pods {
		if count := counts[pod.SchedulerName]; count != nil && pod.State != unscheduled.Ineligible {
			count.PendingPods++
			if pod.State == unscheduled.Unschedulable {
				count.UnschedulablePods++
			}
		}
	}
	return counts
}

func (r *Reporter) reportOne(ctx context.Context, now time.Time, stored *unstructured.Unstructured, current *v1alpha1.Activity, t *timing) error {
	var lease coordinationv1.Lease
	key := client.ObjectKey{Namespace: r.namespace, Name: profile.ObjectName(stored.GetName())}
	if err := r.client.Get(ctx, key, &lease, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return err
	}
	if metav1.IsControlledBy(&lease, stored) {
		current.LastBindTime = leaseannotation.GetLastBindTime(&lease)
	}
	if written := activityOf(stored); written != nil {
		// A Lease that was recreated knows of no binding.
		current.LastBindTime = cmp.Or(current.LastBindTime, written.LastBindTime)
		if equality.Semantic.DeepEqual(written, current) {
			t.outdatedSince = time.Time{}
			return nil
		}
		if t.outdatedSince = cmp.Or(t.outdatedSince, now); now.Sub(t.outdatedSince) < settleTime {
			return nil
		}
	}
	if now.Sub(t.lastWrite) < writeInterval {
		return nil
	}
	err := r.write(ctx, stored.DeepCopy(), current)
	if apierrors.IsConflict(err) {
		return nil // The next call has the newer version.
	}
	*t = timing{lastWrite: now}
	return client.IgnoreNotFound(err)
}

// activityOf returns nil if the profile has no activity that can be read.
func activityOf(stored *unstructured.Unstructured) *v1alpha1.Activity {
	var activity v1alpha1.Activity
	fields, found, _ := unstructured.NestedMap(stored.Object, "status", "activity")
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &activity) != nil {
		return nil
	}
	return &activity
}

func (r *Reporter) write(ctx context.Context, stored *unstructured.Unstructured, activity *v1alpha1.Activity) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(activity)
	if err != nil {
		return err
	}
	if err := unstructured.SetNestedMap(stored.Object, fields, "status", "activity"); err != nil {
		return err
	}
	// An update fails on a stale copy, so it cannot undo what the profile's reconciler has written.
	return r.client.Status().Update(ctx, stored)
}
