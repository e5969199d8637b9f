package fastpath

import (
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
)

const scoreTableKey fwk.StateKey = "plimsoll.dev/fast-path-scores"

// scoreTable has each plugin's score for each node of one cycle. It shares its arrays with the scoreBuffers.
type scoreTable struct {
	plugins  []scorePlugin
	snapshot fwk.NodeInfoLister
	nodes    *nodeTable
	slots    []slot
	// normalized has a row for each plugin, and a column for each slot.
	normalized []int8
}

// Clone shares the table, which does not change during its cycle.
func (t *scoreTable) Clone() fwk.StateData { return t }

// PluginScores returns the weighted scores that make up a node's total, whichever path has scored the node.
// Call it before the next scheduling cycle starts.
func PluginScores(state fwk.CycleState, node *fwk.NodePluginScores) []fwk.PluginScore {
	data, _ := state.Read(scoreTableKey)
	t, onFastPath := data.(*scoreTable)
	if !onFastPath {
		return node.Scores
	}
	info, _ := t.snapshot.Get(node.Name) // The cycle has scored only nodes of the snapshot.
	column := slices.Index(t.slots, t.nodes.listed[t.nodes.positionOf(info, 0)])
	scores := make([]fwk.PluginScore, len(t.plugins))
	for row, p := range t.plugins {
		scores[row] = fwk.PluginScore{Name: p.Name(), Score: t.score(row, column)}
	}
	// Package spread replaces a score, or gives one for a plugin that was skipped.
	for _, replaced := range node.Scores {
		if row := slices.IndexFunc(scores, func(s fwk.PluginScore) bool { return s.Name == replaced.Name }); row >= 0 {
			scores[row] = replaced
		} else {
			scores = append(scores, replaced)
		}
	}
	return scores
}

// SumOfScores implements spread.FastCycle.
func (c *cycle) SumOfScores(state fwk.CycleState, plugins []string) func(int) int64 {
	data, _ := state.Read(scoreTableKey)
	t, onFastPath := data.(*scoreTable)
	if !onFastPath {
		return nil
	}
	var rows []int
	for row, p := range t.plugins {
		if slices.Contains(plugins, p.Name()) {
			rows = append(rows, row)
		}
	}
	return func(column int) (sum int64) {
		for _, row := range rows {
			sum += t.score(row, column)
		}
		return sum
	}
}

func (t *scoreTable) score(row, column int) int64 {
	return t.plugins[row].weight * int64(t.normalized[row*len(t.slots)+column])
}
