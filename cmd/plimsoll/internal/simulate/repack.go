package simulate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/karpenter"
	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/internal/suggest"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// RepackOptions choose the running pods that may move.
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

func (p *plan) noteRepack() {
	if slices.ContainsFunc(p.cluster.Nodes(), karpenter.Manages) {
		p.notes.addf(NoteRebalancing, "The estimate is for NodePools with consolidationPolicy: WhenEmpty. Under Karpenter's default policy, no pod is moved from or to its nodes.")
	}
	if !snapshot.IsListed[*policyv1.PodDisruptionBudget](p.cluster) {
		p.notes.addf(NoteMissingObjects, unknownBudgets+"; %s.", snapshot.FixFor[*policyv1.PodDisruptionBudget](p.cluster))
	}
	if !snapshot.IsListed[*appsv1.ReplicaSet](p.cluster) {
		p.notes.addf(NoteMissingObjects, "The snapshot has no ReplicaSets, so pod templates were inferred from the running pods. If they differ, %s.", snapshot.FixFor[*appsv1.ReplicaSet](p.cluster))
	}
}

// wouldSchedule assumes that the routing policy gives the profile every namespace that it can.
func (r *run) wouldSchedule(pod *corev1.Pod) bool {
	const nameLabel, ownName = "app.kubernetes.io/name", "plimsoll"
	namespace, _ := snapshot.Find[*corev1.Namespace](r.plan.cluster, "", pod.Namespace)
	switch name := pod.Spec.SchedulerName; {
	case !r.plan.repack.includes(pod):
		return false
	case name == r.setup.name(), name == r.in.schedulerName():
		return true
	case pod.Namespace == metav1.NamespaceSystem, pod.Namespace == profile.DefaultNamespace, namespace.Labels[nameLabel] == ownName:
		return false
	}
	return pod.Spec.SchedulerName == corev1.DefaultSchedulerName && pod.Labels[nameLabel] != ownName && pod.Labels["plimsoll.dev/routing"] != "disabled"
}

func (r *Repack) includes(pod *corev1.Pod) bool {
	return len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, pod.Namespace)
}

func (r *run) rebalancing() dryrun.Rebalancing {
	opts := dryrun.Rebalancing{WouldSchedule: r.wouldSchedule, Unschedulable: r.plan.waiting}
	if len(r.setup.loadPlugins) > 0 && !r.setup.readsPodMetrics {
		opts.Forecast = r.plan.load
	}
	return opts
}

// rebalance makes the moves. For the profile it also describes them, and what limits them, in r.repack.
func (r *run) rebalance(ctx context.Context) error {
	moves, blockers, err := r.scheduler.Rebalance(ctx, r.rebalancing())
	if err != nil {
		return err
	}
	for _, move := range moves {
		pod := r.placeAgain(move.Pod)
		r.results[pod] = &podResult{running: true}
		r.record(pod, move.Attempt)
	}
	r.placed = len(r.pods)
	r.noteShortHistories()
	if r.setup.isBaseline {
		return nil
	}
	r.repack = new(*r.plan.repack)
	r.repack.Evictions, r.repack.MovedPods, r.repack.Staying = len(moves), len(r.pods), r.staying(blockers)
	r.repack.OverRequested = r.plan.overRequested()
	unrouted := 0
	for _, pod := range r.pods {
		if pod.predecessor.Spec.SchedulerName != r.setup.name() {
			unrouted++
		}
	}
	if unrouted > 0 {
		r.notes.addf(NoteSchedulerName, "%d of the moved pods use another scheduler today. Route their namespaces to %s, or set it as their schedulerName.", unrouted, r.setup.name())
	}
	return r.findLimits(ctx, blockers)
}

// noteShortHistories names the workloads that a load plugin counts by their requests, which it does for a while after a restart.
func (r *run) noteShortHistories() {
	predictor := r.scheduler.Predictor()
	if predictor == nil || len(r.plan.load.Remaining) == 0 {
		return
	}
	for _, pod := range snapshot.All[*corev1.Pod](r.plan.cluster) {
		if source := predictor.Predict(pod).Source; (source == placement.FromRequests || source == placement.FromShortHistory) &&
			workload.KeepsNodeInUse(pod) && metav1.GetControllerOfNoCopy(pod) != nil && r.wouldSchedule(pod) {
			r.notes.aboutf(&podSource{Workload: workload.Of(pod)}, NoteShortHistory, "No usable pod metrics yet, so %s counted the pods at a multiple of their requests. "+
				"More nodes may be freed once the pods have been measured for 10 minutes.", r.setup.label)
		}
	}
}

func (r *run) staying(blockers map[string][]dryrun.Blocker) []Staying {
	blocked := map[types.UID]StayReason{}
	for _, b := range slices.Backward(slices.Concat(slices.Collect(maps.Values(blockers))...)) { // A pod's first reason counts.
		if b.Pod != nil {
			blocked[b.Pod.UID] = StayReason(b.Reason)
		}
	}
	counts := map[StayReason]int{}
	for _, pod := range snapshot.All[*corev1.Pod](r.plan.cluster) {
		switch {
		case r.placedAgain[snapshot.NameOf(pod)] != nil:
		case workload.BelongsToNode(pod):
			counts[StayDaemonSetOrStatic]++
		case !r.plan.repack.includes(pod):
			counts[StayOtherNamespace]++
		case metav1.GetControllerOfNoCopy(pod) == nil:
			counts[StayNoController]++
		case len(pod.Spec.ResourceClaims) > 0:
			counts[StayDevices]++
		case r.plan.unknownClaims.HasAny(claimsOf(pod)...):
			counts[StayUnknownVolume]++
		case r.plan.lacksGroup(pod):
			counts[StayUnknownPodGroup]++
		default:
			counts[cmp.Or(blocked[pod.UID], StayNodeInUse)]++
		}
	}
	staying := []Staying{}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		staying = append(staying, Staying{Reason: reason, Pods: counts[reason]})
	}
	return staying
}
