package simulate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"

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
	// spare are the empty nodes that are taken to be removed. kept are those that some loss has needed.
	spare, kept []*corev1.Node
	risk        *Risk
}

// assessRisk leaves the scheduler as it was.
func (r *run) assessRisk(ctx context.Context, withoutEmptyNodes bool) (*Risk, error) {
	a := &riskAssessment{run: r, exposure: r.exposure(), risk: &Risk{WorkloadsOnOneNode: []string{}}}
	if withoutEmptyNodes {
		a.spare = slices.DeleteFunc(r.plan.cluster.Nodes(), func(node *corev1.Node) bool { return len(a.exposure.podsByNode[node.Name]) > 0 })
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
		if err := r.scheduler.RemoveNodes(ctx, a.spare...); err != nil {
			return err
		}
		if len(zones) > 0 {
			a.risk.Zone = &WorstLoss{}
		}
		return cmp.Or(a.findWorst(ctx, zones, a.risk.Zone), a.findWorst(ctx, nodes, &a.risk.Node))
	})
	kept := a.keptByZone()
	for _, zone := range slices.Sorted(maps.Keys(kept)) {
		a.risk.Keep = append(a.risk.Keep, KeptNodes{Zone: zone, Nodes: len(kept[zone]), Names: slices.Sorted(slices.Values(kept[zone]))})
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
		pending, err := a.pendingAfter(ctx, domain.nodes, false)
		worst.PodsPending.raise(Worst{Count: pending, Lost: domain.name})
		if err == nil && pending > 0 {
			pending, err = a.pendingAfter(ctx, domain.nodes, true)
		}
		if err != nil {
			return err
		}
		a.risk.PendingWithAllNodes = max(a.risk.PendingWithAllNodes, pending)
	}
	return nil
}

func (w *Worst) raise(other Worst) {
	if other.Count > w.Count {
		*w = other
	}
}

// pendingAfter counts the pods that a loss leaves Pending. If it may, it keeps as many more of the spare nodes as help.
func (a *riskAssessment) pendingAfter(ctx context.Context, lost []*corev1.Node, mayKeep bool) (count int, _ error) {
	removed := slices.Concat(a.spare, a.kept)
	var restored, untried []*corev1.Node
	if mayKeep {
		removed, restored, untried = a.spare, a.kept, slices.DeleteFunc(slices.Clone(a.spare), sets.New(lost...).Has)
	}
	failed := slices.DeleteFunc(slices.Clone(lost), sets.New(removed...).Has)
	err := a.scheduler.WhatIf(ctx, func() error {
		if err := cmp.Or(a.scheduler.RestoreNodes(ctx, restored...), a.scheduler.FailNodes(ctx, failed...)); err != nil {
			return err
		}
		pending, err := a.placeAll(ctx, slices.Concat(a.scheduler.Queue(a.replacements(a.podsOn(lost)))...), nil)
		for err == nil && len(pending) > 0 && len(untried) > 0 {
			// Nodes that are even over the zones also serve for the loss of the other zones.
			kept := a.keptByZone()
			node := slices.MinFunc(untried, func(a, b *corev1.Node) int { return len(kept[zoneOf(a)]) - len(kept[zoneOf(b)]) })
			untried = slices.DeleteFunc(untried, sets.New(node).Has)
			pending, err = a.keepIfUseful(ctx, node, pending)
		}
		count = len(pending)
		return err
	})
	return count, err
}

func (a *riskAssessment) keepIfUseful(ctx context.Context, node *corev1.Node, pending []*corev1.Pod) ([]*corev1.Pod, error) {
	if err := a.scheduler.RestoreNodes(ctx, node); err != nil {
		return nil, err
	}
	nodes := a.scheduler.Nodes()
	left, err := a.placeAll(ctx, pending, nodes[slices.IndexFunc(nodes, func(info fwk.NodeInfo) bool { return info.Node().Name == node.Name })])
	if len(left) == len(pending) {
		return left, cmp.Or(err, a.scheduler.RemoveNodes(ctx, node))
	}
	a.kept, a.spare = append(a.kept, node), slices.DeleteFunc(slices.Clone(a.spare), sets.New(node).Has)
	return left, err
}

func (a *riskAssessment) keptByZone() map[string][]string {
	kept := map[string][]string{}
	for _, node := range a.kept {
		kept[zoneOf(node)] = append(kept[zoneOf(node)], node.Name)
	}
	return kept
}

// placeAll returns the pods that find no node. If the pods are tried again because of a new node, it tries only those that the node has resources for.
func (r *run) placeAll(ctx context.Context, pods []*corev1.Pod, added fwk.NodeInfo) (pending []*corev1.Pod, _ error) {
	// Replicas without volumes are alike, so one rejection spares the cycles of the others.
	rejected, waitsForOthers := sets.New[workload.Workload](), false
	for _, pod := range pods {
		if (len(pod.Spec.Volumes) > 0 || !rejected.Has(workload.Of(pod))) && (added == nil || len(noderesources.Fits(pod, added, nil, noderesources.ResourceRequestsOptions{})) == 0) {
			attempts, err := r.scheduler.Schedule(ctx, pod)
			if err != nil {
				return nil, err
			} else if attempts[0].Node != "" {
				continue
			}
			waitsForOthers = waitsForOthers || attempts[0].RejectedBy.HasAny(names.InterPodAffinity, names.PodTopologySpread)
		}
		rejected.Insert(workload.Of(pod))
		pending = append(pending, pod)
	}
	if !waitsForOthers || len(pending) == len(pods) {
		return pending, nil
	}
	return r.placeAll(ctx, pending, added)
}
