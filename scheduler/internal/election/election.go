// Package election lets a scheduler work only while it holds its Lease.
//
// kube-scheduler exits when it cannot renew the Lease. Its successor may have to wait for the old
// lease to expire, so an API server outage can cost a further 15 s. Here the leader pauses, and
// resumes when it can renew again. It exits only if another replica has led in between, because
// the decisions that it has queued are then out of date.
package election

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

const (
	// readsPerRenewal is how much more often a standby reads the Lease than a leader writes it.
	// Reads are cheap, and their period is the gap in binding when a leader steps down.
	readsPerRenewal = 4
	// resumePeriod is how often a paused scheduler checks whether it may resume.
	resumePeriod = 20 * time.Millisecond
)

// Election is one replica's part in the leader election.
type Election struct {
	config      leaderelection.LeaderElectionConfig
	lock        *renewalLock
	annotations *annotations
	// synced is closed once the scheduler could place a pod. Until then it does not try to acquire the Lease.
	synced chan struct{}
}

func newElection(config leaderelection.LeaderElectionConfig, lock resourcelock.Interface) *Election {
	config.ReleaseOnCancel = false
	return &Election{
		config: config,
		lock:   &renewalLock{Interface: &recreationLock{Interface: lock}, leaseDuration: config.LeaseDuration},
		synced: make(chan struct{}),
	}
}

// IsLeader reports whether this replica leads.
//
// It goes by the age of the last renewal and not by the elector's state. A process
// that was frozen wakes with an elector that has not yet noticed the missed renewals.
func (e *Election) IsLeader() bool {
	return e.lock.renewedWithin(e.config.RenewDeadline)
}

// awaitLeadership returns true once this replica leads, or false if ctx ends first.
func (e *Election) awaitLeadership(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, resumePeriod, true, func(context.Context) (bool, error) {
		return ctx.Err() == nil && e.IsLeader(), nil
	}) == nil
}

// Run acquires and renews the Lease until ctx ends, and then releases it.
// It returns an error if another replica has led since this one did.
func (e *Election) Run(ctx context.Context) error {
	select {
	case <-e.synced:
	case <-ctx.Done():
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e.lock.onLost = stop

	for ctx.Err() == nil {
		if err := errors.Join(e.acquire(ctx), e.renew(ctx)); err != nil {
			return err
		}
	}
	if cause := context.Cause(ctx); errors.Is(cause, errLeaseLost) {
		return cause
	}
	return e.release(context.WithoutCancel(ctx))
}

// acquire returns once this replica holds the Lease.
func (e *Election) acquire(ctx context.Context) error {
	ctx, acquired := context.WithCancel(ctx)
	defer acquired()
	return e.runElector(ctx, notifyingLock{e.lock, acquired}, e.config.RetryPeriod/readsPerRenewal)
}

// notifyingLock reports the first event that an elector records, which is that it has acquired the Lease.
// OnStartedLeading would come too late: the elector has begun to renew by then, and would log that as a failure.
type notifyingLock struct {
	resourcelock.Interface
	onAcquired func()
}

func (l notifyingLock) RecordEvent(string) { l.onAcquired() }

// renew renews the Lease, and returns once it cannot.
func (e *Election) renew(ctx context.Context) error {
	return e.runElector(ctx, e.lock, e.config.RetryPeriod)
}

func (e *Election) runElector(ctx context.Context, lock resourcelock.Interface, period time.Duration) error {
	config := e.config
	config.Lock, config.RetryPeriod = lock, period
	config.Callbacks = leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}}
	elector, err := leaderelection.NewLeaderElector(config)
	if err != nil {
		return err
	}
	elector.Run(ctx)
	return nil
}

// release lets a standby take over at its next read, instead of when the lease expires.
// Upstream's ReleaseOnCancel would also release the Lease after a failed renewal.
func (e *Election) release(ctx context.Context) error {
	e.lock.renewedAt.Store(nil)
	lock := e.lock.Interface
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil || record.HolderIdentity != lock.Identity() {
			return err
		}
		record.HolderIdentity = ""
		return lock.Update(ctx, *record)
	})
}
