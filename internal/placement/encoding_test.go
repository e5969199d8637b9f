package placement

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// valid is a full record, as the first release stores it on pods.
const valid = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":"Scored","nodes":{"total":5,"examined":4,"feasible":3},` +
	`"node":"a","runnerUp":"b","scores":{"ImageLocality":[0,10],"NodeResourcesFit":[80,50]}}`

const reduced = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":"Scored","nodes":{"total":5,"examined":4,"feasible":3},` +
	`"node":"a","differences":{"ImageLocality":-10,"NodeResourcesFit":30}}`

func mustDecode(t *testing.T, annotation string) *Record {
	t.Helper()
	record, err := Decode(annotation)
	if err != nil {
		t.Fatalf("%s: %v", annotation, err)
	}
	return record
}

func TestTheEncodingIsStable(t *testing.T) {
	for _, want := range []string{valid, reduced} {
		if got, err := mustDecode(t, want).Encode(); got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
	withLaterField := strings.Replace(valid, "{", `{"later":[1],`, 1)
	if diff := cmp.Diff(mustDecode(t, valid), mustDecode(t, withLaterField)); diff != "" {
		t.Error(diff)
	}
}

func TestAReducedRecordDependsOnlyOnTheDifferences(t *testing.T) {
	for name, full := range map[string]string{
		"as it is":                 valid,
		"another runner-up":        strings.Replace(valid, `"b"`, `"c"`, 1),
		"fuller nodes":             strings.Replace(valid, "[80,50]", "[31,1]", 1),
		"a plugin that is neutral": strings.Replace(valid, `"scores":{`, `"scores":{"InterPodAffinity":[200,200],`, 1),
		"a sum that is neutral":    strings.Replace(valid, `"scores"`, `"otherScores":[7,7],"scores"`, 1),
	} {
		if got, err := mustDecode(t, full).Reduced().Encode(); got != reduced || err != nil {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, reduced)
		}
	}
}

// checkFits encodes a record, and checks that the annotation still explains the decision.
func checkFits(t *testing.T, record Record, decider string) {
	t.Helper()
	plugins := len(record.PluginsByDifference())
	encoded, err := record.Encode()
	if size := len(Annotation) + len(encoded); size > 1024 || err != nil {
		t.Fatalf("got %d bytes, %v: %s", size, err, encoded)
	}
	got := mustDecode(t, encoded)
	if got.Totals() != record.Totals() || got.TotalDifference() != record.TotalDifference() || got.Node != record.Node {
		t.Errorf("the totals %v, %d apart, were not kept: %s", record.Totals(), record.TotalDifference(), encoded)
	}
	if len(record.PluginsByDifference()) != plugins {
		t.Errorf("encoding changed the record: %s", encoded)
	}
	if kept := got.PluginsByDifference(); (len(kept) > 0 || len(decider) < 10) && (len(kept) == 0 || kept[0] != decider) {
		t.Errorf("the deciding plugin %s was not kept: %s", decider, encoded)
	}
}

func TestEveryRecordFitsAndKeepsItsTotals(t *testing.T) {
	const longestName = 253
	for _, nameLength := range []int{1, 63, longestName} {
		for _, plugins := range []int{1, 8, 40} {
			for _, pluginNameLength := range []int{1, 30, 2000} {
				record := Record{
					PodUID: uuid.NewUUID(), Profile: strings.Repeat("p", nameLength), Revision: "1a2b3c4d", Method: Scored,
					Nodes: NodeCounts{math.MaxInt32, math.MaxInt32, math.MaxInt32},
					Node:  strings.Repeat("a", nameLength), RunnerUp: strings.Repeat("b", nameLength), Scores: map[string]Scores{},
				}
				// Each plugin is further ahead, or further behind, than the one before.
				var decider string
				for i := range int64(plugins) {
					name, lead := fmt.Sprint(strings.Repeat("<", pluginNameLength), i), i+1
					if (int64(plugins)-i)%2 == 0 {
						lead = -lead
					}
					record.Scores[name], decider = Scores{1e15 + lead, 1e15}, name
				}
				checkFits(t, record, decider)
				checkFits(t, record.Reduced(), decider)
			}
		}
	}

	long := strings.Repeat("x", longestName)
	batched := Record{PodUID: uuid.NewUUID(), Profile: long, Revision: "1a2b3c4d", Method: Batched, Nodes: NodeCounts{math.MaxInt32, 1, 1}, Node: long, RankedFor: long}
	if _, err := batched.Encode(); err != nil {
		t.Error(err)
	}
}

func TestDecodeRefusesWhatNoSchedulerWrites(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(valid, old, replacement, 1) }
	for annotation, want := range map[string]string{
		"":                                       "not a record in JSON",
		valid[:40]:                               "not a record in JSON",
		"[]":                                     "not a record in JSON",
		with("80", "1e99"):                       "not a record in JSON",
		"null":                                   "lacks podUID",
		strings.Repeat("[", 200_000):             "it has 200000 bytes",
		with("Scored", "Guessed"):                `method "Guessed" is unknown`,
		with(`"feasible":3`, `"feasible":-3`):    "counts are impossible",
		with(`"feasible":3`, `"feasible":1`):     "counts are impossible",
		with(`"total":5`, `"total":2`):           "counts are impossible",
		with(`"runnerUp":"b"`, `"runnerUp":"a"`): "lacks a runner-up",
		with("80", "20"):                         "runner-up has the higher total",
		with(`"runnerUp":"b",`, ""):              "lacks a runner-up",
		with(`"scores"`, `"otherDifferences":1,"scores"`):                                           "mixes the fields",
		strings.Replace(reduced, ":30", ":5", 1):                                                    "runner-up has the higher total",
		strings.Replace(reduced, ":30", ":10", 1):                                                   "tied nodes",
		strings.NewReplacer("Scored", "Nominated", `"feasible":3`, `"feasible":1`).Replace(reduced): "it has scores, but its method is Nominated",
		with("80", "60"): "tied nodes",
		with(`"node":"a"`, `"node":"a","tied":2`):                                               "tied nodes",
		strings.NewReplacer("Scored", "Batched", `"feasible":3`, `"feasible":1`).Replace(valid): "it has scores, but its method is Batched",
	} {
		if _, err := Decode(annotation); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.300s: got %v, want %q", annotation, err, want)
		}
	}
}

func TestALargeRecordLosesItsFiltersAndPrediction(t *testing.T) {
	record := Record{
		PodUID: "u", Profile: "packer", Method: OnlyFeasible, Nodes: NodeCounts{2, 2, 1}, Node: "a",
		RejectedBy: map[string]int{strings.Repeat("a", MaxSize): 1}, Prediction: &Prediction{Source: FromHistory},
	}
	encoded, err := record.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if got := mustDecode(t, encoded); got.RejectedBy != nil || got.Prediction != nil {
		t.Errorf("got %s", encoded)
	}
}
