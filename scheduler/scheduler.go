// Package scheduler starts the embedded kube-scheduler with Plimsoll's plugins.
package scheduler

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/election"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Options are kube-scheduler's own, and what Plimsoll adds to them.
type Options struct {
	*options.Options

	// SecretsDir has a folder for each Secret that plugins read.
	SecretsDir string
	// PodName names this process in the Lease. Empty means the host's name.
	PodName string
	// Kubeconfig is used where the configuration names none. Empty means the pod's service account.
	Kubeconfig string
	// Registry has the binary's plugins. Nil means profile.BuiltInRegistry.
	Registry *profile.Registry
}

// Run schedules pods until ctx ends or another replica takes over.
func Run(ctx context.Context, opts Options) error {
	group, ctx := errgroup.WithContext(ctx)

	// Without a name, informers have no metrics.
	var err error
	if opts.InformerName, err = cache.NewInformerName("kube-scheduler"); err != nil {
		return err
	}
	defer opts.InformerName.Release()
	flags, err := opts.loadConfig(klog.FromContext(ctx))
	if err != nil {
		return err
	}
	revision, err := opts.revision()
	if err != nil {
		return err
	}
	var notes election.Notes
	config, assembled, err := assemble.ForServer(ctx, flags, assemble.Options{
		Registry: cmp.Or(opts.Registry, profile.BuiltInRegistry()),
		Usage:    load.Options{SecretsDir: opts.SecretsDir, Report: notes.SetLoadMetrics},
		Revision: revision,
	})
	if err != nil {
		return err
	}
	utilfeature.DefaultMutableFeatureGate.AddMetrics()
	opts.ComponentGlobalsRegistry.AddMetrics()

	// These two need upstream's own election. No profile asks for either.
	needsUpstream := config.ComponentConfig.DelayCacheUntilActive || utilfeature.DefaultFeatureGate.Enabled(features.CoordinatedLeaderElection)
	isLeader := func() bool { return true }
	if config.LeaderElection != nil && !needsUpstream {
		leadership, err := election.Install(ctx, config, assembled.Scheduler, opts.PodName, &notes)
		if err != nil {
			return err
		}
		group.Go(func() error { return leadership.Run(ctx) })
		isLeader = leadership.IsLeader
		if err := startCheckpoints(ctx, config, assembled, isLeader); err != nil {
			return err
		}
	}
	// After the election, so that a binding which has waited here is still held back if this replica no longer leads.
	if err := limitBindings(config.Client); err != nil {
		return err
	}
	if utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload) {
		go podgroup.ReportWaiting(ctx, assembled.Scheduler, isLeader)
	}

	group.Go(func() error {
		// Upstream returns an error even when it was asked to stop.
		if err := app.Run(ctx, config, assembled.Scheduler); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return group.Wait()
}
