package app

import (
	"slices"

	"github.com/spf13/cobra"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/validate"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

type validateOptions struct {
	files  inputFlags
	output outputFlag
	ignore ignoreFlag

	snapshots []string
	strict    bool
}

func newValidateCommand(registry *profile.Registry) *cobra.Command {
	o := validateOptions{files: inputFlags{registry: registry}}
	cmd := &cobra.Command{
		Use:   "validate -f FILE [--snapshot FILE]",
		Short: "Check profiles as the cluster would",
		Long: `Check SchedulerProfiles with the CRD's schema and rules and with the operator's own code,
and print every error and warning with its file, line and field. No cluster is needed.
Objects of other kinds are skipped, but finding no profile at all is an error.`,
		Example: `  # Check one file
  plimsoll validate -f packer.yaml

  # Also check it against the cluster's nodes
  kubectl get nodes -o yaml | plimsoll validate -f packer.yaml --snapshot -

  # In CI: check what will be applied, for the cluster's version, and fail on warnings too
  kustomize build overlays/production | plimsoll validate --strict --kube-version 1.35 -f -

  # Let a deliberate choice pass
  plimsoll validate -f zones.yaml --strict --ignore-warning HardSpreadDefault`,
		Args: noFileArguments,
		RunE: o.run,
	}
	o.files.addTo(cmd)
	o.output.addTo(cmd)
	o.ignore.addTo(cmd)
	cmd.Flags().BoolVar(&o.strict, "strict", false, "Fail on warnings too.")
	cmd.Flags().StringArrayVar(&o.snapshots, "snapshot", nil, `The output of "kubectl get nodes -o yaml", for the warnings that depend on nodes. May be repeated.`)
	cobra.CheckErr(cmd.MarkFlagFilename("snapshot", "yaml", "yml", "json"))
	return cmd
}

func (o *validateOptions) run(cmd *cobra.Command, _ []string) error {
	switch {
	case slices.Contains(o.files.files, "-") && slices.Contains(o.snapshots, "-"):
		return usagef("only one of -f and --snapshot can read standard input")
	case slices.Contains(o.snapshots, ""):
		return usagef("--snapshot needs the name of a file")
	}
	if err := o.ignore.check(); err != nil {
		return err
	}
	in, err := o.files.load(cmd, profile.Options{})
	if err != nil {
		return err
	}
	if len(o.snapshots) > 0 {
		in.Findings = append(in.Findings, validate.NodeWarnings(in.Profiles, o.snapshots, cmd.InOrStdin())...)
	}
	result := validate.NewResult(in, o.ignore.has, o.strict)
	if err := o.output.write(cmd, result); err != nil || result.Valid {
		return err
	}
	return errReported
}
