// Package load polls metrics sources for the plugins that schedule by measured load.
//
// A scheduler has one poller for each source, however many plugins and profiles read that source.
// The samples are kept in memory, so scheduling never waits for the network.
//
// The sources are the metrics.k8s.io API, Prometheus and load-watcher. Every source limits the time and size of its
// requests, and follows no redirect. Its errors carry no token, and do not change for as long as the cause lasts.
package load

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/clock"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/internal/secretfile"
)

// Options come from the program that runs the scheduler. All are optional.
type Options struct {
	// SecretsDir is where Secrets are mounted. The default is secretfile.MountDir.
	SecretsDir string
	// Report is called after every refresh, with the status of the least healthy source. It must not block.
	Report func(leaseannotation.LoadMetrics)
	// Source replaces every source that the plugins' arguments name.
	Source Source
	// Clock replaces the real one, for simulations.
	Clock clock.WithTicker
}

// Pollers are the pollers of one scheduler.
type Pollers struct {
	opts Options

	mu sync.Mutex
	// bySource has a single poller, under the key nil, if Options.Source is set.
	bySource  map[Source]*poller
	byProfile map[string][]*subscriber
	logged    leaseannotation.LoadMetrics
}

// subscriber is one plugin instance that uses a poller.
type subscriber struct {
	*Subscription
	poller    *poller
	onRefresh func(*Snapshot)
	// latest is nil before the first refresh.
	latest atomic.Pointer[Snapshot]
}

// NewPollers returns pollers that do nothing until a plugin subscribes.
func NewPollers(opts Options) *Pollers {
	if opts.Clock == nil {
		opts.Clock = clock.RealClock{}
	}
	opts.SecretsDir = cmp.Or(opts.SecretsDir, secretfile.MountDir)
	return &Pollers{opts: opts, bySource: map[Source]*poller{}, byProfile: map[string][]*subscriber{}}
}

// Subscribe has onRefresh called after each refresh of the subscription's source. Call it from a plugin's factory.
//
// Polling begins once the node and pod informers have synced, and ends when they stop. The informer
// factory's WaitForCacheSync returns only after every subscriber has had its first call.
func (p *Pollers) Subscribe(handle fwk.Handle, to *Subscription, onRefresh func(*Snapshot)) {
	p.mu.Lock()
	defer p.mu.Unlock()

	factory := handle.SharedInformerFactory()
	var key Source
	source := p.opts.Source
	if source == nil {
		source = to.Source(handle.KubeConfig(), p.opts.SecretsDir)
		key = source
	}
	if p.bySource[key] == nil {
		core := factory.Core().V1()
		p.bySource[key] = &poller{source: source, nodeLister: core.Nodes().Lister(), podLister: core.Pods().Lister(), clock: p.opts.Clock}
	}
	s := &subscriber{Subscription: to, poller: p.bySource[key], onRefresh: onRefresh}
	s.poller.subscribers = append(s.poller.subscribers, s)
	p.byProfile[handle.ProfileName()] = append(p.byProfile[handle.ProfileName()], s)

	nodes, pods := factory.Core().V1().Nodes().Informer(), factory.Core().V1().Pods().Informer()
	factory.InformerFor(&pollingKey{}, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return &pollingInformer{cache.NewSharedIndexInformer(nil, &pollingKey{}, 0, nil), p, []cache.InformerSynced{nodes.HasSynced, pods.HasSynced}, make(chan struct{})}
	})
}

// run polls until ctx ends. It calls ready whenever every subscriber has a snapshot.
func (p *Pollers) run(ctx context.Context, ready func()) {
	logger := klog.FromContext(ctx).WithName("load")
	for profile, subscribers := range p.byProfile {
		defer registerMetrics(logger, p.opts.Clock, profile, subscribers)()
	}
	var running sync.WaitGroup
	for _, poller := range p.bySource {
		running.Go(func() {
			poller.run(ctx, func() {
				if p.report(logger) {
					ready()
				}
			})
		})
	}
	running.Wait()
}

// report publishes the status of the least healthy source. It returns false while a source is yet to answer.
func (p *Pollers) report(logger klog.Logger) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	var statuses []leaseannotation.LoadMetrics
	for _, subscribers := range p.byProfile {
		for _, s := range subscribers {
			snapshot := s.latest.Load()
			if snapshot == nil {
				return false
			}
			statuses = append(statuses, snapshot.status(s.Subscription))
		}
	}
	status := leastHealthy(statuses)
	if status != p.logged {
		logger.Info("Load metrics changed", "available", status.Available, "reason", status.Reason, "message", status.Message)
		p.logged = status
	}
	if p.opts.Report != nil {
		p.opts.Report(status)
	}
	return true
}
