package profile

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

// TestDoubtfulSpecs covers the specs that kube-scheduler mishandles or refuses.
func TestDoubtfulSpecs(t *testing.T) {
	for _, tc := range readFile[[]struct {
		Name, Upstream, Error string
		Spec                  v1alpha1.SchedulerProfileSpec
		Warns                 []v1alpha1.WarningReason
		OK                    bool
	}](t, "testdata/validation.yaml") {
		t.Run(tc.Name, func(t *testing.T) {
			if tc.Error != "" {
				_, errs := Resolve("test", &tc.Spec, Options{})
				if len(errs) == 0 || !strings.Contains(errs.ToAggregate().Error(), tc.Error) {
					t.Fatalf("errors = %v, want one about %s", errs, tc.Error)
				}
				return
			}
			warnings := mustResolve(t, &tc.Spec).Warnings
			for _, reason := range tc.Warns {
				if !slices.ContainsFunc(warnings, func(w v1alpha1.Warning) bool { return w.Reason == reason }) {
					t.Errorf("warnings = %v, want %s among them", warnings, reason)
				}
			}
		})
	}
}

// TestFindings holds each spec to exactly its errors or warnings: their places, and a phrase of their messages.
func TestFindings(t *testing.T) {
	type finding struct{ At, Says string }
	for _, tc := range readFile[[]struct {
		Name, KubeVersion string
		FeatureGates      featuregates.Gates
		Spec              v1alpha1.SchedulerProfileSpec
		Errors, Warnings  []finding
	}](t, "testdata/findings.yaml") {
		t.Run(tc.Name, func(t *testing.T) {
			if tc.KubeVersion != "" {
				emulate(t, tc.KubeVersion)
			}
			setGates(t, tc.FeatureGates)
			before := tc.Spec.DeepCopy()
			resolved, errs := Resolve("test", &tc.Spec, Options{})
			if diff := cmp.Diff(before, &tc.Spec); diff != "" {
				t.Errorf("Resolve changed the spec:\n%s", diff)
			}

			var got []finding
			for _, err := range errs {
				got = append(got, finding{err.Field, err.ErrorBody()})
			}
			if resolved != nil {
				for i, place := range warningPlaces(resolved.Warnings) {
					got = append(got, finding{place, resolved.Warnings[i].Message})
				}
			}
			want := slices.Concat(tc.Errors, tc.Warnings)
			if !slices.EqualFunc(want, got, func(w, g finding) bool { return w.At == g.At && strings.Contains(g.Says, w.Says) }) {
				t.Errorf("findings (-want +got):\n%s", cmp.Diff(want, got))
			}
			if slices.ContainsFunc(got, func(g finding) bool { return strings.Contains(g.Says, "hunter2") }) {
				t.Errorf("a message repeats the secret: %v", got)
			}
		})
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"operator":              "",
		"team.batch":            "",
		strings.Repeat("a", 63): "",
		strings.Repeat("a", 64): "shorten it to 63",
		"default-scheduler":     "choose another name",
		"Packer":                "use lower-case letters",
		"":                      "give the name",
	} {
		_, errs := Resolve(name, new(v1alpha1.SchedulerProfileSpec), Options{})
		switch {
		case want == "" && len(errs) > 0:
			t.Errorf("%q: %v", name, errs)
		case want != "" && (len(errs) != 1 || errs[0].Field != "metadata.name" || !strings.Contains(errs[0].Detail, want)):
			t.Errorf("%q: errors = %v, want one at metadata.name that says %q", name, errs, want)
		}
	}
}

func warningPlaces(warnings []v1alpha1.Warning) []string {
	var places []string
	for _, warning := range warnings {
		places = append(places, string(warning.Reason)+" "+warning.Field)
	}
	return places
}
