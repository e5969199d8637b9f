package cost

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	clocktesting "k8s.io/utils/clock/testing"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// engineRun says what an in-process benchmark measures.
type engineRun struct {
	scenario func() scenario
	pods     int
	// podInterval is how far each pod moves the clock by which the load is refreshed.
	podInterval time.Duration
}

// benchmark stops the scheduler afterwards, so that only one is in memory at a time.
func (r engineRun) benchmark(b *testing.B, name string, build schedulertest.Build, cfg *config.KubeSchedulerConfiguration, wanted *goals) (measured figures) {
	b.Run(name, func(b *testing.B) {
		e := startEngine(b, r.scenario(), build, cfg)
		defer e.stop()
		// The first pod fills the snapshot and the indexes.
		start := time.Now()
		e.place(b, 1, r.podInterval)
		first := time.Since(start)
		e.place(b, warmUpPods-1, r.podInterval)

		pods := r.pods * b.N
		spent := newMeter().measure(func() { e.place(b, pods, r.podInterval) })
		measured = figures{cpuPerPod: spent.Seconds() / float64(pods), firstPod: first.Seconds()}
		measured.report(b, wanted)
	})
	return measured
}

// engine is a real scheduler whose informers have listed a cluster. It chooses nodes, and binds nothing.
// Later changes go straight to the informers' stores and the scheduler's cache.
type engine struct {
	ctx      context.Context
	stop     func()
	sched    *schedulertest.Scheduler
	scenario scenario
	// admit is the transform that would label a new pod on its way in.
	admit func(*corev1.Pod)

	clock       *clocktesting.FakeClock
	nextRefresh time.Time
	refreshed   chan struct{}
}

func startEngine(b *testing.B, s scenario, build schedulertest.Build, cfg *config.KubeSchedulerConfiguration) *engine {
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	e := &engine{ctx: ctx, scenario: s, admit: spread.PodTransform(cfg.Profiles), clock: clocktesting.NewFakeClock(time.Now()), refreshed: make(chan struct{}, 1)}
	e.nextRefresh = e.clock.Now().Add(load.MaxInterval)
	var err error
	e.sched, err = schedulertest.Start(ctx, build, clientListing(b, s.objects()), cfg, assemble.Options{
		Registry: plugins.BuiltIn,
		Usage:    load.Options{Source: e, Clock: e.clock, Report: func(leaseannotation.LoadMetrics) { e.refreshed <- struct{}{} }},
	})
	must(b, err)
	e.awaitRefresh()
	e.stop = func() {
		cancel()
		e.sched.Informers.Shutdown()
	}
	return e
}

// clientListing returns a client that lists each object once. It keeps no copy, which would count as the scheduler's heap.
func clientListing(b *testing.B, objects []object) *fake.Clientset {
	byResource := map[schema.GroupVersionResource][]runtime.Object{}
	for _, o := range objects {
		resource := resourceOf(o)
		byResource[resource] = append(byResource[resource], o)
	}
	client := fake.NewSimpleClientset()
	for resource, items := range byResource {
		kind := kindOf(items[0])
		list, err := scheme.Scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		must(b, err)
		must(b, meta.SetList(list, items))
		client.PrependReactor("list", resource.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			defer func() { list = nil }()
			return true, list, nil
		})
	}
	return client
}

// Fetch implements load.Source.
func (e *engine) Fetch(_ context.Context, nodes []*corev1.Node) (map[string]load.Sample, error) {
	return load.FromNodeMetrics(e.scenario.nodeUsage(e.clock.Now()), nodes), nil
}

// FetchPods implements load.PodSource.
func (e *engine) FetchPods(context.Context) (*load.PodSamples, error) {
	return load.FromPodMetrics(e.scenario.podUsage(e.clock.Now()))
}

// awaitRefresh returns at once for a profile that reads no load, as no poller waits on the clock.
func (e *engine) awaitRefresh() {
	if e.clock.HasWaiters() {
		<-e.refreshed
	}
}

// place takes pods through the queue and the choice of a node, and applies the scenario's changes.
func (e *engine) place(b *testing.B, pods int, podInterval time.Duration) {
	logger := klog.FromContext(e.ctx)
	for range pods {
		changes, pod := e.scenario.next()
		e.apply(b, changes...)
		e.admit(pod)
		e.sched.SchedulingQueue.Add(e.ctx, pod)
		next, err := e.sched.NextEntity(logger)
		must(b, err)
		result, err := e.sched.Choose(framework.NewCycleState(), next.(*framework.QueuedPodInfo))
		must(b, err)
		e.sched.SchedulingQueue.Done(pod.UID)

		pod.Spec.NodeName = result.SuggestedHost
		e.apply(b, change{object: pod})
		e.apply(b, e.scenario.bound(pod, e.clock.Now())...)
		if e.clock.Step(podInterval); !e.clock.Now().Before(e.nextRefresh) {
			e.nextRefresh = e.nextRefresh.Add(load.MaxInterval)
			e.awaitRefresh()
		}
	}
}

func (e *engine) apply(b *testing.B, changes ...change) {
	for _, c := range changes {
		informer, err := e.sched.Informers.ForResource(resourceOf(c.object))
		must(b, err)
		store := informer.Informer().GetStore()
		old, _, err := store.Get(c.object)
		must(b, err)
		if c.deleted {
			must(b, store.Delete(c.object))
		} else {
			must(b, store.Update(c.object))
		}
		must(b, e.updateCache(old, c))
	}
}

func (e *engine) updateCache(old any, c change) error {
	logger, cached := klog.FromContext(e.ctx), e.sched.Cache
	switch updated := c.object.(type) {
	case *corev1.Pod:
		switch {
		case c.deleted:
			return cached.RemovePod(logger, old.(*corev1.Pod))
		case old == nil:
			return cached.AddPod(logger, updated)
		}
		return cached.UpdatePod(logger, old.(*corev1.Pod), updated)
	case *corev1.Node:
		switch {
		case c.deleted:
			return cached.RemoveNode(logger, old.(*corev1.Node))
		case old == nil:
			cached.AddNode(logger, updated)
		default:
			cached.UpdateNode(logger, old.(*corev1.Node), updated)
		}
	}
	return nil
}
