package notfound

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/unscheduled"
)

type rig struct {
	reporter   *Reporter
	now        time.Time
	profiles   sets.Set[string]
	pods       []*unscheduled.Pod
	namespaces []*corev1.Namespace
	// events are stored by name, as the API server stores them.
	events   map[string]*eventsv1.Event
	requests int
	refusal  error
}

func newRig() *rig {
	r := &rig{now: time.Now(), profiles: sets.New("bin-packing", "zone-spread"), events: map[string]*eventsv1.Event{}}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.reporter = NewReporter("operator", func(_ context.Context, event *eventsv1.Event) error {
		r.requests++
		if r.refusal != nil {
			return r.refusal
		}
		if r.events[event.Name] != nil {
			return apierrors.NewAlreadyExists(eventsv1.Resource("events"), event.Name)
		}
		r.events[event.Name] = event
		return nil
	})
}

func (r *rig) addPod(namespace, name, scheduler string, state unscheduled.State) *unscheduled.Pod {
	pod := &unscheduled.Pod{Namespace: namespace, Name: name, UID: types.UID(fmt.Sprint(len(r.pods))), SchedulerName: scheduler, State: state}
	r.pods = append(r.pods, pod)
	return pod
}

func (r *rig) addNamespace(name, profile string) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{v1alpha1.ProfileLabel: profile}}}
	r.namespaces = append(r.namespaces, namespace)
	return namespace
}

func (r *rig) run(t *testing.T, seconds int) {
	for range seconds {
		r.reporter.Report(t.Context(), r.now, Snapshot{Profiles: r.profiles, Pods: slices.Values(r.pods), Namespaces: r.namespaces})
		r.now = r.now.Add(time.Second)
	}
}

// notes returns the notes of the events about the objects of one name.
func (r *rig) notes(name string) (notes []string) {
	for _, event := range r.events {
		if event.Regarding.Name == name {
			notes = append(notes, event.Note)
		}
	}
	return notes
}

func (r *rig) expectEvents(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, event := range r.events {
		got = append(got, event.Reason+" "+event.Regarding.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("events %q, want %q", got, want)
	}
}

func (r *rig) expectCounts(t *testing.T, want map[series]int) {
	t.Helper()
	got := maps.Clone(*r.reporter.counts.Load())
	if maps.DeleteFunc(got, func(_ series, count int) bool { return count == 0 }); !maps.Equal(got, want) {
		t.Errorf("counts %v, want %v", got, want)
	}
}

func TestOneEventAfterTheGracePeriod(t *testing.T) {
	r := newRig()
	r.addPod("team", "misspelt", "bin-pakcing", unscheduled.Untouched)
	r.addPod("team", "waiting", "bin-packing", unscheduled.Untouched)
	r.addPod("team", "gated", "volcano", unscheduled.Ineligible)
	r.addPod("team", "tried", "volcano", unscheduled.Unschedulable)
	r.addPod("team", "nominated", "volcano", unscheduled.Attempted)
	r.addNamespace("wrong", "nothing")
	r.addNamespace("right", "bin-packing")
	r.addNamespace("blank", "")
	r.addNamespace("upstream", corev1.DefaultSchedulerName)
	r.addNamespace("leaving", "nothing").DeletionTimestamp = new(metav1.Now())
	r.run(t, 30)
	r.expectEvents(t)
	r.expectCounts(t, nil)

	r.run(t, 1)
	r.expectEvents(t, "ProfileNotFound wrong", "SchedulerNotFound misspelt")
	r.run(t, 600)
	if r.requests != 2 {
		t.Errorf("%d requests, want 2", r.requests)
	}

	r.restart()
	r.run(t, 600)
	r.expectEvents(t, "ProfileNotFound wrong", "SchedulerNotFound misspelt")
	r.expectCounts(t, map[series]int{{kindPod, "bin-packing"}: 1, {kindNamespace, ""}: 1})
	if r.requests != 4 {
		t.Errorf("%d requests after a restart, want 4", r.requests)
	}

	r.profiles.Insert("bin-pakcing", "nothing")
	r.run(t, 1)
	r.expectCounts(t, nil)
}

func TestGracePeriodStartsWhenTheNameBecomesAProblem(t *testing.T) {
	r := newRig()
	gated := r.addPod("team", "gated", "nothing", unscheduled.Ineligible)
	r.addPod("team", "orphaned", "zone-spread", unscheduled.Untouched)
	relabelled := r.addNamespace("relabelled", "first")
	r.run(t, 100)
	r.expectEvents(t, "ProfileNotFound relabelled")

	gated.State, relabelled.Labels[v1alpha1.ProfileLabel] = unscheduled.Untouched, "second"
	r.profiles.Delete("zone-spread")
	r.run(t, 30)
	r.expectEvents(t, "ProfileNotFound relabelled")
	r.run(t, 1)
	r.expectEvents(t, "ProfileNotFound relabelled", "ProfileNotFound relabelled", "SchedulerNotFound gated", "SchedulerNotFound orphaned")
}

func TestNotes(t *testing.T) {
	r := newRig()
	r.addNamespace("routed", "Zone_Spread")
	r.addPod("routed", "by-label", "Zone_Spread", unscheduled.Untouched)
	r.addPod("routed", "upstream", "default-schedular", unscheduled.Untouched)
	r.addPod("team", "far", "volcano", unscheduled.Untouched)
	r.addPod("routed", "unprintable", strings.Repeat("\U0010ffff", 63)+"...", unscheduled.Untouched)
	r.run(t, 31)
	for name, want := range map[string]string{
		"routed": `Pods routed by the label plimsoll.dev/profile will stay Pending, because no SchedulerProfile is named "Zone_Spread"; ` +
			`did you mean "zone-spread"? Create the profile, or correct the label and recreate those pods.`,
		"by-label": `No scheduler has tried to place this pod for 30s, and no SchedulerProfile is named "Zone_Spread"; ` +
			`did you mean "zone-spread"? Create the profile, or correct the namespace's label plimsoll.dev/profile and recreate the pod.`,
		"upstream": `No scheduler has tried to place this pod for 30s, and no SchedulerProfile is named "default-schedular"; ` +
			`did you mean "default-scheduler"? Create the profile, or correct spec.schedulerName and recreate the pod.`,
		"far": `No scheduler has tried to place this pod for 30s, and no SchedulerProfile is named "volcano". ` +
			`Create the profile, or correct spec.schedulerName and recreate the pod.`,
	} {
		if got := r.notes(name); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: notes %q, want %q", name, got, want)
		}
	}
	if size := len(r.notes("unprintable")[0]); size > 1024 {
		t.Errorf("the API server would refuse a note of %d bytes", size)
	}
}

func TestABurstIsPacedAndDelaysNobodyElse(t *testing.T) {
	const burst = 3000
	r := newRig()
	r.addPod("team", "earlier", "nothing", unscheduled.Untouched)
	for i := range burst {
		r.addPod("batch", "burst", fmt.Sprint("name-", i), unscheduled.Untouched)
	}
	r.run(t, 5)
	r.addPod("batch", "later", "nothing", unscheduled.Untouched)
	r.run(t, 26)
	if r.requests != 50 || len(r.notes("earlier")) != 1 {
		t.Errorf("%d requests in the first second, and %q for another namespace; want 50 and one note", r.requests, r.notes("earlier"))
	}
	r.expectCounts(t, map[series]int{{kindPod, ""}: burst + 1})

	r.run(t, 5)
	if len(r.notes("later")) != 1 {
		t.Error("a later pod waits for the burst")
	}
	r.run(t, 60)
	if len(r.events) != burst+2 || r.requests != burst+2 {
		t.Errorf("%d events from %d requests, want %d of each", len(r.events), r.requests, burst+2)
	}

	r.pods = nil
	if r.run(t, 1); len(r.reporter.findings) > 0 {
		t.Errorf("%d findings outlive their pods", len(r.reporter.findings))
	}
}

func TestARefusedEventIsCountedAndRetried(t *testing.T) {
	r := newRig()
	r.addPod("team", "pod", "nothing", unscheduled.Untouched)
	r.refusal = errors.New("exceeded quota")
	r.run(t, 60)
	r.expectCounts(t, map[series]int{{kindPod, ""}: 1})

	r.refusal = nil
	r.run(t, 60)
	r.expectEvents(t, "SchedulerNotFound pod")
	if r.requests != 2 {
		t.Errorf("%d requests, want 2", r.requests)
	}
}
