package assemble

import (
	"context"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/klog/v2"
	serverconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// ForServer builds the scheduler that kube-scheduler's flags describe, for upstream's app.Run.
//
// It takes the place of upstream's app.Setup, which would discard flags.ComponentConfig and lets no caller wrap the client.
func ForServer(ctx context.Context, flags *options.Options, opts Options) (*serverconfig.CompletedConfig, *Scheduler, error) {
	if err := utilerrors.NewAggregate(flags.Validate()); err != nil {
		return nil, nil, err
	}
	incomplete, err := flags.Config(ctx)
	if err != nil {
		return nil, nil, err
	}
	server := incomplete.Complete()
	c := &server.ComponentConfig

	var completed []config.KubeSchedulerProfile
	s, err := build(ctx, cluster{server.Client, server.InformerFactory, server.DynInformerFactory, server.EventBroadcaster.NewRecorder}, c, opts,
		scheduler.WithComponentConfigVersion(c.APIVersion),
		scheduler.WithKubeConfig(server.KubeConfig),
		scheduler.WithPodMaxInUnschedulablePodsDuration(server.PodMaxInUnschedulablePodsDuration),
		scheduler.WithBuildFrameworkCapturer(func(p config.KubeSchedulerProfile) { completed = append(completed, withOwnEntries(p, c.Profiles)) }))
	if err != nil {
		return nil, nil, err
	}
	if err := s.install(ctx, c, opts); err != nil {
		return nil, nil, err
	}
	return &server, s, options.LogOrWriteConfig(klog.FromContext(ctx), flags.WriteConfigTo, c, completed)
}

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
