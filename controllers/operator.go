// Package controllers sets up the operator, which runs a scheduler for each
// SchedulerProfile, reports on it, and serves the validating webhook.
package controllers

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/controllers/internal/guard"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/outage"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/profile"
	"plimsoll.dev/plimsoll/controllers/internal/webhook"
	"plimsoll.dev/plimsoll/internal/clusterversion"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/internal/servingcert"
)

// Leader election, and the checks of who asks for metrics.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=plimsoll-operator,verbs=update,namespace=plimsoll-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Run runs the operator until ctx ends or the cluster's version or APIs change. The options must be complete.
// Feature gates are global, so only a new process can follow such a change.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	probe, err := clusterversion.NewProbe(config)
	if err != nil {
		return err
	}
	var cluster clusterversion.Info
	if err := outage.Await(ctx, func() (err error) {
		cluster, err = probe.Lowest(ctx)
		return err
	}); err != nil {
		return err
	}
	if err := cluster.Follow(opts.gates); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	mgr, err := setup(ctx, config, opts, cluster)
	if err != nil {
		return fmt.Errorf("setting up the operator: %w", err)
	}
	go func() {
		if next, changed := probe.AwaitChange(ctx, cluster, opts.KubeVersionSettle); changed {
			ctrl.Log.Info("Restarting to follow the cluster", "from", cluster.String(), "to", next.String(),
				"addedAPIs", fmt.Sprint(next.APIs.Difference(cluster.APIs).UnsortedList()),
				"removedAPIs", fmt.Sprint(cluster.APIs.Difference(next.APIs).UnsortedList()))
			stop()
		}
	}()
	return mgr.Start(ctx)
}

// +kubebuilder:rbac:groups="",resources=pods,verbs=get,namespace=plimsoll-system

// setup returns a manager with all of the operator's parts.
func setup(ctx context.Context, config *rest.Config, opts Options, cluster clusterversion.Info) (ctrl.Manager, error) {
	direct, err := client.New(config, client.Options{FieldOwner: objects.OperatorName})
	if err != nil {
		return nil, err
	}
	install := &objects.Installation{Namespace: opts.Namespace, Image: opts.SchedulerImage, Defaults: opts.defaults}
	if opts.PodName != "" {
		key, pod := client.ObjectKey{Namespace: opts.Namespace, Name: opts.PodName}, &corev1.Pod{}
		if err := outage.Await(ctx, func() error { return direct.Get(ctx, key, pod) }); err != nil {
			return nil, fmt.Errorf("reading the operator's own pod, for its image, pull secrets and proxy variables: %w", err)
		}
		install.Inherit(pod, opts.InstalledImage)
	}
	ctrl.Log.Info("Starting", "cluster", cluster.String(), "behavingAs", cluster.Emulated().String(),
		"featureGates", featuregates.Current().String(), "schedulerImage", install.Image)

	mgr, err := newManager(ctx, config, opts, direct)
	if err != nil {
		return nil, err
	}
	planner := plan.Planner{Install: install, Cluster: cluster, Registry: opts.Registry}
	mgr.GetWebhookServer().Register(webhook.Path, &admission.Webhook{Handler: &webhook.Validator{Planner: planner, Live: mgr.GetAPIReader()}})
	bindingGuard, err := guard.Add(mgr, install, opts.guard)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(profile.Add(mgr, planner, bindingGuard, opts.NodeStatusInterval), addReporters(mgr, opts.Namespace))
}

func newManager(ctx context.Context, config *rest.Config, opts Options, direct client.Client) (ctrl.Manager, error) {
	lock, err := outage.NewLock(ctx, config, opts.Namespace, schedulerpod.Strings(opts.defaults.CommonLabels))
	if err != nil {
		return nil, err
	}
	metrics.Registry = withClientMetrics{metrics.Registry}
	issuer, selfSigned := servingcert.NewIssuer(direct, opts.Namespace, webhook.Name), opts.WebhookCertDir == ""
	server := webhookserver.Options{Host: opts.BindAddress, Port: opts.WebhookPort, CertDir: opts.WebhookCertDir}
	if selfSigned {
		server.TLSOpts = append(server.TLSOpts, func(c *tls.Config) { c.GetCertificate = issuer.GetCertificate })
	}
	mgr, err := opts.NewManager(config, ctrl.Options{
		WebhookServer:                       webhookserver.NewServer(server),
		Cache:                               profile.CacheOptions(opts.Namespace),
		Client:                              client.Options{FieldOwner: objects.OperatorName, Cache: &client.CacheOptions{Unstructured: true}},
		LeaderElection:                      true,
		LeaderElectionID:                    objects.OperatorName,
		LeaderElectionResourceLockInterface: lock,
		LeaderElectionReleaseOnCancel:       true,
	})
	if err != nil || !selfSigned {
		return mgr, err
	}
	return mgr, mgr.Add(issuer)
}
