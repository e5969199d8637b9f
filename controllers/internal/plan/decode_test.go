package plan

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestUndecodableSpecIsAnError(t *testing.T) {
	for _, quantity := range []string{"1e99999999999999999999", "1e-999999999", "1e999999999", "1e1.5", strings.Repeat("9", 100000)} {
		sp, errs := Decode(storedProfile(t, fmt.Sprintf(`
spec: {deployment: {resources: {limits: {memory: %q, cpu: 2}, requests: {memory: 1e3}}}}
status: {revision: abcd1234}`, quantity)))
		if len(errs) != 1 || sp.Status.Revision != "abcd1234" {
			t.Fatalf("%.30s: %d errors and revision %q, want one error and the status intact", quantity, len(errs), sp.Status.Revision)
		}
		wantText(t, errs[0].Error(), "spec.deployment.resources.limits[memory]", "such as 500m or 2Gi")
	}

	_, errs := Decode(storedProfile(t, `spec: {deployment: {resources: {limits: {hugepages-1e-999999999: 1}}}}`))
	wantText(t, fmt.Sprint(errs), "limits[hugepages-1e-999999999]", "not a page size")

	_, errs = Decode(storedProfile(t, `spec: {tuning: {qps: 99999999999}}`))
	wantText(t, fmt.Sprint(errs), "tuning.qps", "99999999999", "correct that value")
}

func TestUndecodableStatusIsDropped(t *testing.T) {
	for _, lastValid := range []string{`{tuning: 7}`, `{deployment: {resources: {requests: {cpu: "1e-999999999"}}}}`} {
		sp, errs := Decode(storedProfile(t, "spec: {percentageOfNodesToScore: 50}\nstatus: {lastValidSpec: "+lastValid+"}"))
		if len(errs) > 0 || *sp.Spec.PercentageOfNodesToScore != 50 || sp.Status.LastValidSpec != nil {
			t.Errorf("%s: got %+v and %v, want the spec alone", lastValid, sp, errs)
		}
	}
}

// storedProfile returns profile "packer" with the given top-level fields, as the watch delivers it.
func storedProfile(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\n" +
		"metadata: {name: packer, uid: packer-uid, generation: 2}\n" + fields))
	must(t, err)
	stored := EmptyProfile()
	must(t, stored.UnmarshalJSON(encoded))
	return stored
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
