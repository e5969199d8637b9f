package simulate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/internal/workload"
)

// maxNodesToLose bounds the work on a large cluster: the pods of only so many nodes are placed elsewhere, one node at a time.
const maxNodesToLose = 50

// failureDomain is a node or a zone.
type failureDomain struct {
	name  string
	nodes []*corev1.Node
}

// failureDomains returns the nodes that have most pods first. There are no zones unless there are several.
func (r *run) failureDomains(e *exposure) (nodes, zones []failureDomain) {
	byZone := map[string][]*corev1.Node{}
	for _, node := range r.plan.cluster.Nodes() {
		if len(e.podsByNode[node.Name]) > 0 {
			nodes = append(nodes, failureDomain{node.Name, []*corev1.Node{node}})
		}
		byZone[zoneOf(node)] = append(byZone[zoneOf(node)], node)
	}
	slices.SortStableFunc(nodes, func(a, b failureDomain) int { return len(e.podsByNode[b.name]) - len(e.podsByNode[a.name]) })
	if delete(byZone, ""); len(byZone) > 1 {
		for _, name := range slices.Sorted(maps.Keys(byZone)) {
			zones = append(zones, failureDomain{name, byZone[name]})
		}
	}
	return nodes, zones
}

// riskAssessment loses one failure domain after another.
type riskAssessment struct {
	*run
	*exposure
	// empty are the nodes that are taken to be removed. Those in needed have got a pod after some loss, and are kept.
	empty  []*corev1.Node
	needed sets.Set[string]
	risk   *Risk
	// requests come from the scheduler's cache, because summing a pod's containers is slow.
	requests map[*corev1.Pod]fwk.Resource
}

// assessRisk leaves the scheduler as it was.
func (r *run) assessRisk(ctx context.Context, withoutEmptyNodes bool) (*Risk, error) {
	a := &riskAssessment{run: r, exposure: r.exposure(), needed: sets.New[string](), risk: &Risk{WorkloadsOnOneNode: []string{}}, requests: r.requestsByPod()}
	if withoutEmptyNodes {
		a.empty = slices.DeleteFunc(r.plan.cluster.Nodes(), func(node *corev1.Node) bool { return len(a.exposure.podsByNode[node.Name]) > 0 })
	}
	nodes, zones := r.failureDomains(a.exposure)
	for _, node := range nodes {
		counts := map[workload.Workload]int{}
		for _, pod := range a.podsOn(node.nodes) {
			w := workload.Of(pod)
			if counts[w]++; counts[w] > 1 && counts[w] == a.replicas[w] {
				a.risk.WorkloadsOnOneNode = append(a.risk.WorkloadsOnOneNode, fullName(w))
			}
		}
	}
	slices.Sort(a.risk.WorkloadsOnOneNode)
	a.risk.Workloads = len(a.replicas)

	// Zones come first, because the nodes that are kept for them mostly cover the loss of a node too.
	err := r.scheduler.WhatIf(ctx, func() error {
		if err := r.scheduler.RemoveNodes(ctx, a.empty...); err != nil {
			return err
		}
		if len(zones) > 0 {
			a.risk.Zone = &WorstLoss{}
		}
		return cmp.Or(a.findWorst(ctx, zones, a.risk.Zone), a.findWorst(ctx, nodes, &a.risk.Node))
	})
	kept := a.keptByZone()
	for _, zone := range slices.Sorted(maps.Keys(kept)) {
		a.risk.Keep = append(a.risk.Keep, KeptNodes{Zone: zone, Nodes: len(kept[zone]), Names: kept[zone]})
	}
	return a.risk, err
}

func (a *riskAssessment) findWorst(ctx context.Context, domains []failureDomain, worst *WorstLoss) error {
	for i, domain := range domains {
		down, broken := a.damage(domain.nodes)
		worst.WorkloadsDown.raise(Worst{len(down), domain.name, down})
		worst.BudgetsBroken.raise(Worst{len(broken), domain.name, broken})
		if i >= maxNodesToLose {
			continue
		}
		pending, withAllNodes, err := a.pendingAfter(ctx, domain.nodes)
		if err != nil {
			return err
		}
		worst.PodsPending.raise(Worst{Count: pending, Lost: domain.name})
		a.risk.PendingWithAllNodes = max(a.risk.PendingWithAllNodes, withAllNodes)
	}
	return nil
}

func (w *Worst) raise(other Worst) {
	if other.Count > w.Count {
		*w = other
	}
}

// keptByZone returns the empty nodes that some loss has needed.
func (a *riskAssessment) keptByZone() map[string][]string {
	kept := map[string][]string{}
	for _, node := range a.empty {
		if a.needed.Has(node.Name) {
			kept[zoneOf(node)] = append(kept[zoneOf(node)], node.Name)
		}
	}
	return kept
}
