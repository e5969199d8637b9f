// Package notfound warns of pods and namespaces that name a scheduler which does not exist.
// Kubernetes says nothing about them: a pod's scheduling events come from its scheduler.
package notfound

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/unscheduled"
	"plimsoll.dev/plimsoll/internal/suggest"
)

const (
	// gracePeriod gives a scheduler that is not Plimsoll's time to answer, and lets a profile be applied after what names it.
	gracePeriod = 30 * time.Second
	// retryPeriod is the wait after the API server has refused an event.
	retryPeriod = time.Minute
	// maxEventsPerReport limits the load that a burst of pods puts on the API server.
	maxEventsPerReport = 50
)

type kind string

const (
	kindPod       kind = "Pod"
	kindNamespace kind = "Namespace"
)

// reference is one object's use of one scheduler name. A namespace's label can change.
type reference struct {
	uid       types.UID
	scheduler string
}

// finding is a reference to a scheduler that is no profile.
type finding struct {
	reference
	kind kind
	// namespace is where the event goes. For a Namespace, that is the Namespace itself.
	namespace, name string
	// due is when the grace period ends or, after a failure, when the event is tried again.
	due time.Time
	// confirmed is set, together with nearest, once the grace period has ended.
	confirmed bool
	nearest   string
	reported  bool
}

// Snapshot is what a report is made from.
type Snapshot struct {
	// Profiles are the names of all profiles.
	Profiles sets.Set[string]
	Pods     iter.Seq[*unscheduled.Pod]
	// Namespaces are those with the routing label.
	Namespaces []*corev1.Namespace
}

// CreateEventFunc sends an event to the API server.
type CreateEventFunc func(context.Context, *eventsv1.Event) error

// Reporter gives each such object one Warning event, and counts the objects for its metrics.
type Reporter struct {
	controller  string
	createEvent CreateEventFunc
	findings    map[reference]*finding
	counts      atomic.Pointer[map[series]int]
}

// NewReporter returns a Reporter whose events come from the named controller.
func NewReporter(controller string, createEvent CreateEventFunc) *Reporter {
	return &Reporter{controller: controller, createEvent: createEvent, findings: map[reference]*finding{}}
}

// Report updates the metrics and sends some of the events that are due. Call it every second, from one goroutine.
func (r *Reporter) Report(ctx context.Context, now time.Time, snapshot Snapshot) {
	routes := map[string]string{}
	for _, namespace := range snapshot.Namespaces {
		routes[namespace.Name] = namespace.Labels[v1alpha1.ProfileLabel]
	}
	r.find(now, snapshot)

	known := append(sets.List(snapshot.Profiles), corev1.DefaultSchedulerName)
	var due []*finding
	for _, f := range r.findings {
		if f.reported || now.Before(f.due) {
			continue
		}
		if !f.confirmed {
			f.confirmed = true
			f.nearest, _ = suggest.Closest(f.scheduler, known)
		}
		due = append(due, f)
	}
	r.count()

	var lastErr error
	for _, f := range nextToReport(due) {
		err := r.createEvent(ctx, r.eventFor(f, routes[f.namespace] == f.scheduler, now))
		if err == nil || apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			f.reported = true
		} else {
			f.due, lastErr = now.Add(retryPeriod), err
		}
	}
	if lastErr != nil {
		ctrl.LoggerFrom(ctx).Error(lastErr, "Cannot create events about a scheduler that does not exist", "retryAfter", retryPeriod)
	}
}

// find adds the new findings, and drops those that no longer hold. The grace period starts
// here and not at a pod's creation, because the pod may have had a gate or a profile until now.
func (r *Reporter) find(now time.Time, snapshot Snapshot) {
	earlier := r.findings
	r.findings = make(map[reference]*finding, len(earlier))
	check := func(kind kind, namespace, name string, uid types.UID, scheduler string) {
		if scheduler == "" || scheduler == corev1.DefaultSchedulerName || snapshot.Profiles.Has(scheduler) {
			return
		}
		ref := reference{uid, scheduler}
		if r.findings[ref] = earlier[ref]; r.findings[ref] == nil {
			r.findings[ref] = &finding{reference: ref, kind: kind, namespace: namespace, name: name, due: now.Add(gracePeriod)}
		}
	}
	for pod := range snapshot.Pods {
		if pod.State == unscheduled.Untouched {
			check(kindPod, pod.Namespace, pod.Name, pod.UID, pod.SchedulerName)
		}
	}
	for _, namespace := range snapshot.Namespaces {
		if namespace.DeletionTimestamp == nil {
			check(kindNamespace, namespace.Name, namespace.Name, namespace.UID, namespace.Labels[v1alpha1.ProfileLabel])
		}
	}
}

// nextToReport lets namespaces take turns, so that a burst in one does not delay the others. Within a namespace
// the latest finding goes first, so that a new pod does not wait for the duplicates that follow a restart.
func nextToReport(due []*finding) []*finding {
	slices.SortFunc(due, func(a, b *finding) int { return cmp.Or(b.due.Compare(a.due), cmp.Compare(a.kind, b.kind)) })
	var rounds [maxEventsPerReport][]*finding
	turns := map[string]int{}
	for _, f := range due {
		if turn := turns[f.namespace]; turn < len(rounds) {
			rounds[turn] = append(rounds[turn], f)
			turns[f.namespace]++
		}
	}
	next := slices.Concat(rounds[:]...)
	return next[:min(len(next), maxEventsPerReport)]
}
