package simulate

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
)

// This file counts the pods that the loss of some nodes leaves Pending, for the risk.

// maxPodsToScore is the largest cluster in which the scheduler places the lost pods. In a larger one, each goes to the first node
// that the filters accept. Losing each zone in turn replaces every pod, and scoring them would take the pods times the nodes.
const maxPodsToScore = 2000

// replicas are pods that are alike.
type replicas struct {
	pod   *corev1.Pod
	count int
}

func total(all []replicas) (pods int) {
	for _, r := range all {
		pods += r.count
	}
	return pods
}

// pendingAfter counts the pods that a loss leaves Pending without the empty nodes, and with them.
func (a *riskAssessment) pendingAfter(ctx context.Context, lost []*corev1.Node) (without, with int, _ error) {
	err := a.scheduler.WhatIf(ctx, func() error {
		empty := a.emptyNodes()
		if err := a.scheduler.FailNodes(ctx, slices.DeleteFunc(slices.Clone(lost), sets.New(empty...).Has)...); err != nil {
			return err
		}
		pending, err := a.replace(ctx, a.podsOn(lost))
		without = total(pending)
		// Most losses need few of the empty nodes, so these come back in steps.
		nodes, untried := slices.Clone(a.scheduler.Nodes()), slices.DeleteFunc(empty, sets.New(lost...).Has)
		for step := 1; err == nil && len(pending) > 0 && len(untried) > 0; step *= 4 {
			added := untried[:min(step, len(untried))]
			if err := a.scheduler.RestoreNodes(ctx, added...); err != nil {
				return err
			}
			for _, node := range added {
				nodes = append(nodes, a.scheduler.Node(node.Name))
			}
			untried = untried[len(added):]
			pending, err = a.fit(ctx, pending, nodes)
		}
		with = total(pending)
		return err
	})
	return without, with, err
}

// emptyNodes returns first those that are kept already. The order of the others evens the kept nodes over the zones,
// so that they also serve for the loss of the other zones.
func (a *riskAssessment) emptyNodes() []*corev1.Node {
	inZone, rank := map[string]int{}, map[*corev1.Node]int{}
	for zone, names := range a.keptByZone() {
		inZone[zone] = len(names)
	}
	for _, node := range a.empty {
		if !a.needed.Has(node.Name) {
			inZone[zoneOf(node)]++
			rank[node] = inZone[zoneOf(node)]
		}
	}
	return slices.SortedStableFunc(slices.Values(a.empty), func(a, b *corev1.Node) int { return cmp.Compare(rank[a], rank[b]) })
}

// replace places the replacements of lost pods, and returns those that find no node.
func (a *riskAssessment) replace(ctx context.Context, lost []*corev1.Pod) ([]replicas, error) {
	if len(snapshot.Of[*corev1.Pod](a.plan.cluster)) <= maxPodsToScore {
		return a.schedule(ctx, slices.Concat(a.scheduler.Queue(a.replacements(lost))...))
	}
	// One pod stands for all of its controller's, unless it has claims of its own.
	var examples []*corev1.Pod
	exampleOf, counts := map[types.NamespacedName]*corev1.Pod{}, map[types.NamespacedName]int{}
	for _, pod := range lost {
		controller := types.NamespacedName{Namespace: pod.Namespace, Name: workload.Revision(pod)}
		if exampleOf[controller] == nil || len(claimsOf(pod)) > 0 {
			exampleOf[controller], examples = pod, append(examples, pod)
		}
		counts[snapshot.NameOf(exampleOf[controller])]++
	}
	var all []replicas
	for _, pod := range slices.Concat(a.scheduler.Queue(a.replacements(examples))...) {
		all = append(all, replicas{pod, counts[snapshot.NameOf(pod)]})
	}
	return a.fit(ctx, all, a.scheduler.Nodes())
}

// fit returns the pods that find no node. Pods that are placed may let others follow, by their spread constraints or affinity.
func (a *riskAssessment) fit(ctx context.Context, pods []replicas, nodes []fwk.NodeInfo) (pending []replicas, _ error) {
	for _, r := range pods {
		chosen, err := a.scheduler.FirstFit(ctx, r.pod, r.count, nodes)
		if err != nil {
			return nil, err
		}
		for _, node := range chosen {
			a.needed.Insert(node.Name)
		}
		if r.count -= len(chosen); r.count > 0 {
			pending = append(pending, r)
		}
	}
	if total(pending) == total(pods) {
		return pending, nil
	}
	return a.fit(ctx, pending, nodes)
}

// schedule is fit with the whole scheduler.
func (a *riskAssessment) schedule(ctx context.Context, pods []*corev1.Pod) (pending []replicas, _ error) {
	// Replicas without volumes are alike, so one rejection spares the cycles of the others.
	rejected, waitsForOthers := sets.New[workload.Workload](), false
	var left []*corev1.Pod
	for _, pod := range pods {
		if len(pod.Spec.Volumes) > 0 || !rejected.Has(workload.Of(pod)) {
			attempts, err := a.scheduler.Schedule(ctx, pod)
			if err != nil {
				return nil, err
			} else if attempts[0].Node != "" {
				continue
			}
			waitsForOthers = waitsForOthers || attempts[0].RejectedBy.HasAny(names.InterPodAffinity, names.PodTopologySpread)
		}
		rejected.Insert(workload.Of(pod))
		left, pending = append(left, pod), append(pending, replicas{pod, 1})
	}
	if !waitsForOthers || len(left) == len(pods) {
		return pending, nil
	}
	return a.schedule(ctx, left)
}
