package recorder

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
)

// recorder is not safe for concurrent use. Scheduling cycles run one at a time.
type recorder struct {
	revision string
	// recordPlacements has each profile's Setting.
	recordPlacements map[string]*bool
	extenders        *extenders
	// lastScored is the pod whose ranking of the nodes upstream's batch holds, if it holds one.
	lastScored types.NamespacedName
}

type schedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

func (r *recorder) around(schedulePod schedulePodFunc) schedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		clear(r.extenders.dropped)
		setting := r.recordPlacements[f.ProfileName()]
		if !ptr.Deref(setting, true) {
			return schedulePod(ctx, f, state, queued)
		}
		c := &cycle{Framework: f}
		result, err := schedulePod(ctx, c, state, queued)
		if err != nil {
			return result, err
		}
		nodes, err := f.SnapshotSharedLister().NodeInfos().List()
		if err != nil {
			return result, fmt.Errorf("listing nodes: %w", err)
		}
		pod := queued.Pod
		record := placement.Record{
			PodUID: pod.UID, Profile: f.ProfileName(), Revision: r.revision, Method: c.method(pod, result), Node: result.SuggestedHost,
			Nodes: placement.NodeCounts{Total: len(nodes), Examined: result.EvaluatedNodes + len(r.extenders.dropped), Feasible: result.FeasibleNodes},
		}
		switch {
		case record.Method == placement.Scored:
			r.addScores(&record, state, c.ranking)
			r.lastScored = types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
		// Those who can read this pod may have no access to another namespace.
		case record.Method == placement.Batched && r.lastScored.Namespace == pod.Namespace && r.lastScored.Name != pod.Name:
			record.RankedFor = r.lastScored.Name
		}
		if setting == nil {
			record = record.Reduced()
		}
		state.Write(recordKey, &recordState{record})
		return result, nil
	}
}

// addScores adds the runner-up, the ties and each plugin's scores. ranking has two nodes or more, in any order.
func (r *recorder) addScores(record *placement.Record, state fwk.CycleState, ranking []fwk.NodePluginScores) {
	var chosen, runnerUp *fwk.NodePluginScores
	// tiedWithRunnerUp counts the nodes with the runner-up's total, other than the chosen one.
	tiedWithRunnerUp := 0
	for i := range ranking {
		switch node := &ranking[i]; {
		case runnerUp != nil && node.TotalScore < runnerUp.TotalScore:
		case node.Name == record.Node:
			chosen = node
		case runnerUp == nil || node.TotalScore > runnerUp.TotalScore:
			runnerUp, tiedWithRunnerUp = node, 1
		default:
			tiedWithRunnerUp++
		}
	}
	// An extender's filter may return one node several times.
	if runnerUp == nil {
		record.Method, record.Nodes.Feasible = placement.OnlyFeasible, 1
		return
	}
	record.RunnerUp, record.Scores = runnerUp.Name, map[string]placement.Scores{}
	if chosen.TotalScore == runnerUp.TotalScore {
		record.Tied = 1 + tiedWithRunnerUp
	}
	for column, node := range []*fwk.NodePluginScores{chosen, runnerUp} {
		for _, score := range fastpath.PluginScores(state, node) {
			if name := r.extenders.publicName(score.Name); name != "" {
				scores := record.Scores[name]
				scores[column] += score.Score
				record.Scores[name] = scores
			}
		}
	}
}

// cycle is the framework that upstream's algorithm sees while it chooses a node for one pod.
type cycle struct {
	framework.Framework
	// hint is the node that upstream's batch suggested, if any.
	hint string
	// ranking is the slice that upstream goes on to use. It adds the extenders' scores to it, and reorders it.
	ranking []fwk.NodePluginScores
}

func (c *cycle) GetNodeHint(ctx context.Context, pod *corev1.Pod, signature fwk.PodSignature, state fwk.CycleState, cycleCount int64) string {
	c.hint = c.Framework.GetNodeHint(ctx, pod, signature, state, cycleCount)
	return c.hint
}

func (c *cycle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) (_ []fwk.NodePluginScores, status *fwk.Status) {
	c.ranking, status = c.Framework.RunScorePlugins(ctx, state, pod, nodes)
	return c.ranking, status
}

func (c *cycle) method(pod *corev1.Pod, result scheduler.ScheduleResult) placement.Method {
	// Upstream tries a nominated or suggested node first. If that node is rejected, the search counts it too.
	triedAlone := func(node string) bool { return node == result.SuggestedHost && result.EvaluatedNodes == 1 }
	seesManyNodes := func(e fwk.Extender) bool { return e.IsFilter() || e.IsPrioritizer() }
	switch {
	case c.ranking != nil:
		return placement.Scored
	case triedAlone(pod.Status.NominatedNodeName):
		return placement.Nominated
	case triedAlone(c.hint):
		return placement.Batched
	case !c.HasScorePlugins() && !slices.ContainsFunc(c.Extenders(), seesManyNodes):
		return placement.FirstFeasible
	}
	return placement.OnlyFeasible
}
