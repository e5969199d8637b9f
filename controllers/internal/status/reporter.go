package status

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=events,verbs=list,namespace=plimsoll-system

// Reporter observes one generation of a profile, and writes its status. It is not safe for concurrent use.
type Reporter struct {
	Client    client.Client // Reads from the cache.
	Live      client.Reader
	Recorder  events.EventRecorder
	Namespace string

	leaderless leaderless
	// failingSince is when applying began to fail. It is zero while applying works.
	failingSince time.Time
	// tooLargeWith is a hash of the profile's annotations when the API server refused the status for its size.
	// Shorter annotations can make the profile fit, and do not change the generation.
	tooLargeWith string
}

// Observe reads what runs for a profile.
func (r *Reporter) Observe(ctx context.Context, sp *v1alpha1.SchedulerProfile, p *plan.Plan, facts Facts) (*Observation, error) {
	seen := &Observation{Facts: facts, now: time.Now(), lease: &coordinationv1.Lease{}}
	key := client.ObjectKey{Namespace: r.Namespace, Name: profile.ObjectName(sp.Name)}
	labelled := []client.ListOption{client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.ProfileLabel: sp.Name}}
	var configMaps corev1.ConfigMapList
	var pods corev1.PodList
	err := errors.Join(getOwned(ctx, r.Client, key, sp, seen.lease), r.Client.List(ctx, &configMaps, labelled...), r.Client.List(ctx, &pods, labelled...))
	if seen.Deployment == nil && err == nil {
		seen.Deployment = &appsv1.Deployment{}
		err = getOwned(ctx, r.Client, key, sp, seen.Deployment)
	}
	if err != nil {
		return nil, err
	}
	if seen.admissionWarnings, err = admissionWarnings(ctx, r.Live, p.Spec); err != nil {
		return nil, err
	}
	seen.configMaps = slices.DeleteFunc(configMaps.Items, func(c corev1.ConfigMap) bool { return !metav1.IsControlledBy(&c, sp) })
	seen.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return podutil.IsPodTerminal(&pod) })
	slices.SortFunc(seen.pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })

	if facts.ApplyErr == nil {
		r.failingSince = time.Time{}
	} else {
		r.failingSince = cmp.Or(r.failingSince, seen.now)
	}
	seen.failingSince = r.failingSince
	if p.Objects != nil {
		r.readPodEvents(ctx, seen)
	}
	seen.electionFailure = r.findElectionFailure(ctx, seen)
	return seen, nil
}

type resettable interface {
	client.Object
	Reset()
}

// getOwned leaves obj empty unless the profile controls it.
func getOwned(ctx context.Context, reader client.Reader, key client.ObjectKey, sp *v1alpha1.SchedulerProfile, obj resettable) error {
	err := reader.Get(ctx, key, obj)
	if !metav1.IsControlledBy(obj, sp) {
		obj.Reset()
	}
	return client.IgnoreNotFound(err)
}

// readPodEvents asks the API server for the causes that a pending pod's status does not show.
func (r *Reporter) readPodEvents(ctx context.Context, seen *Observation) {
	seen.podEvents = map[types.UID][]corev1.Event{}
	for _, pod := range seen.podsToDiagnose() {
		if pod.Status.Phase == corev1.PodRunning || seen.now.Sub(pod.CreationTimestamp.Time) < RecheckInterval {
			continue // Most pods have started by then.
		}
		var list corev1.EventList
		if err := r.Live.List(ctx, &list, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}); err != nil {
			// Without a cause the rollout is still reported, and still meets its deadline.
			ctrl.LoggerFrom(ctx).Error(err, "Cannot find the cause of a slow rollout", "pod", pod.Name)
			return
		}
		seen.podEvents[pod.UID] = list.Items
	}
}
