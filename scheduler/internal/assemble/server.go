package assemble

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	serverconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/census"
	"plimsoll.dev/plimsoll/scheduler/internal/election"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// server is a scheduler that runs as a process of its own, against an API server.
type server struct {
	*Scheduler
	upstream *serverconfig.CompletedConfig
	// election is nil if there is none, or if upstream's is used.
	election *election.Election
}

// Serve runs the scheduler that kube-scheduler's flags describe, until ctx ends or another replica takes over.
// podName names this replica in the Lease.
func Serve(ctx context.Context, flags *options.Options, podName string, opts Options) error {
	group, ctx := errgroup.WithContext(ctx)
	s, err := newServer(ctx, flags, podName, opts)
	if err != nil {
		return err
	}
	utilfeature.DefaultMutableFeatureGate.AddMetrics()
	flags.ComponentGlobalsRegistry.AddMetrics()

	// The clients of all API groups share this one's HTTP client.
	core, ok := s.upstream.Client.CoreV1().RESTClient().(*rest.RESTClient)
	if !ok {
		return errors.New("cannot pause or limit writes: kube-scheduler's client is not a *rest.RESTClient")
	}
	if s.election != nil {
		s.upstream.LeaderElection, s.Config.LeaderElection.LeaderElect = nil, false
		core.Client.Transport = s.election.Transport(core.Client.Transport)
		group.Go(func() error { return s.election.Run(ctx) })
		go census.Run(ctx, &s.Scheduler.Scheduler, s.election)
		if err := s.startCheckpoints(ctx); err != nil {
			return err
		}
	}
	// A binding that has waited here is still held back if this replica no longer leads.
	core.Client.Transport = bindingLimiter{next: core.Client.Transport, inFlight: make(chan struct{}, maxBindingsInFlight)}
	if utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload) {
		go podgroup.ReportWaiting(ctx, s.Upstream(), s.isLeader)
	}
	group.Go(func() error {
		// Upstream returns an error even when it was asked to stop.
		if err := app.Run(ctx, s.upstream, s.Upstream()); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return group.Wait()
}

// newServer takes the place of upstream's app.Setup, which would discard flags.ComponentConfig and lets no caller wrap the client.
func newServer(ctx context.Context, flags *options.Options, podName string, opts Options) (*server, error) {
	if err := utilerrors.NewAggregate(flags.Validate()); err != nil {
		return nil, err
	}
	incomplete, err := flags.Config(ctx)
	if err != nil {
		return nil, err
	}
	upstream := incomplete.Complete()
	s, c, leadership := &server{upstream: &upstream}, &upstream.ComponentConfig, alwaysLeads

	// These two need upstream's own election. No profile asks for either.
	needsUpstream := c.DelayCacheUntilActive || utilfeature.DefaultFeatureGate.Enabled(features.CoordinatedLeaderElection)
	if upstream.LeaderElection != nil && !needsUpstream {
		if s.election, err = election.New(&upstream, podName, opts.Version); err != nil {
			return nil, err
		}
		leadership, opts.Usage.Report = s.election.Hooks, s.election.SetLoadMetrics
	}

	var completed []config.KubeSchedulerProfile
	s.Scheduler, err = build(ctx, connection{upstream.Client, upstream.InformerFactory, upstream.DynInformerFactory, upstream.EventBroadcaster.NewRecorder}, c, opts,
		scheduler.WithComponentConfigVersion(c.APIVersion),
		scheduler.WithKubeConfig(upstream.KubeConfig),
		scheduler.WithPodMaxInUnschedulablePodsDuration(upstream.PodMaxInUnschedulablePodsDuration),
		scheduler.WithBuildFrameworkCapturer(func(p config.KubeSchedulerProfile) { completed = append(completed, withOwnEntries(p, c.Profiles)) }))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.prepareInformers(), s.installHooks(ctx, leadership)); err != nil {
		return nil, err
	}
	return s, options.LogOrWriteConfig(klog.FromContext(ctx), flags.WriteConfigTo, c, completed)
}

func (s *server) isLeader() bool { return s.election == nil || s.election.IsLeader() }

// withOwnEntries puts Plimsoll's pluginConfig entries back into a profile that upstream has completed. Upstream drops them, as no plugin reads them.
func withOwnEntries(completed config.KubeSchedulerProfile, written []config.KubeSchedulerProfile) config.KubeSchedulerProfile {
	for _, p := range written {
		for _, entry := range p.PluginConfig {
			if p.SchedulerName == completed.SchedulerName && setting.IsEntry(entry.Name) {
				completed.PluginConfig = append(completed.PluginConfig, entry)
			}
		}
	}
	return completed
}
