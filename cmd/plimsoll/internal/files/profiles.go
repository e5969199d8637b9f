// Package files finds and validates the profiles in the files that the commands read.
package files

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/admission"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// maxErrors ends the reading of files that are plainly wrong, since each profile takes milliseconds to check.
const maxErrors = 1000

// Profile is a SchedulerProfile in the input.
type Profile struct {
	*v1alpha1.SchedulerProfile
	Position manifest.Position
	// Resolved is nil if the profile has errors.
	Resolved *profile.Resolved

	source *manifest.Object
}

// Input is what -f holds.
type Input struct {
	Profiles []Profile
	// Others are the objects of other kinds. Review may leave them out.
	Others   []*manifest.Object
	Findings []printer.Finding

	// skipped counts the objects of other kinds, and hasConfiguration tells whether one is a KubeSchedulerConfiguration.
	skipped          int
	hasConfiguration bool
	// latest has the place of the latest profile of each name.
	latest map[string]manifest.Position
}

// Review validates every profile among objects. It keeps the objects of other kinds only if asked to, since they may be a whole cluster.
func Review(ctx context.Context, objects iter.Seq2[*manifest.Object, error], opts profile.Options, keepOthers bool) *Input {
	in := &Input{Findings: []printer.Finding{}, latest: map[string]manifest.Position{}}
	errs, counted := 0, 0
	for o, err := range objects {
		errs, counted = errs+len(printer.WithSeverity(in.Findings[counted:], printer.SeverityError)), len(in.Findings)
		if errs >= maxErrors {
			in.Findings = append(in.Findings, printer.Finding{Severity: printer.SeverityError, Message: "stopped reading after these errors; there may be more"})
			break
		}
		if err == nil {
			err = misnamed(o)
		}
		switch {
		case err != nil:
			in.Findings = append(in.Findings, printer.ErrorFindings(err)...)
		case o.Kind == v1alpha1.Kind && o.APIVersion == v1alpha1.GroupVersion.String():
			in.add(ctx, o, opts)
		default:
			in.skipped++
			in.hasConfiguration = in.hasConfiguration || o.Kind == "KubeSchedulerConfiguration"
			if keepOthers {
				in.Others = append(in.Others, o)
			}
		}
	}
	if len(in.Profiles) == 0 && len(in.Findings) == 0 {
		in.Findings = append(in.Findings, printer.Finding{Severity: printer.SeverityError, Message: in.whyNoProfile()})
	}
	return in
}

// misnamed finds a profile that would be skipped because of a typo in its apiVersion or kind.
func misnamed(o *manifest.Object) error {
	isOurKind := strings.EqualFold(o.Kind, v1alpha1.Kind)
	switch {
	case o.Kind != v1alpha1.Kind && (isOurKind || strings.HasPrefix(o.APIVersion, v1alpha1.GroupVersion.Group+"/")):
		return o.Problem("kind", fmt.Sprintf("no kind %q; write %s", o.Kind, v1alpha1.Kind))
	case isOurKind && o.APIVersion != v1alpha1.GroupVersion.String():
		return o.Problem("apiVersion", fmt.Sprintf("%q has no %s that this program knows; write %s", o.APIVersion, v1alpha1.Kind, v1alpha1.GroupVersion))
	}
	return nil
}

func (in *Input) add(ctx context.Context, o *manifest.Object, opts profile.Options) {
	p, resolved, problems := admission.Review(ctx, o, opts.Resolve)
	added := Profile{SchedulerProfile: p, Position: o.Position(""), Resolved: resolved, source: o}
	found := printer.ProblemFindings(printer.SeverityError, problems)
	var warnings []v1alpha1.Warning
	// Two files may be for two clusters, but one file is applied as a whole.
	switch earlier, repeated := in.latest[p.Name]; {
	case !repeated || p.Name == "":
	case earlier.File == added.Position.File:
		added.Resolved, found = nil, append(found, printer.ErrorFindings(o.Problem("metadata.name",
			fmt.Sprintf("this profile would replace the one of the same name on line %d; rename or remove one", earlier.Line)))...)
	default:
		warnings = []v1alpha1.Warning{{Reason: warningDuplicateName, Field: "metadata.name", Message: fmt.Sprintf(
			"the profile at %s has the same name, so in one cluster the later would replace the earlier; "+
				"rename one, or check each cluster's files separately", earlier)}}
	}
	in.latest[p.Name] = added.Position
	if added.Resolved != nil {
		found = added.Locate(append(warnings, resolved.Warnings...)...)
	}
	in.Profiles = append(in.Profiles, added)
	slices.SortStableFunc(found, func(a, b printer.Finding) int { return cmp.Compare(a.Line, b.Line) })
	// Every finding repeats the name, which may be invalid for its length.
	name := fmt.Sprintf("%.*s", validation.DNS1123SubdomainMaxLength, p.Name)
	for _, f := range found {
		f.Profile = name
		in.Findings = append(in.Findings, f)
	}
}

func (in *Input) whyNoProfile() string {
	switch {
	case in.skipped == 0:
		return "no SchedulerProfile found: the input is empty; check the path, or the command that feeds this one"
	case in.hasConfiguration:
		return "no SchedulerProfile found; the import command makes one from a KubeSchedulerConfiguration"
	}
	return "no SchedulerProfile found, only " + printer.Count(in.skipped, "other object") + "; check that the input includes the profile"
}
