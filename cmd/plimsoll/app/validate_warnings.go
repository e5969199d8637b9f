package app

import (
	"slices"

	"github.com/spf13/cobra"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// ignoreFlag is --ignore-warning.
type ignoreFlag struct{ reasons []string }

func (f *ignoreFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.reasons, "ignore-warning", nil, "Ignore warnings with this `reason`, such as HardSpreadDefault. May be repeated.")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore-warning", cobra.FixedCompletions(files.WarningReasons(), cobra.ShellCompDirectiveNoFileComp)))
}

func (f *ignoreFlag) check() error {
	known := files.WarningReasons()
	for _, reason := range f.reasons {
		if !slices.Contains(known, reason) {
			return usagef("--ignore-warning: no warning has the reason %q; %s", reason, suggest.Hint(reason, known))
		}
	}
	return nil
}

func (f *ignoreFlag) has(reason string) bool {
	return slices.Contains(f.reasons, reason)
}
