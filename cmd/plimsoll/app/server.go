package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"

	"plimsoll.dev/plimsoll/internal/serving"
)

// runAsServer makes a command log, connect to its cluster, and call serve until it is signalled.
func runAsServer(cmd *cobra.Command, serve func(context.Context, *rest.Config) error) {
	verbosity := cmd.Flags().IntP("v", "v", 0, "log verbosity")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(*verbosity)))
		ctrl.SetLogger(logger)
		klog.SetLogger(logger)

		// Never fall back on ~/.kube/config, which may name a cluster that nobody meant.
		if os.Getenv("KUBECONFIG") == "" {
			if _, err := rest.InClusterConfig(); err != nil {
				return fmt.Errorf("no cluster is configured; run the %s in a pod, or set $KUBECONFIG: %w", cmd.Name(), err)
			}
		}
		config, err := ctrl.GetConfig()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return serve(ctx, config)
	}
}

func addListenerFlags(flags *pflag.FlagSet, opts *serving.Options) {
	flags.StringVar(&opts.BindAddress, "bind-address", "127.0.0.1", "IP address to listen on")
	flags.IntVar(&opts.HealthPort, "health-port", 8081, "port of /healthz and /readyz")
	flags.IntVar(&opts.MetricsPort, "metrics-port", 8443, "port of /metrics, which is HTTPS and needs authorisation")
	flags.IntVar(&opts.WebhookPort, "webhook-port", 9443, "port of the validating webhook")
}

func checkListeners(opts serving.Options) error {
	if net.ParseIP(opts.BindAddress) == nil {
		return fmt.Errorf("--bind-address %q is not an IP address; use the pod's IP address, or 0.0.0.0 for all interfaces", opts.BindAddress)
	}
	return cmp.Or(checkPort("--health-port", opts.HealthPort), checkPort("--metrics-port", opts.MetricsPort), checkPort("--webhook-port", opts.WebhookPort))
}

// checkPort also refuses 0 and below, which the servers would each read as some other port.
func checkPort(flag string, port int) error {
	if port < 1 || port > math.MaxUint16 {
		return fmt.Errorf("%s %d is not a port; use 1 to %d", flag, port, math.MaxUint16)
	}
	return nil
}
