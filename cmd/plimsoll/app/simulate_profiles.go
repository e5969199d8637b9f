package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

func (o *simulateOptions) chooseProfile(profiles []files.Profile) (files.Profile, error) {
	names, matching := namesOf(profiles), profiles
	if o.profile != "" {
		matching = named(profiles, o.profile)
	}
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) == 0:
		return files.Profile{}, usagef("--profile: no profile %q in the input, which has %s", o.profile, strings.Join(names, ", "))
	case o.profile == "" && len(names) > 1:
		return files.Profile{}, usagef("the input has several profiles (%s); choose one with --profile", strings.Join(names, ", "))
	}
	return files.Profile{}, usagef("profile %q is at both %s and %s; give only one of the files, or the other with --baseline",
		matching[0].Name, matching[0].Position, matching[1].Position)
}

// loadBaseline returns the only profile in --baseline, or else the one called name. It returns nil without the flag.
// Other objects are skipped, so the flag can name an earlier copy of the folder that -f names.
func (o *simulateOptions) loadBaseline(cmd *cobra.Command, name string) (*profile.Resolved, error) {
	if o.baseline == "" {
		return nil, nil
	}
	in := files.Review(cmd.Context(), manifest.Read([]string{o.baseline}, cmd.InOrStdin()), profile.Options{Registry: o.files.registry}, false)
	if errs := printer.WithSeverity(in.Findings, printer.SeverityError); len(errs) > 0 {
		printer.New(cmd.ErrOrStderr()).Findings(errs...)
		return nil, fmt.Errorf("--baseline: %s is not a valid profile to compare with", o.baseline)
	}
	matching := in.Profiles
	if len(matching) > 1 {
		matching = named(matching, name)
	}
	switch len(matching) {
	case 0:
		return nil, usagef("--baseline has several profiles (%s), and none is named %q; give a file with only one", strings.Join(namesOf(in.Profiles), ", "), name)
	case 1:
		return matching[0].Resolved, nil
	}
	return nil, usagef("--baseline: profile %q is at both %s and %s; give only one of the files", name, matching[0].Position, matching[1].Position)
}

func named(profiles []files.Profile, name string) []files.Profile {
	return slices.DeleteFunc(slices.Clone(profiles), func(p files.Profile) bool { return p.Name != name })
}

func namesOf(profiles []files.Profile) []string {
	var names []string
	for _, p := range profiles {
		if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}
