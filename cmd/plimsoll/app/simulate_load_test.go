package app

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

// loadOnly keeps no replicas apart, so that load alone decides.
const loadOnly = `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: load-only}
spec:
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: %d}}]
  topologySpread: {defaultConstraints: []}
  rebalancing: {evictLastReplica: true}
`

// placeByLoad places the workload of a folder in testdata/load or, if the folder has none, repacks its cluster.
func placeByLoad(t *testing.T, name string, target, seed int) simulate.Outcome {
	t.Helper()
	if _, err := os.Stat("go.mod"); err != nil {
		t.Chdir("../../..")
	}
	folder, what := "cmd/plimsoll/app/testdata/load/"+name, "--repack"
	if _, err := os.Stat(folder + "/workload.yaml"); err == nil {
		what = "-f " + folder + "/workload.yaml"
	}
	run := simulateAtRoot(t, fmt.Sprintf("-f - %s --snapshot %s/cluster.yaml --node-metrics %[2]s/metrics.yaml --seed %d -o json", what, folder, seed), fmt.Sprintf(loadOnly, target))
	var result simulate.Result
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || result.Profile.Pending > 0 {
		t.Fatalf("got %d Pending pods and the error %v: %s", result.Profile.Pending, err, run.stderr)
	}
	if result.Repack != nil {
		// The pods that stayed on their nodes count too.
		result.Profile.Nodes = nil
		for _, node := range result.Profile.Occupancy {
			result.Profile.Nodes = append(result.Profile.Nodes, simulate.Node{Name: node.Name, Pods: node.Pods})
		}
	}
	return result.Profile
}

func TestLoadPackingOnReportedClusters(t *testing.T) {
	for name, test := range map[string]struct {
		// pods has the number of pods that each node gets, in descending order.
		pods []int
		// only, if set, names the nodes that may get one.
		only []string
	}{
		// Two pods have been idle for 50 seconds. Sixteen are predicted at 750m each, and the target is 5.6 CPUs.
		"idle-start-becomes-history": {pods: []int{7, 6, 3}},
		// Each pod's init container requests 2 of 8 CPUs.
		"init-containers-not-predicted": {pods: []int{2, 2}},
		// The nodes in use are at 49% memory and 1% CPU. The empty ones are at 3% CPU.
		"memory-does-not-attract": {pods: []int{4}, only: []string{"used-1", "used-2"}},
		// Each pod uses 750 MiB. Of a node's 8 GiB, 5,400 MiB are allocatable.
		"memory-target-above-allocatable": {pods: []int{6, 2}},
		// Each Job has a name of its own. The running ones request 250m and use 1400m.
		"one-off-pods-never-learned": {pods: []int{3, 3, 3, 3}},
		// Together, 24 pods use less than 1% of a node's CPU.
		"repack-scatters-ties": {pods: []int{24}},
		// A node of 32 CPUs is at 18%, and three nodes of 4 CPUs are empty.
		"small-empty-node-wins": {pods: []int{6}, only: []string{"large"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var pods []int
			for _, node := range placeByLoad(t, name, 70, 1).Nodes {
				if node.Pods > 0 {
					pods = append(pods, node.Pods)
					g.Expect(test.only).To(Or(BeEmpty(), ContainElement(node.Name)))
				}
			}
			slices.Sort(pods)
			slices.Reverse(pods)
			g.Expect(pods).To(Equal(test.pods))
		})
	}
}

// Each of four StatefulSets has a first pod that uses 3 of a node's 8 CPUs, and two that use 150m.
func TestPrimariesDoNotShareANode(t *testing.T) {
	for seed := 1; seed <= 6; seed++ {
		g, outcome := NewWithT(t), placeByLoad(t, "primaries-share-a-node", 70, seed)
		ofPrimaries := sets.New[string]()
		for _, pod := range outcome.Pods {
			if strings.HasSuffix(pod.Name, "-0") {
				ofPrimaries.Insert(pod.Node)
			}
		}
		g.Expect(ofPrimaries).To(HaveLen(4), "seed %d", seed)
		g.Expect(outcome.NodesInUse).To(Equal(4), "seed %d", seed)
	}
}

func TestHigherTargetNeedsNoMoreNodes(t *testing.T) {
	targets := []int{20, 50, 80, 90, 99}
	for name, want := range map[string][]int{
		"repack-scatters-ties":       {1, 1, 1, 1, 1},
		"idle-start-becomes-history": {4, 4, 3, 2, 2},
	} {
		var nodes []int
		for _, target := range targets {
			nodes = append(nodes, placeByLoad(t, name, target, 1).NodesInUse)
		}
		if !slices.Equal(nodes, want) {
			t.Errorf("%s: at the targets %v, the nodes in use are %v, want %v", name, targets, nodes, want)
		}
	}
}
