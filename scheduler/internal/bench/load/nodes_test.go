package load_test

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const gibibyte = 1 << 30

// nodeSize is a machine type. The reservations are of the size that managed clusters have.
type nodeSize struct {
	capacity, allocatable load.Amounts
}

var (
	small  = nodeSize{load.Amounts{4000, 16 * gibibyte}, load.Amounts{3920, 13.25 * gibibyte}}
	medium = nodeSize{load.Amounts{8000, 32 * gibibyte}, load.Amounts{7910, 28.25 * gibibyte}}
	large  = nodeSize{load.Amounts{16000, 64 * gibibyte}, load.Amounts{15890, 58.5 * gibibyte}}

	// nodeSizes repeat. Their number is no multiple of three, so every zone gets every size.
	nodeSizes = []nodeSize{small, medium, large, medium, small}
)

type node struct {
	*corev1.Node
	nodeSize
	// system is what the node uses without any pod.
	system load.Amounts
}

func (w workloads) newNodes() []*node {
	random, nodes := w.random(2), make([]*node, w.nodes)
	for i := range nodes {
		name := fmt.Sprintf("node-%04d", i)
		n := &node{
			Node:     st.MakeNode().Name(name).Label(corev1.LabelHostname, name).Label(corev1.LabelTopologyZone, fmt.Sprint("zone-", i%3)).Obj(),
			nodeSize: nodeSizes[i%len(nodeSizes)],
			system:   load.Amounts{between(random, 100, 300), between(random, 0.8, 1.6) * gibibyte},
		}
		n.Status.Capacity, n.Status.Allocatable = resourceList(n.capacity), resourceList(n.allocatable)
		n.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
		nodes[i] = n
	}
	return nodes
}

// fewestNodes is a lower bound for any placement that keeps every node under the sample's targets.
// It pretends that pods can be split, and takes the largest nodes first.
func fewestNodes(nodes []*node, requested, used load.Amounts) (count, cpus float64) {
	largestFirst := slices.SortedFunc(slices.Values(nodes), func(a, b *node) int { return cmp.Compare(b.capacity[load.CPU], a.capacity[load.CPU]) })
	for _, n := range largestFirst {
		var share float64
		for _, r := range load.Resources {
			underTarget := n.capacity[r]*targets[r]/100 - n.system[r]
			share = max(share, requested[r]/n.allocatable[r], used[r]/underTarget)
			requested[r], used[r] = requested[r]-n.allocatable[r], used[r]-underTarget
		}
		if share > 0 {
			count, cpus = count+1, cpus+min(share, 1)*n.capacity[load.CPU]/1000
		}
	}
	return count, cpus
}

func resourceList(amounts load.Amounts) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(amounts[load.CPU]), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(amounts[load.Memory]), resource.BinarySI),
	}
}
