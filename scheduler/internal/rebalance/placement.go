package rebalance

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

const (
	// idleTime is how long the scheduler must have waited for a pod before planning goes on.
	idleTime = 2 * time.Millisecond
	// maxWaitForIdle keeps a long burst of pods from stopping the plans under way.
	maxWaitForIdle = 250 * time.Millisecond
)

// turns lets the scheduling loop and the rebalancer use the snapshot, and the plans under way, one at a time.
type turns struct {
	sync.Mutex
	// idleSince is when the scheduling loop last asked for a pod. It is nil before the first time.
	idleSince atomic.Pointer[time.Time]
}

// whenIdle is the planner's lock. Pods go first, so a pod waits for one search at most.
type whenIdle struct{ *turns }

func (t whenIdle) Lock() {
	for started := time.Now(); ; {
		t.turns.Lock()
		if since := t.idleSince.Load(); since == nil || time.Since(*since) >= idleTime || time.Since(started) > maxWaitForIdle {
			return
		}
		t.Unlock()
		time.Sleep(5 * idleTime)
	}
}

// pop holds the lock from the moment that the scheduling loop has a pod until the loop asks for the next.
func (r *Rebalancer) pop(next hook.PopFunc) hook.PopFunc {
	return func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		if r.turns.idleSince.Swap(new(time.Now())) != nil {
			r.turns.Unlock()
		}
		entity, err := next(logger)
		r.turns.Lock()
		r.view.Restore()
		return entity, err
	}
}

// choose sends a replacement to its reserved node, and keeps other pods out of the plans' way. No plan ever leaves a pod Pending.
func (r *Rebalancer) choose(ctx context.Context, c hook.Cycle, next hook.ChooseFunc) (result hook.Result, err error) {
	if c.Hypothetical || c.ProfileName() != r.profile || c.State.IsPodGroupSchedulingCycle() || c.Pod.Spec.NodeName != "" {
		return next(ctx, c)
	}
	r.view.Restore()
	run := r.runAwaiting(c.Pod)
	if run == nil && r.pinned != nil && !workload.BelongsToNode(c.Pod) && r.isImmovable(c.Pod) {
		next = r.view.Prefer(r.pinned.Has, next)
		defer func() { r.pinned.Insert(result.SuggestedHost) }()
	}
	if len(r.runs) == 0 {
		return next(ctx, c)
	}

	// 1. The reserved node, and then any node that is not losing pods to the plan.
	first, avoided := c, r.nodesBeingEmptied()
	if run != nil {
		move, pod := run.Moves[0], *c.Pod
		pod.Status.NominatedNodeName, first.Pod = move.To(), &pod
		avoided.Insert(move.From())
		r.view.Hide(move.Replacement)
	}
	first.Candidates = func(node fwk.NodeInfo) bool { return !avoided.Has(node.Node().Name) }
	result, err = next(ctx, first)
	// 2. Any node. To put a pod on an empty node, so that another node can be emptied, would save nothing.
	if hook.IsUnfit(err) || err == nil && run == nil && r.isEmpty(result.SuggestedHost) {
		result, err = next(ctx, c)
	}
	// 3. Any node, as if nothing were reserved. Preemption goes on from this state.
	if hook.IsUnfit(err) {
		r.hideReservations()
		result, err = next(ctx, c)
	}
	if err != nil {
		return result, err
	}
	r.view.Restore()
	if run != nil {
		r.release(ctx, run.Moves[0])
		run.replacement = c.Pod
	}
	return result, nil
}

// admitGroup lets a pod group use reserved resources. The group is tried as a whole, so it has no second search to fall back on.
func (r *Rebalancer) admitGroup(framework.Framework, fwk.PodGroupInfo) *fwk.Status {
	r.hideReservations()
	return nil
}

func (r *Rebalancer) hideReservations() {
	for _, run := range r.runs {
		for _, move := range run.Moves {
			r.view.Hide(move.Replacement)
		}
	}
}

// runAwaiting returns the run whose evicted pod this pod replaces, or nil.
func (r *Rebalancer) runAwaiting(pod *corev1.Pod) *run {
	for _, run := range r.runs {
		evicted := run.Moves[0].Pod
		name := planner.ControllerNameOf(evicted)
		if !run.evictedAt.IsZero() && name == planner.ControllerNameOf(pod) &&
			(run.replacement == nil || run.replacement.UID == pod.UID) && (name.Kind != "StatefulSet" || pod.Name == evicted.Name) {
			return run
		}
	}
	return nil
}

func (r *Rebalancer) nodesBeingEmptied() sets.Set[string] {
	nodes := sets.New[string]()
	for _, run := range r.runs {
		if run.Goal == v1alpha1.GoalUnderused {
			nodes.Insert(run.Name)
		}
	}
	return nodes
}

func (r *Rebalancer) isEmpty(name string) bool {
	node, err := r.scheduler.Snapshot.Get(name)
	return err == nil && !planner.IsInUse(node)
}

func (r *Rebalancer) isImmovable(pod *corev1.Pod) bool {
	controller := r.listers.controllerOf(pod)
	// A pod can arrive before the informer has its controller, or the controller's new replicas.
	if kind := planner.ControllerNameOf(pod).Kind; controller == nil && (kind == "ReplicaSet" || kind == "StatefulSet" || kind == "ReplicationController") {
		controller = &planner.Controller{Template: &corev1.PodTemplateSpec{}}
	}
	return len(planner.Immovable(pod, controller, r.config.Spec.EvictLastReplica)) > 0
}

// reserve has the scheduler's cache count a move's replacement on its destination. The caller holds the lock.
//
// The stand-in is marked as terminating. It then takes resources and host ports, but spread constraints count only the running pod.
func (r *Rebalancer) reserve(ctx context.Context, move planner.Move) {
	standIn := *move.Replacement
	standIn.DeletionTimestamp = new(metav1.NewTime(r.Clock.Now()))
	if err := r.scheduler.Cache.AssumePod(klog.FromContext(ctx), &standIn); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot reserve a node", "node", move.To())
	}
}

// release ends a move's reservation, if it has one. The caller holds the lock.
func (r *Rebalancer) release(ctx context.Context, move planner.Move) {
	if assumed, _ := r.scheduler.Cache.IsAssumedPod(move.Replacement); assumed {
		_ = r.scheduler.Cache.ForgetPod(klog.FromContext(ctx), move.Replacement) // It fails only for a pod that is not assumed.
	}
}
