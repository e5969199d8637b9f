package app

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// inputFlags are -f, --kube-version and --feature-gates, which every command that reads files has.
type inputFlags struct {
	files        []string
	kubeVersion  string
	featureGates []string
	// registry has the plugins that the files' profiles may use.
	registry *profile.Registry
	// hasWorkloads is true if the command needs the files' objects of other kinds.
	hasWorkloads bool
	// followCluster, if set, takes the version and the feature gates from a live cluster. It is given those of --feature-gates.
	followCluster func(ctx context.Context, overrides featuregates.Gates) error
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "A file, a folder, or - for standard input. May be repeated.")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))

	var versions []string
	for v := kubeversion.Oldest(); !v.GreaterThan(kubeversion.Embedded()); v = v.AddMinor(1) {
		versions = append(versions, v.String())
	}
	cmd.Flags().StringVar(&f.kubeVersion, "kube-version", kubeversion.Embedded().String(),
		"The Kubernetes version of the cluster, from "+versions[0]+" to "+versions[len(versions)-1]+".")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("kube-version", cobra.FixedCompletions(versions, cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().StringSliceVar(&f.featureGates, "feature-gates", nil,
		"The feature gates that differ from the version's defaults, as listed in a profile's status.featureGates. Gangs need GenericWorkload=true.")
}

// objects sets the process's Kubernetes version and feature gates, and returns what -f names.
func (f *inputFlags) objects(cmd *cobra.Command) (iter.Seq2[*manifest.Object, error], error) {
	if len(f.files) == 0 || slices.Contains(f.files, "") {
		return nil, usagef("no input; name a file or a folder with -f, or read standard input with -f -")
	}
	if err := f.setVersionAndGates(cmd.Context()); err != nil {
		return nil, err
	}
	if slices.Contains(f.files, "-") && printer.IsTerminal(cmd.InOrStdin()) {
		printer.New(cmd.ErrOrStderr()).Printf("Reading standard input; end it with Ctrl-D.\n")
	}
	return manifest.Read(f.files, cmd.InOrStdin()), nil
}

func (f *inputFlags) setVersionAndGates(ctx context.Context) error {
	if err := emulate(f.kubeVersion); err != nil {
		return usagef("--kube-version: %v", err)
	}
	gates, err := featuregates.Parse(strings.Join(f.featureGates, ","))
	if err != nil {
		return usagef("--feature-gates: %v", err)
	}
	if f.followCluster != nil {
		return f.followCluster(ctx, gates)
	}
	if err := setFeatureGates(gates); err != nil {
		return usagef("--feature-gates: %v", err)
	}
	return nil
}

// load reads the input and validates every profile in it. An invalid profile is a finding, not an error.
func (f *inputFlags) load(cmd *cobra.Command, opts profile.Options) (*files.Input, error) {
	objects, err := f.objects(cmd)
	if err != nil {
		return nil, err
	}
	opts.Registry = f.registry
	return files.Review(cmd.Context(), objects, opts, f.hasWorkloads), nil
}

// loadValid is load for commands that need every profile to be valid. It prints the errors, if there are any.
func (f *inputFlags) loadValid(cmd *cobra.Command, opts profile.Options) (*files.Input, error) {
	in, err := f.load(cmd, opts)
	if err != nil {
		return nil, err
	}
	if errs := printer.WithSeverity(in.Findings, printer.SeverityError); len(errs) > 0 {
		printer.New(cmd.ErrOrStderr()).Findings(errs...)
		return nil, errReported
	}
	return in, nil
}

// emulate sets the embedded scheduler's version for an offline command. It
// takes a version in any form that Kubernetes prints, such as v1.35.2-eks-1.
func emulate(text string) error {
	// The scheduler's log would be mixed with the diagnostics.
	klog.SetLogger(logr.Discard())

	v, err := version.ParseGeneric(text)
	if err != nil {
		return errors.New("not a version; write it like " + kubeversion.Embedded().String())
	}
	return kubeversion.Emulate(v)
}

// noFileArguments is cobra.NoArgs for commands that take -f, which is easily forgotten.
func noFileArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("unexpected argument %q; put -f before each file, or pass the files' folder to -f", args[0])
	}
	return nil
}

func checkNamespaceFlag(namespace string) error {
	if len(k8svalidation.IsDNS1123Label(namespace)) > 0 {
		return usagef("--namespace: %q is not a namespace's name; use lower-case letters, digits and '-'", namespace)
	}
	return nil
}

// outputFlag is -o.
type outputFlag struct{ json bool }

func (f *outputFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "The output format: text or json.")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *outputFlag) Set(format string) error {
	if f.json = format == "json"; !f.json && format != "text" {
		return errors.New("use text or json")
	}
	return nil
}

func (f *outputFlag) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

func (*outputFlag) Type() string { return "format" }

// write prints a command's result in the chosen format.
func (f *outputFlag) write(cmd *cobra.Command, result interface{ Print(*printer.Printer) }) error {
	if f.json {
		return printer.WriteJSON(cmd.OutOrStdout(), result)
	}
	p := printer.New(cmd.OutOrStdout())
	result.Print(p)
	return p.Err()
}

// clusterFlags choose a cluster as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	flags      *pflag.FlagSet
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	f.flags = pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	f.flags.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "The kubeconfig file to use, in place of $KUBECONFIG or ~/.kube/config.")
	usual := clientcmd.RecommendedConfigOverrideFlags("")
	usual.ClusterOverrideFlags.APIServer.ShortName = "s"
	// Nothing that these commands read is chosen by namespace, and API servers no longer take passwords.
	usual.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	usual.AuthOverrideFlags.Username, usual.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	usual.Timeout.Default = "1m"
	clientcmd.BindOverrideFlags(&f.overrides, f.flags, usual)
	cmd.Flags().AddFlagSet(f.flags)
}

// given returns one of these flags that is on the command line, or "".
func (f *clusterFlags) given() (name string) {
	f.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = "--" + flag.Name
		}
	})
	return name
}

func (f *clusterFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func (f *clusterFlags) restConfig() (*rest.Config, error) {
	config, err := f.clientConfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set --kubeconfig or $KUBECONFIG")
	}
	return config, err
}

// setFeatureGates refuses gangs for a version in which no cluster serves the PodGroups that schedulers read.
func setFeatureGates(gates featuregates.Gates) error {
	if err := featuregates.Set(gates); err != nil {
		return err
	}
	if featuregates.Enabled(features.GenericWorkload) && kubeversion.Current().LessThan(featuregates.PodGroupsSince) {
		return fmt.Errorf("%s needs %s, which Kubernetes %s does not have; remove the gate, or use --kube-version %s",
			features.GenericWorkload, featuregates.PodGroups, kubeversion.Current(), featuregates.PodGroupsSince)
	}
	return nil
}
