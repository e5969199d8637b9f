package simulate

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// This file supplies what a snapshot may lack about the running pods, so that they can be placed again.

func (p *plan) prepareRunningPods(measured *dryrun.Load) {
	pods := slices.DeleteFunc(snapshot.All[*corev1.Pod](p.cluster), func(pod *corev1.Pod) bool { return podutil.IsPodTerminal(pod) || pod.DeletionTimestamp != nil })
	p.completeControllers(pods)
	p.completeBudgets(pods)

	p.unknownClaims = sets.New[types.NamespacedName]()
	for _, pod := range pods {
		for _, claim := range claimsOf(pod) {
			if _, found := snapshot.Find[*corev1.PersistentVolumeClaim](p.cluster, claim.Namespace, claim.Name); !found || p.prepareClaim(claim.Namespace, claim.Name) != "" {
				p.unknownClaims.Insert(claim)
			}
		}
	}
	if n := len(p.unknownClaims); n > 0 {
		p.notes.addf(NoteVolumes, "The snapshot does not show where the volumes of %s are. Their pods are not rebalanced, and after a loss are placed without them. "+
			"The simulation needs persistentvolumeclaims and persistentvolumes.", printer.Count(n, "claim"))
	}
	if len(measured.Nodes) > 0 && measured.Pods == nil {
		p.notes.addf(NoteLoad, "There are no pod metrics, so each running pod got a share of its node's load by its requests; %v.", measured.PodsErr)
	}
}

func claimsOf(pod *corev1.Pod) (claims []types.NamespacedName) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: source.ClaimName})
		}
	}
	return claims
}

// perPodLabels can have one value on all of a controller's pods, and yet are not in its selector.
var perPodLabels = sets.New(appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, appsv1.StatefulSetRevisionLabel,
	corev1.LabelTopologyZone, corev1.LabelTopologyRegion)

// completeControllers takes from the pods each controller that the snapshot lacks, and each status that was left out.
func (p *plan) completeControllers(pods []*corev1.Pod) {
	byOwner := map[workload.Workload][]*corev1.Pod{}
	for _, pod := range pods {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && !strings.Contains(owner.APIVersion, ".") {
			key := workload.Workload{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}
			byOwner[key] = append(byOwner[key], pod)
		}
	}
	for key, pods := range byOwner {
		shared, n, ready := maps.Clone(pods[0].Labels), int32(len(pods)), int32(0)
		for _, pod := range pods {
			maps.DeleteFunc(shared, func(name, value string) bool { return perPodLabels.Has(name) || pod.Labels[name] != value })
			if isReady(pod) {
				ready++
			}
		}
		meta, selector := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, &metav1.LabelSelector{MatchLabels: shared}
		if top := workload.Of(pods[0]); top != key {
			// Two ReplicaSets with one owner are a rollout that is under way.
			meta.OwnerReferences = []metav1.OwnerReference{{Kind: top.Kind, Name: top.Name, UID: types.UID(top.String()), Controller: new(true)}}
		}
		template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: shared}, Spec: corev1.PodSpec{SchedulerName: pods[0].Spec.SchedulerName}}
		switch key.Kind {
		case "ReplicaSet":
			if c := ownCopy(p, &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &n, Selector: selector, Template: template}}); c.Status.Replicas == 0 {
				c.Status = appsv1.ReplicaSetStatus{ObservedGeneration: c.Generation, Replicas: n, AvailableReplicas: ready}
			}
		case "StatefulSet":
			if c := ownCopy(p, &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &n, Selector: selector, Template: template}}); c.Status.Replicas == 0 {
				c.Status = appsv1.StatefulSetStatus{ObservedGeneration: c.Generation, Replicas: n, UpdatedReplicas: n, AvailableReplicas: ready}
			}
		case "ReplicationController":
			if c := ownCopy(p, &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: &n, Selector: shared, Template: &template}}); c.Status.Replicas == 0 {
				c.Status = corev1.ReplicationControllerStatus{ObservedGeneration: c.Generation, Replicas: n, AvailableReplicas: ready}
			}
		}
	}
}

// ownCopy puts a copy that may be changed in the place of the cluster's object. If there is none, it puts fallback there.
func ownCopy[T snapshot.Object](p *plan, fallback T) T {
	obj := fallback
	if saved, found := snapshot.Find[T](p.cluster, obj.GetNamespace(), obj.GetName()); found {
		obj = saved.DeepCopyObject().(T)
	}
	p.cluster.Put(obj)
	return obj
}

// isReady takes a running pod without conditions to be ready, as in a snapshot that was written by hand.
func isReady(pod *corev1.Pod) bool {
	ready := podutil.GetPodReadyCondition(pod.Status)
	return pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodRunning && (ready == nil || ready.Status == corev1.ConditionTrue)
}

// completeBudgets gives a budget that no controller has seen the status that it would get.
func (p *plan) completeBudgets(pods []*corev1.Pod) {
	for _, b := range budgetsOf(p.cluster, pods) {
		if status := b.Status; status.ObservedGeneration == 0 && status.ExpectedPods == 0 {
			ownCopy(p, b.PodDisruptionBudget).Status.DisruptionsAllowed = int32(b.allowed)
		}
	}
}

// budget is a PodDisruptionBudget with the Ready pods that it selects.
type budget struct {
	*policyv1.PodDisruptionBudget
	ready []*corev1.Pod
	// allowed is how many of them may be down.
	allowed int
}

func budgetsOf(cluster *snapshot.Snapshot, pods []*corev1.Pod) (budgets []*budget) {
	byNamespace := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod)
	}
	for _, saved := range snapshot.All[*policyv1.PodDisruptionBudget](cluster) {
		selector, err := metav1.LabelSelectorAsSelector(saved.Spec.Selector)
		if err != nil {
			continue // The Eviction API ignores it too.
		}
		b := &budget{PodDisruptionBudget: saved}
		selected := slices.DeleteFunc(slices.Clone(byNamespace[b.Namespace]), func(pod *corev1.Pod) bool { return !selector.Matches(labels.Set(pod.Labels)) })
		// A value that is not set, or does not parse, counts as 0.
		needed, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, len(selected), true)
		if b.Spec.MaxUnavailable != nil {
			unavailable, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, len(selected), true)
			needed = len(selected) - unavailable
		}
		b.ready = slices.DeleteFunc(selected, func(pod *corev1.Pod) bool {
			// A new pod counts as Ready once it has a node.
			saved, found := snapshot.Find[*corev1.Pod](cluster, pod.Namespace, pod.Name)
			return pod.Spec.NodeName == "" || found && !isReady(saved)
		})
		b.allowed = max(len(b.ready)-needed, 0)
		budgets = append(budgets, b)
	}
	return budgets
}
