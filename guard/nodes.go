package guard

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/internal/nomination"
)

// nodeAccounts knows which pods use each node: those that are bound, those whose
// binding was admitted, and those that are nominated to it.
type nodeAccounts struct {
	labelsOf namespaceLabelsFunc
	reserved *reservations[*cachedPod]

	// mu makes a check and its reservation one step.
	mu             sync.Mutex
	bound          map[string]map[types.UID]boundPod // By node.
	nominated      map[types.UID]*cachedPod
	nominations    *nomination.Tracker
	refusals       map[types.UID]*refusalHistory
	refusedForHold map[podAndHolder]retries
}

type podAndHolder struct{ pod, holder types.UID }

type boundPod struct {
	*cachedPod
	// since is when the pod was first seen on its node with its present requests and labels.
	since time.Time
}

// binding is a request to put a pod on a node.
type binding struct {
	pod    *cachedPod
	node   *cachedNode
	dryRun bool
	// stored has what the API server now says of the node's cached pods. A pod that has left the node is nil.
	stored map[types.UID]*cachedPod
}

func newNodeAccounts(labelsOf namespaceLabelsFunc) *nodeAccounts {
	return &nodeAccounts{
		labelsOf:       labelsOf,
		reserved:       newReservations[*cachedPod](),
		bound:          map[string]map[types.UID]boundPod{},
		nominated:      map[types.UID]*cachedPod{},
		nominations:    nomination.NewTracker(),
		refusals:       map[types.UID]*refusalHistory{},
		refusedForHold: map[podAndHolder]retries{},
	}
}

// update records a pod that the watch has shown.
func (a *nodeAccounts) update(pod *cachedPod) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, node := time.Now(), pod.scheduling.Node
	a.nominations.Update(pod.scheduling, now)
	delete(a.nominated, pod.UID)
	if node == "" {
		if pod.scheduling.NominatedNode != "" {
			a.nominated[pod.UID] = pod
		}
		if history := a.refusals[pod.UID]; history != nil && pod.unschedulable {
			history.node = "" // The scheduler has seen the conflict, and has given the node up.
		}
		return
	}

	if a.bound[node] == nil {
		a.bound[node] = map[types.UID]boundPod{}
	}
	since := now
	if old, known := a.bound[node][pod.UID]; known && reflect.DeepEqual(old.requests, pod.requests) && maps.Equal(old.Labels, pod.Labels) {
		since = old.since
	}
	a.bound[node][pod.UID] = boundPod{pod, since}
	a.reserved.release(pod.UID)
	delete(a.refusals, pod.UID)
}

// remove records that a pod was deleted or has finished.
func (a *nodeAccounts) remove(pod *cachedPod) {
	a.mu.Lock()
	defer a.mu.Unlock()
	node := pod.scheduling.Node
	delete(a.bound[node], pod.UID)
	if len(a.bound[node]) == 0 {
		delete(a.bound, node)
	}
	a.nominations.Delete(pod.scheduling, time.Now())
	delete(a.nominated, pod.UID)
	a.reserved.release(pod.UID)
	delete(a.refusals, pod.UID)
}

// expire forgets what no event will remove. isBound asks the API server about a reserved pod.
func (a *nodeAccounts) expire(isBound func(*cachedPod) bool) {
	now := time.Now()
	a.reserved.expire(now, isBound)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.nominations.Prune(now)
	maps.DeleteFunc(a.refusals, func(_ types.UID, r *refusalHistory) bool { return now.Sub(r.last) > refusalsTTL })
	maps.DeleteFunc(a.refusedForHold, func(_ podAndHolder, r retries) bool { return now.Sub(r.last) > maxRetryGap })
}

// podsOn returns the pods that the cache has on a node.
func (a *nodeAccounts) podsOn(node string) []types.UID {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.bound[node]))
}

// admitIfFits admits a binding that conflicts with nothing. Otherwise it changes nothing.
func (a *nodeAccounts) admitIfFits(b binding) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, others := time.Now(), a.othersOn(b)
	if findConflict(b.pod, b.node, others, a.labelsOf) != nil || a.conflictWithHolds(b, others, a.holdsAgainst(b, others, now)) != nil {
		return false
	}
	a.reserve(b, now)
	return true
}

// admit decides on a binding, and reserves the pod's resources if it admits it.
func (a *nodeAccounts) admit(b binding) decision {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, isBound := a.bound[b.node.Name][b.pod.UID]; isBound {
		return admitted(reasonUnchecked) // The API server refuses a second binding.
	}
	now, others := time.Now(), a.othersOn(b)
	result := admitted(reasonNoConflict)
	if c := findConflict(b.pod, b.node, others, a.labelsOf); c != nil {
		// The kubelet is certain to reject a pod for a port that a bound pod has, whatever the scheduler believes.
		portUsers := usersOfHostPorts(b.pod, others)
		if slices.ContainsFunc(portUsers, a.isBound) || !a.schedulerDisagrees(b, now) {
			a.recordRefusal(b, now)
			result = refused(c.reason, fmt.Sprintf("node %s %s; the scheduler will try again", b.node.Name, c.message))
			result.portUsers = portUsers
			return result
		}
		result = admitted(reasonSchedulerDisagrees)
	}
	holds := a.holdsAgainst(b, others, now)
	if c := a.conflictWithHolds(b, others, holds); c != nil {
		// The default scheduler ignores other schedulers' nominations, so it keeps choosing this node even if others are free.
		holds = slices.DeleteFunc(holds, func(hold nomination.Hold) bool { return a.givesWay(hold, b, now) })
		if a.conflictWithHolds(b, others, holds) != nil {
			return refused(reasonNominatedPod, fmt.Sprintf("node %s has resources reserved for a nominated pod of equal or higher priority; "+
				"counting that pod, the node %s; the scheduler will try again", b.node.Name, c.message))
		}
		result = admitted(reasonWaitedTooLong)
	}
	a.reserve(b, now)
	return result
}

func (a *nodeAccounts) reserve(b binding, now time.Time) {
	if pod := b.pod.boundTo(b.node.Name); !b.dryRun && !a.isBound(pod) {
		a.reserved.add(pod, now)
	}
}

func (a *nodeAccounts) isBound(pod *cachedPod) bool {
	_, found := a.bound[pod.scheduling.Node][pod.UID]
	return found
}

// othersOn returns the other pods that are bound to the node or have a reservation on it.
func (a *nodeAccounts) othersOn(b binding) []*cachedPod {
	reserved := a.reserved.find(func(pod *cachedPod) bool { return pod.scheduling.Node == b.node.Name && pod.UID != b.pod.UID })
	return append(reserved, a.boundTo(b, func(boundPod) bool { return true })...)
}

// boundTo returns the matching pods on the binding's node, with the API server's corrections.
func (a *nodeAccounts) boundTo(b binding, matches func(boundPod) bool) []*cachedPod {
	var pods []*cachedPod
	for uid, cached := range a.bound[b.node.Name] {
		pod, corrected := b.stored[uid]
		if !corrected {
			pod = cached.cachedPod
		}
		if pod != nil && matches(cached) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (a *nodeAccounts) recordRefusal(b binding, now time.Time) {
	if b.dryRun {
		return
	}
	if a.refusals[b.pod.UID] == nil {
		a.refusals[b.pod.UID] = &refusalHistory{}
	}
	a.refusals[b.pod.UID].record(b.node.Name, now)
}

// schedulerDisagrees is true if the scheduler chose the node although it must have seen a conflict there.
func (a *nodeAccounts) schedulerDisagrees(b binding, now time.Time) bool {
	history := a.refusals[b.pod.UID]
	if history == nil || now.Sub(history.first) < maxSchedulerLag {
		return false
	}
	// This covers a node whose pods are all short-lived, and a reservation that a failing binding keeps renewing.
	if history.node == b.node.Name && history.last.Sub(history.nodeSince) >= maxRefusalPeriod {
		return true
	}
	return findConflict(b.pod, b.node, a.boundTo(b, history.schedulerHadSeen), a.labelsOf) != nil
}

// holdsAgainst returns the holds on the node that the binding must respect.
func (a *nodeAccounts) holdsAgainst(b binding, others []*cachedPod, now time.Time) []nomination.Hold {
	var holds []nomination.Hold
	// Of two pods with equal priority, the one that was nominated first gets the resources.
	pastOwnNomination := false
	for _, hold := range a.nominations.Holds(b.node.Name, now) {
		switch priority := a.nominated[hold.Pod].scheduling.Priority; {
		case hold.Pod == b.pod.UID:
			pastOwnNomination = true
		case slices.ContainsFunc(others, func(other *cachedPod) bool { return other.UID == hold.Pod }):
			// Its binding has been admitted, so it is counted already.
		case priority > b.pod.scheduling.Priority, priority == b.pod.scheduling.Priority && !pastOwnNomination:
			holds = append(holds, hold)
		}
	}
	return holds
}

// conflictWithHolds checks the node as it will be when its victims have exited and the nominated pods are bound.
func (a *nodeAccounts) conflictWithHolds(b binding, others []*cachedPod, holds []nomination.Hold) *conflict {
	if len(holds) == 0 {
		return nil
	}
	pods := slices.DeleteFunc(slices.Clone(others), func(pod *cachedPod) bool { return pod.scheduling.Preempted })
	for _, hold := range holds {
		pods = append(pods, a.nominated[hold.Pod])
	}
	return findConflict(b.pod, b.node, pods, a.labelsOf)
}

// givesWay records that a hold is in a pod's way, and reports whether it has been for too long.
func (a *nodeAccounts) givesWay(hold nomination.Hold, b binding, now time.Time) bool {
	key := podAndHolder{b.pod.UID, hold.Pod}
	refused := a.refusedForHold[key].add(now)
	if !b.dryRun {
		a.refusedForHold[key] = refused
	}
	if !hold.Preemptor {
		return refused.duration() >= maxWaitForClaims
	}
	// A victim's replacement would be evicted and replaced in turn, and the preemption would never end.
	return refused.duration() >= maxWaitForPreemptor && !a.nominations.ReplacesVictim(b.pod.scheduling)
}
