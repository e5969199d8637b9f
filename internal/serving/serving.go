// Package serving opens the ports that the operator and the binding guard both have.
package serving

import (
	"crypto/tls"
	"errors"
	"net"
	"strconv"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Options say where a process listens.
type Options struct {
	// BindAddress is the IP address that all three ports are opened on.
	BindAddress string
	// HealthPort serves /healthz and /readyz over HTTP.
	HealthPort int
	// MetricsPort serves /metrics over HTTPS, to authorised callers.
	MetricsPort int
	// WebhookPort serves the validating webhook.
	WebhookPort int
	// WebhookCertDir holds the webhook's tls.crt and tls.key.
	WebhookCertDir string
}

// NewManager returns a manager that serves the three ports. It is ready once the webhook answers.
func (o Options) NewManager(config *rest.Config, options ctrl.Options, webhookTLS ...func(*tls.Config)) (ctrl.Manager, error) {
	address := func(port int) string { return net.JoinHostPort(o.BindAddress, strconv.Itoa(port)) }
	options.HealthProbeBindAddress = address(o.HealthPort)
	options.Metrics = metricsserver.Options{BindAddress: address(o.MetricsPort), SecureServing: true, FilterProvider: filters.WithAuthenticationAndAuthorization}
	options.WebhookServer = webhook.NewServer(webhook.Options{Host: o.BindAddress, Port: o.WebhookPort, CertDir: o.WebhookCertDir, TLSOpts: webhookTLS})
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()))
}
