package app

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/why"
	"plimsoll.dev/plimsoll/internal/workload"
)

type whyOptions struct {
	cluster   clusterFlags
	output    outputFlag
	namespace string
}

func newWhyCommand() *cobra.Command {
	var o whyOptions
	cmd := &cobra.Command{
		Use:   "why (POD | KIND/NAME)",
		Short: "Say why a pod is on its node, or why it is Pending",
		Long: `For a pod that a profile has placed, show how much higher or lower each plugin scored the pod's node than the runner-up,
and which plugin decided. For a Pending pod, show the scheduler's reason, the pod's requests and the nearest fit.
For a workload, explain its newest Pending pod, or else its newest pod.
It needs only permission to get the pod, and says more if it can read SchedulerProfiles, events, nodes and all pods.`,
		Example: `  # Why this node?
  plimsoll why web-6b7f9c-x2x4k -n shop

  # Why is a replica Pending?
  plimsoll why deployment/web -n shop

  # The plugin that decided, for a script
  plimsoll why web-6b7f9c-x2x4k -n shop -o json | jq -r .decidedBy`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("give the name of one pod")
			}
			return nil
		},
		ValidArgsFunction: o.completeName,
		RunE:              o.run,
	}
	cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "", "The pod's namespace. The default is the context's.")
	o.output.addTo(cmd)
	o.cluster.addTo(cmd)
	return cmd
}

func (o *whyOptions) run(cmd *cobra.Command, args []string) error {
	resource, name, hasKind := strings.Cut(args[0], "/")
	if !hasKind {
		resource, name = "pod", args[0]
	}
	kind := kindNamed(resource)
	if kind == "" || len(k8svalidation.IsDNS1123Subdomain(name)) > 0 {
		return usagef("%q is not a pod's name; write NAME, pod/NAME, deployment/NAME or the like, and give the namespace with -n", args[0])
	}
	cluster, namespace, err := o.connect()
	if err != nil {
		return err
	}
	var answer *why.Answer
	if kind == workload.KindPod {
		answer, err = cluster.ExplainPod(cmd.Context(), namespace, name)
	} else {
		answer, err = cluster.ExplainWorkload(cmd.Context(), workload.Workload{Namespace: namespace, Kind: kind, Name: name})
	}
	if err != nil {
		return err
	}
	return o.output.write(cmd, answer)
}

// shortNames are kubectl's, by kind.
var shortNames = map[string]string{
	"Pod": "po", "Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds", "ReplicaSet": "rs",
	"ReplicationController": "rc", "Job": "job", "CronJob": "cj", "Rollout": "ro",
}

// kindNamed takes a resource as kubectl takes or prints it, such as "deploy" or "deployment.apps". It returns "" for any other.
func kindNamed(resource string) string {
	resource, _, _ = strings.Cut(strings.ToLower(resource), ".")
	for kind, short := range shortNames {
		if resource == short || strings.TrimSuffix(resource, "s") == strings.ToLower(kind) {
			return kind
		}
	}
	return ""
}

func (o *whyOptions) connect() (_ *why.Client, namespace string, err error) {
	if namespace = o.namespace; namespace == "" {
		namespace, _, _ = o.cluster.clientConfig().Namespace() // restConfig reports a bad kubeconfig.
	} else if err := checkNamespaceFlag(namespace); err != nil {
		return nil, "", err
	}
	config, err := o.cluster.restConfig()
	if err != nil {
		return nil, "", err
	}
	cluster, err := why.NewClient(config)
	return cluster, namespace, err
}

func (o *whyOptions) completeName(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	cluster, namespace, err := o.connect()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	return cluster.PodNames(ctx, namespace), cobra.ShellCompDirectiveNoFileComp
}
