// Package app holds plimsoll's commands: their flags and help. Their logic and printing are in ../internal.
package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/version"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

// usageError is a mistake in the command line rather than in what it names.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Plugin is a scheduler plugin to add to those of kube-scheduler and Plimsoll.
type Plugin struct {
	Name string
	// New is also called, with no cluster, to validate the profiles that enable the plugin.
	// It must reach no network, and must stop what it starts when its context ends.
	New frameworkruntime.PluginFactory
}

// Main runs the command that the process's arguments name, and returns its exit status.
func Main(plugins ...Plugin) int {
	registry := profile.BuiltInRegistry()
	for _, plugin := range plugins {
		var err error
		if registry, err = registry.WithCustom(plugin.Name, plugin.New); err != nil {
			printer.New(os.Stderr).Failure(err)
			return exitFailure
		}
	}
	return execute(newRootCommand(registry), os.Args)
}

func newRootCommand(registry *profile.Registry) *cobra.Command {
	// Cobra would give every command the flags that Kubernetes' packages register when imported.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)

	root := &cobra.Command{
		Use:   "plimsoll",
		Short: "Run validated Kubernetes schedulers beside the default one",
		Long: `Plimsoll turns a SchedulerProfile into a running, validated scheduler beside the default one.
These commands share the operator's code, so they accept the same profiles as the cluster.

Exit status: 0 on success, 1 for invalid input or a failure, 2 for wrong usage.`,
		Example: `  # Check a profile, then see what it changes
  plimsoll validate -f packer.yaml
  plimsoll explain -f packer.yaml`,
		Version:       version.OfBinary(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "Commands for profiles:",
		newValidateCommand(registry),
		newExplainCommand(registry),
		newRenderCommand(registry),
		newImportCommand(registry),
		newSimulateCommand(registry),
	)
	addGroup(root, "Commands for your workloads:", newWhyCommand())
	addGroup(root, "Commands that run in pods:",
		newOperatorCommand(registry),
		newSchedulerCommand(registry),
		newGuardCommand(),
	)
	root.AddCommand(newVersionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// execute runs root with argv, the program's name included, and returns the exit status.
func execute(root *cobra.Command, argv []string) int {
	args := argv[1:]
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl-plimsoll":
		presentAsPlugin(root)
	case "kubectl_complete-plimsoll":
		// kubectl runs a program of this name to complete a plugin's arguments.
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	addBuiltInCommands(root)

	// Whatever fails before a command starts, cobra has found in the command line.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	cmd, err := root.ExecuteC()
	diagnostics := printer.New(root.ErrOrStderr())
	switch _, isUsage := errors.AsType[usageError](err); {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailure
	case started && !isUsage:
		diagnostics.Failure(err)
		return exitFailure
	}
	// Cobra spreads its suggestions over several lines.
	diagnostics.Failure(errors.New(strings.NewReplacer("\n\nDid you mean this?\n\t", "; did you mean ", "\n\t", " or ", "\n", "?").Replace(err.Error())))
	if cmd.Name() == "help" {
		cmd = root
	}
	diagnostics.Printf("See \"%s --help\".\n", cmd.CommandPath())
	return exitUsage
}

// addBuiltInCommands adds cobra's own commands, which would succeed on an unknown shell or topic.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, fish, powershell or zsh") }
	}
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			cmd, rest, err := root.Find(topic)
			if err != nil {
				return err
			}
			return cobra.NoArgs(cmd, rest)
		}
	}
}

var invocation = regexp.MustCompile(`(^|[\s(])plimsoll `)

// presentAsPlugin makes help and examples say "kubectl plimsoll".
func presentAsPlugin(root *cobra.Command) {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl plimsoll"}
	root.CompletionOptions.HiddenDefaultCmd = true // Its scripts are for a command named plimsoll, which a plugin's user may not have.
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.Example = invocation.ReplaceAllString(cmd.Example, "${1}kubectl plimsoll ")
	}
}
