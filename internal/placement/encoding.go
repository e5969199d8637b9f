package placement

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	// MaxSize bounds an encoded Record. With its key, the annotation is within 1 KiB.
	MaxSize = 1000
	// shortNameLength is what is kept of the runner-up's name if a record is too large.
	shortNameLength = 63
)

// Encode returns the annotation's value. If the record is too large, Encode shortens the runner-up's name, drops the filters
// and the prediction, and then sums the plugins that matter least, so the totals stay true.
// It fails only for names that Kubernetes does not allow.
func (r Record) Encode() (string, error) {
	encoded, err := json.Marshal(&r)
	if err != nil || len(encoded) <= MaxSize {
		return string(encoded), err
	}
	if len(r.RunnerUp) > shortNameLength {
		r.RunnerUp = r.RunnerUp[:shortNameLength-len("...")] + "..."
		return r.Encode()
	}
	if r.RejectedBy != nil || r.Prediction != nil {
		r.RejectedBy, r.Prediction = nil, nil
		return r.Encode()
	}
	r.Scores, r.Differences = maps.Clone(r.Scores), maps.Clone(r.Differences)
	var others Scores
	for _, plugin := range slices.Backward(r.pluginsByEffect()) {
		if r.HasScores() {
			others = others.Plus(r.Scores[plugin])
			r.OtherScores = &others
			delete(r.Scores, plugin)
		} else {
			r.OtherDifferences += r.Differences[plugin]
			delete(r.Differences, plugin)
		}
		if encoded, err = json.Marshal(&r); err != nil || len(encoded) <= MaxSize {
			return string(encoded), err
		}
	}
	return "", fmt.Errorf("the record has %d bytes without any scores, and the limit is %d", len(encoded), MaxSize)
}

// pluginsByEffect starts with the plugin that favours the chosen node most.
// The others follow by how much their scores of the two nodes differ.
func (r *Record) pluginsByEffect() []string {
	plugins := r.PluginsByDifference()
	effect := func(plugin string) int64 { return max(r.Difference(plugin), -r.Difference(plugin)) }
	if len(plugins) > 0 {
		slices.SortStableFunc(plugins[1:], func(a, b string) int { return cmp.Compare(effect(b), effect(a)) })
	}
	return plugins
}

// Decode reads an annotation, which anyone who can edit the pod may have written.
// It refuses a record that contradicts itself, and ignores the fields that a later version may add.
func Decode(annotation string) (*Record, error) {
	if len(annotation) > MaxSize {
		return nil, fmt.Errorf("it has %d bytes, and a scheduler writes at most %d", len(annotation), MaxSize)
	}
	var r Record
	if err := json.Unmarshal([]byte(annotation), &r); err != nil {
		return nil, fmt.Errorf("it is not a record in JSON: %w", err)
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	return &r, nil
}

func (r *Record) check() error {
	switch nodes := r.Nodes; {
	case r.PodUID == "" || r.Profile == "" || r.Node == "":
		return errors.New("it lacks podUID, profile or node")
	case !slices.Contains([]Method{Scored, OnlyFeasible, FirstFeasible, Nominated, Batched}, r.Method):
		return fmt.Errorf("its method %q is unknown to this version of plimsoll", r.Method)
	case nodes.Feasible < 1 || nodes.Examined < nodes.Feasible || nodes.Total < nodes.Examined || (r.Method == Scored) != (nodes.Feasible > 1):
		return errors.New("its node counts are impossible")
	case r.Method == Scored:
		return r.checkScores()
	case r.RunnerUp != "" || r.Tied != 0 || len(r.Scores) > 0 || r.OtherScores != nil || r.hasDifferences():
		return fmt.Errorf("it has scores, but its method is %s", r.Method)
	}
	return nil
}

func (r *Record) checkScores() error {
	switch difference := r.TotalDifference(); {
	case r.RunnerUp == r.Node, r.RunnerUp == "" && (len(r.Scores) > 0 || r.OtherScores != nil):
		return errors.New("it lacks a runner-up")
	case r.RunnerUp != "" && r.hasDifferences():
		return errors.New("it mixes the fields of a full and a reduced record")
	case difference < 0:
		return errors.New("its runner-up has the higher total score")
	case difference > 0 && r.Tied != 0, difference == 0 && (r.Tied < 2 || r.Tied > r.Nodes.Feasible):
		return errors.New("its number of tied nodes does not match its scores")
	}
	return nil
}

func (r *Record) hasDifferences() bool { return len(r.Differences) > 0 || r.OtherDifferences != 0 }
