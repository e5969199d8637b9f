package preemption

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
)

const (
	// maxLosses is how often the resources that a preemptor frees may go to another scheduler's pods before preemption pauses.
	maxLosses     = 2
	pauseDuration = 5 * time.Minute

	reasonPaused = "PreemptionPaused"
)

// pauses counts, for each pending preemptor, how often the resources that it freed have gone to another scheduler's pods.
type pauses struct {
	isForeign func(*corev1.Pod) bool

	mu         sync.Mutex
	preemptors map[types.UID]*preemptor
}

type preemptor struct {
	pod *corev1.Pod
	// node is where the last preemption was, until its outcome is known. podsBefore were on the node then.
	node       string
	podsBefore sets.Set[types.UID]

	losses int
	// pauseMessage is set while preemption is paused.
	pauseMessage string
	pausedAt     time.Time
}

func newPauses(isForeign func(*corev1.Pod) bool) *pauses {
	return &pauses{isForeign: isForeign, preemptors: map[types.UID]*preemptor{}}
}

func (p *pauses) recordPreemption(pod *corev1.Pod, node fwk.NodeInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.preemptors[pod.UID]
	if state == nil {
		state = &preemptor{pod: pod}
		p.preemptors[pod.UID] = state
	}
	// While a group's victims terminate, upstream reports the same preemption again at each attempt.
	if state.node == node.Node().Name && slices.ContainsFunc(node.GetPods(), state.isTerminatingVictim) {
		return
	}
	state.node, state.podsBefore = node.Node().Name, sets.New[types.UID]()
	for _, other := range node.GetPods() {
		state.podsBefore.Insert(other.GetPod().UID)
	}
}

// forbid returns "" unless the pod's preemption is paused. The pod gets an event when the pause begins.
func (p *pauses) forbid(ctx context.Context, f framework.Framework, pod *corev1.Pod) string {
	message, began := p.check(pod, f.SnapshotSharedLister().NodeInfos())
	if began {
		f.EventRecorder().WithLogger(klog.FromContext(ctx)).Eventf(pod, nil, corev1.EventTypeWarning, reasonPaused, "Preempting", "%s", message)
	}
	return message
}

// check is for a pod that fits on no node. If its preemption is paused, check
// returns a message for the pod's events, and whether the pause has just begun.
func (p *pauses) check(pod *corev1.Pod, nodes fwk.NodeInfoLister) (message string, began bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.preemptors[pod.UID]
	if state == nil {
		return "", false
	}
	if state.pauseMessage != "" {
		return state.pauseMessage, false
	}
	node, err := nodes.Get(state.node)
	if err != nil || slices.ContainsFunc(node.GetPods(), state.isTerminatingVictim) {
		return "", false
	}
	// A pod of higher priority may take the resources, with the guard too.
	tookResources := func(info fwk.PodInfo) bool {
		other := info.GetPod()
		return !state.podsBefore.Has(other.UID) && p.isForeign(other) && corev1helpers.PodPriority(other) <= corev1helpers.PodPriority(pod)
	}
	if !slices.ContainsFunc(node.GetPods(), tookResources) {
		return "", false
	}
	state.node, state.podsBefore = "", nil
	if state.losses++; state.losses < maxLosses {
		return "", false
	}
	state.pausedAt = time.Now()
	state.pauseMessage = fmt.Sprintf("preemption is paused for %.0f minutes: another scheduler's pods have twice taken the resources that were freed for this pod, "+
		"last on node %s; check the profile's condition BindingsGuarded", pauseDuration.Minutes(), node.Node().Name)
	return state.pauseMessage, true
}

func (s *preemptor) isTerminatingVictim(info fwk.PodInfo) bool {
	return s.podsBefore.Has(info.GetPod().UID) && preemption.PodTerminatingByPreemption(info.GetPod())
}

// expire ends the pauses that are over, and returns their pods.
func (p *pauses) expire() map[string]*corev1.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	resumed := map[string]*corev1.Pod{}
	for uid, state := range p.preemptors {
		if state.pauseMessage != "" && time.Since(state.pausedAt) >= pauseDuration {
			resumed[string(uid)] = state.pod
			delete(p.preemptors, uid)
		}
	}
	return resumed
}

func (p *pauses) forget(pod *corev1.Pod) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.preemptors, pod.UID)
}
