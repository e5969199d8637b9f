package simulate

import (
	"fmt"
	"strings"
	"testing"
)

// thinlySpread has nine nodes in three zones. Each node has one pod of web, and three such pods fit on a node.
func thinlySpread(more ...string) []string {
	for i := range 9 {
		name := fmt.Sprintf("%c%d", 'a'+i/3, i%3)
		more = append(more, node(name, "z"+name[:1]), replica("web-"+name, name, "1100m", ""))
	}
	return more
}

const evenOverZones = mostAllocated + "topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]}"

func TestRisk(t *testing.T) {
	t.Parallel()
	cluster := thinlySpread(budgetFor("web", "maxUnavailable: 2"), replica("db-1", "a0", "1m", ""))
	result := scenario{spec: evenOverZones, cluster: cluster, repack: &RepackOptions{}}.run(t)
	expect(t, "the nodes in use", result.Profile.NodesInUse, 3)
	db, web := []string{"default/Deployment/db"}, []string{"default/web"}
	expect(t, "the risk now", result.Repack.Risk, &Risk{
		Workloads: 2, WorkloadsOnOneNode: []string{},
		Node: WorstLoss{WorkloadsDown: Worst{1, "a0", db}},
		Zone: &WorstLoss{WorkloadsDown: Worst{1, "za", db}, BudgetsBroken: Worst{1, "za", web}},
	})
	expect(t, "the risk afterwards", result.Profile.Risk, &Risk{
		Workloads: 2, WorkloadsOnOneNode: []string{},
		Node: WorstLoss{Worst{1, "a0", db}, Worst{1, "a0", web}, Worst{Count: 3, Lost: "a0"}},
		Zone: &WorstLoss{Worst{1, "za", db}, Worst{1, "za", web}, Worst{Count: 3, Lost: "za"}},
		// One node takes a zone's pods, but may be in the zone that is lost.
		Keep: []KeptNodes{{"za", 1, []string{"a1"}}, {"zb", 1, []string{"b0"}}},
	})
}

// TestRiskOfALargeCluster has more pods than are scored. Full nodes in three zones run web, and one pod of db is pinned.
func TestRiskOfALargeCluster(t *testing.T) {
	t.Parallel()
	const perNode, nodesInUse = 100, 21
	const hardSpread = mostAllocated + "topologySpread: {defaultConstraints: [{maxSkew: 800, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}"
	cluster := []string{replica("db-1", "a0", "0", "nodeSelector: {kubernetes.io/hostname: a0}")}
	for i := range 2 * nodesInUse {
		name := fmt.Sprintf("%c%d", 'a'+i%3, i/3)
		cluster = append(cluster, node(name, "z"+name[:1]))
		for n := 0; n < perNode && i < nodesInUse; n++ {
			cluster = append(cluster, replica(fmt.Sprint("web-", name, n), name, "40m", ""))
		}
	}
	result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t)
	risk, kept := result.Profile.Risk, 0
	for _, zone := range risk.Keep {
		kept += zone.Nodes
	}
	expect(t, "Pending now", result.Repack.Risk.Zone.PodsPending, Worst{Count: 1, Lost: "za"})
	expect(t, "Pending afterwards", []int{risk.Zone.PodsPending.Count, risk.Node.PodsPending.Count, risk.PendingWithAllNodes}, []int{701, 101, 1})
	expect(t, "the nodes to keep, so that any two zones have seven", kept, 11)

	// The lost zone has no pod, so each of the others may take only 100 more.
	result = scenario{spec: hardSpread, cluster: cluster, repack: &RepackOptions{}}.run(t)
	expect(t, "Pending with a hard default", result.Repack.Risk.Zone.PodsPending.Count, 501)
}

func TestRiskTellsApartThePodsOfOneOwner(t *testing.T) {
	t.Parallel()
	for name, filler := range map[string]int{"scored": 0, "first fit": maxPodsToScore} {
		// Only ray-0 and the resized web-0 fit on no other node.
		cluster := []string{node("a", "za"), node("b", "zb"), running("busy", "b", "3"),
			ownedPod("ray-0", "RayCluster/ray", "a", "1m", "", "nodeSelector: {kubernetes.io/hostname: a}"), replica("web-0", "a", "2", "")}
		for i := range 10 {
			cluster = append(cluster, ownedPod(fmt.Sprint("ray-", i+1), "RayCluster/ray", "a", "1m", "", ""), replica(fmt.Sprint("web-", i+1), "a", "1m", ""))
		}
		for i := range filler {
			cluster = append(cluster, running(fmt.Sprint("filler-", i), fmt.Sprint("full-", i/110), "0"))
			if i%110 == 0 {
				cluster = append(cluster, strings.Replace(node(fmt.Sprint("full-", i/110), "zb"), `cpu: "4"`, `cpu: "1"`, 1))
			}
		}
		risk := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t).Repack.Risk
		expect(t, name, risk.Zone.PodsPending, Worst{Count: 2, Lost: "za"})
	}
}

func TestNoKeptNodeHelpsAPinnedPod(t *testing.T) {
	t.Parallel()
	cluster := []string{node("a", "z"), node("spare", "z"), replica("db-1", "a", "1", "nodeSelector: {kubernetes.io/hostname: a}")}
	risk := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t).Profile.Risk
	if risk.PendingWithAllNodes != 1 || len(risk.Keep) > 0 || risk.Zone != nil {
		t.Errorf("got %+v, want one pod Pending anyway, no node to keep and no zone", risk)
	}
}

func TestOnlyReplicatedWorkloadsCountAsOnOneNode(t *testing.T) {
	t.Parallel()
	cluster := []string{node("a", "z"), replica("db-1", "a", "1m", ""), replica("web-1", "a", "1m", ""), replica("web-2", "a", "1m", "")}
	risk := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t).Repack.Risk
	expect(t, "the workloads", risk.WorkloadsOnOneNode, []string{"default/Deployment/web"})
}

func TestLostNodesStayButRunNoPod(t *testing.T) {
	t.Parallel()
	for name, fields := range map[string]string{
		"a hard spread constraint": "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]",
		"every taint is tolerated": "tolerations: [{operator: Exists}], resources: {requests: {cpu: 3}}",
	} {
		s := scenario{spec: packing, lose: "topology.kubernetes.io/zone=za"}
		for _, n := range []string{"a", "b", "c"} {
			s.cluster = append(s.cluster, node(n, "z"+n), replica("web-"+n, n, "1", fields))
		}
		expect(t, name+": Pending after the loss", s.run(t).Profile.Pending, 1)
		s.lose, s.repack = "", &RepackOptions{}
		result := s.run(t)
		expect(t, name+": Pending in the risk", []int{result.Repack.Risk.Zone.PodsPending.Count, result.Profile.Risk.PendingWithAllNodes}, []int{1, 1})
		expect(t, name+": the nodes, which the risk must not change", result.Profile.Occupancy, result.Repack.Nodes)
	}
}

func TestBudgetsCountOnlyReadyPods(t *testing.T) {
	t.Parallel()
	unready := strings.TrimSuffix(replica("web-c", "c", "1m", ""), "}") + `, status: {conditions: [{type: Ready, status: "False"}]}}`
	for _, spec := range []string{"minAvailable: 2", "maxUnavailable: 1"} {
		for _, third := range []string{unready, replica("web-c", `""`, "1m", "")} {
			cluster := []string{node("a", "za"), node("b", "zb"), node("c", "zc"), replica("web-a", "a", "1m", ""), replica("web-b", "b", "1m", ""), third, budgetFor("web", spec)}
			for lost, broken := range map[string][]string{"a": {"default/web"}, "c": {}} {
				loss := scenario{spec: packing, cluster: cluster, lose: "kubernetes.io/hostname=" + lost}.run(t).Profile.Loss
				expect(t, spec+", without "+lost, loss.BudgetsBroken, broken)
			}
		}
	}
}

func TestRequestsBeforeLeaveOutMovedPods(t *testing.T) {
	t.Parallel()
	// Rebalancing empties c, and then only c has the resources for the new pod.
	s := scenario{spec: packing, cluster: twoOfThreeNodesSuffice(), repack: &RepackOptions{}, workloads: []string{deployment("new", 1, "3", "")}}
	nodes := s.run(t).Profile.Nodes
	expect(t, "the CPU of c", nodes[len(nodes)-1].MilliCPU, Requests{Before: 0, After: 3000, Allocatable: 4000})
}

func TestLose(t *testing.T) {
	t.Parallel()
	const zoneA = "topology.kubernetes.io/zone=za"
	cluster := thinlySpread(budgetFor("web", "minAvailable: 7"), running("bare", "a0", "1m"), ownedPod("daemon", "DaemonSet/x", "a0", "1m", "", ""),
		replica("db-1", "a1", "1m", "nodeSelector: {topology.kubernetes.io/zone: za}"))
	s := scenario{spec: evenOverZones, cluster: cluster, lose: zoneA, why: "db"}
	result := s.run(t)
	expect(t, "the loss", result.Profile.Loss, &Loss{
		Nodes: []string{"a0", "a1", "a2"}, Pods: 5, NotReplaced: 1,
		WorkloadsDown: []string{"default/Deployment/db", "kube-system/Pod/bare"}, BudgetsBroken: []string{"default/web"},
	})
	expect(t, "the cluster at the start", result.Cluster, ClusterSize{Nodes: 9, Pods: 12})
	for _, o := range []Outcome{result.Profile, result.Default} {
		expect(t, o.Scheduler+": placed and Pending", []int{o.Placed, o.Pending, o.NodesInUse}, []int{3, 1, 6})
		expect(t, o.Scheduler+": the explained pod", []string{o.Why.Pod.CurrentNode, o.Why.Rejections[0].Plugin}, []string{"a1", "NodeAffinity"})
	}

	s.workloads = []string{deployment("web", 1, "5", "")}
	expect(t, "the nodes that a stuck rollout keeps in use", s.run(t).Profile.NodesInUse, 6)

	s.repack, s.workloads = &RepackOptions{}, nil
	s.cluster, s.why = thinlySpread(), ""
	result = s.run(t)
	expect(t, "Pending, once the freed nodes are gone too", []int{result.Profile.Pending, result.Default.Pending}, []int{3, 0})
	expect(t, "the freed nodes, none of them lost", len(result.Profile.FreedNodes), 4)

	s.lose = "zone=za"
	if _, err := Run(t.Context(), s.input(t)); !strings.Contains(fmt.Sprint(err), `--lose: no node matches "zone=za"`) {
		t.Errorf("got the error %v", err)
	}
}
