package app

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/guard"
)

func newGuardCommand() *cobra.Command {
	opts := guard.Options{Namespace: os.Getenv("POD_NAMESPACE"), PodName: os.Getenv("POD_NAME")}
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Refuse bindings that have lost a race with another scheduler",
		Long: `Run the binding guard: an admission webhook for schedulers that share nodes. It keeps them from
overcommitting a node, using resources that were freed for a nominated pod, allocating a device or a host port twice,
or breaking a required pod anti-affinity.

The operator deploys the guard. $POD_NAMESPACE and $POD_NAME name this replica's pod, for the leader election.
The guard uses $KUBECONFIG if that is set, and its pod's service account otherwise.`,
		Example: `  # As its Deployment runs it
  plimsoll guard --bind-address "$POD_IP" --webhook-cert-dir /etc/plimsoll/webhook`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			var missing error
			if opts.WebhookCertDir == "" {
				missing = errors.New("no certificate for the webhook; set --webhook-cert-dir to a folder with tls.crt, tls.key and " + guard.PathSecretFile)
			} else if opts.Namespace == "" || opts.PodName == "" {
				missing = errors.New("the guard does not know its own pod; set $POD_NAMESPACE and $POD_NAME, or let the operator deploy the guard")
			}
			return cmp.Or(checkListeners(opts.Options), missing)
		}),
	}
	runAsServer(cmd, func(ctx context.Context, config *rest.Config) error { return guard.Run(ctx, config, opts) })
	addListenerFlags(cmd.Flags(), &opts.Options)
	cmd.Flags().StringVar(&opts.WebhookCertDir, "webhook-cert-dir", "", "folder with the webhook's tls.crt, tls.key and "+guard.PathSecretFile)
	return cmd
}
