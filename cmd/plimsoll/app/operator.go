package app

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/controllers"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// operatorGCPercent suits a process that mostly holds caches and idles. Go's default would double their cost.
const operatorGCPercent = 25

func newOperatorCommand(registry *profile.Registry) *cobra.Command {
	opts := controllers.Options{PodName: os.Getenv("POD_NAME"), InstalledImage: os.Getenv("INSTALLED_IMAGE"), Registry: registry}
	var featureGates []string
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run a scheduler for each SchedulerProfile in the cluster",
		Long: `Run a scheduler for each SchedulerProfile in the cluster, run the binding guard, and serve the validating webhook.

The operator uses $KUBECONFIG if that is set, and its pod's service account otherwise.
When the cluster's version or optional APIs change, it exits with status 0 so that the kubelet restarts it.`,
		Example: `  # As its Deployment runs it, with the image that it runs in
  plimsoll operator --scheduler-image example.com/plimsoll:v1 --bind-address "$POD_IP"`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			opts.FeatureGates = strings.Join(featureGates, ",")
			return cmp.Or(opts.Complete(), checkListeners(opts.Options))
		}),
	}
	runAsServer(cmd, func(ctx context.Context, config *rest.Config) error {
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(operatorGCPercent)
		}
		return controllers.Run(ctx, config, opts)
	})
	flags := cmd.Flags()
	flags.StringVar(&opts.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), profile.DefaultNamespace), "namespace of the operator and its schedulers; $POD_NAMESPACE sets the default")
	flags.StringVar(&opts.SchedulerImage, "scheduler-image", os.Getenv("RELATED_IMAGE_SCHEDULER"), "image that schedulers run, which must have the operator's version; $RELATED_IMAGE_SCHEDULER sets the default")
	addListenerFlags(flags, &opts.Options)
	flags.StringVar(&opts.WebhookCertDir, "webhook-cert-dir", "", "folder with the webhook's tls.crt and tls.key; if unset, the operator issues its own certificate")
	flags.StringVar(&opts.GuardMode, "binding-guard", cmp.Or(os.Getenv("BINDING_GUARD"), "Auto"),
		"when the binding guard runs: Auto (while any profile exists), Always or Never; $BINDING_GUARD sets the default")
	flags.StringVar(&opts.GuardSettings, "binding-guard-settings", os.Getenv("BINDING_GUARD_SETTINGS"),
		"YAML or JSON with the fields of spec.deployment, hostNetwork, ports, extraArgs and extraEnv for the binding guard's pods; $BINDING_GUARD_SETTINGS sets the default")
	flags.BoolVar(&opts.ExternalGuardCert, "external-guard-cert", false, "take the binding guard's certificate from the Secret plimsoll-guard-tls, which another issuer such as cert-manager writes")
	flags.StringVar(&opts.SchedulerDefaults, "scheduler-defaults", os.Getenv("SCHEDULER_DEFAULTS"),
		"YAML or JSON with commonLabels, commonAnnotations, podLabels, podAnnotations, priorityClassName, nodeSelector and tolerations for all schedulers; $SCHEDULER_DEFAULTS sets the default")
	flags.DurationVar(&opts.NodeStatusInterval, "node-status-interval", 30*time.Second, "minimum time between the updates of a profile's status that node changes cause")
	flags.DurationVar(&opts.KubeVersionSettle, "kube-version-settle", 2*time.Minute, "how long all API servers must report a changed version or set of APIs before schedulers are updated")
	flags.StringSliceVar(&featureGates, "feature-gates", strings.Fields(os.Getenv("FEATURE_GATES")),
		"schedulers' feature gates, as Name=true or Name=false, overriding the gates derived from the cluster's APIs; $FEATURE_GATES sets the default")
	return cmd
}
