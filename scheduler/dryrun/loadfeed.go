package dryrun

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// loadFeed is the metrics source of one scheduler. The scheduler reads it when it starts, and again only when SetLoad is called.
type loadFeed struct {
	clock   stoppedClock
	current atomic.Pointer[Load]
	// refreshed gets a status each time that the plugins have read the source.
	refreshed chan leaseannotation.LoadMetrics
}

// stoppedClock always tells the same time, so samples do not age. Step still fires its tickers.
type stoppedClock struct {
	*clocktesting.FakeClock
	at time.Time
}

func (c stoppedClock) Now() time.Time { return c.at }

func (c stoppedClock) Since(t time.Time) time.Duration { return c.at.Sub(t) }

func newLoadFeed(first *Load) *loadFeed {
	f := &loadFeed{clock: stoppedClock{clocktesting.NewFakeClock(first.Time), first.Time}, refreshed: make(chan leaseannotation.LoadMetrics, 1)}
	f.current.Store(first)
	return f
}

func (f *loadFeed) Fetch(context.Context, []*corev1.Node) (map[string]load.Sample, error) {
	current := f.current.Load()
	return current.Nodes, current.NodesErr
}

func (f *loadFeed) FetchPods(context.Context) (*load.PodSamples, error) {
	current := f.current.Load()
	if current.Pods == nil {
		return nil, cmp.Or(current.PodsErr, load.ErrNoData)
	}
	return current.Pods, nil
}

// options must be followed by one call of awaitRefresh, once the scheduler has started.
func (f *loadFeed) options() load.Options {
	return load.Options{Source: f, Clock: f.clock, Report: func(status leaseannotation.LoadMetrics) { f.refreshed <- status }}
}

// SetLoad replaces the nodes' samples, and returns once the load plugins have read them. It needs Options.Load.
func (s *Scheduler) SetLoad(ctx context.Context, nodes map[string]NodeSample) error {
	next := *s.feed.current.Load()
	previous := next.Nodes
	s.onUndo(func(ctx context.Context) error { return s.SetLoad(ctx, previous) })
	next.Nodes = nodes
	s.feed.current.Store(&next)
	s.feed.clock.Step(load.MaxInterval)
	_, err := s.feed.awaitRefresh(ctx)
	return err
}

func (f *loadFeed) awaitRefresh(ctx context.Context) (leaseannotation.LoadMetrics, error) {
	select {
	case status := <-f.refreshed:
		return status, nil
	case <-ctx.Done():
		return leaseannotation.LoadMetrics{}, ctx.Err()
	}
}
