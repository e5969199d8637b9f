package dryrun

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// Attempt is the result of one try at placing a pod.
type Attempt struct {
	// Node is empty if the pod stays Pending. Reason and Message are then those of its PodScheduled condition.
	Node, Reason, Message string
	// Tied is true if the seed chose the node. Waited is true if a permit plugin made the pod wait.
	Tied, Waited bool
	// Examined counts the nodes that the search reached, and Feasible those that it accepted.
	Examined, Feasible int
	// Batchable is true if a running scheduler could reuse the scores for the next pod.
	Batchable bool
	// NoNodeFits is true if the filters left no node. RejectedBy then names those filters.
	NoNodeFits bool
	RejectedBy sets.Set[string]
	// MayPreempt is true if a node that evictions could help has a pod of lower priority.
	MayPreempt bool
	// Rejections, by node name, and Ranking, the winner first, are set for a pod that Options.Explain chose.
	Rejections map[string]*fwk.Status
	Ranking    []NodeScore
}

// NodeScore is one node's scores for a pod.
type NodeScore struct {
	Node string `json:"node"`
	// Total is the sum of each plugin's score times its weight.
	Total int64 `json:"total"`
	// Plugins are in call order, without those that had nothing to say about the pod.
	Plugins []PluginScore `json:"plugins"`
}

// PluginScore is one plugin's opinion of a node.
type PluginScore struct {
	Name string `json:"name"`
	// Score runs from 0 to 100.
	Score  int64 `json:"score"`
	Weight int64 `json:"weight"`
}

// attempt is what the functions in this file record while upstream's cycle runs.
type attempt struct {
	Attempt
	// search is the one that found the pod's node or, without a node, the last one.
	search
	// searches has several entries for a group with a topology constraint, which is tried in each domain.
	searches map[fwk.CycleState]search
	// placementTied is true if the seed chose the group's topology domain.
	placementTied bool
}

// search is one pass over the nodes.
type search struct {
	cycle              *cycle
	examined, feasible int
	// diagnosis is set if the filters left no node.
	diagnosis *framework.Diagnosis
}

func (s *Scheduler) newAttempt(pod *corev1.Pod) *attempt {
	c := newCycle(s.framework, tieBreaker(hash(s.opts.Seed, pod.Namespace, pod.Name)), s.opts.Explain != nil && s.opts.Explain(pod))
	return &attempt{search: search{cycle: c}, searches: map[fwk.CycleState]search{}}
}

// recordHypothetical is recordSearch for the planner's searches.
func (s *Scheduler) recordHypothetical(choose hook.ChooseFunc) hook.ChooseFunc {
	return func(ctx context.Context, c hook.Cycle) (hook.Result, error) {
		a := s.newAttempt(c.Pod)
		if s.attempts = map[types.UID]*attempt{c.Pod.UID: a}; a.cycle.explained {
			fastpath.Bypass(c.State)
		}
		result, err := choose(ctx, c)
		if a.Node, a.examined, a.feasible = result.SuggestedHost, result.EvaluatedNodes, result.FeasibleNodes; a.Node != "" {
			s.planned[nameOf(c.Pod)] = s.summarize(c.Pod, a)
		}
		return result, err
	}
}

// inCycle hands upstream's search the pod's cycle as its framework.
// The cycle wraps whatever the hooks pass in.
func (s *Scheduler) inCycle(schedulePod hook.SchedulePodFunc) hook.SchedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		c := s.attempts[pod.Pod.UID].cycle
		c.Framework = f
		return schedulePod(ctx, c, state, pod)
	}
}

func (s *Scheduler) recordSearch(schedulePod hook.SchedulePodFunc) hook.SchedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		a := s.attempts[pod.Pod.UID]
		a.search = search{cycle: newCycle(s.framework, a.cycle.ties, a.cycle.explained)}
		if a.cycle.explained {
			fastpath.Bypass(state) // The fast path keeps only the sum of a node's scores.
		}
		result, err := schedulePod(ctx, f, state, pod)
		a.examined, a.feasible = result.EvaluatedNodes, result.FeasibleNodes
		if fitErr, ok := errors.AsType[*framework.FitError](err); ok {
			a.diagnosis = &fitErr.Diagnosis
		}
		a.searches[state] = a.search
		return result, err
	}
}

// choosePlacement returns the topology domain with the best score. The seed breaks a tie, as it does between nodes.
func (s *Scheduler) choosePlacement(group fwk.PodGroupInfo, scores []fwk.PlacementPluginScores) fwk.PlacementPluginScores {
	first := s.attempts[group.GetUnscheduledPods()[0].UID]
	ties := first.cycle.ties
	slices.SortFunc(scores, func(a, b fwk.PlacementPluginScores) int {
		return cmp.Or(cmp.Compare(b.TotalScore, a.TotalScore), cmp.Compare(ties.rank(b.Placement.Name), ties.rank(a.Placement.Name)))
	})
	first.placementTied = len(scores) > 1 && scores[0].TotalScore == scores[1].TotalScore
	return scores[0]
}

func (s *Scheduler) recordReservation(r reservation, waits bool) {
	a := s.attempts[r.pod.UID]
	a.Node, a.Waited, a.search = r.pod.Spec.NodeName, waits, a.searches[r.state]
	s.onUndo(func(ctx context.Context) error { return s.unreserve(ctx, r) })
	if waits {
		s.waiting[r.pod.UID] = r
	}
}

func (s *Scheduler) recordFailure(_ context.Context, _ framework.Framework, pod *framework.QueuedPodInfo, status *fwk.Status, _ *fwk.NominatingInfo, _ time.Time) {
	a := s.attempts[pod.Pod.UID]
	a.Reason, a.Message = corev1.PodReasonSchedulerError, status.Message()
	if status.IsRejected() {
		a.Reason = corev1.PodReasonUnschedulable
	}
}

func (s *Scheduler) summarize(pod *corev1.Pod, a *attempt) Attempt {
	c, result := a.cycle, a.Attempt
	result.Examined, result.Feasible, result.Batchable = a.examined, a.feasible, c.batchable
	result.Tied, result.Rejections, result.Ranking = result.Node != "" && (c.tied || a.placementTied), c.rejected, ranking(c)
	if result.Node != "" || a.diagnosis == nil {
		return result
	}
	result.NoNodeFits, result.RejectedBy, result.MayPreempt = true, a.diagnosis.UnschedulablePlugins, s.mayPreempt(pod, a.diagnosis)
	if c.explained && a.diagnosis.PreFilterMsg != "" {
		// A pre-filter refused every node at once.
		for _, node := range s.Nodes() {
			result.Rejections[node.Node().Name] = a.diagnosis.NodeToStatus.Get(node.Node().Name)
		}
	}
	return result
}

func ranking(c *cycle) (nodes []NodeScore) {
	if len(c.scores) == 0 {
		return nil
	}
	weights := map[string]int64{}
	for _, plugin := range c.ListPlugins().Score.Enabled {
		weights[plugin.Name] = int64(plugin.Weight)
	}
	for sorted := framework.NewSortedScoredNodes(c.scores); sorted.Len() > 0; {
		best := sorted.Pop()
		node := NodeScore{Node: best.Name, Total: best.TotalScore, Plugins: []PluginScore{}}
		for _, weighted := range best.Scores {
			weight := weights[weighted.Name]
			node.Plugins = append(node.Plugins, PluginScore{Name: weighted.Name, Score: weighted.Score / weight, Weight: weight})
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (s *Scheduler) mayPreempt(pod *corev1.Pod, diagnosis *framework.Diagnosis) bool {
	plugins := s.framework.ListPlugins()
	postFilters := plugins.PostFilter.Enabled
	if pod.Spec.SchedulingGroup != nil {
		postFilters = plugins.PodGroupPostFilter.Enabled
	}
	if ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever || !slices.ContainsFunc(postFilters, func(p config.Plugin) bool { return p.Name == names.DefaultPreemption }) {
		return false
	}
	nodes, err := diagnosis.NodeToStatus.NodesForStatusCode(s.snapshot.NodeInfos(), fwk.Unschedulable)
	return err == nil && slices.ContainsFunc(nodes, func(node fwk.NodeInfo) bool {
		return slices.ContainsFunc(node.GetPods(), func(other fwk.PodInfo) bool {
			return corev1helpers.PodPriority(other.GetPod()) < corev1helpers.PodPriority(pod)
		})
	})
}
