package simulate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	mostAllocated = "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]\n"
	packsTo70     = "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}\npluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70}}]\n"
	softZone      = "{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}"
)

func spreading(constraints ...string) string {
	return "topologySpread: {defaultConstraints: [" + strings.Join(constraints, ", ") + "]}\n"
}

// guaranteed returns a Deployment whose limits are its requests, so that every prediction of its load is the same.
func guaranteed(name string, replicas, milliCPU int, fields string) string {
	return strings.Replace(deployment(name, replicas, fmt.Sprint(milliCPU, "m"), fields), "requests:", "limits:", 1)
}

// zonesOf returns that many nodes in the zones a, b and so on. They are named a0, a1, b0.
func zonesOf(sizes ...int) (nodes []string) {
	for i, size := range sizes {
		for zone, n := string(rune('a'+i)), 0; n < size; n++ {
			nodes = append(nodes, node(fmt.Sprint(zone, n), zone))
		}
	}
	return nodes
}

// placedPerNode and placedPerZone count the pods whose names have a prefix, on the nodes of zonesOf.
func placedPerNode(o Outcome, prefix string) map[string]int {
	counts := map[string]int{}
	for _, pod := range o.Pods {
		if strings.HasPrefix(pod.Name, prefix) && pod.Node != "" {
			counts[pod.Node]++
		}
	}
	return counts
}

func placedPerZone(o Outcome, prefix string) (counts [3]int) {
	for node, count := range placedPerNode(o, prefix) {
		counts[node[0]-'a'] += count
	}
	return counts
}

func TestShortProfilesPackAndKeepReplicasApart(t *testing.T) {
	t.Parallel()
	cluster := zonesOf(50, 50, 50)
	for zone := range 3 {
		for n := range 50 {
			cluster = append(cluster, nodeMetrics(fmt.Sprintf("%c%d", 'a'+zone, n), "0", "10:00:00"))
		}
	}
	for name, test := range map[string]struct {
		spec string
		// milliCPU is how far the profile fills a node.
		milliCPU int
	}{
		"only TargetLoadPacking": {"plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}", 1600},
		"only MostAllocated":     {mostAllocated, 4000},
		"the guides' profile": {`
plugins:
  multiPoint:
    enabled: [{name: TargetLoadPacking}]
    disabled: [{name: NodeResourcesLeastAllocated}, {name: NodeResourcesBalancedAllocation}]
pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70}}]`, 2800},
	} {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(name, "/seed=", seed), func(t *testing.T) {
				t.Parallel()
				random, replicas, total := rand.New(rand.NewPCG(seed, 0)), []int{1, 2, 3, 4, 6, 8, 9, 12, 20, 30, 45}, 0
				random.Shuffle(len(replicas), func(i, j int) { replicas[i], replicas[j] = replicas[j], replicas[i] })
				var workloads []string
				for i, count := range replicas {
					milliCPU := []int{100, 200, 400, 800}[random.IntN(4)]
					workloads, total = append(workloads, guaranteed(fmt.Sprint("w", i), count, milliCPU, "")), total+count*milliCPU
				}
				outcome := scenario{spec: test.spec, cluster: cluster, workloads: workloads, seed: seed}.run(t).Profile

				expect(t, "the pending pods", outcome.Pending, 0)
				used, least := len(placedPerNode(outcome, "")), (total+test.milliCPU-1)/test.milliCPU
				if t.Logf("%d nodes, where the least possible is %d", used, least); used > least+3 {
					t.Error("want at most 3 nodes more than the least possible")
				}
				for i, count := range replicas {
					prefix := fmt.Sprint("w", i, "-")
					if onNodes := placedPerNode(outcome, prefix); slices.Max(slices.Collect(maps.Values(onNodes))) > (count+3)/4 {
						t.Errorf("a node has more than a quarter of %d replicas: %v", count, onNodes)
					}
					if zones := placedPerZone(outcome, prefix); slices.Max(zones[:])-slices.Min(zones[:]) > 1 {
						t.Errorf("the zones have %v of %d replicas", zones, count)
					}
				}
			})
		}
	}
}

func TestWhichPodsAProfileThatPacksKeepsApart(t *testing.T) {
	t.Parallel()
	const ownConstraint = "topologySpreadConstraints: [{maxSkew: 99, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	for name, test := range map[string]struct {
		spec, workload string
		nodes          int
	}{
		"a Deployment's, on no more nodes than its size needs": {"", deployment("web", 9, "100m", ""), 3},
		"a larger Deployment's":                                {"", deployment("web", 12, "100m", ""), 6},
		"a StatefulSet's":                                      {"", controllerOf("StatefulSet", "web", "replicas: 9", podSpec("100m", "")), 3},
		"not a Job's":                                          {"", controllerOf("Job", "web", "parallelism: 9", podSpec("100m", "restartPolicy: Never")), 1},
		"not those with constraints of their own":              {"", deployment("web", 9, "100m", ownConstraint), 1},
		"none, with an empty list":                             {spreading(), deployment("web", 9, "100m", ""), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := scenario{spec: mostAllocated + test.spec, cluster: zonesOf(4, 4, 4), workloads: []string{test.workload}}.run(t).Profile
			expect(t, "the nodes in use", len(placedPerNode(outcome, "")), test.nodes)
		})
	}
}

func TestSoftDefaultsHoldTheirMaxSkew(t *testing.T) {
	t.Parallel()
	const (
		prefersZoneA = `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
  {weight: 1, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}}]}}`
		prefersOwnNode = `affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
  {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}}]}}`
		heavyFit    = "plugins: {score: {enabled: [{name: NodeResourcesFit, weight: 100}]}}\n"
		heavySpread = "plugins: {score: {enabled: [{name: PodTopologySpread, weight: 100}]}}\n"
		avoidsGPUs  = `
plugins: {score: {enabled: [{name: ScarceResourceAvoidance}]}}
pluginConfig:
- {name: ScarceResourceAvoidance, args: {resources: [nvidia.com/gpu]}}
- {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}`
	)
	loads := func(a, b, c string) []string {
		return append(zonesOf(1, 1, 1), nodeMetrics("a0", a, "10:00:00"), nodeMetrics("b0", b, "10:00:00"), nodeMetrics("c0", c, "10:00:00"))
	}
	withC0 := func(old, replacement string) []string {
		return append(zonesOf(6, 2), strings.Replace(node("c0", "c"), old, replacement, 1))
	}
	full, tainted := append(zonesOf(6, 2, 1), running("big", "c0", "3800m")), withC0("status:", "spec: {taints: [{key: drained, effect: NoSchedule}]}, status:")
	skewOf := func(skew string) string { return strings.Replace(softZone, "1", skew, 1) }

	for name, test := range map[string]struct {
		spec    string
		cluster []string
		fields  string
		want    [3]int
	}{
		"against LeastAllocated":            {spreading(softZone), zonesOf(6, 2, 1), "", [3]int{10, 10, 10}},
		"against any weight":                {spreading(softZone) + heavyFit, zonesOf(6, 2, 1), "", [3]int{10, 10, 10}},
		"against MostAllocated":             {spreading(softZone) + mostAllocated, zonesOf(6, 2, 1), "", [3]int{10, 10, 10}},
		"without the fast path":             {spreading(softZone) + "tuning: {fastPath: false}", zonesOf(6, 2, 1), "", [3]int{10, 10, 10}},
		"where a sample misses a zone":      {spreading(softZone), zonesOf(300, 100, 1), "", [3]int{10, 10, 10}},
		"and leave the rest to the scorers": {spreading(skewOf("30")), zonesOf(6, 3, 1), "", [3]int{18, 9, 3}},
		"but leave no pod Pending":          {spreading(softZone), full, "", [3]int{14, 14, 2}},
		"among the zones without taints":    {spreading(skewOf("6")), tainted, "", [3]int{18, 12, 0}},
		"among all zones, with Ignore":      {spreading(strings.Replace(skewOf("6"), "}", ", nodeTaintsPolicy: Ignore}", 1)), tainted, "", [3]int{15, 15, 0}},

		"but give a zone's only node a quarter":     {mostAllocated, zonesOf(6, 6, 1), "", [3]int{11, 11, 8}},
		"but take no node past a load target":       {spreading(softZone) + packsTo70, loads("0", "0", "2600m"), "", [3]int{14, 14, 2}},
		"nor does the default for packing":          {packsTo70, loads("0", "0", "3500m"), "", [3]int{15, 15, 0}},
		"if every node is past the target":          {packsTo70, loads("2900m", "2900m", "3000m"), "", [3]int{10, 10, 10}},
		"but not against the pod's preference":      {mostAllocated, zonesOf(6, 2, 1), prefersZoneA, [3]int{30, 0, 0}},
		"unless their weight outweighs it":          {spreading(softZone) + heavySpread, zonesOf(6, 2, 1), prefersZoneA, [3]int{10, 10, 10}},
		"among the nodes that meet a preference":    {mostAllocated, zonesOf(40, 20, 10), prefersOwnNode, [3]int{10, 10, 10}},
		"but not against a PreferNoSchedule taint":  {mostAllocated, withC0("status:", "spec: {taints: [{key: unneeded, effect: PreferNoSchedule}]}, status:"), "", [3]int{15, 15, 0}},
		"nor against a plugin that is a preference": {avoidsGPUs, withC0("pods:", `nvidia.com/gpu: "8", pods:`), "", [3]int{15, 15, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := scenario{spec: test.spec, cluster: test.cluster, workloads: []string{guaranteed("web", 30, 100, test.fields)}}.run(t).Profile
			expect(t, "the pods in each zone", placedPerZone(outcome, ""), test.want)
		})
	}
}

func TestASoftHostConstraintPacksUpToItsMaxSkew(t *testing.T) {
	t.Parallel()
	result := scenario{
		spec:    mostAllocated + spreading("{maxSkew: 3, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}"),
		cluster: zonesOf(20), workloads: []string{deployment("web", 12, "100m", "")},
	}.run(t)
	expect(t, "the pods on each node", slices.Collect(maps.Values(placedPerNode(result.Profile, ""))), []int{3, 3, 3, 3})
	expect(t, "the warnings", len(result.Warnings), 0)
}

func TestAListInPluginConfigKeepsUpstreamsScoring(t *testing.T) {
	t.Parallel()
	outcome := scenario{
		spec: "plugins: {score: {enabled: [{name: NodeResourcesFit, weight: 100}]}}\n" +
			"pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [" + softZone + "]}}]",
		cluster: zonesOf(6, 2, 1), workloads: []string{deployment("web", 27, "400m", "")},
	}.run(t).Profile
	expect(t, "the pods in each zone", placedPerZone(outcome, ""), [3]int{18, 6, 3})
}
