package simulate

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

func enableGangs(t *testing.T, more ...string) {
	t.Helper()
	gates := featuregates.Gates{"GenericWorkload": true}
	for _, gate := range more {
		gates[gate] = true
	}
	if err := featuregates.Set(gates); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := featuregates.Set(nil); err != nil {
			t.Error(err)
		}
	})
}

// gang returns the PodGroup "g".
func gang(minCount int, fields string) string {
	return fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {schedulingPolicy: {gang: {minCount: %d}}, %s}}`, minCount, fields)
}

const (
	inGang  = "schedulingGroup: {podGroupName: g}, "
	oneZone = "schedulingConstraints: {topology: [{key: topology.kubernetes.io/zone}]}"
)

func TestGangs(t *testing.T) {
	const (
		urgent    = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}`
		isUrgent  = "priorityClassName: urgent"
		noneOfTwo = "w-0=Unschedulable w-1=Unschedulable"
	)
	// Nodes a, b and c have 2, 3 and 3.5 CPUs free.
	for name, tc := range map[string]struct {
		spec, gate         string
		cluster, workloads []string
		// says is part of the message of the gang's last pod.
		want, says string
		notes      []string
	}{
		"that fits": {workloads: []string{gang(2, ""), deployment("w", 2, "3", inGang)}, want: "w-0=b w-1=c"},
		"that does not fit leaves its nodes to others": {
			workloads: []string{pod("name: first", "1", ""), gang(3, ""), deployment("w", 3, "3", inGang), deployment("later", 2, "3", "")},
			want:      "first=a w-0=Unschedulable w-1=Unschedulable w-2=Unschedulable later-0=b later-1=c",
		},
		"with more pods than minCount": {workloads: []string{gang(2, ""), deployment("w", 3, "3", inGang)}, want: "w-0=b w-1=c w-2=Unschedulable"},
		"with too few pods": {
			workloads: []string{gang(3, ""), deployment("w", 2, "1", inGang)},
			want:      "w-0=SchedulingGated w-1=SchedulingGated", says: "waiting for minCount pods",
		},
		"of two workloads with another between": {
			workloads: []string{gang(2, ""), pod("name: head", "3", inGang), pod("name: other", "3", ""), pod("name: worker", "3", inGang)},
			want:      "head=b other=Unschedulable worker=c",
		},
		"with a pod that runs already": {
			cluster:   []string{gang(2, ""), pod("name: old", "1", inGang+"nodeName: a, schedulerName: other")},
			workloads: []string{pod("name: w", "3", inGang)}, want: "w=b",
		},
		"without its PodGroup": {
			workloads: []string{deployment("w", 1, "1", inGang)},
			want:      "w-0=SchedulingGated", says: `PodGroup "g" does not exist`, notes: []string{`MissingObjects: the PodGroup "g"`},
		},
		"with a priority": {
			workloads: []string{urgent, pod("name: first", "3", ""), gang(2, isUrgent), deployment("w", 2, "3", inGang+isUrgent)},
			want:      "first=Unschedulable w-0=b w-1=c",
		},
		"that could preempt": {
			workloads: []string{urgent, gang(2, isUrgent), deployment("w", 2, "4", inGang+isUrgent)},
			want:      noneOfTwo, notes: []string{"Preemption: trial may evict", "Preemption: default-scheduler may evict"},
		},
		"in a profile that disables preemption at postFilter": {
			spec:      "plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}",
			workloads: []string{urgent, gang(2, isUrgent), deployment("w", 2, "4", inGang+isUrgent)},
			want:      noneOfTwo, notes: []string{"Preemption: default-scheduler may evict"},
		},
		"that could preempt, where single pods could not": {
			spec:      "plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}, podGroupPostFilter: {enabled: [{name: DefaultPreemption}]}}",
			workloads: []string{urgent, gang(2, isUrgent), deployment("w", 2, "4", inGang+isUrgent)},
			want:      noneOfTwo, notes: []string{"Preemption: trial may evict", "Preemption: default-scheduler may evict"},
		},
		"in a profile without GangScheduling": {
			spec:      "plugins: {multiPoint: {disabled: [{name: GangScheduling}]}}",
			workloads: []string{gang(2, ""), deployment("w", 2, "1", inGang)},
			want:      noneOfTwo, says: `PodGroup "g" needs the plugin GangScheduling; enable it in SchedulerProfile "trial"`,
		},
		"with a topology and its gate": {
			gate:    "TopologyAwareWorkloadScheduling",
			cluster: []string{gang(2, oneZone)}, workloads: []string{deployment("w", 2, "1700m", inGang)}, want: "w-0=c w-1=c",
		},
		"with a topology but not its plugin": {
			gate: "TopologyAwareWorkloadScheduling", spec: "plugins: {multiPoint: {disabled: [{name: TopologyPlacementGenerator}]}}",
			cluster: []string{gang(2, oneZone)}, workloads: []string{deployment("w", 2, "1700m", inGang)},
			want: noneOfTwo, says: "needs the plugin TopologyPlacementGenerator",
		},
		"with a topology but not its gate": {
			cluster: []string{gang(2, oneZone)}, workloads: []string{deployment("w", 2, "1700m", inGang)},
			want: noneOfTwo, says: "sets spec.schedulingConstraints, which its scheduler would ignore; add TopologyAwareWorkloadScheduling=true",
		},
	} {
		t.Run(name, func(t *testing.T) {
			enableGangs(t, strings.Fields(tc.gate)...)
			if tc.spec == "" {
				tc.spec = packing
			}
			service := `{apiVersion: v1, kind: Service, metadata: {name: none}}`
			result := scenario{spec: tc.spec, cluster: threeNodes(append(tc.cluster, service)...), workloads: tc.workloads}.run(t)
			expect(t, "the pods", results(result.Profile), tc.want)
			if last := result.Profile.Pods[len(result.Profile.Pods)-1]; tc.says != "" && (last.Pending == nil || !strings.Contains(last.Pending.Message, tc.says)) {
				t.Errorf("got %+v, want a message with %q", last.Pending, tc.says)
			}
			expectNotes(t, result, tc.notes...)
		})
	}
}

func TestLoadPluginsCountAGangsOwnPods(t *testing.T) {
	enableGangs(t)
	const balancing = `
plugins: {score: {disabled: [{name: "*"}], enabled: [{name: LoadVariationRiskBalancing}]}}`
	// The nodes are at 25%, 30% and 90% of their CPU, and each pod adds 12.5%.
	cluster := []string{
		node("a", "za"), node("b", "za"), node("c", "za"), `{apiVersion: v1, kind: Service, metadata: {name: none}}`,
		nodeMetrics("a", "1000m", "10:00:00"), nodeMetrics("b", "1200m", "10:00:00"), nodeMetrics("c", "3600m", "10:00:00"),
	}
	for name, tc := range map[string]struct{ spec, want string }{
		"packing":   {loadAware(""), "w-0=b w-1=a w-2=a"},
		"a ceiling": {strings.Replace(loadAware("maxUtilization: 45"), "targetUtilization: 50", "targetUtilization: 45", 1), "w-0=Unschedulable w-1=Unschedulable w-2=Unschedulable"},
		"balancing": {balancing, "w-0=a w-1=b w-2=a"},
	} {
		t.Run(name, func(t *testing.T) {
			result := scenario{spec: tc.spec, cluster: cluster, workloads: []string{gang(3, ""), deployment("w", 3, "500m", inGang)}}.run(t)
			expect(t, "the pods", results(result.Profile), tc.want)
		})
	}
}

func TestGangThatWouldBePlacedPodByPodIsRefused(t *testing.T) {
	for workload, want := range map[string]string{
		deployment("w", 2, "1", inGang): "spec.template.spec.schedulingGroup: Forbidden: the feature gate GenericWorkload is off",
		controllerOf("Job", "w", "scheduling: {schedulingPolicy: {gang: {}}}", podSpec("1", "restartPolicy: Never")): "spec.scheduling: Forbidden: the PodGroup that the Job controller",
	} {
		_, err := Run(t.Context(), scenario{cluster: threeNodes(), workloads: []string{workload}}.input(t))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSeedChoosesAmongEqualTopologyDomains(t *testing.T) {
	enableGangs(t, "TopologyAwareWorkloadScheduling")
	in := scenario{
		spec:      packing,
		cluster:   []string{node("a1", "za"), node("a2", "za"), node("b1", "zb"), node("b2", "zb"), node("c1", "zc"), node("c2", "zc")},
		workloads: []string{gang(2, oneZone), deployment("w", 2, "3", inGang)},
	}.input(t)
	in.Why = "w-0"
	zones := sets.New[string]()
	for in.Seed = range 6 {
		first, err := Run(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Run(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "a second run", again, first)
		expect(t, "the explained node", first.Profile.Why.Leaders[0].Node, first.Profile.Pods[0].Node)
		expect(t, "the second node's zone", first.Profile.Nodes[1].Zone, first.Profile.Nodes[0].Zone)
		zones.Insert(first.Profile.Nodes[0].Zone)
	}
	if zones.Len() < 2 {
		t.Errorf("every seed chose %v", sets.List(zones))
	}
}
