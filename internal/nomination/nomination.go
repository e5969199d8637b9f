// Package nomination says which nominated pods hold resources on a node.
//
// A scheduler sets a pod's status.nominatedNodeName while the pod waits for that node, and keeps its own pods out of
// the pod's resources. Other schedulers must do so too, but cannot tell whether that scheduler is still alive.
// So for them, a nomination holds resources only while the pod has a reason to wait:
//
//   - Its victims are terminating on the node, or have exited within HoldPeriod. A PodGroup needs all its nodes
//     at once, so each of its nominations holds resources for as long as any of them does.
//   - It has claims, and its scheduler may still be waiting for their volumes or devices.
package nomination

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	"k8s.io/utils/ptr"
)

// HoldPeriod is how long a preemptor has to be bound after its last victim has exited.
// It covers kube-scheduler's longest backoff, which is 10 s by default.
const HoldPeriod = 15 * time.Second

// claimTimeout is how long kube-scheduler waits for volumes or devices by default.
const claimTimeout = 10 * time.Minute

// Pod is what a Tracker needs to know of a pod.
type Pod struct {
	UID      types.UID
	Priority int32
	// Controller is the same for a pod and its replacement. A pod without a controller is replaced under its own name.
	Controller string
	// Node is the node that the pod is bound to.
	Node string
	// NominatedNode is empty unless the pod is still waiting to be bound.
	NominatedNode string
	// Group is the namespace and name of a nominated pod's PodGroup, if it has one.
	Group string
	// HasClaims is true of a nominated pod with PersistentVolumeClaims or ResourceClaims.
	HasClaims bool
	// GraceEnd is the deletionTimestamp of a pod that is terminating.
	GraceEnd time.Time
	// Preempted is true if the pod is terminating because a scheduler has preempted it.
	Preempted bool
}

// PodOf extracts a Pod.
func PodOf(pod *corev1.Pod) Pod {
	p := Pod{UID: pod.UID, Priority: corev1helpers.PodPriority(pod), Node: pod.Spec.NodeName}
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		p.Controller = string(controller.UID)
	} else {
		p.Controller = pod.Namespace + "/" + pod.Name
	}
	switch {
	case pod.DeletionTimestamp != nil:
		p.GraceEnd, p.Preempted = pod.DeletionTimestamp.Time, preemption.PodTerminatingByPreemption(pod)
	case p.Node == "" && pod.Status.NominatedNodeName != "":
		p.NominatedNode = pod.Status.NominatedNodeName
		p.HasClaims = len(pod.Spec.ResourceClaims) > 0 ||
			slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
		if group := pod.Spec.SchedulingGroup; group != nil {
			p.Group = pod.Namespace + "/" + ptr.Deref(group.PodGroupName, "")
		}
	}
	return p
}

// Tracker follows nominated and terminating pods. It is not safe for concurrent use.
type Tracker struct {
	// nominations are by node, oldest first.
	nominations map[string][]nomination
	// nominated has the same nominations by pod.
	nominated map[types.UID]nomination
	// terminations are by node and pod.
	terminations map[string]map[types.UID]termination
	// victims has, for each preemptor that is not bound yet, the controllers of all its victims so far.
	victims map[types.UID]sets.Set[string]
}

// Hold is a nominated pod that holds resources on its node.
type Hold struct {
	Pod types.UID
	// Preemptor is true if the pod waits for victims, and false if it waits for its claims.
	Preemptor bool
}

type nomination struct {
	Pod
	since time.Time
}

type termination struct {
	priority   int32
	preempted  bool
	controller string
	since      time.Time
	// until is when the pod stops counting as a victim.
	until time.Time
}

// NewTracker returns a Tracker that knows of no pod.
func NewTracker() *Tracker {
	return &Tracker{
		nominations:  map[string][]nomination{},
		nominated:    map[types.UID]nomination{},
		terminations: map[string]map[types.UID]termination{},
		victims:      map[types.UID]sets.Set[string]{},
	}
}

// Update records a pod that was added or has changed.
func (t *Tracker) Update(pod Pod, now time.Time) {
	if t.nominated[pod.UID].NominatedNode != pod.NominatedNode {
		t.removeNomination(pod.UID)
		if pod.NominatedNode != "" {
			t.nominated[pod.UID] = nomination{pod, now}
			t.nominations[pod.NominatedNode] = append(t.nominations[pod.NominatedNode], nomination{pod, now})
			t.recordVictims(pod.NominatedNode)
		}
	}
	if pod.Node != "" {
		delete(t.victims, pod.UID)
	}
	// A pod that outlasts its grace period may never exit, so that also ends the hold.
	t.setTermination(pod, now, pod.GraceEnd.Add(HoldPeriod))
}

// Delete records that a pod has exited.
func (t *Tracker) Delete(pod Pod, now time.Time) {
	t.removeNomination(pod.UID)
	delete(t.victims, pod.UID)
	t.setTermination(pod, now, now.Add(HoldPeriod))
}

func (t *Tracker) removeNomination(uid types.UID) {
	removed, nominated := t.nominated[uid]
	if !nominated {
		return
	}
	delete(t.nominated, uid)
	node := removed.NominatedNode
	t.nominations[node] = slices.DeleteFunc(t.nominations[node], func(n nomination) bool { return n.UID == uid })
	if len(t.nominations[node]) == 0 {
		delete(t.nominations, node)
	}
}

func (t *Tracker) setTermination(pod Pod, now, until time.Time) {
	if pod.Node == "" || pod.GraceEnd.IsZero() {
		return
	}
	if t.terminations[pod.Node] == nil {
		t.terminations[pod.Node] = map[types.UID]termination{}
	}
	since := now
	if known, found := t.terminations[pod.Node][pod.UID]; found {
		since = known.since
	}
	t.terminations[pod.Node][pod.UID] = termination{priority: pod.Priority, preempted: pod.Preempted, controller: pod.Controller, since: since, until: until}
	t.recordVictims(pod.Node)
}

func (t *Tracker) recordVictims(node string) {
	for _, n := range t.nominations[node] {
		for _, pod := range t.terminations[node] {
			if !n.waitsFor(pod, t.nominations[node]) {
				continue
			}
			if t.victims[n.UID] == nil {
				t.victims[n.UID] = sets.New[string]()
			}
			t.victims[n.UID].Insert(pod.controller)
		}
	}
}

// ReplacesVictim reports whether a pod may be the replacement of a victim whose preemptor is not bound yet.
func (t *Tracker) ReplacesVictim(pod Pod) bool {
	for _, controllers := range t.victims {
		if controllers.Has(pod.Controller) {
			return true
		}
	}
	return false
}

// Holds returns the holds on a node, oldest nomination first.
func (t *Tracker) Holds(node string, now time.Time) []Hold {
	var holds []Hold
	for _, n := range t.nominations[node] {
		preemptor := t.hasVictim(n, now) || n.Group != "" && t.groupHasVictim(n.Group, now)
		if preemptor || n.HasClaims && now.Sub(n.since) < claimTimeout {
			holds = append(holds, Hold{Pod: n.UID, Preemptor: preemptor})
		}
	}
	return holds
}

func (t *Tracker) hasVictim(n nomination, now time.Time) bool {
	for _, pod := range t.terminations[n.NominatedNode] {
		if now.Before(pod.until) && n.waitsFor(pod, t.nominations[n.NominatedNode]) {
			return true
		}
	}
	return false
}

func (t *Tracker) groupHasVictim(group string, now time.Time) bool {
	for _, member := range t.nominated {
		if member.Group == group && t.hasVictim(member, now) {
			return true
		}
	}
	return false
}

// waitsFor is true if a terminating pod can be one of the nomination's victims.
//
// A scheduler may preempt again for the same nomination, so a later victim counts too. But it does not count
// if another of the node's nominations explains it. That would revive the nomination of a dead scheduler.
func (n nomination) waitsFor(pod termination, onNode []nomination) bool {
	explained := slices.ContainsFunc(onNode, func(other nomination) bool { return other.explains(pod) })
	return n.explains(pod) || pod.preempted && pod.priority < n.Priority && !explained
}

// explains is true if a pod of lower priority began to terminate before the nomination or soon after. Not every
// victim is marked as preempted: it may have been terminating already, and some schedulers use the Eviction API.
func (n nomination) explains(pod termination) bool {
	return pod.priority < n.Priority && pod.since.Before(n.since.Add(HoldPeriod))
}

// Prune forgets the pods that no longer count as victims. Call it now and then.
func (t *Tracker) Prune(now time.Time) {
	for node, pods := range t.terminations {
		maps.DeleteFunc(pods, func(_ types.UID, pod termination) bool { return !now.Before(pod.until) })
		if len(pods) == 0 {
			delete(t.terminations, node)
		}
	}
}
