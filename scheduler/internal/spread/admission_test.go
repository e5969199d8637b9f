package spread_test

import (
	"slices"
	"testing"

	"plimsoll.dev/plimsoll/test/fixture"
)

func TestTheProfilesDefaultsReplaceThoseWrittenAtAdmission(t *testing.T) {
	// The stored constraint counts no pod, as when the running pods are older than the label that the policy adds.
	stale, job := selecting(hard(zone), "plimsoll.dev/controller-uid=1"), ownedBy("Job", "sum")
	edited := stale
	edited.MaxSkew = 2
	for name, tc := range map[string]struct {
		stored   []constraint
		admitted []string
	}{
		"as the policy wrote it":       {[]constraint{stale}, []string{"b"}},
		"changed by a webhook":         {[]constraint{edited}, []string{"a", "b"}},
		"with one that a webhook adds": {[]constraint{stale, soft(host)}, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, decode(t, profileWith(t, ours, hard(zone))), twoZones(pod("old", nil, job, on("a")),
				pod("new", nil, job, having(tc.stored...), fixture.PodAnnotation("plimsoll.dev/spread-defaults", zone+" DoNotSchedule 1")))...)
			if _, got := c.try("new"); !slices.Equal(got, tc.admitted) {
				t.Errorf("admitted %v, want %v", got, tc.admitted)
			}
		})
	}
}
