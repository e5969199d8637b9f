package guard

import "time"

const (
	// maxSchedulerLag is how far a scheduler's cache is taken to be behind the guard's, at most.
	maxSchedulerLag = 10 * time.Second
	// maxRetryGap is twice kube-scheduler's longest backoff. After a longer gap, the scheduler was not simply retrying.
	maxRetryGap = 20 * time.Second
	// maxRefusalPeriod is how long the guard refuses repeated bindings of a pod to the same node.
	maxRefusalPeriod = time.Minute
	// maxWaitForPreemptor is how long a preemptor's hold delays another pod. Giving way costs at most another eviction.
	maxWaitForPreemptor = 20 * time.Second
	// maxWaitForClaims is longer, because a pod cannot follow a volume that is provisioned on a full node.
	maxWaitForClaims = time.Minute
	// refusalsTTL outlasts the five minutes for which a scheduler can leave a pod untried.
	refusalsTTL = 10 * time.Minute
)

// retries is a series of attempts with no long gap between them.
type retries struct{ first, last time.Time }

// add returns the series with one more attempt.
func (r retries) add(now time.Time) retries {
	if now.Sub(r.last) > maxRetryGap {
		r.first = now
	}
	r.last = now
	return r
}

func (r retries) duration() time.Duration { return r.last.Sub(r.first) }

// refusalHistory has the times at which a pod's bindings were refused. They tell a scheduler that has lost
// a race from one that disagrees with the guard, for example because its resource filter is disabled.
type refusalHistory struct {
	first, last time.Time
	// node has been the scheduler's choice at every attempt since nodeSince.
	node      string
	nodeSince time.Time
}

func (r *refusalHistory) record(node string, now time.Time) {
	if r.first.IsZero() {
		r.first = now
	}
	r.last = now
	if r.node != node {
		r.node, r.nodeSince = node, now
	}
}

// schedulerHadSeen is true if the scheduler must have known of a pod when it made its latest choice.
// That choice is newer than the last refusal. It can be much older than the request, because
// a binding can wait for the scheduler's rate limit.
func (r *refusalHistory) schedulerHadSeen(pod boundPod) bool {
	return r.last.Sub(pod.since) >= maxSchedulerLag
}
