package app

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/clientcmd"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	_ "k8s.io/component-base/logs/json/register"          // Offers --logging-format=json.
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // Adds the API client's metrics.

	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/internal/secretfile"
	"plimsoll.dev/plimsoll/internal/version"
	"plimsoll.dev/plimsoll/scheduler"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

func newSchedulerCommand(registry *profile.Registry) *cobra.Command {
	opts := scheduler.Options{Options: options.NewOptions(), Version: version.OfBinary(), Registry: registry}
	cmd := &cobra.Command{
		Use:   "scheduler",
		Short: "Run kube-scheduler with Plimsoll's plugins",
		Long: `Run the embedded kube-scheduler with Plimsoll's plugins and default spread constraints.
The operator starts it for each profile. It takes kube-scheduler's flags and configuration
file, and reaches the cluster through $KUBECONFIG or else its pod's service account.`,
		Example: `  # Try a profile from your own machine
  plimsoll render -f profile.yaml > config.yaml
  plimsoll scheduler --config config.yaml --leader-elect=false --secure-port=0`,
		Version: version.OfBinary() + ", kube-scheduler " + kubeversion.Embedded().String(),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := opts.ComponentGlobalsRegistry.Set(); err != nil {
				return err
			}
			logs.InitLogs()
			defer logs.FlushLogs()
			if err := logsapi.ValidateAndApply(opts.Logs, utilfeature.DefaultFeatureGate); err != nil {
				return err
			}
			cliflag.PrintFlags(cmd.Flags())
			opts.PodName, opts.Kubeconfig = os.Getenv("POD_NAME"), os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return scheduler.Run(ctx, opts)
		},
	}
	opts.Flags.FlagSet("misc").StringVar(&opts.SecretsDir, "secrets-dir", secretfile.MountDir,
		"The folder that holds the Secrets which plugins read, as NAME/KEY.")
	opts.Flags.FlagSet("misc").Bool("version", false, "Print the versions of Plimsoll and of its scheduler, and quit.")
	for _, flags := range opts.Flags.FlagSets {
		cmd.Flags().AddFlagSet(flags)
	}
	const helpWidth = 100
	cliflag.SetUsageAndHelpFunc(cmd, *opts.Flags, helpWidth)
	return cmd
}
