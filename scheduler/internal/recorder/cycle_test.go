package recorder_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

// packingPlugins score a node by twice the percentage of its CPU that is requested, and by 300 if it has no soft taint.
const packingPlugins = `
plugins: {score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 2}, {name: TaintToleration, weight: 3}]}}
pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}]}}}]
`

const packing = packingPlugins + "tuning: {recordPlacements: true}\n"

type (
	scores  = map[string]placement.Scores
	starter = func(string, ...runtime.Object) *rig
)

func counts(total, examined, feasible int) placement.NodeCounts {
	return placement.NodeCounts{Total: total, Examined: examined, Feasible: feasible}
}

// unevenNodes are named for how much of their 4 CPUs is requested.
func unevenNodes() []runtime.Object {
	return []runtime.Object{
		fixture.Node("empty"), fixture.Node("full"), fixture.Node("half"), fixture.Node("quarter"),
		pod("on-full", "4", fixture.OnNode("full")), pod("on-half", "2", fixture.OnNode("half")), pod("on-quarter", "1", fixture.OnNode("quarter")),
	}
}

func nominated(node string) fixture.PodOption {
	return func(p *corev1.Pod) { p.Status.NominatedNodeName = node }
}

func expect(t *testing.T, got, want placement.Record) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the record (-want +got):\n%s", diff)
	}
}

var halfBeatsQuarter = placement.Record{Method: placement.Scored, Nodes: counts(4, 4, 3), Node: "half", RunnerUp: "quarter",
	Scores: scores{"NodeResourcesFit": {150, 100}, "TaintToleration": {300, 300}}}

func TestEachKindOfDecision(t *testing.T) {
	for name, tc := range map[string]struct {
		pod  *corev1.Pod
		want placement.Record
	}{
		"scored":                      {pod("new", "1"), halfBeatsQuarter},
		"one feasible node":           {pod("new", "4"), placement.Record{Method: placement.OnlyFeasible, Nodes: counts(4, 4, 1), Node: "empty", RejectedBy: map[string]int{"NodeResourcesFit": 3}}},
		"nominated":                   {pod("new", "1", nominated("empty")), placement.Record{Method: placement.Nominated, Nodes: counts(4, 1, 1), Node: "empty"}},
		"nominated, but full":         {pod("new", "1", nominated("full")), halfBeatsQuarter},
		"nominated, but gone":         {pod("new", "1", nominated("gone")), halfBeatsQuarter},
		"nominated, and another fits": {pod("new", "4", nominated("half")), placement.Record{Method: placement.OnlyFeasible, Nodes: counts(4, 4, 1), Node: "empty", RejectedBy: map[string]int{"NodeResourcesFit": 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			onBothPaths(t, func(t *testing.T, start starter) {
				r := start(packing, unevenNodes()...)
				expect(t, r.recordIn(r.bind(tc.pod)), tc.want)
				if got := r.writes(); !slices.Equal(got, []string{"create pods/binding"}) {
					t.Errorf("got the requests %q, want only the Binding", got)
				}
			})
		})
	}
}

func TestTheScoreThatHoldsASoftDefault(t *testing.T) {
	const spec = `
plugins: {score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 10}, {name: PodTopologySpread, weight: 2}]}}
pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}]}}}]
topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [app]}]}
tuning: {recordPlacements: true}
`
	web := fixture.PodLabel("app", "web")
	onBothPaths(t, func(t *testing.T, start starter) {
		r := start(spec, fixture.Node("empty"), fixture.Node("half"), pod("old", "2", web, fixture.OnNode("half")))
		// It takes three times the plugin's highest score to make up for 500 points.
		expect(t, r.recordIn(r.bind(pod("new", "1", web))), placement.Record{Method: placement.Scored, Nodes: counts(2, 2, 2), Node: "empty", RunnerUp: "half",
			Scores: scores{"NodeResourcesFit": {250, 750}, "PodTopologySpread": {600, 0}}})
	})
}

func TestATieInASampleOfTheNodes(t *testing.T) {
	var nodes []runtime.Object
	for i := range 150 {
		if i%4 == 0 {
			nodes = append(nodes, fixture.Node(fmt.Sprint("tainted-", i), fixture.Taint("avoid", corev1.TaintEffectPreferNoSchedule)))
		} else {
			nodes = append(nodes, fixture.Node(fmt.Sprint("plain-", i)))
		}
	}
	onBothPaths(t, func(t *testing.T, start starter) {
		r := start(packing+"percentageOfNodesToScore: 0", nodes...)
		got := r.recordIn(r.bind(pod("new", "1")))
		// Of any 100 of the nodes, 62 or more are plain.
		if got.Nodes != counts(150, 100, 100) || got.Tied < 62 || got.Scores["TaintToleration"] != (placement.Scores{300, 300}) {
			t.Errorf("got %+v, want a tie among the plain nodes of 100", got)
		}

		r = start(packing, nodes[:5]...)
		if got := r.recordIn(r.bind(pod("new", "1"))); got.Tied != 3 {
			t.Errorf("got %+v, want a tie among the 3 plain nodes", got)
		}
	})
}

func TestTheRecordHasThePrediction(t *testing.T) {
	const spec = "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}\npluginConfig: [{name: TargetLoadPacking, args: {defaultRequestsMultiplier: '1.5', prediction: %s}}]"
	for prediction, source := range map[string]placement.Source{"Observed": placement.FromRequests, "Declared": placement.FromLimits} {
		onBothPaths(t, func(t *testing.T, start starter) {
			r := start(fmt.Sprintf(spec, prediction), unevenNodes()...)
			got := r.recordIn(r.bind(pod("new", "1")))
			if p := got.Prediction; p == nil || p.MilliCPU != 1500 || p.Source != source || !got.NodeWithoutMetrics {
				t.Errorf("got %+v with %+v, want 1500m from %s on a node without metrics", got, p, source)
			}
		})
	}
}

func TestAProfileWithoutScorePlugins(t *testing.T) {
	onBothPaths(t, func(t *testing.T, start starter) {
		r := start(`plugins: {score: {disabled: [{name: "*"}]}}`, fixture.Node("a"), fixture.Node("b"), fixture.Node("c"))
		if got := r.recordIn(r.bind(pod("new", "1"))); got.Method != placement.FirstFeasible || got.Nodes != counts(3, 1, 1) {
			t.Errorf("got %+v, want the first of 3 nodes", got)
		}
	})
}

func TestBatchedDecisions(t *testing.T) {
	for _, fastPath := range []bool{true, false} {
		// Upstream drops a ranking after half a second. In a bubble, the clock moves only while everything waits.
		fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
			r := startRig(ctx, t, profile.BuiltInRegistry(), fastPath, packing+"topologySpread: {defaultConstraints: []}", unevenNodes()...)
			elsewhere := pod("third", "1")
			elsewhere.Namespace = "bank"
			expect(t, r.recordIn(r.bind(pod("first", "1"))), halfBeatsQuarter)
			expect(t, r.recordIn(r.bind(pod("second", "1"))), placement.Record{Method: placement.Batched, Nodes: counts(4, 1, 1), Node: "half", RankedFor: "first"})
			expect(t, r.recordIn(r.bind(elsewhere)), placement.Record{Method: placement.Batched, Nodes: counts(4, 1, 1), Node: "quarter"})
		})
	}
}

// serveExtender filters out the node "half" without a reason, gives the node "empty" 10 and the others 1, and accepts bindings.
func serveExtender(t *testing.T, bound chan<- string) string {
	mux := http.NewServeMux()
	handle := func(verb string, answer func(nodes []string, bindTo string) any) {
		mux.HandleFunc("/"+verb, func(w http.ResponseWriter, r *http.Request) {
			var args struct {
				NodeNames []string
				Node      string
			}
			if err := errors.Join(json.NewDecoder(r.Body).Decode(&args), json.NewEncoder(w).Encode(answer(args.NodeNames, args.Node))); err != nil {
				t.Error(err)
			}
		})
	}
	handle("filter", func(nodes []string, _ string) any {
		return extenderv1.ExtenderFilterResult{NodeNames: new(slices.DeleteFunc(nodes, func(name string) bool { return name == "half" }))}
	})
	handle("score", func(nodes []string, _ string) any {
		var list extenderv1.HostPriorityList
		for _, name := range nodes {
			list = append(list, extenderv1.HostPriority{Host: name, Score: 1 + map[string]int64{"empty": 9}[name]})
		}
		return list
	})
	handle("bind", func(_ []string, node string) any {
		bound <- node
		return extenderv1.ExtenderBindingResult{}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestExtendersAreCountedButNotNamedByAddress(t *testing.T) {
	// Upstream moves the ignorable extender to the end.
	extenders := fmt.Sprintf(`extenders:
- {urlPrefix: %q, prioritizeVerb: score, weight: 2, nodeCacheCapable: true, ignorable: true}
- {urlPrefix: %q, filterVerb: filter, nodeCacheCapable: true}`, serveExtender(t, nil), serveExtender(t, nil))
	r := startRig(t.Context(), t, profile.BuiltInRegistry(), true, packing+extenders, unevenNodes()...)
	expect(t, r.recordIn(r.bind(pod("new", "1"))), placement.Record{Method: placement.Scored, Nodes: counts(4, 4, 2), Node: "empty", RunnerUp: "quarter",
		Scores: scores{"NodeResourcesFit": {50, 100}, "TaintToleration": {300, 300}, "extenders[0]": {200, 20}}})
	expect(t, r.recordIn(r.bind(pod("tied-down", "1", fixture.NodeSelector(corev1.LabelHostname, "quarter")))),
		placement.Record{Method: placement.OnlyFeasible, Nodes: counts(4, 4, 1), Node: "quarter", RejectedBy: map[string]int{"NodeAffinity": 3}})
}
