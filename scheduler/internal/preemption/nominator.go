package preemption

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/nomination"
)

// nominator adds other schedulers' nominated pods to those of the scheduling queue.
// Filters then treat them as they treat this scheduler's own.
type nominator struct {
	isForeign func(*corev1.Pod) bool
	// anyNominated avoids taking the lock for each node when no foreign pod is nominated.
	anyNominated atomic.Bool

	mu      sync.Mutex
	tracker *nomination.Tracker
	// nominated are the other schedulers' pods that have a nominated node.
	nominated map[types.UID]fwk.PodInfo
	// honoured are the nominations that a filter has counted, and that may have made a pod unschedulable.
	honoured map[hold]*corev1.Pod
}

type hold struct {
	pod  types.UID
	node string
}

func newNominator(isForeign func(*corev1.Pod) bool) *nominator {
	return &nominator{
		isForeign: isForeign,
		tracker:   nomination.NewTracker(),
		nominated: map[types.UID]fwk.PodInfo{},
		honoured:  map[hold]*corev1.Pod{},
	}
}

func (n *nominator) podsFor(node string) (pods []fwk.PodInfo) {
	if !n.anyNominated.Load() {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, held := range n.tracker.Holds(node, time.Now()) {
		if info, foreign := n.nominated[held.Pod]; foreign {
			n.honoured[hold{held.Pod, node}] = info.GetPod()
			pods = append(pods, info)
		}
	}
	return pods
}

func (n *nominator) update(pod *corev1.Pod) {
	tracked := nomination.PodOf(pod)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tracker.Update(tracked, time.Now())
	delete(n.nominated, pod.UID)
	if tracked.NominatedNode != "" && n.isForeign(pod) {
		// As in upstream's queue, an affinity term that does not parse is left out.
		info, _ := framework.NewPodInfo(pod)
		info.CalculateResource() // It caches its result, which filters that run in parallel must only read.
		n.nominated[pod.UID] = info
	}
	n.anyNominated.Store(len(n.nominated) > 0)
}

func (n *nominator) remove(pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tracker.Delete(nomination.PodOf(pod), time.Now())
	delete(n.nominated, pod.UID)
	n.anyNominated.Store(len(n.nominated) > 0)
}

func (n *nominator) endedHolds() []*corev1.Pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now()
	n.tracker.Prune(now)
	var ended []*corev1.Pod
	for h, pod := range n.honoured {
		if !slices.ContainsFunc(n.tracker.Holds(h.node, now), func(held nomination.Hold) bool { return held.Pod == h.pod }) {
			delete(n.honoured, h)
			// Queueing hints ignore the deletion of a pod that was on no node.
			assigned := *pod
			assigned.Spec.NodeName = h.node
			ended = append(ended, &assigned)
		}
	}
	return ended
}
