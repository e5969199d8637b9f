package simulate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// overRequestFactor is how far above its measured peak a workload's request must be to be listed.
const overRequestFactor = 2

// findLimits rebalances further without each reason in turn, and counts the nodes that this frees.
func (r *run) findLimits(ctx context.Context, blockers map[string][]dryrun.Blocker) error {
	causes := map[v1alpha1.BlockedReason]sets.Set[string]{}
	blocked := map[v1alpha1.BlockedReason]sets.Set[string]{}
	for node, found := range blockers {
		if _, measured := r.plan.load.Remaining[node]; measured && len(found) == 0 && len(r.setup.loadPlugins) > 0 {
			r.repack.BlockedByLoad++
		}
		for _, b := range found {
			if causes[b.Reason] == nil {
				causes[b.Reason], blocked[b.Reason] = sets.New[string](), sets.New[string]()
			}
			if blocked[b.Reason].Insert(node); b.Pod != nil {
				causes[b.Reason].Insert(fullName(workload.Of(b.Pod)))
			}
		}
	}
	// The pod that found no node is seldom the one whose requests are too high.
	if len(r.repack.OverRequested) > 0 && causes[v1alpha1.BlockedByRequests] != nil {
		causes[v1alpha1.BlockedByRequests] = sets.New[string]()
		for _, w := range r.repack.OverRequested {
			causes[v1alpha1.BlockedByRequests].Insert(w.Workload)
		}
	}
	r.repack.Limits = []Limit{}
	inUse := len(r.podsByNode())
	for _, reason := range slices.Sorted(maps.Keys(causes)) {
		limit := Limit{
			Reason: reason, BlockedNodes: len(blocked[reason]), Workloads: sets.List(causes[reason]),
			Unmeasured: reason == v1alpha1.BlockedByRequests && r.plan.load.Measured.Pods == nil,
		}
		if reason != v1alpha1.BlockedByRequests || len(r.repack.OverRequested) > 0 {
			opts := r.rebalancing()
			opts.Ignore, opts.Relax = reason, r.relaxation(reason)
			if err := r.scheduler.WhatIf(ctx, func() error {
				_, _, err := r.scheduler.Rebalance(ctx, opts)
				limit.Nodes = max(inUse-len(r.podsByNode()), 0)
				return err
			}); err != nil {
				return err
			}
		}
		r.repack.Limits = append(r.repack.Limits, limit)
	}
	slices.SortStableFunc(r.repack.Limits, func(a, b Limit) int { return b.Nodes - a.Nodes })
	return nil
}

// relaxation returns what takes a reason out of a pod's spec, or nil if no filter enforces the reason.
func (r *run) relaxation(reason v1alpha1.BlockedReason) func(*corev1.Pod) *corev1.Pod {
	switch reason {
	case v1alpha1.BlockedByRequests:
		overRequested := map[string]OverRequested{}
		for _, w := range r.repack.OverRequested {
			overRequested[w.Workload] = w
		}
		return func(pod *corev1.Pod) *corev1.Pod {
			if w, listed := overRequested[fullName(workload.Of(pod))]; listed {
				pod = pod.DeepCopy()
				w.shrink(pod)
			}
			return pod
		}
	case v1alpha1.BlockedBySpread:
		return withoutSpread
	case v1alpha1.BlockedByPinned:
		return unpinned
	}
	return nil
}

func withoutSpread(pod *corev1.Pod) *corev1.Pod {
	if pod.Spec.TopologySpreadConstraints == nil && pod.Spec.Affinity == nil {
		return pod
	}
	pod = new(*pod)
	if pod.Spec.TopologySpreadConstraints = nil; pod.Spec.Affinity != nil {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	return pod
}

func unpinned(pod *corev1.Pod) *corev1.Pod {
	if spec := &pod.Spec; len(spec.NodeSelector)+len(spec.Volumes)+len(spec.ResourceClaims) == 0 && spec.SchedulingGroup == nil && spec.Affinity == nil {
		return pod
	}
	pod = new(*pod)
	if pod.Spec.NodeSelector, pod.Spec.Volumes, pod.Spec.ResourceClaims, pod.Spec.SchedulingGroup = nil, nil, nil, nil; pod.Spec.Affinity != nil {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: pod.Spec.Affinity.PodAffinity, PodAntiAffinity: pod.Spec.Affinity.PodAntiAffinity}
	}
	return pod
}

// shrink scales down each resource that is far above the workload's peak, so that the pod requests that peak.
func (w OverRequested) shrink(pod *corev1.Pod) {
	lists := []corev1.ResourceList{pod.Status.AllocatedResources}
	requirements := []*corev1.ResourceRequirements{pod.Spec.Resources, pod.Status.Resources}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		requirements = append(requirements, &c.Resources)
	}
	// What the kubelet has allocated counts too, as during a resize.
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		lists, requirements = append(lists, c.AllocatedResources), append(requirements, c.Resources)
	}
	for _, r := range requirements {
		if r != nil {
			lists = append(lists, r.Requests, r.Limits)
		}
	}
	for name, amounts := range map[corev1.ResourceName]RequestAndPeak{corev1.ResourceCPU: w.MilliCPU, corev1.ResourceMemory: w.MemoryBytes} {
		for _, list := range lists {
			if amount, set := list[name]; set && w.waste(name) > 0 {
				list[name] = *resource.NewMilliQuantity(int64(float64(amount.MilliValue())*float64(amounts.Peak)/float64(amounts.Requested)), amount.Format)
			}
		}
	}
}

// waste is 0 unless the request is far above a peak that was measured.
// An idle pod uses no CPU, but one that shows no memory has no reading of it.
func (w OverRequested) waste(name corev1.ResourceName) float64 {
	r := w.MilliCPU
	if name == corev1.ResourceMemory {
		r = w.MemoryBytes
	}
	if name == corev1.ResourceMemory && r.Peak == 0 || r.Requested < overRequestFactor*r.Peak {
		return 0
	}
	return float64(r.Requested - r.Peak)
}

// overRequested returns first the workload that wastes the largest share of the cluster's CPU or memory.
func (p *plan) overRequested() []OverRequested {
	byName := map[string]OverRequested{}
	for _, pod := range snapshot.All[*corev1.Pod](p.cluster) {
		if used, sampled := p.load.PodSample(pod); sampled && p.repack.includes(pod) {
			name, requests := fullName(workload.Of(pod)), requestsOf(pod)
			w := byName[name]
			byName[name] = OverRequested{
				Workload: name, Pods: w.Pods + 1,
				MilliCPU:    RequestAndPeak{max(w.MilliCPU.Requested, requests.GetMilliCPU()), max(w.MilliCPU.Peak, int64(used[dryrun.CPU]))},
				MemoryBytes: RequestAndPeak{max(w.MemoryBytes.Requested, requests.GetMemory()), max(w.MemoryBytes.Peak, int64(used[dryrun.Memory]))},
			}
		}
	}
	milliCPU, memory := 1.0, 1.0
	for _, node := range p.repack.Nodes {
		milliCPU, memory = milliCPU+float64(node.MilliCPU.Allocatable), memory+float64(node.MemoryBytes.Allocatable)
	}
	share := func(w OverRequested) float64 {
		return float64(w.Pods) * max(w.waste(corev1.ResourceCPU)/milliCPU, w.waste(corev1.ResourceMemory)/memory)
	}
	maps.DeleteFunc(byName, func(_ string, w OverRequested) bool { return share(w) == 0 })
	return slices.SortedFunc(maps.Values(byName), func(a, b OverRequested) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(a.Workload, b.Workload))
	})
}

// fullName gives a name such as "shop/Deployment/web".
func fullName(w workload.Workload) string {
	return w.Namespace + "/" + w.Kind + "/" + w.Name
}
