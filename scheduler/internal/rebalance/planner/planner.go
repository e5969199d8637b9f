// Package planner decides which running pods to move, and where to.
//
// It tries each move on the scheduler's own snapshot, with the profile's real filters and scorers.
// It has no client and no clock, so the rebalancer and "plimsoll simulate" get the same plans.
package planner

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// Input is what planning needs besides the scheduler's view of nodes and pods.
type Input struct {
	Goals            []v1alpha1.RebalancingGoal
	EvictLastReplica bool

	Controllers Controllers
	Budgets     []*policyv1.PodDisruptionBudget
	// Unschedulable are the pods for which some scheduler has found no node.
	Unschedulable []*corev1.Pod
	// WouldSchedule reports whether the profile would get a pod that a controller is about to create.
	WouldSchedule func(*corev1.Pod) bool

	// The fields below are optional.

	// UnderWay are the rest of the plans that are being carried out. They are taken as done.
	UnderWay []Plan
	// Avoid reports whether a node must get no pod. It is called concurrently.
	Avoid func(*corev1.Node) bool
	// Postpone reports whether a pod must wait. Overloaded and Skewed then choose another.
	Postpone func(*corev1.Pod) bool
	// First are planned next after the overloaded nodes, and so keep their pick of the free resources. Skipped are not planned.
	First, Skipped sets.Set[Subject]
	// PeakRequests is how much all pods have recently requested. The nodes that stay in use must be able to hold that much again.
	PeakRequests load.Amounts
	// MaxEffort ends the work on a goal once this many nodes have been tried for it, over all pods.
	MaxEffort int
	// Ignore plans as if this reason blocked nothing, where no filter enforces the reason. It is for estimates.
	Ignore v1alpha1.BlockedReason
}

// Subject is what a plan is about: a node that is overloaded or underused, or a controller whose pods are skewed.
type Subject struct {
	Goal v1alpha1.RebalancingGoal
	Name string
}

// Plan is the moves that meet a goal for one subject, in the order in which to make them.
type Plan struct {
	Subject
	Moves []Move
}

// Blocker keeps a node from being emptied.
type Blocker struct {
	Reason v1alpha1.BlockedReason
	// Pod is nil if the reason lies with the node.
	Pod *corev1.Pod
}

// Result is the outcome of one pass.
type Result struct {
	// Plans are feasible together.
	Plans []Plan
	// Unplanned are the subjects for which no plan was found. A node that cannot be emptied has its blockers.
	Unplanned map[Subject][]Blocker
	// Complete is false if MaxEffort ended the work on a goal.
	Complete bool
	// Pinned are the nodes with a pod that will never move.
	Pinned sets.Set[string]
	// Unmeasured is true if the profile has a load target, and no node in use has metrics.
	Unmeasured bool
	// NodesBeingEmptied counts the Underused plans in Input.UnderWay.
	NodesBeingEmptied int
	// NodesInUse, Pods and Requests describe the cluster before the plans. Pods counts those that the profile would schedule.
	NodesInUse, Pods int
	Requests         load.Amounts
}

// goal is one way to improve the cluster.
type goal struct {
	name v1alpha1.RebalancingGoal
	// subjects returns the names of what may need a plan, the most promising first.
	subjects func(*pass) []string
	// plan makes a subject's moves in the view. Without moves, it leaves the view as it was.
	plan func(p *pass, ctx context.Context, subject string) ([]Move, []Blocker, error)
}

// goals are in the order of their urgency.
var goals = []goal{
	{v1alpha1.GoalOverloaded, (*pass).overloadedNodes, (*pass).relieve},
	{v1alpha1.GoalSkewed, (*pass).spreadControllers, (*pass).evenOut},
	{v1alpha1.GoalUnderused, (*pass).drainableNodes, (*pass).drain},
}

// Plan returns the moves that would improve the cluster now. It leaves the scheduler's snapshot as it was.
func (v *View) Plan(ctx context.Context, in Input) (*Result, error) {
	defer v.reset()
	p := newPass(v, in)
	result, err := p.survey(ctx)
	if err != nil {
		return nil, err
	}
	efforts := map[v1alpha1.RebalancingGoal]int{}
	for _, first := range []bool{true, false} {
		for _, g := range goals {
			if !slices.Contains(in.Goals, g.name) {
				continue
			}
			p.effort = efforts[g.name]
			if err := p.pursue(ctx, g, first, result); err != nil {
				return nil, err
			}
			efforts[g.name] = p.effort
		}
	}
	return result, nil
}

// pursue plans for a goal's subjects that come first, or for its others.
func (p *pass) pursue(ctx context.Context, g goal, first bool, result *Result) error {
	for _, name := range g.subjects(p) {
		subject := Subject{g.name, name}
		if first != (g.name == v1alpha1.GoalOverloaded || p.First.Has(subject)) || p.Skipped.Has(subject) {
			continue
		}
		if p.MaxEffort > 0 && p.effort >= p.MaxEffort {
			result.Complete = false
			break
		}
		switch moves, blockers, err := g.plan(p, ctx, name); {
		case err != nil:
			return err
		case len(moves) == 0:
			result.Unplanned[subject] = blockers
		default:
			result.Plans = append(result.Plans, p.accept(Plan{subject, moves}))
		}
	}
	return nil
}

// Recheck returns the first move of a plan that is under way, as it can be made now. It keeps the destination if that still fits.
// pod is the moved pod as it is stored now, and ready are its controller's Ready pods.
func (v *View) Recheck(ctx context.Context, in Input, plan Plan, pod *corev1.Pod, ready []*corev1.Pod) (Move, error) {
	defer v.reset()
	p, planned := newPass(v, in), plan.Moves[0]
	p.pods[ControllerNameOf(pod)] = ready
	clear(p.moving)
	if reasons := p.whyNotMovable(pod); len(reasons) > 0 {
		return Move{}, fmt.Errorf("the pod is blocked: %s", reasons[0])
	}
	var running *corev1.Pod
	err := v.with(ctx, func() (err error) {
		v.remove(planned.Replacement)
		running, err = p.checkSource(plan)
		return err
	})
	if err == nil && plan.Goal == v1alpha1.GoalUnderused {
		err = p.checkPendingPods(ctx, plan)
	}
	if err != nil {
		return Move{}, err
	}
	return p.move(ctx, plan.Goal, running, planned.To())
}
