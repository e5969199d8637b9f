package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// maxLeaders is how many nodes' scores a Decision keeps.
const maxLeaders = 5

// nodeRequests is a node with what its pods request at one moment.
type nodeRequests struct {
	node             fwk.NodeInfo
	milliCPU, memory int64
}

func (r *run) requestsByNode() map[string]nodeRequests {
	nodes := r.scheduler.Nodes()
	requestsByNode := make(map[string]nodeRequests, len(nodes))
	for _, node := range nodes {
		requestsByNode[node.Node().Name] = nodeRequests{node, node.GetRequested().GetMilliCPU(), node.GetRequested().GetMemory()}
	}
	return requestsByNode
}

func (r *run) requestsByPod() map[*corev1.Pod]fwk.Resource {
	requests := map[*corev1.Pod]fwk.Resource{}
	for _, node := range r.scheduler.Nodes() {
		for _, info := range node.GetPods() {
			requests[info.GetPod()] = info.CalculateResource().Resource
		}
	}
	return requests
}

func (r *run) outcome(profile *dryrun.Scheduler) *Outcome {
	requestsByNode := r.requestsByNode()
	keeping, loadBefore, load := r.podsKeepingInUse(requestsByNode), r.plan.load.With(r.vacated()), r.predictedLoad(profile)
	o := &Outcome{
		Scheduler: r.setup.name(), NodesInUse: len(keeping), Placed: r.placed, Pending: len(r.pods) - r.placed,
		Nodes: []Node{}, Pods: []Pod{}, Why: r.why, Risk: r.risk, Loss: r.loss,
	}
	podsOn := map[string]int{}
	for _, pod := range r.pods {
		o.Pods = append(o.Pods, r.describe(pod))
		podsOn[r.results[pod].node]++
		if r.results[pod].tied {
			o.Ties++
		}
	}

	zones := map[string]Zone{}
	for _, name := range slices.Sorted(maps.Keys(requestsByNode)) {
		before, after := r.before[name], requestsByNode[name]
		zone := zoneOf(after.node.Node())
		zones[zone] = Zone{Name: zone, Nodes: zones[zone].Nodes + 1, Pods: zones[zone].Pods + podsOn[name]}
		if podsOn[name] > 0 {
			allocatable := after.node.GetAllocatable()
			o.Nodes = append(o.Nodes, Node{
				Name: name, Zone: zone, Pods: podsOn[name],
				MilliCPU:    Requests{Before: before.milliCPU, After: after.milliCPU, Allocatable: allocatable.GetMilliCPU()},
				MemoryBytes: Requests{Before: before.memory, After: after.memory, Allocatable: allocatable.GetMemory()},
				LoadBefore:  loadOf(loadBefore, name), LoadAfter: loadOf(load, name),
			})
		}
	}
	o.Zones = slices.SortedFunc(maps.Values(zones), func(a, b Zone) int { return cmp.Compare(a.Name, b.Name) })
	if r.plan.repack != nil {
		r.addOccupancy(o, keeping, requestsByNode, load)
	}
	return o
}

func zoneOf(node *corev1.Node) string {
	return node.Labels[corev1.LabelTopologyZone]
}

func (r *run) describe(pod *newPod) Pod {
	result := r.results[pod]
	described := Pod{Namespace: pod.Namespace, Name: pod.Name, Workload: pod.workload.String(), Node: result.node, Pending: result.pending}
	if pod.predecessor != nil {
		described.CurrentNode = pod.predecessor.Spec.NodeName
	}
	return described
}

func groupRejections(rejected map[string]*fwk.Status) []Rejection {
	groups := []Rejection{}
	for _, node := range slices.Sorted(maps.Keys(rejected)) {
		// The planner rules out some nodes before any filter sees them.
		plugin, message := cmp.Or(rejected[node].Plugin(), "Rebalancing"), rejected[node].Message()
		i := slices.IndexFunc(groups, func(g Rejection) bool { return g.Plugin == plugin && g.Message == message })
		if i < 0 {
			i, groups = len(groups), append(groups, Rejection{Plugin: plugin, Message: message})
		}
		groups[i].Nodes = append(groups[i].Nodes, node)
	}
	slices.SortStableFunc(groups, func(a, b Rejection) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return groups
}

// maxMessageBytes is where a scheduler cuts the message of its FailedScheduling event.
const maxMessageBytes = 1024

// newPending trims the comma that upstream leaves after a group's message if no postFilter plugin adds to it.
// A result repeats the message for each pod, so the message is capped, and equal ones share their memory.
func newPending(reason PendingReason, message string) *Pending {
	if message = strings.Trim(message, ", \n"); len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + " ..."
	}
	return &Pending{Reason: reason, Message: unique.Make(message).Value()}
}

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
func (r *run) podsKeepingInUse(nodes map[string]nodeRequests) map[string]int {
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
		if _, exists := nodes[old.Spec.NodeName]; exists && !r.isLost(old.Spec.NodeName) && unfinished.Has(old.workload) && workload.KeepsNodeInUse(old.Pod) {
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
		if now.Pods > 0 && after.Pods == 0 && !r.isLost(now.Name) {
			o.FreedNodes = append(o.FreedNodes, FreedNode{Name: now.Name, Zone: now.Zone, MilliCPU: now.MilliCPU.Allocatable, MemoryBytes: now.MemoryBytes.Allocatable})
		}
	}
}
