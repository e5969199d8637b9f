package load

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/clock"
)

const (
	// MaxInterval is the longest time between two refreshes.
	MaxInterval = 10 * time.Second
	// refreshesPerMaxAge shortens the interval for a short metricsMaxAge, so that samples are replaced before they expire.
	refreshesPerMaxAge = 5
	// maxPodBackoff is the longest wait after a fetch of pods has failed.
	maxPodBackoff = time.Minute
)

// poller reads one source. Only its own goroutine uses the fields below clock.
type poller struct {
	source      Source
	subscribers []*subscriber
	nodeLister  corelisters.NodeLister
	podLister   corelisters.PodLister
	clock       clock.WithTicker

	// nodeReply and podReply are nil unless a fetch is under way.
	nodeReply     <-chan reply[map[string]Sample]
	podReply      <-chan reply[*PodSamples]
	podsFetchedAt time.Time
	// podBackoff keeps a query that is too heavy for the source from being sent at every refresh.
	podBackoff time.Duration

	nodes nodeSamples
	// shared is the part of a Snapshot that is the same for every subscriber.
	shared Snapshot
}

type reply[T any] struct {
	samples T
	err     error
}

func fetchInBackground[T any](fetch func() (T, error)) <-chan reply[T] {
	done := make(chan reply[T], 1)
	go func() {
		samples, err := fetch()
		done <- reply[T]{samples, err}
	}()
	return done
}

// run refreshes until ctx ends. It calls refreshed each time, after the subscribers.
func (p *poller) run(ctx context.Context, refreshed func()) {
	interval := MaxInterval
	for _, s := range p.subscribers {
		interval = min(interval, s.MaxAge()/refreshesPerMaxAge)
		if prometheus, ok := p.source.(Prometheus); ok && s.Memory {
			prometheus.WithMemory = true // The other sources give memory without being asked.
			p.source = prometheus
		}
	}
	ticker := p.clock.NewTicker(interval)
	defer ticker.Stop()

	p.nodes, p.shared.pods.err = nodeSamples{}, errNoPodReply
	p.startFetches(ctx)
	for hasNodeReply := false; ; {
		var publish bool
		select {
		case <-ctx.Done():
		case r := <-p.nodeReply:
			p.recordNodes(r)
			hasNodeReply, publish = true, p.podReply == nil
		case r := <-p.podReply:
			p.recordPods(r)
			publish = p.nodeReply == nil
		case <-ticker.C():
			// While a fetch hangs, old samples must still expire, and the other fetch must still be used.
			publish = p.nodeReply != nil || p.podReply != nil
			p.startFetches(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if publish && hasNodeReply {
			p.publish()
			refreshed()
		}
	}
}

// startFetches starts the fetches that are due and not under way.
func (p *poller) startFetches(ctx context.Context) {
	if p.nodeReply == nil {
		nodes := p.listNodes()
		p.nodeReply = fetchInBackground(func() (map[string]Sample, error) { return p.source.Fetch(ctx, nodes) })
	}
	wantsPods := slices.ContainsFunc(p.subscribers, func(s *subscriber) bool { return s.Pods })
	if !wantsPods || p.podReply != nil || p.clock.Since(p.podsFetchedAt) < max(p.shared.pods.interval, p.podBackoff) {
		return
	}
	p.podsFetchedAt = p.clock.Now()
	p.podReply = fetchInBackground(func() (*PodSamples, error) {
		if source, ok := p.source.(PodSource); ok {
			return source.FetchPods(ctx)
		}
		return nil, errors.New("the source does not provide pod metrics")
	})
}

func (p *poller) listNodes() []*corev1.Node {
	nodes, _ := p.nodeLister.List(labels.Everything()) // Listing a cache cannot fail.
	return nodes
}

func (p *poller) recordNodes(r reply[map[string]Sample]) {
	p.nodeReply, p.shared.err, p.shared.memoryErr = nil, r.err, nil
	if len(r.samples) > 0 {
		p.shared.err, p.shared.memoryErr = nil, r.err
	}
	p.countFailure(r.err)
	p.nodes.update(p.listNodes(), r.samples, p.clock.Now())
}

func (p *poller) recordPods(r reply[*PodSamples]) {
	p.podReply, p.podBackoff = nil, min(max(2*p.podBackoff, MaxInterval), maxPodBackoff)
	if r.err == nil {
		p.podBackoff = 0
	}
	p.countFailure(r.err)
	pods, _ := p.podLister.List(labels.Everything())
	p.shared.pods = p.shared.pods.next(pods, r.samples, r.err, p.clock.Now())
}

func (p *poller) countFailure(err error) {
	if err != nil && !errors.Is(err, ErrNoData) {
		p.shared.failures++
	}
}

// publish gives each subscriber the samples that are fresh enough for it.
func (p *poller) publish() {
	p.shared.Generation++
	p.shared.Time = p.clock.Now()
	nodes := p.listNodes()
	p.nodes.update(nodes, nil, p.shared.Time) // Nodes may have changed since the reply.
	for _, node := range nodes {
		if sampled := p.nodes[node.Name].sample.Time; sampled.After(p.shared.newest) {
			p.shared.newest = sampled
		}
	}
	for _, s := range p.subscribers {
		snapshot := p.shared
		snapshot.maxAge, snapshot.Samples = s.MaxAge(), make(map[string]Sample, len(nodes))
		for _, node := range nodes {
			if sample, ok := p.nodes[node.Name].freshSample(s.Subscription, snapshot.Time); ok {
				snapshot.Samples[node.Name] = sample
			} else {
				snapshot.missing = append(snapshot.missing, node.Name)
			}
		}
		s.onRefresh(&snapshot)
		s.latest.Store(&snapshot)
	}
}
