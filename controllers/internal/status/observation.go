package status

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// RecheckInterval paces the search for what no watch reports: a pod's events, and whether the API server still refuses an object.
const RecheckInterval = 5 * time.Second

// Facts are what the reconciler knows already.
type Facts struct {
	// Deployment is the result of applying the plan, which is fresher than the cache's. It may be nil.
	Deployment *appsv1.Deployment
	// ApplyErr is why the plan's objects could not be applied.
	ApplyErr error
	// Denied is a permission that the schedulers were found to lack.
	Denied string
	// Guarded is the condition BindingsGuarded. It is nil until the guard has been checked.
	Guarded *metav1.Condition
	// Uninstalling is true while the operator is being removed.
	Uninstalling bool
}

// Observation is what runs for a profile at one moment. Its Deployment and its Lease are empty unless the profile owns one.
type Observation struct {
	Facts
	now time.Time
	// failingSince is when ApplyErr began.
	failingSince time.Time
	lease        *coordinationv1.Lease
	configMaps   []corev1.ConfigMap
	// pods are sorted by name. Those that have ended are left out.
	pods []corev1.Pod
	// podEvents are those of new pods that are pending.
	podEvents map[types.UID][]corev1.Event
	// electionFailure says why no replica leads, once that has outlasted a failover.
	electionFailure string
	// admissionWarnings are about the policy that writes spread defaults.
	admissionWarnings []v1alpha1.Warning
}

// isCurrent is true of a pod that runs the Deployment's present template and is not on its way out.
func (o *Observation) isCurrent(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && objects.IsFromTemplate(pod, o.Deployment)
}

// HasSuspectPod is true if a pod runs, but is not ready or does not lead.
func (o *Observation) HasSuspectPod() bool {
	return slices.ContainsFunc(o.podsToDiagnose(), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

// podsToDiagnose returns the current revision's pods that are not ready. While no pod leads, it returns the ready ones too.
func (o *Observation) podsToDiagnose() []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range o.pods {
		if pod := &o.pods[i]; o.isCurrent(pod) && (o.Leader() == nil || !podutil.IsPodReady(pod)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Leader returns the pod that holds an unexpired lease, if any.
func (o *Observation) Leader() *corev1.Pod {
	holder := leaseannotation.HolderPod(o.lease)
	i := slices.IndexFunc(o.pods, func(pod corev1.Pod) bool { return pod.Name == holder })
	if i < 0 || !leaseannotation.Expiry(o.lease).After(o.now) {
		return nil
	}
	return &o.pods[i]
}

// StaleAfter says when to look again even if no watch fires, or 0 for never.
func (o *Observation) StaleAfter() time.Duration {
	var wait time.Duration
	if o.Leader() != nil {
		wait = leaseannotation.Expiry(o.lease).Sub(o.now)
	}
	refused := DeploymentCondition(o.Deployment, appsv1.DeploymentReplicaFailure).Status == corev1.ConditionTrue
	if o.ApplyErr != nil || len(o.podsToDiagnose()) > 0 || refused || o.lacksLeader() {
		wait = min(cmp.Or(wait, RecheckInterval), RecheckInterval)
	}
	return wait
}

// onlyCurrentReplicas is true once no older ReplicaSet has, or will create, a pod.
func (o *Observation) onlyCurrentReplicas() bool {
	d := o.Deployment
	return d.Spec.Replicas != nil && d.Status.ObservedGeneration >= d.Generation &&
		d.Status.UpdatedReplicas == *d.Spec.Replicas && d.Status.Replicas == *d.Spec.Replicas
}

// rolledOut is true once every replica is current and available.
func (o *Observation) rolledOut() bool {
	return o.onlyCurrentReplicas() && o.Deployment.Status.AvailableReplicas == *o.Deployment.Spec.Replicas
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	_, condition := podutil.GetPodCondition(&pod.Status, kind)
	return ptr.Deref(condition, corev1.PodCondition{})
}

// DeploymentCondition is empty while the conditions are about an earlier spec.
func DeploymentCondition(d *appsv1.Deployment, kind appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, condition := range d.Status.Conditions {
		if condition.Type == kind && d.Status.ObservedGeneration >= d.Generation {
			return condition
		}
	}
	return appsv1.DeploymentCondition{}
}
