// Package importer makes SchedulerProfiles from the KubeSchedulerConfigurations
// of self-managed schedulers. It reports every setting that it cannot convert:
// in a note if pods are placed much as before, and otherwise in an error.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Result is the outcome of an import. No part of it repeats a token or a key.
type Result struct {
	// Profiles are valid. There are none if there are Errors.
	Profiles []*v1alpha1.SchedulerProfile
	// Errors are what stops the import.
	Errors manifest.Problems
	// Notes name what was dropped or translated, and what is left to do.
	Notes manifest.Problems
	// Warnings are those that each profile will have in its status, by its name.
	Warnings map[string][]v1alpha1.Warning
}

// Options adjust an import.
type Options struct {
	// Name, if set, renames the imported profile. If there are several, it renames the one called default-scheduler.
	Name string
	// Registry has the binary's plugins. Nil means profile.BuiltInRegistry.
	Registry *profile.Registry
}

// Import converts every scheduler configuration among objects.
func Import(ctx context.Context, objects iter.Seq2[*manifest.Object, error], opts Options) *Result {
	result := &Result{Warnings: map[string][]v1alpha1.Warning{}}
	found := finder{result: result, skipped: map[string]int{}}
	for o, err := range objects {
		result.failed(found.read(o, err))
	}
	found.reportRest()

	var conversions []*conversion
	for _, config := range found.configs {
		conversions = append(conversions, config.conversions()...)
	}
	isOnly := len(conversions) == 1
	if len(result.Errors) == 0 {
		conversions = result.name(conversions, opts.Name)
	}
	for _, c := range conversions {
		c.isOnly, c.registry = isOnly, cmp.Or(opts.Registry, profile.BuiltInRegistry())
		if len(result.Errors) == 0 || c.name != "" && c.name != corev1.DefaultSchedulerName {
			c.run(ctx)
		}
	}
	if len(result.Errors) > 0 {
		// Notes on profiles that are not printed would only bury the errors.
		return &Result{Errors: sortAndDeduplicate(result.Errors)}
	}
	if len(result.Profiles) > 1 {
		result.note(&manifest.Problem{Message: "each profile becomes a scheduler of its own; " +
			"the binding guard keeps them from overcommitting a node, but not from breaking each other's spreading (see docs/operate/sharing-nodes.md)"})
	}
	result.Notes = sortAndDeduplicate(result.Notes)
	return result
}

func (r *Result) note(notes ...*manifest.Problem) { r.Notes = append(r.Notes, notes...) }

// failed records err, a problem with the input, if there is one.
func (r *Result) failed(err error) bool {
	r.Errors = append(r.Errors, manifest.Split(err)...)
	return err != nil
}

// name decides each profile's name, and returns those that are to be imported.
func (r *Result) name(all []*conversion, given string) []*conversion {
	isDefault := func(c *conversion) bool { return c.name == corev1.DefaultSchedulerName }
	defaults := slices.DeleteFunc(slices.Clone(all), func(c *conversion) bool { return !isDefault(c) })
	taken := corev1.DefaultSchedulerName + " is the name of the cluster's own scheduler; choose another with --name"
	if len(defaults) > 1 {
		taken = corev1.DefaultSchedulerName + " is the name of the cluster's own scheduler; give each such profile a different schedulerName"
	}
	switch {
	case len(all) == 0:
		r.failed(errors.New("no KubeSchedulerConfiguration found in the input; pass the file that the scheduler's --config flag names"))
	case given != "" && len(all) == 1:
		all[0].rename(given)
	case given != "" && len(defaults) == 1:
		defaults[0].rename(given)
	case given != "":
		r.failed(fmt.Errorf("--name cannot name all %d profiles; leave it out, and give each a schedulerName in the input", len(all)))
	case len(defaults) == len(all):
		all[0].fail(all[0].at("schedulerName"), "%s", taken)
	}
	if len(r.Errors) > 0 {
		return nil
	}

	var kept []*conversion
	for _, c := range all {
		first := slices.IndexFunc(kept, func(other *conversion) bool { return other.name == c.name })
		switch {
		case isDefault(c) && given == "":
			c.note(c.at("schedulerName"), "not imported, because %s", taken)
		case first >= 0:
			c.fail(c.at("schedulerName"), "the profile at %s is called %q too; rename one, or import them separately",
				kept[first].object.Position(kept[first].at("schedulerName")), c.name)
		default:
			kept = append(kept, c)
		}
	}
	return kept
}

// sortAndDeduplicate orders problems by file, as first seen, and then by line. Duplicates arise when profiles share a setting.
func sortAndDeduplicate(problems manifest.Problems) manifest.Problems {
	rank, seen := map[string]int{"": math.MaxInt}, map[manifest.Problem]bool{}
	var unique manifest.Problems
	for _, p := range problems {
		rank[p.File] = cmp.Or(rank[p.File], len(rank))
		if !seen[*p] {
			unique, seen[*p] = append(unique, p), true
		}
	}
	slices.SortStableFunc(unique, func(a, b *manifest.Problem) int {
		return cmp.Or(cmp.Compare(rank[a.File], rank[b.File]), a.Line-b.Line)
	})
	return unique
}
