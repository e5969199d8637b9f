// Package scheduler starts the embedded kube-scheduler with Plimsoll's plugins.
package scheduler

import (
	"cmp"
	"context"

	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Run schedules pods until ctx ends or another replica takes over.
func Run(ctx context.Context, opts Options) error {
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
	return assemble.Serve(ctx, flags, opts.PodName, assemble.Options{
		Registry: cmp.Or(opts.Registry, profile.BuiltInRegistry()),
		Usage:    load.Options{SecretsDir: opts.SecretsDir},
		Revision: revision,
		Version:  opts.Version,
	})
}
