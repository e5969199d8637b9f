package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=events,verbs=list,namespace=plimsoll-system

// observation is what runs for a profile at one moment.
type observation struct {
	now time.Time
	// applyErr is why the plan's objects could not be applied, and failingSince when that began.
	applyErr     error
	failingSince time.Time
	// deployment and lease are empty unless the profile owns one.
	deployment *appsv1.Deployment
	lease      *coordinationv1.Lease
	configMaps []corev1.ConfigMap
	// pods are sorted by name. Those that have ended are left out.
	pods []corev1.Pod
	// podEvents are those of new pods that are pending.
	podEvents map[types.UID][]corev1.Event
	// denied is a permission that the schedulers were found to lack.
	denied string
	// electionFailure says why no replica leads, once that has outlasted a failover.
	electionFailure string
	// guarded is the condition BindingsGuarded. It is nil until the guard has been checked.
	guarded *metav1.Condition
	// uninstalling is true while the operator is being removed.
	uninstalling bool
}

// observe reads what runs for a profile. The Deployment, if given, is fresher than the cache's.
func (r *reconciler) observe(ctx context.Context, sp *v1alpha1.SchedulerProfile, p *plan, deployment *appsv1.Deployment) (*observation, error) {
	seen := &observation{now: time.Now(), deployment: deployment, denied: r.permissions.missing(), guarded: r.guard.condition.Load(), uninstalling: r.isUninstalling()}
	key := client.ObjectKey{Namespace: r.install.namespace, Name: profile.ObjectName(sp.Name)}
	var err error
	if deployment == nil {
		if seen.deployment, err = getOwned[appsv1.Deployment](ctx, r.client, key, sp); err != nil {
			return nil, err
		}
	}
	if seen.lease, err = getOwned[coordinationv1.Lease](ctx, r.client, key, sp); err != nil {
		return nil, err
	}

	labelled := []client.ListOption{client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.ProfileLabel: sp.Name}}
	var configMaps corev1.ConfigMapList
	if err := r.client.List(ctx, &configMaps, labelled...); err != nil {
		return nil, err
	}
	seen.configMaps = slices.DeleteFunc(configMaps.Items, func(c corev1.ConfigMap) bool { return !metav1.IsControlledBy(&c, sp) })
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, labelled...); err != nil {
		return nil, err
	}
	seen.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	slices.SortFunc(seen.pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })

	if p.objects != nil {
		// Without a cause the rollout is still reported, and still meets its deadline.
		if err := r.findRolloutCauses(ctx, seen); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot find the cause of a slow rollout")
		}
	}
	return seen, nil
}

func getOwned[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, key client.ObjectKey, sp *v1alpha1.SchedulerProfile) (P, error) {
	obj := P(new(T))
	if err := reader.Get(ctx, key, obj); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if !metav1.IsControlledBy(obj, sp) {
		return new(T), nil
	}
	return obj, nil
}

// findRolloutCauses asks the API server for the causes that a pod's status does not show.
func (r *reconciler) findRolloutCauses(ctx context.Context, seen *observation) error {
	seen.podEvents = map[types.UID][]corev1.Event{}
	for _, pod := range seen.podsToDiagnose() {
		if pod.Status.Phase == corev1.PodRunning {
			// A scheduler that lacks a permission looks just like one that is slow to start.
			r.permissions.reviewAll.Store(true)
			continue
		}
		if seen.now.Sub(pod.CreationTimestamp.Time) < recheckInterval {
			continue // Most pods have started by then.
		}
		var events corev1.EventList
		if err := r.live.List(ctx, &events, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}); err != nil {
			return fmt.Errorf("listing the events of pod %s: %w", pod.Name, err)
		}
		seen.podEvents[pod.UID] = events.Items
	}
	return nil
}

// isCurrent is true of a pod that runs the Deployment's present template and is not on its way out.
func (o *observation) isCurrent(pod *corev1.Pod) bool {
	template := o.deployment.Spec.Template.Annotations
	return pod.DeletionTimestamp == nil &&
		pod.Annotations[specHashAnnotation] == template[specHashAnnotation] && pod.Annotations[accountAnnotation] == template[accountAnnotation]
}

// podsToDiagnose returns the current revision's pods that are not ready. While no pod leads, it returns the ready ones too.
func (o *observation) podsToDiagnose() []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range o.pods {
		if pod := &o.pods[i]; o.isCurrent(pod) && (o.leader() == nil || !isReady(pod)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// leader returns the pod that holds an unexpired lease, if any.
func (o *observation) leader() *corev1.Pod {
	holder := leaseannotation.HolderPod(o.lease)
	i := slices.IndexFunc(o.pods, func(pod corev1.Pod) bool { return pod.Name == holder })
	if i < 0 || !leaseExpiry(o.lease).After(o.now) {
		return nil
	}
	return &o.pods[i]
}

func leaseExpiry(lease *coordinationv1.Lease) time.Time {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{})
	return renewed.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
}

// staleAfter says when to look again even if no watch fires, or 0 for never.
func (o *observation) staleAfter() time.Duration {
	var wait time.Duration
	if o.leader() != nil {
		wait = leaseExpiry(o.lease).Sub(o.now)
	}
	refused := deploymentCondition(o.deployment, appsv1.DeploymentReplicaFailure).Status == corev1.ConditionTrue
	if o.applyErr != nil || len(o.podsToDiagnose()) > 0 || refused || o.lacksLeader() {
		wait = soonest(wait, recheckInterval)
	}
	return wait
}

// onlyCurrentReplicas is true once no older ReplicaSet has, or will create, a pod.
func (o *observation) onlyCurrentReplicas() bool {
	d := o.deployment
	return d.Spec.Replicas != nil && d.Status.ObservedGeneration >= d.Generation &&
		d.Status.UpdatedReplicas == *d.Spec.Replicas && d.Status.Replicas == *d.Spec.Replicas
}

// rolledOut is true once every replica is current and available.
func (o *observation) rolledOut() bool {
	return o.onlyCurrentReplicas() && o.deployment.Status.AvailableReplicas == *o.deployment.Spec.Replicas
}

func isReady(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// deploymentCondition is empty while the conditions are about an earlier spec.
func deploymentCondition(d *appsv1.Deployment, kind appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, condition := range d.Status.Conditions {
		if condition.Type == kind && d.Status.ObservedGeneration >= d.Generation {
			return condition
		}
	}
	return appsv1.DeploymentCondition{}
}
