package simulate

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// likeness is the same for pods that are alike.
type likeness struct {
	namespace, name, revision string
	milliCPU, memory          int64
}

// likenessOf sets a pod apart if it has claims of its own, or a custom controller, which may have several templates.
// A replica may have been resized, so the requests count too.
func likenessOf(pod *corev1.Pod, requests fwk.Resource) likeness {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || !slices.Contains([]string{"ReplicaSet", "StatefulSet", "ReplicationController", "Job"}, owner.Kind) || len(claimsOf(pod)) > 0 {
		return likeness{namespace: pod.Namespace, name: pod.Name}
	}
	return likeness{namespace: pod.Namespace, revision: workload.Revision(pod), milliCPU: requests.GetMilliCPU(), memory: requests.GetMemory()}
}

func total(all []replicas) (pods int) {
	for _, r := range all {
		pods += r.count
	}
	return pods
}

// pendingAfter counts the pods that a loss leaves Pending without the empty nodes, and with them.
func (a *riskAssessment) pendingAfter(ctx context.Context, lost []*corev1.Node) (withoutEmpty, withEmpty int, _ error) {
	err := a.scheduler.WhatIf(ctx, func() error {
		empty := a.emptyNodes()
		if err := a.scheduler.FailNodes(ctx, slices.DeleteFunc(slices.Clone(lost), sets.New(empty...).Has)...); err != nil {
			return err
		}
		pending, err := a.replace(ctx, a.podsOn(lost))
		withoutEmpty = total(pending)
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
		withEmpty = total(pending)
		return err
	})
	return withoutEmpty, withEmpty, err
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
	var examples []*corev1.Pod
	exampleOf, counts := map[likeness]*corev1.Pod{}, map[types.NamespacedName]int{}
	for _, pod := range lost {
		like := likenessOf(pod, a.requests[pod])
		if exampleOf[like] == nil {
			exampleOf[like], examples = pod, append(examples, pod)
		}
		counts[snapshot.NameOf(exampleOf[like])]++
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

// schedule returns the pods for which the scheduler finds no node.
func (a *riskAssessment) schedule(ctx context.Context, pods []*corev1.Pod) (pending []replicas, _ error) {
	// One rejection spares the cycles of all pods that are alike.
	rejected, waitsForOthers := sets.New[likeness](), false
	var left []*corev1.Pod
	for _, pod := range pods {
		like := likenessOf(pod, requestsOf(pod))
		if !rejected.Has(like) {
			attempts, err := a.scheduler.Schedule(ctx, pod)
			if err != nil {
				return nil, err
			} else if attempts[0].Node != "" {
				continue
			}
			waitsForOthers = waitsForOthers || attempts[0].RejectedBy.HasAny(names.InterPodAffinity, names.PodTopologySpread)
		}
		rejected.Insert(like)
		left, pending = append(left, pod), append(pending, replicas{pod, 1})
	}
	if !waitsForOthers || len(left) == len(pods) {
		return pending, nil
	}
	return a.schedule(ctx, left)
}
