package rebalance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

const (
	// readyTimeout is how long a replacement has to become available. It is a Deployment's default progress deadline.
	readyTimeout = 10 * time.Minute
	// An eviction that cannot be made is tried again for a while, because the status of a controller or a budget may lag.
	retryInterval, retryTimeout = 2 * time.Second, 20 * time.Second
	// maxCheckAge is how old the checks of an eviction may be when it is sent.
	maxCheckAge = 3 * time.Second
)

// run is a plan that is being carried out. Its Moves are those that are not done, and only the first is ever under way.
// So whatever goes wrong with a plan costs one eviction.
type run struct {
	planner.Plan
	progress
	hasEvicted bool
}

// progress is the state of a run's first move.
type progress struct {
	// firstTry and lastTry are those of an eviction that could not be made.
	firstTry, lastTry time.Time
	evictedAt         time.Time
	// replicas is what the controller wanted at the eviction.
	replicas int32
	// replacement is the pod for which the scheduler has chosen a node, once there is one.
	replacement *corev1.Pod
}

// advance takes a run as far as it can go now.
func (r *Rebalancer) advance(ctx context.Context, run *run) {
	now := r.Clock.Now()
	if !run.evictedAt.IsZero() {
		if done, err := r.outcome(run, now); err != nil {
			r.fail(ctx, run, err)
			return
		} else if !done || !r.nextMove(ctx, run) {
			return
		}
	}
	if r.mustWait(run) || now.Sub(run.lastTry) < retryInterval {
		return
	}
	err := r.evict(ctx, run, now)
	if err == nil {
		return
	}
	if run.lastTry = now; run.firstTry.IsZero() {
		run.firstTry = now
	}
	switch {
	case now.Sub(run.firstTry) < retryTimeout && !errors.Is(err, errSpecChanged):
	case errors.Is(err, errNotEvicted):
		r.fail(ctx, run, err)
	default:
		klog.FromContext(ctx).Info("Stopped moving pods", "goal", run.Goal, "for", run.Name, "pod", klog.KObj(run.Moves[0].Pod), "cause", err)
		r.stop(ctx, run)
	}
}

// mustWait reports whether another run has a pod of the same workload down, or has one starting on the same destination.
func (r *Rebalancer) mustWait(waiting *run) bool {
	next := waiting.Moves[0]
	return slices.ContainsFunc(r.runs, func(other *run) bool {
		move := other.Moves[0]
		return !other.evictedAt.IsZero() && (move.To() == next.To() || workload.Of(move.Pod) == workload.Of(next.Pod))
	})
}

var (
	errSpecChanged = errors.New("no pod is moved until the scheduler runs with the profile's new spec.rebalancing")
	errNotEvicted  = errors.New("the eviction failed")
)

// confirmSpec makes an edit of spec.rebalancing stop evictions at once. A rollout of the scheduler takes time, and an invalid edit starts none.
func (r *Rebalancer) confirmSpec(ctx context.Context) error {
	stored, err := r.API.StoredSpec(ctx)
	if err != nil {
		return fmt.Errorf("no pod is moved, because the profile cannot be read: %.800w", err)
	}
	if stored != nil && len(stored.Goals) == 0 {
		stored.Goals = r.config.Spec.Goals
	}
	if !equality.Semantic.DeepEqual(stored, r.config.Spec) {
		return errSpecChanged
	}
	return nil
}

// evict checks the run's next move against the cluster as it is now, and then evicts the pod.
func (r *Rebalancer) evict(ctx context.Context, run *run, now time.Time) error {
	planned := run.Moves[0]
	name, in := planner.ControllerNameOf(planned.Pod), r.input(ctx, planned.Pod.Namespace, now)
	controller := in.Controllers[name]
	switch spent, _ := r.ledger.counts(now); {
	case controller == nil:
		return errors.New("its controller is gone")
	case spent >= r.history.maxEvictions:
		return errors.New("maxEvictionsPerHour is reached")
	case run.Goal != v1alpha1.GoalOverloaded && !r.config.IsOpen(now):
		return errors.New("the window has closed")
	case r.ledger.backedOff(now).HasAny(keysOf(planned)...):
		return errors.New("another move of its workload or node has failed")
	}
	selector, err := metav1.LabelSelectorAsSelector(controller.Selector)
	if err != nil {
		return err
	}
	pods, err := r.API.Pods(ctx, name.Namespace, selector)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return planner.ControllerNameOf(pod) != name || pod.DeletionTimestamp != nil || !podutil.IsPodReady(pod)
	})
	live := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == planned.Pod.UID })
	if live < 0 {
		return errors.New("the pod is gone, or is not Ready")
	}
	move, err := r.view.Recheck(ctx, in, run.Plan, pods[live], pods)
	if err != nil {
		return err
	}
	if err := r.confirmSpec(ctx); err != nil {
		return err
	}
	if r.Clock.Since(now) > maxCheckAge || !r.IsLeader() {
		return errors.New("the checks took so long that they may be out of date")
	}
	return r.sendEviction(ctx, run, move, pods[live], controller.Replicas)
}

func (r *Rebalancer) sendEviction(ctx context.Context, run *run, move planner.Move, pod *corev1.Pod, replicas int32) error {
	now := r.Clock.Now()
	// The replacement can arrive before Evict returns.
	r.turns.Lock()
	r.release(ctx, run.Moves[0])
	r.reserve(ctx, move)
	run.Moves[0], run.evictedAt, run.replicas = move, now, replicas
	r.turns.Unlock()
	if err := r.API.Evict(ctx, pod); isRefusal(err) {
		r.turns.Lock()
		run.evictedAt, run.replacement = time.Time{}, nil
		r.turns.Unlock()
		return fmt.Errorf("%w: %w", errNotEvicted, err)
	} else if err != nil {
		klog.FromContext(ctx).Error(err, "An eviction got no answer, so it counts as made", "pod", klog.KObj(move.Pod))
	}
	run.hasEvicted = true
	r.ledger.addEviction(now)
	evictions.WithLabelValues(r.profile, string(run.Goal)).Inc()
	r.event(ctx, move.Pod, corev1.EventTypeNormal, v1alpha1.ReasonRebalanced, "%s: evicted pod %s from node %s, to be replaced on node %s", run.Goal, move.Pod.Name, move.From(), move.To())
	return nil
}

// isRefusal is false if the API server may have evicted the pod all the same.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err)
}

// outcome reports whether the evicted pod has been replaced as planned. An error says that it will not be.
func (r *Rebalancer) outcome(run *run, now time.Time) (done bool, _ error) {
	r.turns.Lock()
	move, placed := run.Moves[0], run.replacement
	r.turns.Unlock()
	controller := r.listers.controllerOf(move.Pod)
	var replacement *corev1.Pod
	if placed != nil {
		replacement = r.listers.current(placed)
	}
	switch {
	case replacement == nil && (controller == nil || controller.Replicas < run.replicas):
		return true, nil // The workload has been scaled in.
	case replacement == nil && placed != nil:
		return false, fmt.Errorf("its replacement %s failed or was deleted", placed.Name)
	case replacement != nil && replacement.Spec.NodeName != "" && replacement.Spec.NodeName != move.To():
		return false, fmt.Errorf("its replacement %s went to node %s", placed.Name, replacement.Spec.NodeName)
	case replacement != nil && containersAreReady(replacement) && (controller == nil || controller.Available || controller.Replicas != run.replicas):
		return true, nil
	case now.Sub(run.evictedAt) > readyTimeout:
		return false, fmt.Errorf("its workload was not fully available again within %s", readyTimeout)
	}
	return false, nil
}

// containersAreReady is checked too, because the controller's status may date from before the eviction. The informer's pods have no Ready condition.
func containersAreReady(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
}

// nextMove ends a run's first move, and reports whether the run has another.
func (r *Rebalancer) nextMove(ctx context.Context, run *run) bool {
	if len(run.Moves) == 1 {
		r.stop(ctx, run)
		return false
	}
	r.turns.Lock()
	defer r.turns.Unlock()
	r.release(ctx, run.Moves[0])
	run.Moves, run.progress = run.Moves[1:], progress{}
	return true
}

// fail stops a run, and backs off from the workload and both nodes of its first move.
func (r *Rebalancer) fail(ctx context.Context, run *run, cause error) {
	move := run.Moves[0]
	keys := keysOf(move)
	if !run.evictedAt.IsZero() {
		keys = append(keys, nodeKey(move.To()))
	}
	r.ledger.fail(r.Clock.Now(), keys...)
	failures.WithLabelValues(r.profile, string(run.Goal)).Inc()
	r.event(ctx, move.Pod, corev1.EventTypeWarning, v1alpha1.ReasonRebalancingFailed,
		"%s: pod %s was not moved from node %s to node %s, because %.400v; rebalancing backs off for an hour or more", run.Goal, move.Pod.Name, move.From(), move.To(), cause)
	r.stop(ctx, run)
	if err := r.API.SaveCheckpoint(ctx); err != nil {
		r.history.message = checkpointFailure(err)
	}
}

// stop ends runs, and their reservations.
func (r *Rebalancer) stop(ctx context.Context, runs ...*run) {
	if len(runs) == 0 {
		return
	}
	r.turns.Lock()
	defer r.turns.Unlock()
	for _, run := range runs {
		for _, move := range run.Moves {
			r.release(ctx, move)
		}
		// Whether or not the drain was finished, new pods may fill the node again.
		if run.Goal == v1alpha1.GoalUnderused && run.hasEvicted {
			r.ledger.backOff(emptiedKey(run.Name), r.Clock.Now().Add(quietWindows*r.config.StabilizationWindow))
		}
	}
	r.runs = slices.DeleteFunc(slices.Clone(r.runs), func(other *run) bool { return slices.Contains(runs, other) })
}

// underWay returns the runs for the planner. Once the scheduler has placed a replacement, that pod takes the place of the planned one.
func (r *Rebalancer) underWay() []planner.Plan {
	r.turns.Lock()
	defer r.turns.Unlock()
	plans := make([]planner.Plan, len(r.runs))
	for i, run := range r.runs {
		if plans[i] = run.Plan; run.replacement != nil {
			placed := *run.replacement
			placed.Spec.NodeName = run.Moves[0].To()
			plans[i].Moves = slices.Concat([]planner.Move{{Pod: run.Moves[0].Pod, Replacement: &placed}}, run.Moves[1:])
		}
	}
	return plans
}

func (r *Rebalancer) pendingEvictions() (count int) {
	for _, run := range r.runs {
		if count += len(run.Moves); !run.evictedAt.IsZero() {
			count--
		}
	}
	return count
}

func (r *Rebalancer) recordUnderWay() {
	keys := sets.New[string]()
	for _, run := range r.runs {
		keys.Insert(keysOf(run.Moves...)...)
	}
	r.ledger.setUnderWay(r.Clock.Now(), r.pendingEvictions(), keys)
}

// event is about the pod's controller, which outlasts the pod.
func (r *Rebalancer) event(ctx context.Context, pod *corev1.Pod, eventType, reason, format string, args ...any) {
	owner := metav1.GetControllerOfNoCopy(pod)
	controller := &corev1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID}
	klog.FromContext(ctx).Info(fmt.Sprintf(format, args...), "controller", klog.KRef(pod.Namespace, owner.Name))
	r.scheduler.Profiles[r.profile].EventRecorder().Eventf(controller, pod, eventType, reason, "Evict", format, args...)
}
