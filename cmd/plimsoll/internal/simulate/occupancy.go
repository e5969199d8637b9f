package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// presentState describes the nodes before any pod has been taken out.
func (p *plan) presentState(opts *RepackOptions, measured *dryrun.Load) *Repack {
	var nodes []NodeOccupancy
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
		node, requests := &nodes[i], requestsOf(pod)
		node.MilliCPU.Requested += requests.GetMilliCPU()
		node.MemoryBytes.Requested += requests.GetMemory()
		if workload.KeepsNodeInUse(pod) {
			node.Pods++
			inUse.Insert(node.Name)
		}
	}
	return &Repack{Namespaces: opts.Namespaces, Nodes: nodes, NodesInUse: len(inUse)}
}

func requestsOf(pod *corev1.Pod) fwk.Resource {
	return (&framework.PodInfo{Pod: pod}).CalculateResource().Resource
}

// podsByNode returns the pods that keep each node in use, as the scheduler has them now.
func (r *run) podsByNode() map[string][]*corev1.Pod {
	pods := map[string][]*corev1.Pod{}
	for _, node := range r.scheduler.Nodes() {
		for _, info := range node.GetPods() {
			if pod := info.GetPod(); workload.KeepsNodeInUse(pod) {
				pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], pod)
			}
		}
	}
	return pods
}

// podsKeepingInUse counts, by node name, the pods that keep each node in use afterwards.
func (r *run) podsKeepingInUse() map[string]int {
	counts := map[string]int{}
	for node, pods := range r.podsByNode() {
		counts[node] = len(pods)
	}
	unfinished := sets.New[*podSource]()
	for _, pod := range r.plan.pods {
		if r.results[pod].node == "" {
			unfinished.Insert(pod.workload)
		}
	}
	// A rollout that cannot finish leaves old pods, and it may be any of them.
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
		if now.Pods > 0 && after.Pods == 0 && (r.loss == nil || !slices.Contains(r.loss.Nodes, now.Name)) {
			o.FreedNodes = append(o.FreedNodes, FreedNode{Name: now.Name, Zone: now.Zone, MilliCPU: now.MilliCPU.Allocatable, MemoryBytes: now.MemoryBytes.Allocatable})
		}
	}
}
