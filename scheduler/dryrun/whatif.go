package dryrun

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// WhatIf runs try, and then undoes what try has scheduled, rebalanced, added, removed and failed. Calls may be nested.
func (s *Scheduler) WhatIf(ctx context.Context, try func() error) error {
	outer := s.undo
	defer func() { s.undo = outer }()
	s.undo = []func(context.Context) error{s.refresh}
	err := try()
	changes := s.undo
	s.undo = nil
	for _, undo := range slices.Backward(changes) {
		err = cmp.Or(err, undo(ctx))
	}
	return err
}

func (s *Scheduler) onUndo(undo func(context.Context) error) {
	if s.undo != nil {
		s.undo = append(s.undo, undo)
	}
}

// RemoveNodes hides nodes, and the pods on them, from the scheduler.
func (s *Scheduler) RemoveNodes(ctx context.Context, nodes ...*corev1.Node) error {
	for _, node := range nodes {
		if err := s.scheduler.Cache.RemoveNode(klog.FromContext(ctx), node); err != nil {
			return err
		}
	}
	s.onUndo(func(ctx context.Context) error { return s.RestoreNodes(ctx, nodes...) })
	return s.refresh(ctx)
}

// RestoreNodes brings back nodes that were removed, with their pods.
func (s *Scheduler) RestoreNodes(ctx context.Context, nodes ...*corev1.Node) error {
	for _, node := range nodes {
		s.scheduler.Cache.AddNode(klog.FromContext(ctx), node)
	}
	s.onUndo(func(ctx context.Context) error { return s.RemoveNodes(ctx, nodes...) })
	return s.refresh(ctx)
}

// FailNodes does what an outage does. The nodes lose their pods and take no others, but still count as domains for spreading.
func (s *Scheduler) FailNodes(ctx context.Context, nodes ...*corev1.Node) (err error) {
	logger, cache := klog.FromContext(ctx), s.scheduler.Cache
	for _, node := range nodes {
		info, getErr := s.snapshot.Get(node.Name)
		if getErr != nil {
			return getErr
		}
		for _, pod := range info.GetPods() {
			err = cmp.Or(err, cache.RemovePod(logger, pod.GetPod()))
			s.onUndo(func(context.Context) error { return cache.AddPod(logger, pod.GetPod()) })
		}
		failed := node.DeepCopy()
		failed.Spec.Taints = append(failed.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
		// A pod that tolerates the taint would not run there either.
		delete(failed.Status.Allocatable, corev1.ResourcePods)
		cache.UpdateNode(logger, node, failed)
		s.onUndo(func(context.Context) error { cache.UpdateNode(logger, failed, node); return nil })
	}
	return cmp.Or(err, s.refresh(ctx))
}

// Replacement returns the pod that a controller would create for one of the pods in Nodes. It can be given to Schedule.
func (s *Scheduler) Replacement(running *corev1.Pod) *corev1.Pod {
	return planner.Replacement(running, s.controllers[planner.ControllerNameOf(running)], s.framework.ProfileName())
}

// replacePod leaves the snapshot to be refreshed.
func (s *Scheduler) replacePod(ctx context.Context, old, updated *corev1.Pod) error {
	s.onUndo(func(ctx context.Context) error { return s.replacePod(ctx, updated, old) })
	return cmp.Or(s.scheduler.Cache.RemovePod(klog.FromContext(ctx), old), s.scheduler.Cache.AddPod(klog.FromContext(ctx), updated))
}
