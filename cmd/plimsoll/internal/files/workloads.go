package files

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

// Workloads is what -f holds besides profiles.
type Workloads struct {
	Objects []snapshot.Object
	// sources has the text of each of Objects.
	sources []*manifest.Object
	// skipped counts the others, by kind.
	skipped map[string]int
}

func newSimulationObject(o *manifest.Object) snapshot.Object {
	return snapshot.NewObject(schema.FromAPIVersionAndKind(o.APIVersion, o.Kind))
}

// impossibleKind tells a typo, which would lose a workload or a node, from a kind that is merely of no interest.
func impossibleKind(o *manifest.Object) error {
	gvk := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
	switch intended, isTypo := snapshot.Intended(gvk); {
	case isTypo && intended.GroupVersion() != gvk.GroupVersion():
		return o.Problem("apiVersion", fmt.Sprintf("Kubernetes serves no %s in %q; write %s", intended.Kind, o.APIVersion, intended.GroupVersion()))
	case isTypo:
		return o.Problem("kind", fmt.Sprintf("%s has no kind %q; write %s", o.APIVersion, o.Kind, intended.Kind))
	case !slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, o.APIVersion), scheme.Scheme.Recognizes(gvk):
		return nil
	}
	return o.Problem("kind", fmt.Sprintf("%s has no kind %q; check its spelling and case, and the apiVersion", o.APIVersion, o.Kind))
}

// DecodeWorkloads is strict: a misspelt field would change where pods land.
func DecodeWorkloads(sources []*manifest.Object, namespace string) (*Workloads, error) {
	w := &Workloads{skipped: map[string]int{}}
	var errs []error
	for _, source := range sources {
		obj := newSimulationObject(source)
		if obj == nil {
			errs = append(errs, impossibleKind(source))
			w.skipped[fmt.Sprintf("%s (%s)", source.Kind, source.APIVersion)]++
			continue
		}
		errs = append(errs, source.DecodeStrict(obj).Err())
		if obj.GetNamespace() == "" {
			obj.SetNamespace(namespace)
		}
		w.Objects, w.sources = append(w.Objects, obj), append(w.sources, source)
	}
	return w, errors.Join(errs...)
}

// Notes names the objects that were skipped.
func (w *Workloads) Notes() []simulate.Note {
	if len(w.skipped) == 0 {
		return nil
	}
	return []simulate.Note{{Reason: simulate.NoteSkippedObjects, Message: "Skipped, with any pods that they would make: " + w.describeSkipped() + "."}}
}

func (w *Workloads) describeSkipped() string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(w.skipped)) {
		kinds = append(kinds, fmt.Sprint(w.skipped[kind], " ", kind))
	}
	return strings.Join(kinds, ", ")
}

// Locate gives the simulation's complaints about objects their files and lines.
func (w *Workloads) Locate(err error) error {
	if errors.Is(err, simulate.ErrNoWorkload) {
		if len(w.skipped) > 0 {
			err = fmt.Errorf("%w; skipped %s", err, w.describeSkipped())
		}
		return fmt.Errorf("%w; to place the running pods again, add --repack", err)
	}
	errs := manifest.Split(err)
	for i, one := range errs {
		if invalid, ok := errors.AsType[*simulate.InvalidError](one); ok {
			errs[i] = locateIn(w.sources[invalid.Index], invalid.Errors)
		}
	}
	return errors.Join(errs...)
}

func locateIn(source *manifest.Object, errs field.ErrorList) error {
	var problems manifest.Problems
	for _, e := range errs {
		problems = append(problems, source.Problem(e.Field, e.ErrorBody()))
	}
	problems.Sort()
	return problems.Err()
}
