// Package serving opens the ports that the operator and the binding guard both have.
package serving

import (
	"errors"
	"net"
	"strconv"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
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

// Address returns where one of the ports is opened.
func (o Options) Address(port int) string { return net.JoinHostPort(o.BindAddress, strconv.Itoa(port)) }

// NewManager returns a manager that serves the three ports. options has the server for the webhook's port.
func (o Options) NewManager(config *rest.Config, options ctrl.Options) (ctrl.Manager, error) {
	options.HealthProbeBindAddress = o.Address(o.HealthPort)
	options.Metrics = metricsserver.Options{BindAddress: o.Address(o.MetricsPort), SecureServing: true, FilterProvider: filters.WithAuthenticationAndAuthorization}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()))
}
