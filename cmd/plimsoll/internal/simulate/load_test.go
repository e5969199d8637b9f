package simulate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// loadAware scores by measured CPU load alone, with a target of 50%. Unless args choose a prediction, pods are predicted at their requests.
func loadAware(args string) string {
	if !strings.Contains(args, "prediction") {
		args = "prediction: Declared, " + args
	}
	return `
plugins:
  multiPoint: {enabled: [{name: TargetLoadPacking}]}
  score: {disabled: [{name: "*"}], enabled: [{name: TargetLoadPacking}]}
pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 50, targetMemoryUtilization: 0, defaultRequestsMultiplier: "1", ` + args + `}}]`
}

func nodeMetrics(name, cpu, clock string) string {
	return fmt.Sprintf(`{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: %s},
  timestamp: "2020-01-01T%sZ", window: 20s, usage: {cpu: %s}}`, name, clock, cpu)
}

func TestSavedLoad(t *testing.T) {
	t.Parallel()
	// By requests the nodes are at 50%, 25% and 12.5%; as measured, long ago, at 5%, 90% and 25%.
	a, b, c := nodeMetrics("a", "200m", "10:00:00"), nodeMetrics("b", "3600m", "10:00:00"), nodeMetrics("c", "1000m", "10:00:00")
	justStarted := strings.TrimSuffix(running("new", "c", "1"), "}") + `, status: {phase: Running, startTime: "2020-01-01T09:59:55Z"}}`
	const replica = `{apiVersion: v1, kind: Pod, metadata: {name: old, labels: {pod-template-hash: abc},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, uid: u, controller: true}]},
  spec: {nodeName: c, containers: [{name: c, image: i, resources: {requests: {cpu: 500m}}}]}}`
	const replicaMetrics = `{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: old},
  timestamp: "2020-01-01T10:00:00Z", window: 20s, containers: [{name: c, usage: {cpu: 100m, memory: 1Mi}}]}`
	for name, test := range map[string]struct {
		args    string
		cluster []string
		results string
		notes   []string
	}{
		"new pods count at once":     {"", threeNodes(a, b, c), "web-0=c web-1=c web-2=a", nil},
		"so does one that is unseen": {"", threeNodes(a, b, c, justStarted), "web-0=a web-1=a web-2=a", nil},
		"no metrics":                 {"", threeNodes(), "web-0=b web-1=b web-2=c", []string{"Load: There are no node metrics"}},
		"one is stale": {
			"", threeNodes(a, nodeMetrics("b", "3600m", "09:00:00"), nodeMetrics("c", "3600m", "10:00:00")), "web-0=a web-1=a web-2=a",
			[]string{"Load: metrics for 2 of 3 nodes; none for b"},
		},
		"of another cluster": {
			"", threeNodes(nodeMetrics("x", "1", "10:00:00")), "web-0=b web-1=b web-2=c", []string{"Load: no saved NodeMetrics has the name of a node"},
		},
		"ceiling": {"maxUtilization: 50", threeNodes(nodeMetrics("a", "2000m", "10:00:00"), b, c), "web-0=c web-1=c web-2=Unschedulable", nil},
		// The running pod of web has half of c's requests, so half of c's load leaves with it.
		"observed, without pod metrics": {
			"prediction: Observed", threeNodes(a, b, c, replica), "web-0=c web-1=c web-2=c",
			[]string{"ReplacedPods: taken out", "Load: No pod metrics for 1 pod taken out", "Load: no pod metrics, so"},
		},
		// The running pod of web uses 100m, so its three successors fit under the target of one node.
		"observed": {
			"prediction: Observed", threeNodes(a, b, c, replica, replicaMetrics), "web-0=c web-1=c web-2=c",
			[]string{"ReplacedPods: taken out", "Load: no pod metrics for a, b"},
		},
		"another source": {
			"watcherAddress: http://127.0.0.1:1", threeNodes(a, b, c), "web-0=c web-1=c web-2=a", []string{"Load: not from the source that the profile names"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{spec: loadAware(test.args), cluster: test.cluster, workloads: []string{deployment("web", 3, "500m", "")}}.run(t)
			expect(t, "the results", results(result.Profile), test.results)
			expectNotes(t, result, test.notes...)
		})
	}
}

func TestMeasuredLoad(t *testing.T) {
	t.Parallel()
	measured := func(load *dryrun.Load) *Result {
		in := scenario{spec: loadAware(""), cluster: threeNodes(), workloads: []string{deployment("web", 1, "500m", "")}}.input(t)
		in.Snapshot.Measured, load.Time = load, time.Now()
		result, err := Run(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	at := func(percent float64) dryrun.NodeSample {
		return dryrun.NodeSample{Percent: percent, Time: time.Now(), Since: time.Now()}
	}
	result := measured(&dryrun.Load{Nodes: map[string]dryrun.NodeSample{"a": at(30), "b": at(90), "c": at(5)}})
	expect(t, "with metrics", results(result.Profile), "web-0=a")
	expectNotes(t, result)

	result = measured(&dryrun.Load{NodesErr: errors.New("install metrics-server")})
	expect(t, "without metrics", results(result.Profile), "web-0=b")
	expectNotes(t, result, "Load: from the pods' requests: install metrics-server.")
}

func podMetrics(name, cpu string) string {
	return fmt.Sprintf(`{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: %s},
  timestamp: "2020-01-01T10:00:00Z", window: 20s, containers: [{name: c, usage: {cpu: %s}}]}`, name, cpu)
}

func TestLoadLeavesWithReplacedPods(t *testing.T) {
	t.Parallel()
	// Each node is at 45%: 5% of its own, and two pods that use 800m each. No further pod fits under the maximum.
	var nodes, pods []string
	for _, name := range []string{"a", "b"} {
		nodes = append(nodes, node(name, "z"), nodeMetrics(name, "1800m", "10:00:00"))
		for _, pod := range []string{"web-" + name + "1", "web-" + name + "2"} {
			nodes, pods = append(nodes, replica(pod, name, "800m", "")), append(pods, podMetrics(pod, "800m"))
		}
	}
	for name, test := range map[string]struct {
		spec    string
		metrics []string
		// cpu is the load that each node is predicted to have.
		cpu  float64
		note string
	}{
		"declared":            {loadAware("maxUtilization: 50"), pods, 45, ""},
		"observed":            {loadAware("maxUtilization: 50, prediction: Observed"), pods, 45, ""},
		"without pod metrics": {loadAware("maxUtilization: 50"), nil, 45, "No pod metrics for 4 pods taken out"},
		// A pod is predicted at 1200m, so a node takes its second only once the first has been measured.
		"overestimated": {strings.Replace(loadAware("maxUtilization: 55"), `"1"`, `"1.5"`, 1), pods, 45, "only after earlier ones had been measured"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{workloads: []string{deployment("web", 4, "800m", "")}}
			s.spec, s.cluster = test.spec, slices.Concat(nodes, test.metrics)
			result := s.run(t)
			expect(t, "the Pending pods", result.Profile.Pending, 0)
			for _, node := range result.Profile.Nodes {
				expect(t, "the load of "+node.Name, node.LoadAfter, &Load{CPUPercent: test.cpu})
			}
			notes := slices.DeleteFunc(result.Notes, func(n Note) bool { return n.Reason != NoteLoad })
			if test.note == "" && len(notes) > 0 || !strings.Contains(fmt.Sprint(notes), test.note) {
				t.Errorf("got the notes %v, want %q", notes, test.note)
			}
		})
	}
}

func TestMetricsOfAnotherCluster(t *testing.T) {
	t.Parallel()
	result := scenario{spec: packing, cluster: threeNodes(nodeMetrics("x", "1", "10:00:00")), workloads: []string{deployment("web", 1, "1", "")}}.run(t)
	expectNotes(t, result, "Load: No load is shown: no usable measurement: no saved NodeMetrics has the name of a node")
}

// Both schedulers read the load, each through its own plugins.
func TestLoadAwareBaseline(t *testing.T) {
	t.Parallel()
	const noSpreading = "\ntopologySpread: {defaultConstraints: []}"
	cluster := []string{
		node("a", "z"), nodeMetrics("a", "1500m", "10:00:00"), replica("web-1", "a", "1800m", ""), podMetrics("web-1", "900m"),
		node("b", "z"), nodeMetrics("b", "300m", "10:00:00"), replica("web-2", "b", "1800m", ""), podMetrics("web-2", "300m"),
	}
	in := scenario{spec: loadAware("prediction: Observed") + noSpreading, cluster: cluster, repack: &RepackOptions{}}.input(t)
	in.Baseline = resolve(t, loadAware("")+noSpreading, nil)
	result, err := Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the profile's results", results(result.Profile), "web-1=b")
	expect(t, "the baseline's results", results(result.Default), "")
	expect(t, "the loads", []*Load{result.Repack.Nodes[0].Load, result.Profile.Occupancy[0].Load, result.Profile.Occupancy[1].Load},
		[]*Load{{CPUPercent: 37.5}, {CPUPercent: 15}, {CPUPercent: 30}})
}

func TestANewWorkloadCountsAtThePluginsPrediction(t *testing.T) {
	t.Parallel()
	s := scenario{cluster: []string{node("a", "z"), nodeMetrics("a", "400m", "10:00:00")}, workloads: []string{deployment("web", 1, "1", "")}}
	for spec, want := range map[string]float64{packing: 35, strings.Replace(loadAware(""), `"1"`, `"1.5"`, 1): 47.5} {
		s.spec = spec
		result := s.run(t)
		expect(t, "both schedulers' loads", []float64{result.Profile.Nodes[0].LoadAfter.CPUPercent, result.Default.Nodes[0].LoadAfter.CPUPercent}, []float64{want, want})
	}
}

// Without pod metrics, a plugin learns of a move only from the next samples of the nodes.
func TestSamplesFollowTheMovedPods(t *testing.T) {
	t.Parallel()
	var cluster []string
	for _, name := range []string{"a", "b", "c", "d"} {
		cluster = append(cluster, node(name, "z"), nodeMetrics(name, "900m", "10:00:00"), replica("web-"+name, name, "900m", ""))
	}
	result := scenario{spec: loadAware("") + "\ntopologySpread: {defaultConstraints: []}", cluster: cluster, repack: &RepackOptions{}}.run(t)
	expect(t, "the nodes in use", result.Profile.NodesInUse, 2)
	for _, node := range result.Profile.Nodes {
		expect(t, "the load of "+node.Name, node.LoadAfter, &Load{CPUPercent: 45})
	}
}
