package recorder

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

func (r *recorder) choose(ctx context.Context, c hook.Cycle, next hook.ChooseFunc) (hook.Result, error) {
	clear(r.extenders.dropped)
	filters := &filterCounter{Framework: c.Framework}
	c.Framework = filters
	result, err := next(ctx, c)
	full := r.recordPlacements[c.ProfileName()]
	if err != nil || c.Hypothetical || !ptr.Deref(full, true) {
		return result, err
	}
	record := placement.Record{
		PodUID: c.Pod.UID, Profile: c.ProfileName(), Revision: r.client.revision, Method: methodOf(c.Framework, c.Pod, result), Node: result.SuggestedHost,
		Nodes: placement.NodeCounts{Total: len(c.Nodes), Examined: result.EvaluatedNodes + len(r.extenders.dropped), Feasible: result.FeasibleNodes},
	}
	if predictor := r.builtIn.Predictor(c.ProfileName()); predictor != nil {
		record.Prediction, record.NodeWithoutMetrics = new(predictor.Predict(c.Pod)), !predictor.HasMetrics(record.Node)
	}
	switch {
	case record.Method == placement.OnlyFeasible:
		record.RejectedBy = filters.rejectedBy
	case record.Method == placement.Scored:
		r.addScores(&record, c.State, result.Ranking)
		r.lastScored = types.NamespacedName{Namespace: c.Pod.Namespace, Name: c.Pod.Name}
	// Those who can read this pod may have no access to another namespace.
	case record.Method == placement.Batched && r.lastScored.Namespace == c.Pod.Namespace && r.lastScored.Name != c.Pod.Name:
		record.RankedFor = r.lastScored.Name
	}
	if full == nil {
		record = record.Reduced()
	}
	c.State.Write(recordKey, &recordState{record})
	return result, nil
}

// filterCounter counts the nodes that each filter rejects, which upstream reports only if no node fits.
// It stops at the second feasible node, so that it costs most searches next to nothing.
type filterCounter struct {
	framework.Framework
	feasible atomic.Int32

	mutex      sync.Mutex
	rejectedBy map[string]int
	// first may be a nominated or suggested node, which upstream tries twice.
	first string
}

func (f *filterCounter) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	status := f.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	if f.feasible.Load() > 1 {
		return status
	}
	if status.IsSuccess() {
		f.feasible.Add(1)
		return status
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.rejectedBy == nil {
		f.rejectedBy, f.first = map[string]int{status.Plugin(): 1}, node.Node().Name
	} else if node.Node().Name != f.first {
		f.rejectedBy[status.Plugin()]++
	}
	return status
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

func methodOf(f framework.Framework, pod *corev1.Pod, result hook.Result) placement.Method {
	// Upstream tries a nominated or suggested node first. If that node is rejected, the search counts it too.
	triedAlone := func(node string) bool { return node == result.SuggestedHost && result.EvaluatedNodes == 1 }
	seesManyNodes := func(e fwk.Extender) bool { return e.IsFilter() || e.IsPrioritizer() }
	switch {
	case result.Ranking != nil:
		return placement.Scored
	case triedAlone(pod.Status.NominatedNodeName):
		return placement.Nominated
	case triedAlone(result.Hint):
		return placement.Batched
	case !f.HasScorePlugins() && !slices.ContainsFunc(f.Extenders(), seesManyNodes):
		return placement.FirstFeasible
	}
	return placement.OnlyFeasible
}
