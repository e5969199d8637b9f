package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"
)

// Cycle describes one search for a pod's node.
type Cycle struct {
	// Framework runs the plugins. It is the profile's, unless the fast path has taken its place.
	framework.Framework
	State fwk.CycleState
	// Pod is the pod as the plugins will see it.
	Pod *corev1.Pod
	// Nodes are all those of the snapshot.
	Nodes []fwk.NodeInfo

	// Candidates, if set, rejects nodes before any filter sees them. It is called concurrently.
	Candidates func(fwk.NodeInfo) bool
	// ScoreEveryNode overrides percentageOfNodesToScore.
	ScoreEveryNode bool
	// Rescorer may be nil.
	Rescorer Rescorer
	// HeldBack, if set, is where Framework counts the rejected nodes that it keeps from upstream's algorithm.
	HeldBack *int

	// Hypothetical is true if the pod does not exist, and the search only asks where it would go.
	Hypothetical bool

	queued *framework.QueuedPodInfo
}

// NewHypotheticalCycle returns a cycle for Scheduler.Choose, on the snapshot as it is.
func NewHypotheticalCycle(f framework.Framework, pod *corev1.Pod) Cycle {
	nodes, _ := f.SnapshotSharedLister().NodeInfos().List() // A snapshot's List never fails.
	queued := &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: pod}}
	return Cycle{Framework: f, State: framework.NewCycleState(), Pod: pod, Nodes: nodes, Hypothetical: true, queued: queued}
}

// Rescorer corrects the work of the score plugins.
type Rescorer interface {
	// PodToScore returns the pod that the PreScore plugins see.
	PodToScore(pod *corev1.Pod, feasible []fwk.NodeInfo) *corev1.Pod
	// Rescore changes scores, which are in the order of the feasible nodes.
	Rescore(feasible []fwk.NodeInfo, scores []fwk.NodePluginScores)
}

// Batchable reports whether upstream may share a ranking of the nodes between this pod and similar ones.
func (c *Cycle) Batchable() bool {
	return c.queued.PodSignature != nil && !c.isCustom()
}

// isCustom reports whether the search depends on more than the pod's signature.
func (c *Cycle) isCustom() bool {
	return c.Candidates != nil || c.Rescorer != nil || c.Pod != c.queued.Pod
}

// Result is the outcome of a search.
type Result struct {
	scheduler.ScheduleResult
	// Hint is the node that upstream's batch suggested, if any.
	Hint string
	// Ranking is nil if no node was scored. It includes the extenders' scores, is in any order, and lasts until the next search.
	Ranking []fwk.NodePluginScores
}

// ChooseFunc runs a search. Its error is a *framework.FitError if no node fits.
type ChooseFunc = func(context.Context, Cycle) (Result, error)

// IsUnfit reports whether a search's error means that no node fits.
func IsUnfit(err error) bool {
	_, unfit := errors.AsType[*framework.FitError](err)
	return unfit
}

// SchedulePodFunc is the type of kube-scheduler's SchedulePod.
type SchedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

// chain puts the Choose hooks around upstream's algorithm.
func chain(upstream SchedulePodFunc, list []Hooks) ChooseFunc {
	choose := func(ctx context.Context, c Cycle) (_ Result, err error) {
		s, queued := &search{Cycle: c, list: list}, c.queued
		if c.isCustom() {
			info := *queued.PodInfo
			info.Pod = c.Pod
			queued = &framework.QueuedPodInfo{PodInfo: &info, QueueingParams: queued.QueueingParams} // It has no signature.
		}
		s.result.ScheduleResult, err = upstream(ctx, s, c.State, queued)
		s.result.EvaluatedNodes += ptr.Deref(c.HeldBack, 0)
		return s.result, err
	}
	for _, h := range slices.Backward(list) {
		if next := choose; h.Choose != nil {
			choose = func(ctx context.Context, c Cycle) (Result, error) { return h.Choose(ctx, c, next) }
		}
	}
	return choose
}

func schedulePod(choose ChooseFunc) SchedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		nodes, err := f.SnapshotSharedLister().NodeInfos().List()
		if err != nil {
			return scheduler.ScheduleResult{}, fmt.Errorf("listing nodes: %w", err)
		}
		result, err := choose(ctx, Cycle{Framework: f, State: state, Pod: queued.Pod, Nodes: nodes, queued: queued})
		return result.ScheduleResult, err
	}
}

// search is a Cycle as upstream's algorithm sees it.
type search struct {
	Cycle
	list   []Hooks
	result Result
}

// Mark is a value for a cycle state's key whose presence is all that matters.
type Mark struct{}

// Clone implements fwk.StateData.
func (m Mark) Clone() fwk.StateData { return m }

const notAdmittedKey fwk.StateKey = "plimsoll.dev/not-admitted"

func (s *search) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	for _, h := range s.list {
		if h.Admit == nil {
			continue
		}
		if status := h.Admit(ctx, pod); status != nil {
			state.Write(notAdmittedKey, Mark{})
			return nil, status, sets.New(status.Plugin())
		}
	}
	return s.Framework.RunPreFilterPlugins(ctx, state, pod)
}

func (s *search) SignPod(ctx context.Context, pod *corev1.Pod) fwk.PodSignature {
	if s.isCustom() {
		return nil
	}
	return s.Framework.SignPod(ctx, pod)
}

func (s *search) GetNodeHint(ctx context.Context, pod *corev1.Pod, signature fwk.PodSignature, state fwk.CycleState, cycleCount int64) string {
	s.result.Hint = s.Framework.GetNodeHint(ctx, pod, signature, state, cycleCount)
	return s.result.Hint
}

func (s *search) PercentageOfNodesToScore() *int32 {
	if s.ScoreEveryNode {
		return new(int32(100))
	}
	return s.Framework.PercentageOfNodesToScore()
}

func (s *search) HasFilterPlugins() bool {
	return s.Candidates != nil || s.Framework.HasFilterPlugins()
}

// RunFilterPluginsWithNominatedPods applies Candidates. A PreFilterResult would not do: upstream tries a nominated node regardless.
func (s *search) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if s.Candidates != nil && !s.Candidates(node) {
		return notACandidate
	}
	return s.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
}

var notACandidate = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) were not candidates")

func (s *search) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	if s.Rescorer != nil {
		pod = s.Rescorer.PodToScore(pod, nodes)
	}
	return s.Framework.RunPreScorePlugins(ctx, state, pod, nodes)
}

func (s *search) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) (_ []fwk.NodePluginScores, status *fwk.Status) {
	s.result.Ranking, status = s.Framework.RunScorePlugins(ctx, state, pod, nodes)
	if s.Rescorer != nil && status.IsSuccess() {
		s.Rescorer.Rescore(nodes, s.result.Ranking)
	}
	return s.result.Ranking, status
}
