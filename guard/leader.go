package guard

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// LeaderLabel is "true" on the pod that decides. The guard's Service selects only that pod.
const LeaderLabel = "plimsoll.dev/guard-leader"

const (
	// A standby takes over about 10 s after the loss of the leader's node.
	leaseDuration, renewDeadline, retryPeriod = 8 * time.Second, 6 * time.Second, time.Second
	// maxHandover is how long a replica refuses requests after a step of a handover. After that it admits them unchecked.
	maxHandover = 5 * time.Second
	// A replica that stops waits for quietPeriod without a request, because a proxy can be slow to follow the label.
	quietPeriod, maxShutdown = 2 * time.Second, 15 * time.Second
	pollPeriod               = 50 * time.Millisecond
)

var (
	errHandover  = errors.New("it is changing its leader")
	errNotLeader = errors.New("the replica that answers is not the leader")
)

// leadership makes one replica decide at a time.
//
// The replica that holds the Lease moves LeaderLabel to its own pod. It decides once its watch of pods shows that
// no other pod has the label. That watch has by then also shown every binding that was stored under the previous leader.
type leadership struct {
	client         kubernetes.Interface
	namespace, pod string

	// deciding is read-locked for each decision.
	deciding sync.RWMutex

	mu       sync.Mutex
	labelled sets.Set[string]
	stopping bool
	// changedAt is the latest step of a handover, and calledAt the latest request.
	changedAt, calledAt time.Time
}

func newLeadership(client kubernetes.Interface, namespace, pod string) *leadership {
	return &leadership{client: client, namespace: namespace, pod: pod, labelled: sets.New[string]()}
}

// observe records a pod that the watch has shown.
func (l *leadership) observe(pod *cachedPod, exists bool) {
	if pod.Namespace != l.namespace {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch labelled := exists && pod.Labels[LeaderLabel] == "true"; {
	case labelled == l.labelled.Has(pod.Name):
		return
	case labelled:
		l.labelled.Insert(pod.Name)
	default:
		l.labelled.Delete(pod.Name)
	}
	l.changedAt = time.Now()
}

// check returns nil if this replica decides.
func (l *leadership) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calledAt = time.Now()
	switch {
	case !l.stopping && l.aloneIsLabelled():
		return nil
	case time.Since(l.changedAt) < maxHandover, l.stopping && l.labelled.Len() == 1 && !l.labelled.Has(l.pod):
		return errHandover
	}
	return errNotLeader
}

// isOnlyEndpoint is true if the Service sends every new connection to this replica.
func (l *leadership) isOnlyEndpoint() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.aloneIsLabelled()
}

func (l *leadership) aloneIsLabelled() bool { return l.labelled.Len() == 1 && l.labelled.Has(l.pod) }

func (l *leadership) labelledPods() sets.Set[string] {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.labelled.Clone()
}

// candidate is what the election needs to know of a replica.
type candidate interface {
	// checkCurrent returns an error if the replica could not check bindings.
	checkCurrent() error
	hasRequestsInFlight() bool
}

// run takes part in the election until ctx ends, and then hands over.
func (l *leadership) run(ctx context.Context, replica candidate) error {
	electing, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	context.AfterFunc(ctx, func() {
		l.stopDeciding()
		// The next leader does not know this one's reservations.
		waitUntil(maxHandover, func() bool { return !replica.hasRequestsInFlight() })
		l.noteChange()
		release()
	})
	// A leader that loses the Lease has nothing to undo, so it need not exit.
	for electing.Err() == nil {
		if err := l.campaign(electing, replica); err != nil {
			return err
		}
	}
	waitUntil(maxShutdown, l.isUnneeded)
	return nil
}

// isUnneeded is true once another replica has taken over, or none is going to, and the requests have ceased.
func (l *leadership) isUnneeded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	awaitingSuccessor := l.labelled.Has(l.pod) && time.Since(l.changedAt) < maxHandover
	return !awaitingSuccessor && time.Since(l.changedAt) >= quietPeriod && time.Since(l.calledAt) >= quietPeriod
}

// candidateLock keeps a replica whose cache is behind from acquiring or renewing the Lease.
type candidateLock struct {
	resourcelock.Interface
	replica candidate
}

func (l candidateLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if err := l.replica.checkCurrent(); err != nil {
		return err
	}
	return l.Interface.Update(ctx, record)
}

// campaign returns when this replica has held and lost the Lease, or when ctx ends.
func (l *leadership) campaign(ctx context.Context, replica candidate) (err error) {
	var elector *leaderelection.LeaderElector
	elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: candidateLock{replica: replica, Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: l.namespace, Name: Name},
			Client:     l.client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: l.pod},
		}},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStoppedLeading: func() {},
			OnStartedLeading: func(ctx context.Context) {
				l.noteChange()
				wait.UntilWithContext(ctx, func(ctx context.Context) {
					if !elector.IsLeader() {
						return // The elector knows of another leader before it ends ctx.
					}
					if err := l.takeLabel(ctx); err != nil {
						log.FromContext(ctx).Error(err, "Cannot label this pod as the leader")
					}
				}, retryPeriod)
			},
		},
	})
	if err == nil {
		elector.Run(ctx)
	}
	return err
}

// takeLabel labels this pod first, so that the Service always has an endpoint.
// It uses the status subresource, which can change a pod's labels but not its containers.
func (l *leadership) takeLabel(ctx context.Context) error {
	labelled := l.labelledPods()
	set := func(pod string, leader bool) error {
		return patchStatus(ctx, l.client, corev1apply.Pod(pod, l.namespace).WithLabels(map[string]string{LeaderLabel: strconv.FormatBool(leader)}))
	}
	if !labelled.Has(l.pod) {
		if err := set(l.pod, true); err != nil {
			return err
		}
	}
	for other := range labelled.Delete(l.pod) {
		if err := set(other, false); err != nil {
			return err
		}
	}
	return nil
}

func (l *leadership) noteChange() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changedAt = time.Now()
}

// stopDeciding returns once the decisions that are under way have been made.
func (l *leadership) stopDeciding() {
	l.deciding.Lock()
	defer l.deciding.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping, l.changedAt = true, time.Now()
}

// waitUntil returns once done is true, or the limit has passed.
func waitUntil(limit time.Duration, done func() bool) {
	for start := time.Now(); !done() && time.Since(start) < limit; {
		time.Sleep(pollPeriod)
	}
}
