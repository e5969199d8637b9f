package app

import (
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/importer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

func newImportCommand(registry *profile.Registry) *cobra.Command {
	var (
		files inputFlags
		name  string
	)
	cmd := &cobra.Command{
		Use:   "import -f FILE",
		Short: "Make profiles from an existing scheduler's configuration",
		Long: `Print a SchedulerProfile for each profile of a KubeSchedulerConfiguration, of any version from
v1alpha1 to v1. The configuration can be a file of its own, or be nested in a ConfigMap or in any
other document. Notes on standard error name each setting that is dropped or translated. If a
profile would lose behaviour that the original has, the import fails and prints no profile.`,
		Example: `  # From the file that the scheduler's --config flag names
  plimsoll import -f scheduler-config.yaml > profiles.yaml

  # From a cluster, under a new name, to run beside the old scheduler
  kubectl get configmap scheduler-config -n scheduler-plugins -o yaml | plimsoll import -f - --name packer`,
		Args: noFileArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			objects, err := files.objects(cmd)
			if err == nil && cmd.Flags().Changed("name") {
				err = checkNameFlag(name)
			}
			if err != nil {
				return err
			}
			result := importer.Import(cmd.Context(), objects, importer.Options{Name: name, Registry: registry})
			diagnostics := printer.New(cmd.ErrOrStderr())
			diagnostics.Findings(printer.ProblemFindings(printer.SeverityNote, result.Notes)...)
			diagnostics.Findings(printer.ProblemFindings(printer.SeverityError, result.Errors)...)
			if len(result.Errors) > 0 {
				return errReported
			}

			var warnings []printer.Finding
			documents := make([][]byte, len(result.Profiles))
			for i, p := range result.Profiles {
				warnings = append(warnings, printer.WarningFindings(p.Name, result.Warnings[p.Name])...)
				if documents[i], err = yaml.Marshal(p); err != nil {
					return err
				}
			}
			diagnostics.Findings(warnings...)
			return printer.WriteYAML(cmd.OutOrStdout(), documents)
		},
	}
	files.addTo(cmd)
	cmd.Flags().StringVar(&name, "name", "", "The name of the imported profile. If there are several, it renames the one called default-scheduler.")
	return cmd
}

func checkNameFlag(name string) error {
	if _, errs := profile.Resolve(name, &v1alpha1.SchedulerProfileSpec{}, profile.Options{}); len(errs) > 0 {
		return usagef("--name %q: %s", name, errs[0].Detail)
	}
	return nil
}
