// Package controllers is the operator. It runs a scheduler for each
// SchedulerProfile, reports on it, and serves the validating webhook.
package controllers

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"plimsoll.dev/plimsoll/controllers/internal/clusterversion"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/internal/servingcert"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Names that the manifests in config/ share with the operator.
const (
	operatorName            = "plimsoll-operator"
	schedulerServiceAccount = "plimsoll-scheduler"
	defaultPriorityClass    = "plimsoll"
	webhookName             = "plimsoll-webhook" // The Service, the configuration and the certificate's Secret.
)

// Options configure the operator.
type Options struct {
	// Namespace is where the operator and the schedulers run.
	Namespace string
	// SchedulerImage is the image that schedulers run.
	SchedulerImage string
	// InstalledImage is the image that the manifests were rendered with. While SchedulerImage
	// is still that one, schedulers run whatever the operator's own container does.
	InstalledImage string
	// PodName is the operator's own pod, whose pull secrets the schedulers get. It is empty outside a pod.
	PodName string
	// BindAddress is the IP address that all three ports are opened on.
	BindAddress string
	// HealthPort serves /healthz and /readyz over HTTP.
	HealthPort int
	// MetricsPort serves /metrics over HTTPS, to authorised callers.
	MetricsPort int
	// WebhookPort serves the validating webhook.
	WebhookPort int
	// WebhookCertDir holds tls.crt and tls.key. If it is empty, the operator issues its own.
	WebhookCertDir string
	// GuardMode says when the binding guard runs.
	GuardMode GuardMode
	// GuardSettings configure the binding guard's pods, as YAML or JSON.
	GuardSettings string
	// ExternalGuardCert is true if something else, such as cert-manager, issues the binding guard's certificate.
	ExternalGuardCert bool
	// SchedulerDefaults are settings for all schedulers, as YAML or JSON.
	SchedulerDefaults string
	// NodeStatusInterval is the least time between two status writes that node changes cause.
	NodeStatusInterval time.Duration
	// KubeVersionSettle is how long the API servers must report a new version, or other APIs, before schedulers follow.
	KubeVersionSettle time.Duration
	// FeatureGates override those that follow from the cluster's APIs, as in "GenericWorkload=false".
	FeatureGates string
	// Registry has the binary's plugins. Nil means profile.BuiltInRegistry.
	Registry *profile.Registry
}

// installation is what every profile is run with. It is fixed for the life of the process.
type installation struct {
	namespace string
	image     imageSource
	cluster   clusterversion.Cluster
	registry  *profile.Registry
	defaults  schedulerpod.Defaults
	proxy     proxySettings
	guard     guardOptions
}

// Leader election, and the checks of who asks for metrics.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=plimsoll-operator,verbs=update,namespace=plimsoll-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Run runs the operator until ctx ends or the cluster's version or APIs change.
// Feature gates are global, so only a new process can follow such a change.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	probe, err := clusterversion.NewProbe(config)
	if err != nil {
		return err
	}
	install := installation{namespace: opts.Namespace, registry: opts.Registry, guard: guardOptions{mode: opts.GuardMode, externalCert: opts.ExternalGuardCert}}
	if err := awaitAPIServer(ctx, func() (err error) {
		if install.cluster, err = probe.Lowest(ctx); err == nil {
			install.image, install.proxy, err = readOwnPod(ctx, config, opts)
		}
		return err
	}); err != nil {
		return err
	}
	cluster := install.cluster
	if err := behaveAs(cluster, opts.FeatureGates); err != nil {
		return err
	}
	if install.defaults, err = schedulerpod.ParseDefaults(opts.SchedulerDefaults); err != nil {
		return err
	}
	if install.guard.settings, err = ParseGuardSettings(opts.GuardSettings); err != nil {
		return err
	}
	ctrl.Log.Info("Starting", "cluster", cluster.String(), "behavingAs", cluster.Emulated().String(),
		"featureGates", featuregates.Current().String(), "schedulerImage", install.image.name)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	mgr, err := newManager(ctx, config, opts, schedulerpod.Strings(install.defaults.CommonLabels))
	if err != nil {
		return fmt.Errorf("setting up the operator: %w", err)
	}
	mgr.GetWebhookServer().Register(webhookPath, &webhook.Admission{Handler: &validator{install: install, live: mgr.GetAPIReader()}})
	if err := addReconciler(mgr, install, opts.NodeStatusInterval); err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	if err := addReporters(mgr, opts.Namespace); err != nil {
		return fmt.Errorf("setting up the reports on unscheduled pods: %w", err)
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

func newManager(ctx context.Context, config *rest.Config, opts Options, leaseLabels map[string]string) (ctrl.Manager, error) {
	address := func(port int) string { return net.JoinHostPort(opts.BindAddress, strconv.Itoa(port)) }

	serving := webhook.Options{Host: opts.BindAddress, Port: opts.WebhookPort, CertDir: opts.WebhookCertDir}
	var issuer *servingcert.Issuer
	if opts.WebhookCertDir == "" {
		direct, err := client.New(config, client.Options{FieldOwner: fieldManager})
		if err != nil {
			return nil, err
		}
		issuer = servingcert.NewIssuer(direct, opts.Namespace, webhookName)
		serving.TLSOpts = append(serving.TLSOpts, func(c *tls.Config) { c.GetCertificate = issuer.GetCertificate })
	}

	lock, err := newWaitingLock(ctx, config, opts.Namespace, leaseLabels)
	if err != nil {
		return nil, err
	}

	metrics.Registry = withClientMetrics{metrics.Registry}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Cache:                               cacheOptions(opts.Namespace),
		Client:                              client.Options{FieldOwner: fieldManager, Cache: &client.CacheOptions{Unstructured: true}},
		LeaderElection:                      true,
		LeaderElectionID:                    operatorName,
		LeaderElectionResourceLockInterface: lock,
		LeaderElectionReleaseOnCancel:       true,
		HealthProbeBindAddress:              address(opts.HealthPort),
		WebhookServer:                       webhook.NewServer(serving),
		Metrics: metricsserver.Options{
			BindAddress:    address(opts.MetricsPort),
			SecureServing:  true,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
	})
	if err != nil {
		return nil, err
	}
	if issuer != nil {
		if err := mgr.Add(issuer); err != nil {
			return nil, err
		}
	}
	return mgr, errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()),
	)
}

// cacheOptions keeps the cache to the operator's namespace. Only pods are selected
// by label: an object that stands in a profile's way has none of ours.
func cacheOptions(namespace string) cache.Options {
	// Their managed fields show what was edited by hand.
	whole := cache.ByObject{Transform: func(obj any) (any, error) { return obj, nil }}
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.Deployment{}:            whole,
			&policyv1.PodDisruptionBudget{}: whole,
			&corev1.Pod{}:                   {Label: labels.SelectorFromSet(schedulerLabels())},
			&corev1.ServiceAccount{}:        {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, schedulerServiceAccount)},
			&corev1.Node{}:                  {Transform: trimCachedNode},
		},
	}
}
