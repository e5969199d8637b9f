package simulate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// occupancyNow describes the nodes before any pod has been taken out.
func (p *plan) occupancyNow(measured *dryrun.Load) (nodes []NodeOccupancy, inUse sets.Set[string]) {
	positions, inUse := map[string]int{}, sets.New[string]()
	for i, node := range snapshot.All[*corev1.Node](p.cluster) {
		positions[node.Name] = i
		nodes = append(nodes, NodeOccupancy{
			Name: node.Name, Zone: zoneOf(node), Load: loadOf(measured.Nodes, node.Name),
			MilliCPU:    NodeResource{Allocatable: node.Status.Allocatable.Cpu().MilliValue()},
			MemoryBytes: NodeResource{Allocatable: node.Status.Allocatable.Memory().Value()},
		})
	}
	for _, obj := range snapshot.Of[*corev1.Pod](p.cluster) {
		pod := obj.(*corev1.Pod)
		i, onKnownNode := positions[pod.Spec.NodeName]
		if !onKnownNode || podutil.IsPodTerminal(pod) {
			continue
		}
		node, requests := &nodes[i], requestsOf(pod).Resource
		node.MilliCPU.Requested += requests.GetMilliCPU()
		node.MemoryBytes.Requested += requests.GetMemory()
		if workload.KeepsNodeInUse(pod) {
			node.Pods++
			inUse.Insert(node.Name)
		}
	}
	return nodes, inUse
}

// nodeAfterwards returns the pod's node or, if the pod is Pending, the node of the old pod that stays in its place.
func (r *run) nodeAfterwards(pod *newPod) string {
	if r.results[pod].oldPodKept {
		return pod.predecessor.Spec.NodeName
	}
	return r.results[pod].node
}

// podsKeepingInUse counts, by node name, the pods that keep each node in use afterwards.
func (r *run) podsKeepingInUse() map[string]int {
	counts := map[string]int{}
	for _, obj := range snapshot.Of[*corev1.Pod](r.plan.cluster) {
		if pod := obj.(*corev1.Pod); workload.KeepsNodeInUse(pod) {
			counts[pod.Spec.NodeName]++
		}
	}
	unfinished := sets.New[*podSource]()
	for _, pod := range r.plan.pods {
		if node := r.nodeAfterwards(pod); node == "" {
			unfinished.Insert(pod.workload)
		} else if workload.KeepsNodeInUse(pod.Pod) {
			counts[node]++
		}
	}
	// A workload from the input has no pairs of old and new pods, so any of its old pods may be the one that stays.
	for _, old := range r.plan.replaced {
		if unfinished.Has(old.workload) && workload.KeepsNodeInUse(old.Pod) {
			counts[old.Spec.NodeName]++
		}
	}
	return counts
}

// addOccupancy completes the outcome of a repack.
func (r *run) addOccupancy(o *Outcome, pods map[string]int, requests map[string]nodeRequests, load map[string]dryrun.NodeSample) {
	for _, now := range r.plan.repack.Nodes {
		after := now
		after.Pods, after.Load = pods[now.Name], loadOf(load, now.Name)
		after.MilliCPU.Requested, after.MemoryBytes.Requested = requests[now.Name].milliCPU, requests[now.Name].memory
		o.Occupancy = append(o.Occupancy, after)
		if now.Pods > 0 && after.Pods == 0 {
			o.FreedNodes = append(o.FreedNodes, FreedNode{Name: now.Name, Zone: now.Zone, MilliCPU: now.MilliCPU.Allocatable, MemoryBytes: now.MemoryBytes.Allocatable})
		}
	}
}
