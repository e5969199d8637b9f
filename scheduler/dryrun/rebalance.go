package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// maxPasses bounds the work if goals keep undoing each other's moves.
const maxPasses = 100

// Rebalancing is what Rebalance needs besides the profile's own setting.
type Rebalancing struct {
	// WouldSchedule reports whether the profile would get a pod that a controller is about to create.
	WouldSchedule func(*corev1.Pod) bool
	// Unschedulable pods keep a node in use if they would fit on it once it is empty.
	Unschedulable []*corev1.Pod
	// Forecast, if not nil, has the nodes' samples follow the pods. It is for a plugin that reads no pod metrics.
	Forecast *Forecast
	// Ignore empties nodes as if this reason blocked nothing. Where a filter enforces the reason, Relax must return
	// a copy of a pod without its cause, or the pod itself if it has none.
	Ignore v1alpha1.BlockedReason
	Relax  func(*corev1.Pod) *corev1.Pod
}

// Move is one eviction. The pod names its new node.
type Move struct {
	Pod *corev1.Pod
	Attempt
}

// Blocker keeps a node from being emptied.
type Blocker = planner.Blocker

// Rebalance carries out the rebalancer's plans until nothing more can move. It returns the moves, and by node what keeps the others in use.
// A node has an entry without blockers if only its load, or the lack of a reading, keeps it in use.
// Without the setting it moves nothing.
// A moved pod keeps its name and UID, so load plugins count it at its measured usage, as they do once a replacement has run for a while.
func (s *Scheduler) Rebalance(ctx context.Context, opts Rebalancing) (moves []Move, blockers map[string][]Blocker, _ error) {
	setting, err := config.Setting.Read(&s.opts.Config.Profiles[0])
	if err != nil || setting == nil {
		return nil, nil, err
	}
	in := planner.Input{
		Goals: setting.Goals, EvictLastReplica: setting.EvictLastReplica, Controllers: maps.Clone(s.controllers),
		Budgets: all[*policyv1.PodDisruptionBudget](&s.opts), Unschedulable: opts.Unschedulable, WouldSchedule: opts.WouldSchedule, Ignore: opts.Ignore,
	}
	if opts.Ignore != "" {
		// The other goals would still go by the reason, and undo the moves.
		in.Goals = slices.DeleteFunc(slices.Clone(in.Goals), func(goal v1alpha1.RebalancingGoal) bool { return goal != v1alpha1.GoalUnderused })
	}
	if err := s.relax(ctx, in.Controllers, opts.Relax); err != nil {
		return nil, nil, err
	}
	view := planner.NewView(&s.scheduler.Scheduler, s.framework.ProfileName(), &sync.Mutex{})
	for range maxPasses {
		s.planned = map[types.NamespacedName]Attempt{}
		result, err := view.Plan(ctx, in)
		if err != nil {
			return nil, nil, err
		} else if len(result.Plans) == 0 {
			blockers = map[string][]Blocker{}
			for subject, found := range result.Unplanned {
				if subject.Goal == v1alpha1.GoalUnderused {
					blockers[subject.Name] = found
				}
			}
			return moves, blockers, nil
		}
		for _, plan := range result.Plans {
			for _, m := range plan.Moves {
				moved := &corev1.Pod{ObjectMeta: m.Pod.ObjectMeta, Spec: m.Replacement.Spec, Status: m.Pod.Status}
				moves, err = append(moves, Move{moved, s.planned[nameOf(moved)]}), cmp.Or(err, s.replacePod(ctx, m.Pod, moved))
			}
		}
		if err = cmp.Or(err, s.refresh(ctx)); err == nil && opts.Forecast != nil {
			err = s.SetLoad(ctx, opts.Forecast.following(s.Nodes()))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("rebalancing still moved pods after %d passes; name fewer spec.rebalancing.goals", maxPasses)
}

// relax changes every pod, and the templates that would give the replacements their old demands back.
func (s *Scheduler) relax(ctx context.Context, controllers planner.Controllers, change func(*corev1.Pod) *corev1.Pod) error {
	if change == nil {
		return nil
	}
	for _, node := range s.Nodes() {
		for _, info := range node.GetPods() {
			pod, name := change(info.GetPod()), planner.ControllerNameOf(info.GetPod())
			if c := controllers[name]; c != nil && c == s.controllers[name] {
				fromTemplate := change(&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: c.Template.Spec})
				controllers[name] = new(*c)
				controllers[name].Template = &corev1.PodTemplateSpec{ObjectMeta: c.Template.ObjectMeta, Spec: fromTemplate.Spec}
			}
			if pod == info.GetPod() {
				continue
			}
			if err := s.replacePod(ctx, info.GetPod(), pod); err != nil {
				return err
			}
		}
	}
	return s.refresh(ctx)
}
