package app

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/report"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	simulateGCPercent   = 200
	simulateMemoryLimit = 2400 << 20
)

type simulateOptions struct {
	files   inputFlags
	cluster clusterFlags
	output  outputFlag
	ignore  ignoreFlag

	snapshots   []string
	nodeMetrics []string
	profile     string
	baseline    string
	repack      bool
	lose        string
	namespaces  []string
	why         string
	seed        uint64
	rows        uint

	// clusterWarnings are about a live cluster's version and APIs.
	clusterWarnings []v1alpha1.Warning
}

func newSimulateCommand(registry *profile.Registry) *cobra.Command {
	o := simulateOptions{files: inputFlags{registry: registry, hasWorkloads: true}}
	cmd := &cobra.Command{
		Use:   "simulate -f PROFILE (-f WORKLOADS | --repack | --lose SELECTOR) [--snapshot FILE]",
		Short: "Show where pods would land and how many nodes a profile would free",
		Long: `Run a profile's scheduler and the default one, in this process, on the same Pods, Deployments,
ReplicaSets, StatefulSets, Jobs and CronJobs. Show where each puts the pods, and why any stays Pending.
With --repack, rebalance the running pods, and show the nodes that this frees, the risk, and what limits the saving.
With --lose, fail some nodes, and place their pods on the rest.

The cluster is the one in --snapshot or else the live one, which is only read.
A live cluster sets the version and the feature gates, as it does for the operator. --feature-gates overrides
single gates. With --kube-version, the cluster is asked for neither.
No extender is called. Notes at the end say what else was not modelled.`,
		Example: `  # How many nodes would the profile free in the live cluster?
  plimsoll simulate -f packer.yaml --repack

  # Would the pods fit without one zone?
  plimsoll simulate -f packer.yaml --lose topology.kubernetes.io/zone=eu-west-1a

  # What would an edit change?
  git show main:packer.yaml | plimsoll simulate -f packer.yaml --baseline - --repack

  # Where would a workload land?
  plimsoll simulate -f packer.yaml -f web.yaml

  # On a snapshot, with measured load
  kubectl get nodes,pods -A -o yaml > cluster.yaml
  kubectl get nodes.metrics.k8s.io,pods.metrics.k8s.io -A -o yaml > load.yaml
  plimsoll simulate -f packer.yaml -f web.yaml --snapshot cluster.yaml --node-metrics load.yaml

  # Each plugin's score for one pod's highest-scoring nodes
  plimsoll simulate -f packer.yaml -f web.yaml --why web-0

  # Fail a pipeline if a pod would stay Pending
  plimsoll simulate -f deploy/ --snapshot cluster.yaml -o json | jq -e '.profile.pending == 0'`,
		Args: noFileArguments,
		RunE: o.run,
	}
	o.files.addTo(cmd)
	o.output.addTo(cmd)
	o.cluster.addTo(cmd)
	o.ignore.addTo(cmd)
	flags := cmd.Flags()
	flags.Lookup("kube-version").Usage += " The default applies only with --snapshot."
	flags.StringArrayVar(&o.snapshots, "snapshot", nil, `The output of "kubectl get nodes,pods -A -o yaml", in place of the live cluster. May be repeated.`)
	flags.StringArrayVar(&o.nodeMetrics, "node-metrics", nil, `The output of "kubectl get nodes.metrics.k8s.io,pods.metrics.k8s.io -A -o yaml", for load-aware plugins and the predicted load.`)
	flags.StringVar(&o.profile, "profile", "", "Which profile to run, if the files hold several.")
	flags.BoolVar(&o.repack, "repack", false, "Move the running pods as the profile's rebalancing would, until nothing more can move.")
	flags.StringVar(&o.lose, "lose", "", "Fail the nodes that this label selector matches, and place their pods on the rest.")
	flags.StringVar(&o.baseline, "baseline", "", "Compare with the profile in this file, in place of the default scheduler.")
	flags.StringSliceVarP(&o.namespaces, "namespace", "n", nil, `The namespace of workloads that name none; the default is the context's, or "default" with --snapshot. `+
		"With --repack, only this namespace's pods move, and the flag may be repeated.")
	flags.StringVar(&o.why, "why", "", "Explain the decision for this pod, or for the first pod of this workload.")
	flags.Uint64Var(&o.seed, "seed", 1, "Decides between nodes with the same score. The same seed gives the same result.")
	flags.UintVar(&o.rows, "rows", 20, "The most nodes, zones or reasons that a table lists; 0 for all.")
	for _, name := range []string{"snapshot", "node-metrics", "baseline"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json"))
	}
	return cmd
}

func (o *simulateOptions) run(cmd *cobra.Command, _ []string) error {
	if err := o.checkUsage(cmd); err != nil {
		return err
	}
	toRun := simulate.Input{Namespace: o.defaultNamespace(), Seed: o.seed, Why: o.why}
	if o.repack {
		toRun.Repack = &simulate.RepackOptions{Namespaces: o.namespaces}
	}
	if cmd.Flags().Changed("lose") {
		var err error
		if toRun.Lose, err = labels.Parse(o.lose); err != nil || toRun.Lose.Empty() {
			return usagef("--lose: %q is not a label selector; write one such as topology.kubernetes.io/zone=eu-west-1a", o.lose)
		}
	}
	if len(o.snapshots) == 0 && !cmd.Flags().Changed("kube-version") {
		o.files.followCluster = o.followCluster
	}

	in, err := o.files.loadValid(cmd, profile.Options{})
	if err != nil {
		return err
	}
	chosen, err := o.chooseProfile(in.Profiles)
	if err != nil {
		return err
	}
	baseline, err := o.loadBaseline(cmd, chosen.Name)
	if err != nil {
		return err
	}

	toRun.Profile, toRun.Baseline, toRun.Objects = chosen.Resolved, baseline, in.Others
	result, err := o.simulate(cmd, toRun)
	if err != nil {
		return err
	}
	result.Warnings = slices.DeleteFunc(slices.Concat(result.Warnings, o.clusterWarnings), func(w v1alpha1.Warning) bool { return o.ignore.has(string(w.Reason)) })
	printer.New(cmd.ErrOrStderr()).Findings(chosen.Locate(result.Warnings...)...)
	if o.output.json {
		return printer.WriteJSON(cmd.OutOrStdout(), result)
	}
	return report.Print(printer.New(cmd.OutOrStdout()), result, int(min(o.rows, 1<<30)))
}

func (o *simulateOptions) checkUsage(cmd *cobra.Command) error {
	readsStdin := 0
	for _, paths := range [][]string{o.files.files, o.snapshots, o.nodeMetrics, {o.baseline}} {
		if slices.Contains(paths, "-") {
			readsStdin++
		}
	}
	switch {
	case readsStdin > 1:
		return usagef("only one of -f, --snapshot, --node-metrics and --baseline can read standard input")
	case slices.Contains(o.snapshots, "") || slices.Contains(o.nodeMetrics, "") || cmd.Flags().Changed("baseline") && o.baseline == "":
		return usagef("--snapshot, --node-metrics and --baseline each need the name of a file")
	case len(o.snapshots) > 0 && o.cluster.given() != "":
		return usagef("give either --snapshot or a live cluster's %s, not both", o.cluster.given())
	case looksLikeFile(o.cluster.overrides.Context.Cluster) && !strings.Contains(o.cluster.overrides.Context.Cluster, ":"):
		return usagef("--cluster names a cluster in the kubeconfig; give a file with --snapshot")
	case o.repack && cmd.Flags().Changed("namespace") && len(o.namespaces) == 0:
		return usagef("--namespace is empty; name a namespace, or leave the flag out to repack them all")
	}
	for _, namespace := range o.namespaces {
		if err := checkNamespaceFlag(namespace); err != nil {
			return err
		}
	}
	return o.ignore.check()
}

// defaultNamespace is where "kubectl apply" would put an object that names none.
func (o *simulateOptions) defaultNamespace() string {
	if n := len(o.namespaces); n > 0 {
		return o.namespaces[n-1]
	}
	if len(o.snapshots) > 0 {
		return ""
	}
	namespace, _, _ := o.cluster.clientConfig().Namespace() // A bad kubeconfig is reported when the cluster is read.
	return namespace
}

func (o *simulateOptions) simulate(cmd *cobra.Command, in simulate.Input) (*simulate.Result, error) {
	progress := printer.StartProgress(cmd.ErrOrStderr())
	defer progress.Stop()

	// A run is short and makes much garbage, so it trades memory for time. The limit is soft, and keeps the largest cluster under 3 GiB.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(simulateGCPercent)
		debug.SetMemoryLimit(simulateMemoryLimit)
	}
	progress.Set("Reading the cluster")
	in.Snapshot = snapshot.New(in.Profile.Registry())
	var err error
	if len(o.snapshots) > 0 {
		err = in.Snapshot.ReadFiles(o.snapshots, cmd.InOrStdin(), progress)
	} else {
		err = o.readLive(cmd.Context(), &in)
	}
	if err != nil {
		return nil, err
	}
	if err := in.Snapshot.ReadMetrics(o.nodeMetrics, cmd.InOrStdin()); err != nil {
		return nil, err
	}

	progress.Set("Starting the schedulers")
	in.Progress = progress.Set
	return simulate.Run(cmd.Context(), in)
}
