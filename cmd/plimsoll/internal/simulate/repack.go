package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/suggest"
	"plimsoll.dev/plimsoll/internal/workload"
)

// RepackOptions choose the running pods to place again.
type RepackOptions struct {
	// Namespaces, if there are any, are the only ones whose pods move.
	Namespaces []string
}

// checkNamespaces refuses a namespace without pods, since a typo would look like a profile that saves nothing.
func (p *plan) checkNamespaces(wanted []string) error {
	known := p.podNamespaces()
	for _, namespace := range wanted {
		if known.Has(namespace) {
			continue
		}
		fix := "check the name"
		if closest, ok := suggest.Closest(namespace, sets.List(known)); ok {
			fix = fmt.Sprintf("did you mean %q?", closest)
		}
		return fmt.Errorf("the cluster has no pod to repack in the namespace %q; %s", namespace, fix)
	}
	return nil
}

// takeOutMovable replaces each running pod that can move with the pod that its controller would create for it.
func (p *plan) takeOutMovable(opts *RepackOptions, schedulerName string) {
	mobility := newMobility(p.cluster, opts.Namespaces)
	workloads, staying := workloadIndex{}, map[StayReason]int{}
	var moved []movablePod
	for _, pod := range snapshot.All[*corev1.Pod](p.cluster) {
		if pod.DeletionTimestamp != nil {
			p.repack.TerminatingPods++
			p.takeOut(pod, nil)
			continue
		}
		movable, reason := mobility.of(pod)
		if reason != "" {
			staying[reason]++
			continue
		}
		key := workload.Of(pod)
		if workloads[key] == nil {
			workloads[key] = &podSource{Workload: key}
		}
		movable.workload = workloads[key]
		movable.workload.replicas++
		p.takeOut(pod, movable.workload)
		moved = append(moved, movable)
	}
	p.repack.MovedPods = len(moved)
	for _, reason := range stayReasons {
		if staying[reason] > 0 {
			p.repack.Staying = append(p.repack.Staying, Staying{Reason: reason, Pods: staying[reason]})
		}
	}

	slices.SortStableFunc(moved, hardestToPlaceFirst)
	for _, old := range moved {
		pod := &newPod{Pod: recreated(old.Pod), workload: old.workload, predecessor: old.Pod}
		p.prepareVolumes(pod)
		p.prepareGroup(pod)
		p.noteMissingSpreadKeys(pod.workload, &pod.Spec)
		p.pods = append(p.pods, pod)
	}
	p.inferControllers()
	p.noteRepack(staying[StayUnknownVolume], schedulerName)
}

// hardestToPlaceFirst keeps pods that could run anywhere from taking the only room that another pod can use.
func hardestToPlaceFirst(a, b movablePod) int {
	return cmp.Or(
		cmp.Compare(a.eligibleNodes, b.eligibleNodes),
		cmp.Compare(len(b.requests.GetScalarResources()), len(a.requests.GetScalarResources())),
		cmp.Compare(b.requests.GetMilliCPU(), a.requests.GetMilliCPU()),
		cmp.Compare(b.requests.GetMemory(), a.requests.GetMemory()))
}

// recreated returns a running pod as it was before it had a node. The copy is shallow, except for Volumes.
func recreated(old *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: old.ObjectMeta, Spec: old.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Spec.NodeName, pod.Spec.Volumes = "", slices.Clone(old.Spec.Volumes)
	return pod
}

// perPodLabels can have one value on all of a controller's pods, and yet are not in its selector.
var perPodLabels = sets.New(appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, appsv1.StatefulSetRevisionLabel,
	corev1.LabelTopologyZone, corev1.LabelTopologyRegion)

// inferControllers adds the moved pods' ReplicaSets and StatefulSets, whose selectors and replicas default spreading reads.
// Unless the snapshot has the controller, both are taken from its pods. The selector is the labels that they all have.
func (p *plan) inferControllers() {
	selectors, replicas := map[workload.Workload]labels.Set{}, map[workload.Workload]int32{}
	for _, pod := range p.pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		key := workload.Workload{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}
		if replicas[key]++; replicas[key] == 1 {
			selectors[key] = maps.Clone(pod.Labels)
		}
		maps.DeleteFunc(selectors[key], func(name, value string) bool { return perPodLabels.Has(name) || pod.Labels[name] != value })
	}
	for key, shared := range selectors {
		meta, selector := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, &metav1.LabelSelector{MatchLabels: shared}
		var controller snapshot.Object
		switch key.Kind {
		case "ReplicaSet":
			controller = &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: new(replicas[key]), Selector: selector}}
		case "StatefulSet":
			controller = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: new(replicas[key]), Selector: selector}}
		default:
			continue
		}
		if !p.cluster.Has(controller) {
			p.cluster.Put(controller)
		}
	}
}

func (p *plan) noteRepack(unknownVolumes int, schedulerName string) {
	others := 0
	for _, pod := range p.pods {
		if pod.Spec.SchedulerName != schedulerName {
			others++
		}
	}
	if others > 0 {
		p.notes.addf(NoteSchedulerName, "To use the profile, set schedulerName: %s in the spec of %s.", schedulerName, somePods(others))
	}
	if unknownVolumes > 0 {
		p.notes.addf(NoteVolumes, "Not moved: %s with volumes that may be tied to a zone or node. "+
			"To tell, the simulation needs persistentvolumeclaims and persistentvolumes.", somePods(unknownVolumes))
	}
}
