// Package preemption does what one scheduler can do alone to make preemption work on nodes that
// other schedulers use. It keeps this scheduler's pods off the resources that other schedulers' preemptors have
// freed (nominator.go). It stops preempting when their pods keep taking the resources that it frees (pause.go).
package preemption

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/eventhandler"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// requeuePeriod is how soon a pod is tried again after a hold or a pause has ended.
const requeuePeriod = time.Second

// Hooks count other schedulers' nominated pods, and pause preemption that keeps failing.
func Hooks(ctx context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	isForeign := func(pod *corev1.Pod) bool { return !s.Profiles.HandlesSchedulerName(pod.Spec.SchedulerName) }
	nominator, pauses, queue := newNominator(isForeign), newPauses(isForeign), s.SchedulingQueue
	update := func(pod *corev1.Pod) {
		nominator.update(pod)
		if pod.Spec.NodeName != "" {
			pauses.forget(pod)
		}
	}
	remove := func(pod *corev1.Pod) {
		nominator.remove(pod)
		pauses.forget(pod)
	}
	if _, err := s.Informers.Core().V1().Pods().TypedInformer().AddTypedEventHandler(eventhandler.ByUID(update, remove)); err != nil {
		return hook.Hooks{}, err
	}
	go wait.Until(func() {
		logger := klog.FromContext(ctx)
		// The queue learns that a hold has ended as if the nominated pod had left its node.
		for _, pod := range nominator.endedHolds() {
			queue.MoveAllToActiveOrBackoffQueue(logger, framework.EventAssignedPodDelete, pod, nil, nil)
		}
		if resumed := pauses.expire(); len(resumed) > 0 {
			queue.Activate(logger, resumed)
		}
	}, requeuePeriod, ctx.Done())
	return hook.Hooks{Nominated: nominator.podsFor, AnyNominated: nominator.anyNominated.Load, ForbidPreemption: pauses.forbid, Preempted: pauses.recordPreemption}, nil
}
