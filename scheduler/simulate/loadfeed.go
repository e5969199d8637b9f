package simulate

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// loadFeed is the metrics source of one scheduler. The scheduler reads it when it starts, and again only when publish is called.
type loadFeed struct {
	clock   stoppedClock
	current atomic.Pointer[loadSnapshot]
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

func newLoadFeed(first *loadSnapshot) *loadFeed {
	f := &loadFeed{clock: stoppedClock{clocktesting.NewFakeClock(first.at), first.at}, refreshed: make(chan leaseannotation.LoadMetrics, 1)}
	f.current.Store(first)
	return f
}

func (f *loadFeed) Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]load.Sample, error) {
	return f.current.Load().Fetch(ctx, nodes)
}

func (f *loadFeed) FetchPods(ctx context.Context) (*load.PodSamples, error) {
	return f.current.Load().FetchPods(ctx)
}

// options must be followed by one call of awaitRefresh, once the scheduler has started.
func (f *loadFeed) options() load.Options {
	return load.Options{Source: f, Clock: f.clock, Report: func(status leaseannotation.LoadMetrics) { f.refreshed <- status }}
}

// publish returns once the plugins have the samples.
func (f *loadFeed) publish(ctx context.Context, samples map[string]load.Sample) error {
	next := *f.current.Load()
	next.samples = samples
	f.current.Store(&next)
	f.clock.Step(load.MaxInterval)
	_, err := f.awaitRefresh(ctx)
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
