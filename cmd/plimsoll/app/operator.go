package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/controllers"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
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
			return checkOperatorOptions(opts)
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
	flags.StringVar(&opts.SchedulerImage, "scheduler-image", os.Getenv("RELATED_IMAGE_SCHEDULER"), "image that schedulers run, which must be the operator's own; $RELATED_IMAGE_SCHEDULER sets the default")
	addListenerFlags(flags, &opts.BindAddress, &opts.HealthPort, &opts.MetricsPort, &opts.WebhookPort)
	flags.StringVar(&opts.WebhookCertDir, "webhook-cert-dir", "", "folder with the webhook's tls.crt and tls.key; if unset, the operator issues its own certificate")
	flags.StringVar((*string)(&opts.GuardMode), "binding-guard", cmp.Or(os.Getenv("BINDING_GUARD"), string(controllers.GuardAuto)),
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

func checkOperatorOptions(opts controllers.Options) error {
	switch {
	case opts.SchedulerImage == "":
		return errors.New("no image for the schedulers; set $RELATED_IMAGE_SCHEDULER or --scheduler-image to the operator's own image")
	case opts.Namespace == "":
		return errors.New("--namespace is empty; name the operator's namespace")
	case opts.NodeStatusInterval < 0:
		return errors.New("--node-status-interval is negative; use 0 or more")
	case opts.KubeVersionSettle < time.Second:
		return errors.New("--kube-version-settle is too short; use 1s or more")
	}
	if _, err := featuregates.Parse(opts.FeatureGates); err != nil {
		return fmt.Errorf("--feature-gates: %w", err)
	}
	if _, err := schedulerpod.ParseDefaults(opts.SchedulerDefaults); err != nil {
		return fmt.Errorf("$SCHEDULER_DEFAULTS or --scheduler-defaults: %w", err)
	}
	if err := opts.GuardMode.Validate(); err != nil {
		return fmt.Errorf("$BINDING_GUARD or --binding-guard: %w", err)
	}
	if _, err := controllers.ParseGuardSettings(opts.GuardSettings); err != nil {
		return fmt.Errorf("$BINDING_GUARD_SETTINGS or --binding-guard-settings: %w", err)
	}
	return checkListeners(opts.BindAddress, opts.HealthPort, opts.MetricsPort, opts.WebhookPort)
}
