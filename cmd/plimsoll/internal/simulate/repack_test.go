package simulate

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
)

// ownedPod is a running pod. Its owner is written as Kind/name.
func ownedPod(name, owner, nodeName, cpu, metadata, fields string) string {
	kind, ownerName, _ := strings.Cut(owner, "/")
	return pod(fmt.Sprintf("name: %s, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: u, controller: true}], %s",
		name, kind, ownerName, metadata), cpu, "nodeName: "+nodeName+", "+fields)
}

// replica is a running pod of the Deployment whose name comes before the dash.
func replica(name, nodeName, cpu, fields string) string {
	app, _, _ := strings.Cut(name, "-")
	return ownedPod(name, "ReplicaSet/"+app+"-abc", nodeName, cpu, "labels: {app: "+app+", pod-template-hash: abc}", fields)
}

func freed(o Outcome) string {
	var names []string
	for _, node := range o.FreedNodes {
		names = append(names, node.Name)
	}
	return strings.Join(names, " ")
}

func boundVolume(key, value string) []string {
	return []string{
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk}}`,
		fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {local: {path: /d},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}`, key, value),
	}
}

func budgetFor(app, spec string) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, %s}}", app, spec)
}

// limits gives each limit as "Reason=nodes[workloads]".
func limits(result *Result) string {
	var all []string
	for _, limit := range result.Repack.Limits {
		all = append(all, fmt.Sprintf("%s=%d%v", limit.Reason, limit.Nodes, limit.Workloads))
	}
	return strings.Join(all, " ")
}

func hasNote(result *Result, reason NoteReason, part string) bool {
	return slices.ContainsFunc(result.Notes, func(n Note) bool { return n.Reason == reason && strings.Contains(n.Message, part) })
}

func TestRepack(t *testing.T) {
	t.Parallel()
	const (
		claim = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
		apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: x}}}]}}"
		bare  = "Pinned=0[kube-system/Pod/bare]"
	)
	// pair has one pod on a, and one on c.
	pair := func(metadata, fields string, more ...string) []string {
		metadata = "labels: {app: x}, " + metadata
		return append(more, ownedPod("x-0", "StatefulSet/x", "a", "1m", metadata, fields), ownedPod("x-1", "StatefulSet/x", "c", "1m", metadata, fields))
	}
	withStatus := func(pod, status string) string { return strings.TrimSuffix(pod, "}") + ", status: {" + status + "}}" }
	// A bare pod keeps a in use, and draws the others there. Each case adds a pod on c.
	base := []string{node("a", "za"), node("b", "zb"), node("c", "zc"), running("bare", "a", "1"), replica("web-0", "a", "1m", ""), replica("web-1", "b", "1", "")}
	for name, test := range map[string]struct {
		added      []string
		namespaces []string
		// c is freed unless stays is set. limit is then what keeps it in use.
		stays StayReason
		limit string
	}{
		"a StatefulSet's":                   {added: pair("", "")},
		"routed":                            {added: pair("", "schedulerName: default-scheduler")},
		"within a budget":                   {added: pair("", "", budgetFor("x", "maxUnavailable: 1"))},
		"on a volume that both nodes reach": {added: pair("", claim, boundVolume("topology.kubernetes.io/zone", "za, zc")...)},

		"a strict budget":   {added: pair("", "", budgetFor("x", "minAvailable: 100%")), stays: "DisruptionBudget", limit: "DisruptionBudget=1[default/StatefulSet/x]"},
		"a replica is down": {added: pair("", "", withStatus(ownedPod("x-2", "StatefulSet/x", "a", "1m", "", ""), `conditions: [{type: Ready, status: "False"}]`)), stays: "DisruptionBudget", limit: "DisruptionBudget=1[default/StatefulSet/x]"},
		"marked":            {added: pair(`annotations: {karpenter.sh/do-not-disrupt: "true"}`, ""), stays: "DoNotEvict", limit: "DoNotEvict=1[default/StatefulSet/x]"},
		"the last replica":  {added: []string{replica("x-1", "c", "1m", "")}, stays: "LastReplica", limit: "LastReplica=1[default/Deployment/x]"},
		"another scheduler": {added: pair("", "schedulerName: volcano"), stays: "OtherScheduler", limit: "OtherScheduler=1[default/StatefulSet/x]"},
		"of kube-system":    {added: pair("namespace: kube-system", "schedulerName: default-scheduler"), stays: "OtherScheduler", limit: "OtherScheduler=1[kube-system/StatefulSet/x]"},
		"Plimsoll's own":    {added: pair("namespace: plimsoll-system", "schedulerName: default-scheduler"), stays: "OtherScheduler", limit: "OtherScheduler=1[plimsoll-system/StatefulSet/x]"},
		"another namespace": {added: pair("namespace: other", ""), namespaces: []string{"default"}, stays: StayOtherNamespace, limit: "OtherScheduler=1[other/StatefulSet/x]"},
		"kept apart":        {added: pair("", apart), stays: "Spread", limit: "Spread=1[default/StatefulSet/x]"},
		"a Job's":           {added: []string{ownedPod("x", "Job/x", "c", "1m", "", "")}, stays: "Pinned", limit: "Pinned=1[default/Job/x "},
		"local data":        {added: pair("", "volumes: [{name: v, emptyDir: {}}]"), stays: "Pinned", limit: "Pinned=1[default/StatefulSet/x "},
		"a local volume":    {added: pair("", claim, boundVolume("kubernetes.io/hostname", "c")...), stays: "Pinned", limit: "Pinned=1[default/StatefulSet/x "},
		"an unknown volume": {added: pair("", claim), stays: StayUnknownVolume, limit: "Pinned=1[default/StatefulSet/x "},
		"an unknown group":  {added: pair("", "schedulingGroup: {podGroupName: x}"), stays: StayUnknownPodGroup, limit: "Pinned=1[default/StatefulSet/x "},
		"devices":           {added: pair("", "resourceClaims: [{name: gpu, resourceClaimName: gpu}]"), stays: StayDevices, limit: "Pinned=1[default/StatefulSet/x "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The taint keeps b from being a second destination.
			cluster := slices.Concat(test.added, base)
			cluster[slices.Index(cluster, node("b", "zb"))] = strings.Replace(node("b", "zb"), "status:", "spec: {taints: [{key: a, effect: NoSchedule}]}, status:", 1)
			result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{Namespaces: test.namespaces}}.run(t)
			expect(t, "the default scheduler's nodes", result.Default.NodesInUse, 3)
			if test.stays == "" {
				expect(t, "the results", results(result.Profile), "x-1=a web-1=a")
				expect(t, "the freed nodes", freed(result.Profile), "b c")
				expect(t, "the counts", []int{result.Repack.NodesInUse, result.Profile.NodesInUse, result.Repack.Evictions, result.Repack.MovedPods}, []int{3, 1, 2, 2})
				expect(t, "the limits", limits(result), bare)
				expect(t, "the pods at the start", result.Cluster.Pods, 5)
				return
			}
			expect(t, "the freed nodes", freed(result.Profile), "b")
			if !slices.ContainsFunc(result.Repack.Staying, func(s Staying) bool { return s.Reason == test.stays }) || !strings.HasPrefix(limits(result), test.limit) {
				t.Errorf("got the staying pods %v and the limits %s, want %s and %s", result.Repack.Staying, limits(result), test.stays, test.limit)
			}
		})
	}
}

func TestPodsThatKeepNoNodeInUse(t *testing.T) {
	t.Parallel()
	result := scenario{spec: packing, repack: &RepackOptions{}, cluster: []string{
		node("a", "za"), ownedPod("daemon", "DaemonSet/x", "a", "1m", "", ""),
		pod("name: static, annotations: {kubernetes.io/config.mirror: abc}", "1m", "nodeName: a"),
		ownedPod("terminating", "Job/x", "a", "3", `deletionTimestamp: "2020-01-01T00:00:00Z"`, ""),
		strings.TrimSuffix(ownedPod("finished", "Job/x", "a", "3", "", ""), "}") + ", status: {phase: Succeeded}}",
	}}.run(t)
	expect(t, "the counts", []int{result.Repack.NodesInUse, result.Profile.NodesInUse, result.Repack.TerminatingPods}, []int{0, 0, 1})
	expect(t, "the staying pods", result.Repack.Staying, []Staying{{StayDaemonSetOrStatic, 2}})
}

func twoOfThreeNodesSuffice() []string {
	return []string{
		node("a", "za"), node("b", "zb"), node("c", "zc"),
		replica("web-1", "a", "2500m", ""), replica("web-2", "b", "2", ""), replica("api-1", "a", "1m", ""), replica("api-2", "b", "1m", ""), replica("api-3", "c", "1", ""),
	}
}

func TestRepackExplainsAMove(t *testing.T) {
	t.Parallel()
	why := scenario{spec: packing, cluster: twoOfThreeNodesSuffice(), repack: &RepackOptions{}, why: "api"}.run(t).Profile.Why
	expect(t, "the explained pod", why.Pod, Pod{Namespace: "default", Name: "api-3", Workload: "Deployment/api", CurrentNode: "c", Node: "a"})
	expect(t, "the rejections", why.Rejections, []Rejection{{"Rebalancing", "node(s) were not candidates", []string{"c"}}})
	if len(why.Leaders) != 2 || why.Leaders[0].Node != "a" || len(why.Leaders[0].Plugins) < 2 {
		t.Errorf("got the leaders %+v, want a and b with each plugin's score", why.Leaders)
	}
}

func TestRepackWithWorkloads(t *testing.T) {
	t.Parallel()
	s := scenario{spec: packing, cluster: twoOfThreeNodesSuffice(), repack: &RepackOptions{}, workloads: []string{deployment("new", 1, "1", "")}}
	result := s.run(t)
	expect(t, "the results", results(result.Profile), "api-3=a new-0=b")
	expect(t, "the freed nodes", result.Profile.FreedNodes, []FreedNode{{Name: "c", Zone: "zc", MilliCPU: 4000, MemoryBytes: 16 << 30}})
	expect(t, "the workloads at risk", []int{result.Repack.Risk.Workloads, result.Profile.Risk.Workloads}, []int{2, 3})

	s.workloads = []string{deployment("new", 1, "3", "")}
	expect(t, "the freed nodes, with a pod that needs one", freed(s.run(t).Profile), "")
	s.workloads = []string{deployment("api", 1, "5", "")}
	expect(t, "the freed nodes, with api's new pod Pending", freed(s.run(t).Profile), "")
}

func TestRepackNotes(t *testing.T) {
	t.Parallel()
	cluster := append(twoOfThreeNodesSuffice(), running("bare", "a", "1m"))
	s := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}
	expectNotes(t, s.run(t), "Rebalancing: There is no spec.rebalancing in the profile", "MissingObjects: add poddisruptionbudgets", "MissingObjects: add replicasets")
	s.spec, s.cluster = packing+"rebalancing: {}", append(s.cluster, budgetFor("api", "maxUnavailable: 1"), controllerOf("ReplicaSet", "old", "replicas: 0", podSpec("1", "")))
	expectNotes(t, s.run(t))
	s.cluster = append(s.cluster, strings.Replace(node("provisioned", "z"), "labels: {", "labels: {karpenter.sh/nodepool: default, ", 1))
	expectNotes(t, s.run(t), "Rebalancing: The estimate is for NodePools with consolidationPolicy: WhenEmpty")

	s.spec = packing + "extenders: [{urlPrefix: https://extender.example, filterVerb: filter}]"
	if result := s.run(t); result.Repack.Evictions != 0 || !hasNote(result, NoteRebalancing, "the profile cannot rebalance: planning would send pods") {
		t.Errorf("with an extender, got %d evictions and %+v", result.Repack.Evictions, result.Notes)
	}
}

func TestRepackJustAfterARestart(t *testing.T) {
	t.Parallel()
	for started, nodesInUse := range map[string]int{"09:00:00": 1, "09:58:00": 2} {
		var cluster []string
		for _, name := range []string{"a", "b"} {
			pod := strings.TrimSuffix(replica("web-"+name, name, "1500m", ""), "}") + `, status: {startTime: "2020-01-01T` + started + `Z"}}`
			cluster = append(cluster, node(name, "z"), nodeMetrics(name, "100m", "10:00:00"), pod, podMetrics("web-"+name, "100m"))
		}
		result := scenario{spec: loadAware("prediction: Observed") + "\ntopologySpread: {defaultConstraints: []}", cluster: cluster, repack: &RepackOptions{}}.run(t)
		expect(t, started+": nodes in use", result.Profile.NodesInUse, nodesInUse)
		expect(t, started+": a note", hasNote(result, NoteShortHistory, "No usable pod metrics yet"), nodesInUse == 2)
	}
}

func TestRequestsLimitTheSaving(t *testing.T) {
	t.Parallel()
	var cluster []string
	for _, name := range []string{"a", "b", "c"} {
		cluster = append(cluster, node(name, "z"), nodeMetrics(name, "1", "10:00:00"),
			replica("big-"+name, name, "2500m", ""), podMetrics("big-"+name, "200m"),
			replica("small-"+name, name, "500m", ""), podMetrics("small-"+name, "100m"),
			replica("right-"+name, name, "500m", ""), podMetrics("right-"+name, "400m"))
	}
	result := scenario{spec: packing, cluster: append(cluster, podMetrics("big-b", "300m")), repack: &RepackOptions{}}.run(t)
	expect(t, "the limits", limits(result), "Requests=2[default/Deployment/big default/Deployment/small]")
	expect(t, "the nodes, which finding the limits must not change", result.Profile.Occupancy, result.Repack.Nodes)
	expect(t, "the workloads", result.Repack.OverRequested, []OverRequested{
		{"default/Deployment/big", 3, RequestAndPeak{2500, 300}, RequestAndPeak{Requested: 1 << 20}},
		{"default/Deployment/small", 3, RequestAndPeak{500, 100}, RequestAndPeak{Requested: 1 << 20}},
	})
}

func TestWhatLimitsSay(t *testing.T) {
	t.Parallel()
	// Each of three nodes has one pod of web. Without usage there are no metrics.
	repack := func(spec, request, usage, fields string) *Repack {
		var cluster []string
		for _, name := range []string{"a", "b", "c"} {
			if cluster = append(cluster, node(name, "z"), replica("web-"+name, name, request, fields)); usage != "" {
				cluster = append(cluster, nodeMetrics(name, usage, "10:00:00"), podMetrics("web-"+name, usage))
			}
		}
		return scenario{spec: spec, cluster: cluster, repack: &RepackOptions{}}.run(t).Repack
	}
	web := []string{"default/Deployment/web"}
	expect(t, "idle pods", repack(packing, "3", "0", "").Limits, []Limit{{Reason: "Requests", BlockedNodes: 3, Nodes: 2, Workloads: web}})
	expect(t, "no metrics", repack(packing, "3", "", "").Limits, []Limit{{Reason: "Requests", BlockedNodes: 3, Unmeasured: true, Workloads: []string{}}})
	expect(t, "two reasons", repack(packing, "1", "", "schedulerName: volcano, volumes: [{name: v, emptyDir: {}}]").Limits,
		[]Limit{{Reason: "OtherScheduler", BlockedNodes: 3, Workloads: web}, {Reason: "Pinned", BlockedNodes: 3, Workloads: web}})
	byLoad := loadAware("prediction: Observed")
	expect(t, "the nodes at the target, with and without metrics", []int{repack(byLoad, "1m", "1500m", "").BlockedByLoad, repack(byLoad, "1m", "", "").BlockedByLoad}, []int{3, 0})
}

func TestSavedClusters(t *testing.T) {
	t.Parallel()
	const byLoad = "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}\n"
	for name, test := range map[string]struct {
		folder, spec string
		nodesInUse   int
		limit        string
	}{
		"an operator's agents stay": {"repack-moves-node-bound-pods", packing, 3, "Pinned=2[default/DiskAgent/disk-agent-n1 "},
		"replacements are larger":   {"repack-of-resized-pods", byLoad + "topologySpread: {defaultConstraints: []}", 4, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := scenario{spec: test.spec, repack: &RepackOptions{}}.input(t)
			if err := in.Snapshot.ReadFiles([]string{filepath.Join("testdata", test.folder)}, nil, printer.StartProgress(io.Discard)); err != nil {
				t.Fatal(err)
			}
			result, err := Run(t.Context(), in)
			if err != nil {
				t.Fatal(err)
			}
			if result.Profile.NodesInUse != test.nodesInUse || !strings.HasPrefix(limits(result), test.limit) {
				t.Errorf("got %d nodes in use and the limits %s, want %d and %s", result.Profile.NodesInUse, limits(result), test.nodesInUse, test.limit)
			}
		})
	}
}
