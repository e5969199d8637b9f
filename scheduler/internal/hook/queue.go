package hook

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// hookedQueue calls the hooks for pods that wait.
type hookedQueue struct {
	queue.SchedulingQueue
	list []Hooks
	// nominated has only the Nominated hooks that are set, because they are called for every node.
	nominated []func(node string) []fwk.PodInfo
}

func newQueue(upstream queue.SchedulingQueue, list []Hooks) *hookedQueue {
	q := &hookedQueue{SchedulingQueue: upstream, list: list}
	for _, h := range list {
		if h.Nominated != nil {
			q.nominated = append(q.nominated, h.Nominated)
		}
	}
	return q
}

func (q *hookedQueue) enqueued(pod *corev1.Pod) *corev1.Pod {
	for _, h := range q.list {
		if h.Enqueue != nil {
			pod = h.Enqueue(pod)
		}
	}
	return pod
}

func (q *hookedQueue) Add(ctx context.Context, pod *corev1.Pod) {
	q.SchedulingQueue.Add(ctx, q.enqueued(pod))
}

func (q *hookedQueue) Update(ctx context.Context, before, after *corev1.Pod) {
	before, after = q.enqueued(before), q.enqueued(after)
	q.SchedulingQueue.Update(ctx, before, after)
	if slices.ContainsFunc(q.list, func(h Hooks) bool { return h.RetryPod != nil && h.RetryPod(before, after) }) {
		q.Activate(klog.FromContext(ctx), map[string]*corev1.Pod{string(after.UID): after})
	}
}

// AddUnschedulablePodIfNotPresent gets a pod that the scheduler has just read anew from the informer.
func (q *hookedQueue) AddUnschedulablePodIfNotPresent(logger klog.Logger, info *framework.QueuedPodInfo, cycle int64) error {
	info.Pod = q.enqueued(info.Pod)
	return q.SchedulingQueue.AddUnschedulablePodIfNotPresent(logger, info, cycle)
}

func (q *hookedQueue) MoveAllToActiveOrBackoffQueue(logger klog.Logger, event fwk.ClusterEvent, oldObj, newObj any, check queue.PreEnqueueCheck) {
	q.SchedulingQueue.MoveAllToActiveOrBackoffQueue(logger, event, oldObj, newObj, check)
	if event.Resource != fwk.Node || event.ActionType != fwk.UpdateNodeLabel {
		return
	}
	before, _ := oldObj.(*corev1.Node)
	after, _ := newObj.(*corev1.Node)
	if slices.ContainsFunc(q.list, func(h Hooks) bool { return h.IsNewNode != nil && h.IsNewNode(before, after) }) {
		q.SchedulingQueue.MoveAllToActiveOrBackoffQueue(logger, fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add}, nil, after, check)
	}
}

func (q *hookedQueue) NominatedPodsForNode(node string) []fwk.PodInfo {
	pods := q.SchedulingQueue.NominatedPodsForNode(node)
	for _, nominated := range q.nominated {
		pods = append(pods, nominated(node)...)
	}
	return pods
}
