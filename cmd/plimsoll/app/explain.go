package app

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/explain"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

type explainOptions struct {
	files   inputFlags
	cluster clusterFlags
	output  outputFlag
}

func newExplainCommand(registry *profile.Registry) *cobra.Command {
	o := explainOptions{files: inputFlags{registry: registry}}
	cmd := &cobra.Command{
		Use:   "explain (-f FILE | NAME)",
		Short: "Show a profile's plugin order and how it differs from the default",
		Long: `Show the plugins that run at each extension point, in the order in which they are called.
The table marks each plugin that was added, removed, moved or reweighted, and gives each score
plugin's share of the total weight. Other settings that affect placement follow the table.

With -f, the command needs no cluster. With a name, it shows what that profile runs in the cluster.`,
		Example: `  # What a file would run
  plimsoll explain -f packer.yaml

  # What a cluster runs
  plimsoll explain packer --context production

  # The score plugins and their weights, for a script
  plimsoll explain -f packer.yaml -o json | jq .effectivePlugins.score`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: o.completeName,
		RunE:              o.run,
	}
	o.files.addTo(cmd)
	o.output.addTo(cmd)
	o.cluster.addTo(cmd)
	return cmd
}

func (o *explainOptions) run(cmd *cobra.Command, args []string) error {
	explanations, err := o.gather(cmd, args)
	if err != nil {
		return err
	}
	for i, e := range explanations {
		if i > 0 && !o.output.json {
			printer.New(cmd.OutOrStdout()).Printf("\n")
		}
		if err := o.output.write(cmd, e); err != nil {
			return err
		}
	}
	return nil
}

func (o *explainOptions) gather(cmd *cobra.Command, args []string) ([]*explain.Explanation, error) {
	switch fromFiles := len(o.files.files) > 0; {
	case fromFiles == (len(args) > 0):
		return nil, usagef("give either a file, with -f, or the name of a profile in the cluster")
	case fromFiles && o.cluster.given() != "":
		return nil, usagef("%s is for a profile in a cluster; with -f no cluster is read, and --kube-version sets the Kubernetes version", o.cluster.given())
	case !fromFiles && (cmd.Flags().Changed("kube-version") || cmd.Flags().Changed("feature-gates")):
		return nil, usagef("--kube-version and --feature-gates are for files; a profile in a cluster has the cluster's version and the operator's feature gates")
	case !fromFiles && looksLikeFile(args[0]):
		return nil, usagef("%q looks like a file; put -f before it", args[0])
	case !fromFiles:
		cluster, err := o.connect()
		if err != nil {
			return nil, err
		}
		e, err := explain.FromCluster(cmd.Context(), cluster, args[0], emulate, printer.New(cmd.ErrOrStderr()))
		return []*explain.Explanation{e}, err
	}
	in, err := o.files.loadValid(cmd, profile.Options{})
	if err != nil {
		return nil, err
	}
	explanations := make([]*explain.Explanation, len(in.Profiles))
	for i, p := range in.Profiles {
		if explanations[i], err = explain.FromResolved(p.SchedulerProfile, p.Resolved); err != nil {
			return nil, err
		}
	}
	return explanations, nil
}

func looksLikeFile(name string) bool {
	return name == "-" || strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

func (o *explainOptions) connect() (dynamic.Interface, error) {
	config, err := o.cluster.restConfig()
	if err != nil {
		return nil, err
	}
	return dynamic.NewForConfig(config)
}

func (o *explainOptions) completeName(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	cluster, err := o.connect()
	if err != nil || len(args)+len(o.files.files) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	return explain.ProfileNames(ctx, cluster), cobra.ShellCompDirectiveNoFileComp
}
