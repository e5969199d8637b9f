// Package assemble wires a scheduler: kube-scheduler, a registry's plugins, and what Plimsoll installs around them.
// The scheduler command, simulate, the tests and the in-process benchmarks all get theirs here.
package assemble

import (
	"context"
	"fmt"

	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/profile"

	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/internal/preemption"
	"plimsoll.dev/plimsoll/scheduler/internal/recorder"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// SchedulePodFunc chooses a node for a pod.
type SchedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

// Options are what a scheduler needs besides its configuration.
type Options struct {
	// Registry has the out-of-tree plugins. It is required.
	Registry *plugin.Registry
	// Usage configures the pollers that the load plugins share.
	Usage load.Options
	// Revision goes into the record of each decision.
	Revision string
	// WrapSchedulePod, if set, wraps kube-scheduler's SchedulePod. It is the innermost
	// wrapper: the spread defaults and the fast path are installed after it.
	WrapSchedulePod func(SchedulePodFunc) SchedulePodFunc
}

// Scheduler is a scheduler whose informers have not been started.
type Scheduler struct {
	*scheduler.Scheduler
	Informers informers.SharedInformerFactory
	// Snapshot is the view of the nodes that the plugins read.
	Snapshot *cache.Snapshot
	// FastPath is nil for a stock scheduler.
	FastPath *fastpath.FastPath
	// SchedulePodWithoutFastPath makes the same decisions as SchedulePod, and computes each plugin's score for each node.
	SchedulePodWithoutFastPath SchedulePodFunc

	client  *recorder.Client
	builtIn plugin.Instances
}

// New builds a scheduler that runs in this process against client, and records no events.
func New(ctx context.Context, client kubernetes.Interface, c *config.KubeSchedulerConfiguration, opts Options) (*Scheduler, error) {
	s, err := NewStock(ctx, client, c, opts)
	if err != nil {
		return nil, err
	}
	return s, s.install(ctx, c, opts)
}

// NewStock is New without what Plimsoll installs: it is kube-scheduler with the registry's plugins.
func NewStock(ctx context.Context, client kubernetes.Interface, c *config.KubeSchedulerConfiguration, opts Options) (*Scheduler, error) {
	noEvents := func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }
	return build(ctx, cluster{client: client, informers: scheduler.NewInformerFactory(client, 0, nil), events: noEvents}, c, opts)
}

// cluster is how a scheduler reaches the API server.
type cluster struct {
	client           kubernetes.Interface
	informers        informers.SharedInformerFactory
	dynamicInformers dynamicinformer.DynamicSharedInformerFactory
	events           profile.RecorderFactory
}

func build(ctx context.Context, cluster cluster, c *config.KubeSchedulerConfiguration, opts Options, more ...scheduler.Option) (*Scheduler, error) {
	factories, builtIn := opts.Registry.Factories(opts.Usage)
	s := &Scheduler{Informers: cluster.informers, Snapshot: cache.NewEmptySnapshot(), client: recorder.NewClient(cluster.client), builtIn: builtIn}
	var err error
	s.Scheduler, err = scheduler.New(ctx, s.client, s.Informers, cluster.dynamicInformers, cluster.events, append(more,
		scheduler.WithProfiles(c.Profiles...),
		scheduler.WithExtenders(c.Extenders...),
		scheduler.WithParallelism(c.Parallelism),
		scheduler.WithPercentageOfNodesToScore(c.PercentageOfNodesToScore),
		scheduler.WithPodInitialBackoffSeconds(c.PodInitialBackoffSeconds),
		scheduler.WithPodMaxBackoffSeconds(c.PodMaxBackoffSeconds),
		scheduler.WithFrameworkOutOfTreeRegistry(factories),
		scheduler.WithNodeInfoSnapshot(s.Snapshot))...)
	if err != nil {
		return nil, err
	}
	if opts.WrapSchedulePod != nil {
		s.SchedulePod = opts.WrapSchedulePod(s.SchedulePod)
	}
	s.SchedulePodWithoutFastPath = s.SchedulePod
	return s, nil
}

// install adds Plimsoll's behaviour. Each part wraps those before it, so the order matters.
func (s *Scheduler) install(ctx context.Context, c *config.KubeSchedulerConfiguration, opts Options) error {
	if err := recorder.Install(s.Scheduler, s.client, c, opts.Revision); err != nil {
		return fmt.Errorf("recording placements: %w", err)
	}
	profiles := c.Profiles
	s.SchedulingQueue = newPoolQueue(s.SchedulingQueue, profiles)
	podgroup.Install(s.Scheduler)
	if err := spread.Install(s.Scheduler, s.Informers, profiles, s.builtIn); err != nil {
		return fmt.Errorf("installing the spread defaults: %w", err)
	}
	s.SchedulePodWithoutFastPath = s.SchedulePod
	var err error
	if s.FastPath, err = fastpath.Install(ctx, s.Scheduler, s.Informers, profiles, s.builtIn); err != nil {
		return fmt.Errorf("installing the fast path: %w", err)
	}
	if err := preemption.Install(ctx, s.Scheduler, s.Informers); err != nil {
		return fmt.Errorf("watching other schedulers' preemptions: %w", err)
	}
	return nil
}

// States returns what a profile's plugins save in its checkpoint, by plugin name.
func (s *Scheduler) States(profileName string) map[string]checkpoint.State {
	states := map[string]checkpoint.State{}
	for name, instance := range s.builtIn[profileName] {
		if stateful, ok := instance.Plugin.(plugin.Stateful); ok && stateful.State() != nil {
			states[name] = stateful.State()
		}
	}
	return states
}

// StartInformers returns once the scheduler has seen the whole cluster. The informers run until ctx ends.
func (s *Scheduler) StartInformers(ctx context.Context) error {
	s.Informers.StartWithContext(ctx)
	if err := s.Informers.WaitForCacheSyncWithContext(ctx).AsError(); err != nil {
		return err
	}
	return s.WaitForHandlersSync(ctx)
}
