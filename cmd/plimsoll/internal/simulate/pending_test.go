package simulate

import (
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

const (
	urgentClass = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}"
	politeClass = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 1000, preemptionPolicy: Never}"
)

func TestPending(t *testing.T) {
	t.Parallel()
	const besideCache = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}"
	for name, test := range map[string]struct {
		workloads []string
		results   string
		// message is the last pod's.
		message string
		notes   []string
	}{
		"too large": {
			workloads: []string{deployment("web", 3, "3", "")},
			results:   "web-0=b web-1=c web-2=Unschedulable", message: "0/3 nodes are available: 3 Insufficient cpu.",
		},
		"gated": {
			workloads: []string{pod("name: p", "1", "schedulingGates: [{name: example.com/quota}]")},
			results:   "p=SchedulingGated", message: "waiting for scheduling gates: [example.com/quota]",
		},
		"a StatefulSet stops at its first Pending pod": {
			workloads: []string{controllerOf("StatefulSet", "db", "replicas: 5", podSpec("3", ""))},
			results:   "db-0=b db-1=c db-2=Unschedulable db-3=NotCreated db-4=NotCreated",
			message:   "its StatefulSet creates it only once db-2 is ready",
		},
		"unless its pods start in parallel": {
			workloads: []string{controllerOf("StatefulSet", "db", "replicas: 4, podManagementPolicy: Parallel", podSpec("3", ""))},
			results:   "db-0=b db-1=c db-2=Unschedulable db-3=Unschedulable", message: "0/3 nodes are available: 3 Insufficient cpu.",
		},
		"tried again once the pod that it needs is placed": {
			workloads: []string{controllerOf("StatefulSet", "db", "replicas: 2", podSpec("100m", besideCache)), deployment("cache", 1, "3100m", "")},
			results:   "db-0=c db-1=c cache-0=c",
		},
		"the higher priority goes first": {
			workloads: []string{urgentClass, pod("name: first", "3500m", ""), pod("name: second", "3500m", "priorityClassName: urgent")},
			results:   "first=Unschedulable second=c",
		},
		"might preempt": {
			workloads: []string{urgentClass, pod("name: p", "4", "priorityClassName: urgent")},
			results:   "p=Unschedulable", message: "0/3 nodes are available: 3 Insufficient cpu.",
			notes: []string{"Preemption: trial may evict", "Preemption: default-scheduler may evict"},
		},
		"never preempts": {
			workloads: []string{politeClass, pod("name: p", "4", "priorityClassName: polite")},
			results:   "p=Unschedulable", message: "0/3 nodes are available: 3 Insufficient cpu.",
		},
		"preemption would not help": {
			workloads: []string{urgentClass, pod("name: p", "1", "priorityClassName: urgent, nodeSelector: {disk: ssd}")},
			results:   "p=Unschedulable", message: "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{spec: packing, cluster: threeNodes(), workloads: test.workloads}.run(t)
			expect(t, "the results", results(result.Profile), test.results)
			message := ""
			if last := result.Profile.Pods[len(result.Profile.Pods)-1]; last.Pending != nil {
				message = last.Pending.Message
			}
			expect(t, "the message", message, test.message)
			expectNotes(t, result, test.notes...)
		})
	}
}

func TestWhy(t *testing.T) {
	t.Parallel()
	cordoned := strings.Replace(node("d", "za"), "status:", "spec: {unschedulable: true}, status:", 1)
	s := scenario{
		spec: `
pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}]}}}]
plugins: {score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 7}, {name: TaintToleration, weight: 2}]}}`,
		cluster:   threeNodes(cordoned),
		workloads: []string{deployment("web", 3, "2500m", "")},
		why:       "default/web-0",
	}
	full, cordon := Rejection{"NodeResourcesFit", "Insufficient cpu", []string{"a"}}, Rejection{"NodeUnschedulable", "node(s) were unschedulable", []string{"d"}}
	expect(t, "a placed pod", s.run(t).Profile.Why, &Decision{
		Pod: Pod{"default", "web-0", "Deployment/web", "", "b", nil}, Examined: 4, Feasible: 2,
		Rejections: []Rejection{full, cordon},
		Leaders: []dryrun.NodeScore{
			{Node: "b", Total: 7*87 + 200, Plugins: []dryrun.PluginScore{{Name: "NodeResourcesFit", Score: 87, Weight: 7}, {Name: "TaintToleration", Score: 100, Weight: 2}}},
			{Node: "c", Total: 7*75 + 200, Plugins: []dryrun.PluginScore{{Name: "NodeResourcesFit", Score: 75, Weight: 7}, {Name: "TaintToleration", Score: 100, Weight: 2}}},
		},
	})

	s.why = "web-2"
	full.Nodes = []string{"a", "b", "c"}
	pending := &Pending{PendingUnschedulable, "0/4 nodes are available: 1 node(s) were unschedulable, 3 Insufficient cpu."}
	expect(t, "a Pending pod", s.run(t).Profile.Why, &Decision{
		Pod: Pod{"default", "web-2", "Deployment/web", "", "", pending}, Examined: 4,
		Rejections: []Rejection{full, cordon}, Leaders: []dryrun.NodeScore{},
	})
}

func TestWhyNamesOnePod(t *testing.T) {
	t.Parallel()
	workloads := []string{deployment("web", 2, "1m", ""), pod("name: p, namespace: x", "1m", ""), pod("name: p, namespace: z", "1m", "")}
	for why, want := range map[string]string{
		"web":   "default/web-0",
		"web-1": "default/web-1",
		"z/p":   "z/p",
		"p":     `"p" could be the pod x/p or z/p; name one of them in full`,
		"web-2": `no pod "web-2" to explain: the workloads make 4 pods, from default/web-0 to z/p`,
	} {
		result, err := Run(t.Context(), scenario{cluster: threeNodes(), workloads: workloads, why: why}.input(t))
		if err != nil {
			expect(t, why, err.Error(), want)
		} else {
			expect(t, why, result.Default.Why.Pod.Namespace+"/"+result.Default.Why.Pod.Name, want)
		}
	}
}
