package apply

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

var testNow = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// objectsOf returns the objects of profile "packer".
func objectsOf(t *testing.T, spec, schedulerDefaults string) *objects.Set {
	t.Helper()
	defaults, err := schedulerpod.ParseDefaults(schedulerDefaults)
	must(t, err)
	sp := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "packer", UID: "packer-uid"}}
	must(t, yaml.UnmarshalStrict([]byte(spec), &sp.Spec))
	install := &objects.Installation{Namespace: "plimsoll-system", Image: "plimsoll:test", Defaults: defaults}
	resolved, errs := profile.Resolve(sp.Name, &sp.Spec, profile.Options{Namespace: install.Namespace})
	must(t, errs.ToAggregate())
	return install.ForProfile(sp, &sp.Spec.Deployment, resolved, "account-uid")
}

func entry(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}
}

func managed(entries ...metav1.ManagedFieldsEntry) *ownership {
	return ownershipOf(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{ManagedFields: entries}})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}
