package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// nodesPerTurn is how many nodes are copied before a waiting pod gets its turn.
const nodesPerTurn = 250

// pass is one round of planning.
type pass struct {
	Input
	view    *View
	budgets map[string][]budget
	routed  map[*Controller]bool

	// nodes are the nodes in use, as the pass found them. pods are the pods on those nodes, by controller.
	nodes map[string]*nodeSummary
	pods  map[ControllerName][]*corev1.Pod
	// spreadable has some of the same pods, by the name of their subject.
	spreadable map[string][]*corev1.Pod
	// pinned are the nodes with a pod that will never move. surplus are those that later plans will probably empty.
	pinned, surplus sets.Set[string]
	// totals are those of the nodes that stay in use.
	totals totals

	// The plans so far have emptied some nodes, and have touched those and others.
	emptied, touched sets.Set[string]
	// moved has the plans' pods and their replacements. moving has the controllers of the plans that are under way.
	moved  sets.Set[types.UID]
	moving sets.Set[ControllerName]
	effort int
}

// nodeSummary can be read without the view's lock.
type nodeSummary struct {
	*corev1.Node
	// pods are those that keep the node in use, and requests are theirs.
	pods     []fwk.PodInfo
	requests load.Amounts
	// available is the allocatable amount, less the requests of the pods that belong to the node.
	available load.Amounts
	load      plugin.NodeLoad
}

func newPass(v *View, in Input) *pass {
	if in.Avoid == nil {
		in.Avoid = func(*corev1.Node) bool { return false }
	}
	if in.Postpone == nil {
		in.Postpone = func(*corev1.Pod) bool { return false }
	}
	p := &pass{
		Input: in, view: v, budgets: budgetsByNamespace(in.Budgets), routed: map[*Controller]bool{},
		nodes: map[string]*nodeSummary{}, pods: map[ControllerName][]*corev1.Pod{},
		pinned: sets.New[string](), surplus: sets.New[string](), emptied: sets.New[string](), touched: sets.New[string](), moved: sets.New[types.UID](), moving: sets.New[ControllerName](),
	}
	for _, plan := range in.UnderWay {
		p.accept(plan)
		for _, m := range plan.Moves {
			p.moving.Insert(ControllerNameOf(m.Pod))
		}
	}
	return p
}

// accept keeps later plans from undoing this one.
func (p *pass) accept(plan Plan) Plan {
	if plan.Goal == v1alpha1.GoalUnderused {
		p.emptied.Insert(plan.Name)
	}
	for _, m := range plan.Moves {
		p.touched.Insert(m.From(), m.To())
		p.moved.Insert(m.Pod.UID, m.Replacement.UID)
	}
	return plan
}

// survey describes the cluster as it will be once the plans under way are done. It holds the lock for a few nodes at a time.
func (p *pass) survey(ctx context.Context) (*Result, error) {
	var listed []fwk.NodeInfo
	err := p.view.with(ctx, func() error {
		for _, plan := range p.UnderWay {
			for _, m := range plan.Moves {
				p.view.remove(m.Pod)
				p.view.remove(m.Replacement) // It has the UID of the reservation.
				p.view.add(m.Replacement)
			}
		}
		listed = slices.Clone(p.view.nodes())
		return nil
	})
	var nodes []*nodeSummary
	for some := range slices.Chunk(listed, nodesPerTurn) {
		err = cmp.Or(err, p.view.with(ctx, func() error {
			for _, info := range some {
				nodes = append(nodes, p.summarize(info))
			}
			return nil
		}))
	}

	result := &Result{Complete: true, Unplanned: map[Subject][]Blocker{}, Pinned: p.pinned, Unmeasured: p.view.Target != nil, NodesBeingEmptied: len(p.emptied)}
	for _, node := range nodes {
		if node.sumRequests(); len(node.pods) == 0 {
			continue
		}
		p.nodes[node.Name], result.Unmeasured = node, result.Unmeasured && !node.load.Measured
		p.totals.add(node)
		for _, info := range node.pods {
			pod := info.GetPod()
			name := ControllerNameOf(pod)
			c := p.Controllers[name]
			p.pods[name] = append(p.pods[name], pod)
			routed := c != nil && p.isRouted(c, pod)
			if routed || c == nil && pod.Spec.SchedulerName == p.view.profile {
				result.Pods++
			}
			if !routed || len(Immovable(pod, c, p.EvictLastReplica)) > 0 {
				result.Pinned.Insert(node.Name)
			}
		}
		result.Requests = result.Requests.Plus(node.requests)
	}
	result.NodesInUse, result.Unmeasured = len(p.nodes), result.Unmeasured && len(p.nodes) > 0
	p.totals.keepFree(result.Requests, p.PeakRequests)
	return result, err
}

func (n *nodeSummary) sumRequests() {
	n.available = load.AmountsOf(n.Status.Allocatable)
	n.pods = slices.DeleteFunc(n.pods, func(info fwk.PodInfo) bool {
		keeps := workload.KeepsNodeInUse(info.GetPod())
		if keeps {
			n.requests = n.requests.Plus(requestsOf(info))
		} else if info.GetPod().DeletionTimestamp == nil {
			n.available = n.available.Minus(requestsOf(info))
		}
		return !keeps
	})
}

func requestsOf(info fwk.PodInfo) load.Amounts {
	requests := info.CalculateResource().Resource
	return load.Amounts{load.CPU: float64(requests.GetMilliCPU()), load.Memory: float64(requests.GetMemory())}
}

// mayEvictFrom reports whether a goal may move pods off a node.
func (p *pass) mayEvictFrom(node *nodeSummary, goal v1alpha1.RebalancingGoal) bool {
	return node.load.Measured && !isLeaving(node.Node) && (!protects(node.Node, goal) || p.Ignore == v1alpha1.BlockedByDoNotEvict)
}

// isMovable reports whether a pod may be evicted now, and is in no plan yet.
func (p *pass) isMovable(pod *corev1.Pod) bool {
	return !p.moved.Has(pod.UID) && !p.Postpone(pod) && len(p.whyNotMovable(pod)) == 0
}

// checkSource returns the snapshot's version of a plan's next pod, or why the pod's node should now be left alone. It is for use within View.with.
func (p *pass) checkSource(plan Plan) (running *corev1.Pod, _ error) {
	node := p.view.node(plan.Moves[0].From())
	if node == nil || !p.mayEvictFrom(p.summarize(node), plan.Goal) {
		return nil, errors.New("its node is marked, is being removed, or has no metrics")
	}
	if _, excess := p.summarize(node).load.Excess(); plan.Goal == v1alpha1.GoalOverloaded && excess <= 0 {
		return nil, errors.New("its node is back under the load targets")
	}
	for _, info := range node.Pods {
		switch pod := info.GetPod(); {
		case pod.UID == plan.Moves[0].Pod.UID:
			running = pod
		case plan.Goal == v1alpha1.GoalUnderused && workload.KeepsNodeInUse(pod) && !p.moved.Has(pod.UID):
			return nil, errors.New("a new pod was scheduled to its node")
		}
	}
	if running == nil {
		return nil, errors.New("the pod is gone")
	}
	return running, nil
}

func (p *pass) summarize(info fwk.NodeInfo) *nodeSummary {
	node := &nodeSummary{Node: info.Node(), pods: slices.Clone(info.GetPods()), load: plugin.NodeLoad{Measured: true}}
	if p.view.Target != nil {
		node.load = p.view.Target.LoadOf(info)
	}
	return node
}
