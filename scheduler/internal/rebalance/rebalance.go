// Package rebalance moves running pods for the goals of spec.rebalancing.
//
// The leading replica plans (pass.go) and reserves each destination. It then evicts a plan's pods one by one (run.go),
// and places each replacement on its reserved node (placement.go). ledger.go keeps the limits across leaders.
package rebalance

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// stepInterval is how often the plans under way are looked at.
const stepInterval = 500 * time.Millisecond

// API is what the rebalancer asks of the API server, beyond the scheduler's informers.
type API interface {
	// StoredSpec returns the profile's spec.rebalancing as it is stored now.
	StoredSpec(ctx context.Context) (*v1alpha1.Rebalancing, error)
	// Pods lists pods from the API server.
	Pods(ctx context.Context, namespace string, selector labels.Selector) ([]*corev1.Pod, error)
	// SchedulerName returns the name that routing would leave on a new pod.
	SchedulerName(ctx context.Context, pod *corev1.Pod) (string, error)
	// ConsolidatingPools names the NodePools in which Karpenter moves pods to save nodes.
	ConsolidatingPools(ctx context.Context) ([]string, error)
	// Evict asks the Eviction API once.
	Evict(ctx context.Context, pod *corev1.Pod) error
	// SaveCheckpoint first restores what another leader has saved.
	SaveCheckpoint(ctx context.Context) error
}

// Environment is what a Rebalancer needs to run. The scheduling hooks work without it.
type Environment struct {
	API      API
	Clock    clock.PassiveClock
	IsLeader func() bool
	// Report gets the status after each step.
	Report func(*v1alpha1.RebalancingStatus)
}

// Rebalancer moves the pods of one profile. The zero value does nothing.
type Rebalancer struct {
	Environment
	scheduler *hook.Scheduler
	profile   string
	config    *config.Config
	view      *planner.View
	listers   listers
	ledger    *ledger

	// turns guards the fields below. Only Step changes runs, so Step may read runs without the lock.
	turns turns
	runs  []*run
	// pinned are the nodes that have a pod which will never move. It is nil unless nodes are being emptied.
	pinned sets.Set[string]

	// history is nil unless this replica leads and has the last leader's checkpoint.
	history *history
}

// Hooks set the rebalancer up for the profile that has rebalancing, if one has.
func (r *Rebalancer) Hooks(_ context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	for i := range s.Config.Profiles {
		name := s.Config.Profiles[i].SchedulerName
		spec, err := config.Setting.Read(&s.Config.Profiles[i])
		if err != nil {
			return hook.Hooks{}, fmt.Errorf("profile %q: %w", name, err)
		}
		if spec == nil {
			continue
		}
		if i > 0 {
			return hook.Hooks{}, fmt.Errorf("profile %q: only a scheduler's first profile can rebalance; give this one a scheduler of its own", name)
		}
		parsed, errs := config.Parse(spec, field.NewPath("pluginConfig").Key(string(config.Setting)).Child("args"))
		if len(errs) > 0 {
			return hook.Hooks{}, fmt.Errorf("profile %q: %w", name, errs.ToAggregate())
		}
		r.scheduler, r.profile, r.config = s, name, parsed
		r.view, r.listers, r.ledger = planner.NewView(s, name, whenIdle{&r.turns}), newListers(s.Informers), newLedger()
		registerMetrics(name, spec.Goals)
	}
	if !r.Enabled() {
		return hook.Hooks{}, nil
	}
	return hook.Hooks{Pop: r.pop, AdmitGroup: r.admitGroup, Choose: r.choose}, nil
}

// Enabled reports whether Hooks found a profile with rebalancing.
func (r *Rebalancer) Enabled() bool { return r.config != nil }

// State returns what to save in the checkpoint.
func (r *Rebalancer) State() checkpoint.State { return r.ledger }

// Run steps until ctx ends.
func (r *Rebalancer) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, r.Step, stepInterval)
}

// Step takes the plans under way as far as they can go, and plans again if that is due.
func (r *Rebalancer) Step(ctx context.Context) {
	if !r.IsLeader() {
		r.history = nil
		r.stop(ctx, r.runs...)
		return
	}
	if r.history == nil {
		if err := r.API.SaveCheckpoint(ctx); err != nil {
			r.Report(&v1alpha1.RebalancingStatus{Message: checkpointFailure(err)})
			return
		}
		r.history = newHistory()
	}
	if now := r.Clock.Now(); !now.Before(r.history.nextPass) {
		r.pass(ctx, now)
	}
	wasMoving := len(r.runs) > 0
	for _, run := range r.runs {
		r.advance(ctx, run)
	}
	r.recordUnderWay()
	// Otherwise the next leader would take the finished plans for interrupted ones, and would not report their evictions.
	if wasMoving && len(r.runs) == 0 {
		if err := r.API.SaveCheckpoint(ctx); err != nil {
			r.history.message = checkpointFailure(err)
		}
	}

	_, status := r.ledger.counts(r.Clock.Now())
	status.FreeableNodes, status.BlockedNodes, status.Message = r.history.freeable, r.history.blocked, r.history.message
	r.Report(&status)
}

func checkpointFailure(err error) string {
	return fmt.Sprintf("no pod is moved, because the limits cannot be saved in the SchedulerCheckpoint: %.800v", err)
}
