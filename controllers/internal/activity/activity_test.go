package activity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/unscheduled"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

var start = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// rig is one profile, its Lease and its pods. It is also the reporter's client.
type rig struct {
	client.Client
	reporter *Reporter
	now      time.Time
	profile  unstructured.Unstructured
	lease    coordinationv1.Lease
	pods     []*unscheduled.Pod
	writeErr error
	// writes has each attempt since the last check.
	writes []string
}

func newRig() *rig {
	r := &rig{now: start}
	r.reporter = NewReporter(r, "system")
	r.profile.SetName("packing")
	r.profile.SetUID("1")
	r.newLease("1")
	return r
}

func (r *rig) newLease(owner types.UID) {
	r.lease = coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: owner, Controller: new(true)}}}}
}

func (r *rig) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	r.lease.DeepCopyInto(into.(*coordinationv1.Lease))
	return nil
}

func (r *rig) Status() client.SubResourceWriter { return statusWriter{rig: r} }

type statusWriter struct {
	client.SubResourceWriter
	rig *rig
}

func (w statusWriter) Update(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	r, updated := w.rig, obj.(*unstructured.Unstructured)
	activity := activityOf(updated)
	write := fmt.Sprintf("%v: %d pending, %d unschedulable", r.now.Sub(start), activity.PendingPods, activity.UnschedulablePods)
	if activity.LastBindTime != nil {
		write += fmt.Sprint(", bound at ", activity.LastBindTime.Sub(start))
	}
	r.writes = append(r.writes, write)
	if r.writeErr == nil {
		r.profile = *updated
	}
	return r.writeErr
}

func (r *rig) addPods(scheduler string, states ...unscheduled.State) {
	for _, state := range states {
		r.pods = append(r.pods, &unscheduled.Pod{SchedulerName: scheduler, State: state})
	}
}

func (r *rig) bind() { leaseannotation.SetLastBindTime(&r.lease, &metav1.Time{Time: r.now}) }

func (r *rig) run(t *testing.T, seconds int) {
	for range seconds {
		r.reporter.Report(t.Context(), r.now, []unstructured.Unstructured{r.profile}, slices.Values(r.pods))
		r.now = r.now.Add(time.Second)
	}
}

func (r *rig) expectWrites(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.writes, want) {
		t.Errorf("writes %q, want %q", r.writes, want)
	}
	r.writes = nil
}

func TestCountsTheProfilesPodsAndThenRests(t *testing.T) {
	r := newRig()
	r.addPods("packing", unscheduled.Untouched, unscheduled.Attempted, unscheduled.Unschedulable, unscheduled.Ineligible)
	r.addPods("another", unscheduled.Unschedulable)
	r.bind()
	r.run(t, 100)
	r.expectWrites(t, "0s: 3 pending, 1 unschedulable, bound at 0s")

	r.reporter = NewReporter(r, "system") // The operator restarts.
	r.run(t, 100)
	r.expectWrites(t)
}

func TestWritesEvery30SecondsUnderLoadAndEndsWithTheTruth(t *testing.T) {
	r := newRig()
	for range 70 {
		r.addPods("packing", unscheduled.Untouched)
		r.bind()
		r.run(t, 1)
	}
	r.pods = nil
	r.run(t, 100)
	r.expectWrites(t,
		"0s: 1 pending, 0 unschedulable, bound at 0s",
		"30s: 31 pending, 0 unschedulable, bound at 30s",
		"1m0s: 61 pending, 0 unschedulable, bound at 1m0s",
		"1m30s: 0 pending, 0 unschedulable, bound at 1m9s")
}

func TestAPodThatIsBoundAtOnceIsNotShownAsPending(t *testing.T) {
	r := newRig()
	r.run(t, 60)
	r.addPods("packing", unscheduled.Untouched)
	r.run(t, 1)
	r.pods = nil
	r.bind()
	r.run(t, 60)
	r.expectWrites(t, "0s: 0 pending, 0 unschedulable", "1m3s: 0 pending, 0 unschedulable, bound at 1m1s")
}

func TestLastBindTimeOutlivesTheLease(t *testing.T) {
	r := newRig()
	r.bind()
	r.run(t, 60)
	r.expectWrites(t, "0s: 0 pending, 0 unschedulable, bound at 0s")

	r.newLease("1")
	r.run(t, 60)
	for _, garbled := range []string{"yesterday", "0001-01-01T00:00:00Z"} {
		r.lease.Annotations = map[string]string{"plimsoll.dev/last-bind-time": garbled}
		r.run(t, 60)
	}
	r.newLease("an earlier profile of the same name")
	r.bind()
	r.run(t, 60)
	r.expectWrites(t)
}

func TestOnlyAConflictIsRetriedAtOnce(t *testing.T) {
	r := newRig()
	r.writeErr = apierrors.NewConflict(schema.GroupResource{}, "packing", nil)
	r.run(t, 1)
	r.writeErr = errors.New("refused")
	r.run(t, 20)
	r.writeErr = nil
	r.run(t, 60)
	r.expectWrites(t, "0s: 0 pending, 0 unschedulable", "1s: 0 pending, 0 unschedulable", "31s: 0 pending, 0 unschedulable")
}
