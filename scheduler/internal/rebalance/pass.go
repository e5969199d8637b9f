package rebalance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

const (
	// passesPerWindow is how often a goal's condition is checked within a stabilization window.
	passesPerWindow = 10
	// maxEffort keeps a pass on 5,000 nodes under 2 s of CPU. It is for each goal. The next pass skips the subjects that had no plan.
	maxEffort = 300_000
	// The pause after a pass is restFactor times its duration, up to maxRest. Planning thus uses under 5% of a core.
	restFactor = 25
	maxRest    = 2 * time.Minute
	// passTimeout ends a pass that keeps waiting for its turn.
	passTimeout = 30 * time.Second
)

// pass plans, and starts the plans that are due.
func (r *Rebalancer) pass(ctx context.Context, now time.Time) {
	h := r.history
	h.nextPass = now.Add(max(r.config.StabilizationWindow/passesPerWindow, time.Second))
	yielded, whyYielded, err := r.yieldToKarpenter(ctx)
	if err != nil {
		h.message = err.Error()
		return
	}
	h.yielded = yielded
	in := r.input(ctx, metav1.NamespaceAll, now)
	ctx, cancel := context.WithTimeoutCause(ctx, passTimeout, errors.New("the scheduler is too busy placing pods"))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	h.forgetRouting(now)
	in.WouldSchedule = func(pod *corev1.Pod) bool {
		name := planner.ControllerNameOf(pod)
		if _, known := h.routed[name]; !known && ctx.Err() == nil {
			if scheduler, err := r.API.SchedulerName(ctx, pod); err != nil {
				stop(fmt.Errorf("cannot tell which scheduler gets the pods of %s: %w", name, err))
			} else {
				// The jitter keeps all answers from expiring in the same pass.
				h.routed[name] = routing{scheduler == r.profile, now.Add(wait.Jitter(r.config.StabilizationWindow/2, 2))}
			}
		}
		return h.routed[name].toProfile
	}
	skipped := h.skipped(now, r.config.StabilizationWindow)
	in.First, in.Skipped, in.PeakRequests, in.MaxEffort = sets.KeySet(h.since), skipped.Clone(), r.ledger.peakRequests(now), maxEffort
	for node := range yielded {
		in.Skipped.Insert(planner.Subject{Goal: v1alpha1.GoalUnderused, Name: node})
	}
	result, err := r.view.Plan(ctx, in)
	h.nextPass = now.Add(max(h.nextPass.Sub(now), min(restFactor*r.Clock.Since(now), maxRest)))
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		h.message = fmt.Sprintf("planning failed: %.800v", err)
		return
	}
	h.remember(result, skipped, now)
	r.ledger.addPeak(result.Requests, now.Truncate(r.config.StabilizationWindow).Add((quietWindows+1)*r.config.StabilizationWindow))
	h.maxEvictions = r.config.MaxEvictionsPerHour.Of(result.Pods)

	var due []planner.Plan
	switch spec := r.config.Spec; {
	case result.Unmeasured:
		h.message = "no pod is moved, because no node in use has fresh load metrics"
	case spec.DryRun:
		h.message = "no pod is moved, because dryRun is set"
	default:
		due, h.message = r.due(result, now)
		if slices.Contains(spec.Goals, v1alpha1.GoalUnderused) {
			r.turns.Lock()
			r.pinned = result.Pinned
			r.turns.Unlock()
		}
	}
	h.message = strings.Trim(h.message+"; "+whyYielded, "; ")
	if len(due) > 0 {
		r.start(ctx, due)
	}
}

// input describes one namespace, or all, to the planner.
func (r *Rebalancer) input(ctx context.Context, namespace string, now time.Time) planner.Input {
	backedOff, yielded := r.ledger.backedOff(now), r.history.yielded
	return planner.Input{
		Goals: r.config.Spec.Goals, EvictLastReplica: r.config.Spec.EvictLastReplica,
		Controllers: r.listers.controllers(namespace), Budgets: r.listers.budgets(namespace), Unschedulable: r.listers.unschedulable(), UnderWay: r.underWay(),
		WouldSchedule: func(pod *corev1.Pod) bool {
			name, err := r.API.SchedulerName(ctx, pod)
			return err == nil && name == r.profile
		},
		Postpone: func(pod *corev1.Pod) bool {
			return r.isYoung(&pod.ObjectMeta, now) || yielded.Has(pod.Spec.NodeName) || backedOff.Has(workload.Of(pod).String())
		},
		Avoid: func(node *corev1.Node) bool {
			return r.isYoung(&node.ObjectMeta, now) || yielded.Has(node.Name) || len(backedOff) > 0 && backedOff.Has(nodeKey(node.Name))
		},
	}
}

func (r *Rebalancer) isYoung(meta *metav1.ObjectMeta, now time.Time) bool {
	return now.Sub(meta.CreationTimestamp.Time) < r.config.StabilizationWindow
}

// due returns the plans that may start now, and why others may not.
func (r *Rebalancer) due(result *planner.Result, now time.Time) (due []planner.Plan, message string) {
	backedOff, isOpen := r.ledger.backedOff(now), r.config.IsOpen(now)
	freeNodes := r.config.MaxNodes.Of(result.NodesInUse) - len(r.nodesBeingEmptied())
	spent, _ := r.ledger.counts(now)
	spent += r.pendingEvictions()
	isYoung := func(move planner.Move) bool {
		node, err := r.listers.nodes.Get(move.From())
		return err != nil || r.isYoung(&node.ObjectMeta, now) || r.isYoung(&move.Pod.ObjectMeta, now)
	}
	for _, plan := range result.Plans {
		empties := plan.Goal == v1alpha1.GoalUnderused
		switch {
		case now.Sub(r.history.since[plan.Subject]) < r.config.StabilizationWindow, slices.ContainsFunc(plan.Moves, isYoung), empties && freeNodes <= 0:
		case backedOff.HasAny(keysOf(plan.Moves...)...), empties && backedOff.Has(emptiedKey(plan.Name)):
			message = cmp.Or(message, "some moves wait for a back-off to end")
		case !isOpen && plan.Goal != v1alpha1.GoalOverloaded:
			message = "moves wait for one of spec.rebalancing.windows"
		// Half of a plan would free no node. A plan that exceeds the limit starts only after an hour without evictions, and stops at the limit.
		case spent > 0 && spent+len(plan.Moves) > r.history.maxEvictions:
			message = "moves wait because of spec.rebalancing.maxEvictionsPerHour"
		default:
			due, spent = append(due, plan), spent+len(plan.Moves)
			if empties {
				freeNodes--
			}
		}
	}
	return due, message
}

// start reserves the plans' destinations. The plans are saved first, so that a new leader knows of every eviction.
func (r *Rebalancer) start(ctx context.Context, plans []planner.Plan) {
	if err := r.confirmSpec(ctx); err != nil {
		r.history.message = err.Error()
		return
	}
	var started []*run
	r.turns.Lock()
	for _, plan := range plans {
		klog.FromContext(ctx).Info("Starting to move pods", "goal", plan.Goal, "for", plan.Name, "pods", len(plan.Moves))
		for _, move := range plan.Moves {
			r.reserve(ctx, move)
		}
		started = append(started, &run{Plan: plan})
	}
	r.runs = slices.Concat(r.runs, started)
	r.turns.Unlock()

	r.recordUnderWay()
	if err := r.API.SaveCheckpoint(ctx); err != nil {
		r.history.message = checkpointFailure(err)
		r.stop(ctx, started...)
		return
	}
	for _, plan := range plans {
		delete(r.history.since, plan.Subject)
	}
}

// These name what the ledger backs off from.
func nodeKey(name string) string    { return "Node " + name }
func emptiedKey(name string) string { return "Emptied node " + name }

func keysOf(moves ...planner.Move) (keys []string) {
	for _, move := range moves {
		keys = append(keys, nodeKey(move.From()), workload.Of(move.Pod).String())
	}
	return keys
}
