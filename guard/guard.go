// Package guard is the binding guard: a validating admission webhook that
// refuses a scheduler's decision if it has lost a race with another scheduler's.
//
// Schedulers see each other's decisions only once they are stored. Every decision passes through
// admission first, so the guard can count those that it has admitted and that are not stored yet.
// A scheduler whose request is refused tries again, as it does after any failed binding.
//
// The guard must never be the reason that a pod cannot run. It admits whatever it cannot check.
package guard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"plimsoll.dev/plimsoll/internal/serving"
)

const (
	// Name is the name of each of the guard's objects.
	Name = "plimsoll-guard"
	// PathSecretFile holds the secret part of the webhooks' paths. It lies beside the certificate.
	PathSecretFile = "path-secret"
)

// Options configure the guard.
type Options struct {
	// Namespace and PodName are those of this replica's pod.
	Namespace, PodName string
	// WebhookCertDir also holds PathSecretFile.
	serving.Options
}

// Run serves the webhook until ctx ends and another replica has taken over.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	secret, err := os.ReadFile(filepath.Join(opts.WebhookCertDir, PathSecretFile))
	if err != nil {
		return fmt.Errorf("reading the secret of the webhook's path, which the operator provides: %w", err)
	}
	config = rest.CopyConfig(config)
	// A read that waited for a client-side rate limit would time out, and let its binding through unchecked.
	config.ContentType, config.QPS = runtime.ContentTypeProtobuf, -1
	// Otherwise the API server compresses each event of a watch, which costs both sides more than it saves.
	config.DisableCompression = true
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	leader := newLeadership(client, opts.Namespace, opts.PodName)
	view, err := newView(client, leader)
	if err != nil {
		return err
	}
	server, err := newDrainingServer(opts.Options)
	if err != nil {
		return err
	}
	mgr, err := opts.NewManager(config, manager.Options{WebhookServer: server})
	if err != nil {
		return err
	}
	hooks := &webhooks{view: view, leader: leader, metrics: newMetrics(ctrlmetrics.Registry)}
	for path, handler := range hooks.byPath(secret) {
		mgr.GetWebhookServer().Register(path, handler)
	}
	if err := errors.Join(mgr.Add(view), mgr.AddReadyzCheck("caches", func(*http.Request) error { return view.checkCurrent() })); err != nil {
		return err
	}

	// The server and the caches outlive ctx, for the handover.
	running, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return mgr.Start(running) })
	group.Go(func() error {
		defer stopServing()
		if !cache.WaitForCacheSync(ctx.Done(), view.hasSynced) {
			return nil
		}
		return leader.run(ctx, view)
	})
	return group.Wait()
}
