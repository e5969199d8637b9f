// Package assemble wires a scheduler: kube-scheduler, a registry's plugins, and what Plimsoll installs around them.
// The scheduler command, simulate, the tests and the in-process benchmarks all get theirs here.
package assemble

import (
	"context"
	"errors"

	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/profile"

	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
	"plimsoll.dev/plimsoll/scheduler/internal/recorder"
)

// Options are what a scheduler needs besides its configuration.
type Options struct {
	// Registry has the out-of-tree plugins. It is required.
	Registry *plugin.Registry
	// Usage configures the pollers that the load plugins share.
	Usage load.Options
	// Revision goes into the record of each decision.
	Revision string
	// Version is Plimsoll's, for the profile's status.
	Version string
	// WrapSchedulePod, if set, wraps kube-scheduler's own algorithm, inside all hooks.
	WrapSchedulePod func(hook.SchedulePodFunc) hook.SchedulePodFunc
}

// Scheduler is a scheduler whose informers have not been started.
type Scheduler struct {
	hook.Scheduler
	// FastPath and Rebalancer are nil in a scheduler from NewUpstream.
	FastPath   *fastpath.FastPath
	Rebalancer *rebalance.Rebalancer

	recorder *recorder.Client
}

// New builds a scheduler that runs in this process against client, and records no events.
func New(ctx context.Context, client kubernetes.Interface, c *config.KubeSchedulerConfiguration, opts Options) (*Scheduler, error) {
	s, err := NewUpstream(ctx, client, c, opts)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(s.prepareInformers(), s.installHooks(ctx, alwaysLeads))
}

// NewUpstream is New without what Plimsoll installs: it is kube-scheduler with the registry's plugins.
func NewUpstream(ctx context.Context, client kubernetes.Interface, c *config.KubeSchedulerConfiguration, opts Options) (*Scheduler, error) {
	noEvents := func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }
	return build(ctx, connection{client: client, informers: scheduler.NewInformerFactory(client, 0, nil), events: noEvents}, c, opts)
}

// connection is how a scheduler reaches the API server.
type connection struct {
	client           kubernetes.Interface
	informers        informers.SharedInformerFactory
	dynamicInformers dynamicinformer.DynamicSharedInformerFactory
	events           profile.RecorderFactory
}

func build(ctx context.Context, api connection, c *config.KubeSchedulerConfiguration, opts Options, more ...scheduler.Option) (*Scheduler, error) {
	factories, builtIn := opts.Registry.Factories(opts.Usage)
	s, snapshot := &Scheduler{recorder: recorder.NewClient(api.client, opts.Revision)}, cache.NewEmptySnapshot()
	sched, err := scheduler.New(ctx, s.recorder, api.informers, api.dynamicInformers, api.events, append(more,
		scheduler.WithProfiles(c.Profiles...),
		scheduler.WithExtenders(c.Extenders...),
		scheduler.WithParallelism(c.Parallelism),
		scheduler.WithPercentageOfNodesToScore(c.PercentageOfNodesToScore),
		scheduler.WithPodInitialBackoffSeconds(c.PodInitialBackoffSeconds),
		scheduler.WithPodMaxBackoffSeconds(c.PodMaxBackoffSeconds),
		scheduler.WithFrameworkOutOfTreeRegistry(factories),
		scheduler.WithNodeInfoSnapshot(snapshot))...)
	if err != nil {
		return nil, err
	}
	s.Scheduler = hook.Scheduler{Scheduler: sched, Client: api.client, Informers: api.informers, Config: c, BuiltIn: builtIn, Snapshot: snapshot}
	if opts.WrapSchedulePod != nil {
		s.SchedulePod = opts.WrapSchedulePod(s.SchedulePod)
	}
	return s, nil
}

// Upstream returns kube-scheduler itself, with whatever hooks it has.
func (s *Scheduler) Upstream() *scheduler.Scheduler { return s.Scheduler.Scheduler }

// StartInformers returns once the scheduler has seen the whole cluster. The informers run until ctx ends.
func (s *Scheduler) StartInformers(ctx context.Context) error {
	s.Informers.StartWithContext(ctx)
	if err := s.Informers.WaitForCacheSyncWithContext(ctx).AsError(); err != nil {
		return err
	}
	return s.WaitForHandlersSync(ctx)
}
