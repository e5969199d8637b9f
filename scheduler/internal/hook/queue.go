package hook

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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

	mu sync.Mutex
	// nominatedNodes has every node that upstream's queue has a nomination for, and some that it had one for. Upstream has no such list.
	nominatedNodes sets.Set[string]
}

func newQueue(upstream queue.SchedulingQueue, list []Hooks) *hookedQueue {
	q := &hookedQueue{SchedulingQueue: upstream, list: list, nominatedNodes: sets.New[string]()}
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
	q.noteNomination(pod.Status.NominatedNodeName)
}

func (q *hookedQueue) Update(ctx context.Context, before, after *corev1.Pod) {
	before, after = q.enqueued(before), q.enqueued(after)
	q.SchedulingQueue.Update(ctx, before, after)
	q.noteNomination(after.Status.NominatedNodeName)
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

func (q *hookedQueue) AddNominatedPod(logger klog.Logger, pod fwk.PodInfo, info *fwk.NominatingInfo) {
	node := pod.GetPod().Status.NominatedNodeName
	if info.Mode() == fwk.ModeOverride {
		node = info.NominatedNodeName
	}
	q.SchedulingQueue.AddNominatedPod(logger, pod, info)
	q.noteNomination(node)
}

// noteNomination must follow the call that nominates. Otherwise anyNominated could forget the node in between.
func (q *hookedQueue) noteNomination(node string) {
	if node != "" {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.nominatedNodes.Insert(node)
	}
}

func (q *hookedQueue) anyNominated() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for node := range q.nominatedNodes {
		if len(q.SchedulingQueue.NominatedPodsForNode(node)) > 0 {
			return true
		}
		q.nominatedNodes.Delete(node)
	}
	return slices.ContainsFunc(q.list, func(h Hooks) bool { return h.Nominated != nil && h.AnyNominated() })
}

func (q *hookedQueue) NominatedPodsForNode(node string) []fwk.PodInfo {
	pods := q.SchedulingQueue.NominatedPodsForNode(node)
	for _, nominated := range q.nominated {
		pods = append(pods, nominated(node)...)
	}
	return pods
}
