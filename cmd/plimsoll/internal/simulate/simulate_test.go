package simulate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOutcome(t *testing.T) {
	t.Parallel()
	result := scenario{spec: packing, cluster: threeNodes(), workloads: []string{deployment("web", 3, "1", "")}}.run(t)

	const mi, gi = 1 << 20, 1 << 30
	expect(t, "the cluster", result.Cluster, ClusterSize{Nodes: 3, Pods: 3})
	expect(t, "the profile's outcome", result.Profile, Outcome{
		Scheduler: "trial", Placed: 3, NodesInUse: 3,
		Zones: []Zone{{"za", 1, 2}, {"zb", 1, 1}, {"zc", 1, 0}},
		Nodes: []Node{
			{"a", "za", 2, Requests{2000, 4000, 4000}, Requests{mi, 3 * mi, 16 * gi}, nil, nil},
			{"b", "zb", 1, Requests{1000, 2000, 4000}, Requests{mi, 2 * mi, 16 * gi}, nil, nil},
		},
		Pods: []Pod{
			{"default", "web-0", "Deployment/web", "", "a", nil},
			{"default", "web-1", "Deployment/web", "", "a", nil},
			{"default", "web-2", "Deployment/web", "", "b", nil},
		},
	})
	expect(t, "the default scheduler's placement", results(result.Default), "web-0=c web-1=b web-2=a")
	expectNotes(t, result)
}

func TestSeed(t *testing.T) {
	t.Parallel()
	// Alike nodes tie, and there are more of them than one search reaches.
	names := "{matchFields: [{key: metadata.name, operator: In, values: [n001]}]}, " +
		"{matchFields: [{key: metadata.name, operator: In, values: [n002]}]}, " +
		"{matchFields: [{key: metadata.name, operator: In, values: [n003]}]}"
	workloads := []string{
		deployment("web", 40, "1", ""),
		deployment("named", 8, "100m", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["+names+"]}}}"),
	}
	for name, spec := range map[string]string{"scoring": "", "first fit": `plugins: {score: {disabled: [{name: "*"}]}}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{spec: spec, cluster: manyNodes(300), workloads: workloads, why: "web-7", seed: 5}
			in := s.input(t)
			first := s.run(t)
			for range 3 {
				again, err := Run(t.Context(), in)
				if err != nil {
					t.Fatal(err)
				}
				expect(t, "another run", again, first)
			}
			slices.Reverse(s.cluster)
			expect(t, "a run on the snapshot in reverse", s.run(t), first)

			if s.seed++; results(s.run(t).Default) == results(first.Default) {
				t.Error("another seed broke every tie in the same way")
			}
			if first.Default.Ties < 40 {
				t.Errorf("counted %d ties, want one for each of web's pods", first.Default.Ties)
			}
			for _, pod := range first.Profile.Pods[40:] {
				if !slices.Contains([]string{"n001", "n002", "n003"}, pod.Node) {
					t.Errorf("%s is on %q, which its affinity does not name", pod.Name, pod.Node)
				}
			}
		})
	}
}

func TestEmptyProfileIsTheDefaultScheduler(t *testing.T) {
	t.Parallel()
	result := scenario{cluster: manyNodes(150), workloads: []string{deployment("web", 30, "1", "")}}.run(t)
	expect(t, "the placement", results(result.Profile), results(result.Default))
}

func TestPercentageOfNodesToScore(t *testing.T) {
	t.Parallel()
	result := scenario{spec: "percentageOfNodesToScore: 100", cluster: manyNodes(250), workloads: []string{deployment("web", 1, "1", "")}, why: "web"}.run(t)
	expect(t, "nodes that the profile examined", result.Profile.Why.Examined, 250)
	expect(t, "nodes that the default scheduler examined", result.Default.Why.Examined, 120)
}

func TestSpreadDefaults(t *testing.T) {
	t.Parallel()
	// One node is so much emptier that only spreading takes a pod elsewhere.
	cluster := []string{node("a", "za"), node("b", "zb"), node("c", "zc"), running("on-b", "b", "1"), running("on-c", "c", "1")}
	const hard = "topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}"
	bare := []string{pod("name: p1, labels: {app: p}", "1m", ""), pod("name: p2, labels: {app: p}", "1m", ""), pod("name: p3, labels: {app: p}", "1m", "")}
	const service = "{apiVersion: v1, kind: Service, metadata: {name: p}, spec: {selector: {app: p}, ports: [{port: 80}]}}"
	spread, heaped := []int{1, 1, 1}, []int{3, 0, 0}

	for name, test := range map[string]struct {
		workloads, cluster   []string
		withProfile, builtIn []int
		notes                []string
	}{
		"Deployment":  {workloads: []string{deployment("web", 3, "1m", "")}, withProfile: spread, builtIn: spread},
		"ReplicaSet":  {workloads: []string{controllerOf("ReplicaSet", "web", "replicas: 3", podSpec("1m", ""))}, withProfile: spread, builtIn: spread},
		"StatefulSet": {workloads: []string{controllerOf("StatefulSet", "db", "replicas: 3", podSpec("1m", ""))}, withProfile: spread, builtIn: spread},
		"Job": {
			workloads:   []string{controllerOf("Job", "batch", "parallelism: 3", podSpec("1m", "restartPolicy: Never"))},
			withProfile: spread, builtIn: heaped, notes: []string{"MissingObjects: Job/batch: Default spreading differs if a Service selects the pods; if one does, add services"},
		},
		"pods with their Service":           {workloads: append(slices.Clone(bare), service), withProfile: spread, builtIn: spread},
		"pods of a Service in the snapshot": {workloads: bare, cluster: []string{service}, withProfile: spread, builtIn: spread},
		"pods of no Service": {
			workloads: bare, cluster: []string{strings.ReplaceAll(service, "app: p", "app: other")}, withProfile: heaped, builtIn: heaped,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{spec: hard, cluster: slices.Concat(cluster, test.cluster), workloads: test.workloads}.run(t)
			expect(t, "with the profile", perZone(result.Profile), test.withProfile)
			expect(t, "with the built-in defaults", perZone(result.Default), test.builtIn)
			expectNotes(t, result, test.notes...)
		})
	}
}

func TestExtendersAreNotCalled(t *testing.T) {
	t.Parallel()
	extender := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the extender was called at %s", r.URL)
	}))
	defer extender.Close()
	s := scenario{
		spec: `extenders: [{urlPrefix: "` + extender.URL + `", filterVerb: filter, prioritizeVerb: rank, weight: 1, bindVerb: bind,
  managedResources: [{name: example.com/fpga, ignoredByScheduler: true}]}]`,
		cluster:   threeNodes(),
		workloads: []string{strings.Replace(pod("name: p", "1", ""), "resources: {", "resources: {limits: {example.com/fpga: 1}, ", 1)},
	}
	in := s.input(t)
	before := in.Profile.Effective.DeepCopy()
	result, err := Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the profile, which leaves the resource to its extender", results(result.Profile), "p=c")
	expect(t, "the default scheduler", results(result.Default), "p=Unschedulable")
	expect(t, "the profile's configuration", in.Profile.Effective, before)
	expectNotes(t, result, "Devices: No node offers example.com/fpga", "Extenders: No extender was called")
}

func TestProgressAndCancellation(t *testing.T) {
	t.Parallel()
	in := scenario{cluster: threeNodes(), workloads: []string{deployment("web", 50, "1m", "")}}.input(t)
	var finished atomic.Int32
	in.Progress = func(format string, args ...any) {
		if fmt.Sprintf(format, args...) == "Placing pods: 100%" {
			finished.Add(1)
		}
	}
	if _, err := Run(t.Context(), in); err != nil || finished.Load() != 1 {
		t.Errorf("got %d reports of completion and the error %v, want one and none", finished.Load(), err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in.Progress = func(string, ...any) { cancel() }
	if _, err := Run(ctx, in); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancelled run", err)
	}
}
