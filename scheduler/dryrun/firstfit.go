package dryrun

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// FirstFit puts up to count replicas of a pod on the first of the nodes that the profile's filters accept, and returns each one's node.
// It scores no node, and runs the pre-filters once for all replicas, so it takes a small part of the time of Schedule.
func (s *Scheduler) FirstFit(ctx context.Context, pod *corev1.Pod, count int, nodes []fwk.NodeInfo) (chosen []*corev1.Node, _ error) {
	requests := (&framework.PodInfo{Pod: pod}).CalculateResource().Resource
	milliCPU, memory := requests.GetMilliCPU(), requests.GetMemory()
	// This spares the filters most nodes of a packed cluster.
	hasResources := func(node fwk.NodeInfo) bool {
		info := node.(*framework.NodeInfo)
		return len(info.Pods) < info.Allocatable.AllowedPodNumber &&
			milliCPU <= max(info.Allocatable.MilliCPU-info.Requested.MilliCPU, 0) && memory <= max(info.Allocatable.Memory-info.Requested.Memory, 0)
	}
	first := slices.IndexFunc(nodes, hasResources)
	if first < 0 {
		return nil, nil
	}
	if s.withSpreadDefaults != nil {
		pod = s.withSpreadDefaults(pod)
	}
	state := framework.NewCycleState()
	allowed, status, _ := s.framework.RunPreFilterPlugins(ctx, state, pod)
	if status.IsRejected() {
		return nil, ctx.Err()
	} else if !status.IsSuccess() {
		return nil, status.AsError()
	}
	// The search goes round, because a replica can open a node that a spread constraint had closed.
	for i, untried := first, len(nodes); len(chosen) < count && untried > 0; {
		node := nodes[i]
		if !hasResources(node) || !allowed.AllNodes() && !allowed.NodeNames.Has(node.Node().Name) || !s.framework.RunFilterPlugins(ctx, state, pod, node).IsSuccess() {
			i, untried = (i+1)%len(nodes), untried-1
			continue
		}
		if err := s.addReplica(ctx, state, pod, node); err != nil {
			return nil, err
		}
		chosen, untried = append(chosen, node.Node()), len(nodes)
	}
	return chosen, ctx.Err()
}

func (s *Scheduler) addReplica(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) error {
	replica := new(*pod)
	replica.UID, replica.Spec.NodeName = uuid.NewUUID(), node.Node().Name
	info, err := framework.NewPodInfo(replica)
	if err != nil {
		return err
	}
	s.onUndo(func(ctx context.Context) error { return s.scheduler.Cache.RemovePod(klog.FromContext(ctx), replica) })
	return cmp.Or(s.scheduler.Cache.AddPod(klog.FromContext(ctx), replica), s.refresh(ctx),
		s.framework.RunPreFilterExtensionAddPod(ctx, state, pod, info, node).AsError())
}
