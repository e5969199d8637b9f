package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	plainProfile   = profileHead + "metadata:\n  name: plain\n"
	warnedProfile  = profileHead + "metadata:\n  name: warned\nspec:\n  percentageOfNodesToScore: 5\n"
	brokenProfile  = profileHead + "metadata:\n  name: broken\nspec:\n  percentageOfNodesToScore: 50%\n  deployment: {replicas: 99}\n"
	changedProfile = profileHead + `metadata:
  name: changed
spec:
  plugins:
    score:
      disabled: [{name: ImageLocality}, {name: NodeAffinity}]
      enabled: [{name: NodeAffinity, weight: 5}, {name: TargetLoadPacking, weight: 2}]
    multiPoint:
      enabled: [{name: NodeResourcesFit}, {name: NodeResourcesBalancedAllocation}]
`
	otherKind = "apiVersion: v1\nkind: Service\nmetadata: {name: a, name: b}\n"
)

func TestValidate(t *testing.T) {
	for name, c := range map[string]struct {
		flags, stdin string
		status       int
		want         string
	}{
		"among other kinds": {"", otherKind + "---\n" + plainProfile, 0, "Valid: 1 profile for Kubernetes 1.37, 0 errors, 0 warnings\n"},
		"another version":   {"--kube-version v1.34.3-eks-1", plainProfile, 0, "for Kubernetes 1.34"},
		"the samples":       {"-f ../../../config/samples", "", 0, "0 errors"},
		"a warning":         {"", warnedProfile, 0, "<stdin>:6: warning: spec.percentageOfNodesToScore: at 5%"},
		"a warning, strict": {"--strict", warnedProfile, 1, "Refused by --strict: 1 profile"},
		"every error":       {"", brokenProfile + "---\n\ta: b\n---\n" + plainProfile, 1, "Invalid: 2 profiles for Kubernetes 1.37, 3 errors"},
		"one name twice":    {"", plainProfile + "---\n" + plainProfile, 1, "<stdin>:9: error: metadata.name: this profile would replace"},
		"no profile":        {"", otherKind, 1, "no SchedulerProfile found, only 1 other object"},
		"nothing":           {"", "", 1, "the input is empty"},
		"a missing file":    {"-f absent.yaml", plainProfile, 1, "absent.yaml: error: cannot be read"},
		"a misspelt kind":   {"", plainProfile + "---\napiVersion: plimsoll.dev/v1alpha1\nkind: Profile\n", 1, `<stdin>:7: error: kind: no kind "Profile"`},
		"a wrong version":   {"", "apiVersion: plimsoll.dev/v1\nkind: SchedulerProfile\n", 1, "write plimsoll.dev/v1alpha1"},
		"a configuration":   {"", "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n", 1, "the import command makes one"},
	} {
		t.Run(name, func(t *testing.T) {
			typed(t, "plimsoll validate -f - "+c.flags, c.stdin).expect(t, c.status, c.want, "")
		})
	}
}

// The whole text is compared, because programs rely on every name in it.
func TestValidateJSON(t *testing.T) {
	got := typed(t, "plimsoll validate -o json -f -", profileHead+"metadata: {name: a}\nspec: {sails: 1}\n---\n"+warnedProfile)
	got.expect(t, exitFailure, "{", "")
	want := `{"valid":false,"kubeVersion":"1.37",
		"profiles":[{"name":"a","file":"<stdin>","line":1},{"name":"warned","file":"<stdin>","line":6}],
		"problems":[
			{"severity":"error","file":"<stdin>","line":4,"profile":"a","field":"spec.sails","message":""},
			{"severity":"warning","file":"<stdin>","line":11,"profile":"warned","field":"spec.percentageOfNodesToScore","reason":"LowPercentage","message":""}]}`
	compact := func(text string) string {
		return strings.Join(strings.Fields(regexp.MustCompile(`"message": ".+"`).ReplaceAllString(text, `"message":""`)), "")
	}
	if diff := cmp.Diff(compact(want), compact(got.stdout)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	typed(t, "plimsoll validate -o json -f -", plainProfile).expect(t, 0, `"problems": []`, "")
}

func TestTextCountsTheErrorsThatJSONLists(t *testing.T) {
	text := plainProfile + "spec:\n"
	for i := range 1000 {
		text += fmt.Sprintf("  key%d: 1\n", i)
	}
	const rest = "... and 900 more errors; only the first 100 are shown\n"
	typed(t, "plimsoll validate -f -", text).expect(t, exitFailure, rest+"Invalid: 1 profile for Kubernetes 1.37, 1000 errors", "")
	typed(t, "plimsoll render -f -", text).expect(t, exitFailure, "", rest)
	typed(t, "plimsoll import -f -", strings.Repeat("a\n---\n", 1000)).expect(t, exitFailure, "", rest)
	if got := strings.Count(typed(t, "plimsoll validate -o json -f -", text).stdout, `"severity"`); got != 1000 {
		t.Errorf("the JSON has %d problems, want 1000", got)
	}
}

func TestReadingStopsAfterManyErrors(t *testing.T) {
	typed(t, "plimsoll validate -o json -f -", strings.Repeat("a\n---\n", 1000)+plainProfile).
		expect(t, exitFailure, `"profiles": []`, "").expect(t, exitFailure, "stopped reading after these errors; there may be more", "")
}

func TestRender(t *testing.T) {
	resolved, errs := profile.Resolve("warned", &v1alpha1.SchedulerProfileSpec{PercentageOfNodesToScore: new(int32(5))}, profile.Options{Namespace: "ops"})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	if got := typed(t, "plimsoll render -n ops -f -", warnedProfile).expect(t, 0, "kind:", "[LowPercentage]"); got.stdout != string(resolved.Config) {
		t.Errorf("got\n%s\nwant what the operator would run:\n%s", got.stdout, resolved.Config)
	}
	typed(t, "plimsoll render -f -", plainProfile+"---\n"+warnedProfile).expect(t, 0, "schedulerName: plain\n---\n", "warning")
	typed(t, "plimsoll render -f -", plainProfile+"---\n"+brokenProfile).expect(t, exitFailure, "", "<stdin>:11: error: spec.percentageOfNodesToScore")
}

func TestFilesAsTheyAreSavedRenderAlike(t *testing.T) {
	want := typed(t, "plimsoll render -f -", warnedProfile).stdout
	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(warnedProfile, "\n", "\r\n"))
	fromKubectl, err := os.ReadFile(filepath.Join("testdata", "kubectl-get.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{powerShell, "\ufeff---\n---\n# a\n" + warnedProfile + "---\n", string(fromKubectl)} {
		if got := typed(t, "plimsoll render -f -", text); got.stdout != want || want == "" {
			t.Errorf("%q gave %+v, want\n%s", text, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	table := typed(t, "plimsoll explain -f -", changedProfile).expect(t, 0, "Profile changed, as Kubernetes 1.37", "").stdout
	for _, row := range []string{
		"score TaintToleration 3 16% NodeResourcesFit 1 5%",
		"NodeAffinity 5 26% moved from position 2, reweighted from 2 TargetLoadPacking 2 11% added (ImageLocality) removed reserve",
		"in place of Kubernetes' own. spec.percentageOfNodesToScore: every node is scored",
		"[OpposingScorers]",
	} {
		if !strings.Contains(strings.Join(strings.Fields(table), " "), row) {
			t.Errorf("no %q in\n%s", row, table)
		}
	}
	typed(t, "plimsoll explain -f - --kube-version 1.34", plainProfile).expect(t, 0, "are the default scheduler's", "")
	typed(t, "plimsoll explain -f -", brokenProfile).expect(t, exitFailure, "", "without the percent sign")
	typed(t, "plimsoll explain a --kubeconfig absent", "").expect(t, exitFailure, "", "absent: no such file")
}

func TestExplainNamesOtherSettings(t *testing.T) {
	const spec = `spec:
  pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [a.io/b], scoringStrategy: {type: MostAllocated}}}]
  topologySpread: {defaultConstraints: []}
  percentageOfNodesToScore: 100
  extenders: [{urlPrefix: "http://a.b.svc", prioritizeVerb: p, weight: 50}]
`
	typed(t, "plimsoll explain -f -", plainProfile+spec).expect(t, 0, `
The profile also sets these; "render" shows them in full.
  Arguments        NodeResourcesFit: ignoredResources, scoringStrategy MostAllocated
  Spread defaults  none
  Nodes to score   100%
  Extender         http://a.b.svc, which scores with weight 50
`, "")
	typed(t, "plimsoll explain -f -", plainProfile+"spec: {plugins: {score: {enabled: [{name: NodeResourcesMostAllocated}]}}}").
		expect(t, 0, "NodeResourcesFit: scoringStrategy MostAllocated", "")
	typed(t, "plimsoll explain -f -", plainProfile+`spec:
  plugins: {score: {enabled: [{name: NodeResourcesFitPlus}]}}
  pluginConfig: [{name: NodeResourcesFitPlus, args: {resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}}}]
`).expect(t, 0, "NodeResourcesFitPlus: resources (cpu LeastAllocated, nvidia.com/gpu MostAllocated)", "")
	if got := typed(t, "plimsoll explain -f -", plainProfile); strings.Contains(got.stdout, "also sets") {
		t.Errorf("an empty spec gave\n%s", got.stdout)
	}
}

func TestExplainJSON(t *testing.T) {
	decoder := json.NewDecoder(strings.NewReader(typed(t, "plimsoll explain -o json -f -", plainProfile+"---\n"+changedProfile).stdout))
	var first, second map[string]json.RawMessage
	if err := decoder.Decode(&first); err != nil {
		t.Fatal(err)
	}
	if err := decoder.Decode(&second); err != nil {
		t.Fatal(err)
	}
	if len(first) != 7 || len(first["revision"]) != 10 || string(first["changes"])+string(first["defaults"])+string(first["warnings"]) != "[][][]" {
		t.Errorf("got %s, want seven fields and empty lists", first)
	}
	for key, want := range map[string]string{
		"name":             `"changed"`,
		"kubeVersion":      `"1.37"`,
		"effectivePlugins": `{"name":"NodeAffinity","weight":5},{"name":"TargetLoadPacking","weight":2}]`,
		"changes":          `[{"point":"score","plugin":"NodeAffinity","type":"moved","defaultPosition":2,"defaultWeight":2},`,
		"defaults":         `[{"field":"spec.percentageOfNodesToScore","message":"everynodeisscored`,
		"warnings":         `{"reason":"OpposingScorers","field":"spec.`,
	} {
		if got := strings.Join(strings.Fields(string(second[key])), ""); !strings.Contains(got, want) {
			t.Errorf("%s is %s, want %s in it", key, got, want)
		}
	}
}

func TestImport(t *testing.T) {
	const cases = "../internal/importer/testdata/cases/"
	imported := typed(t, "plimsoll import -f "+cases+"v1-several-profiles.yaml", "").expect(t, 0, "\n---\n", ".yaml:8: note: profiles[0].schedulerName: not imported")
	typed(t, "plimsoll validate --strict -f -", imported.stdout).expect(t, 0, "Valid: 2 profiles", "")

	typed(t, "plimsoll import --name sampler -f "+cases+"v1alpha1-provider.yaml", "").expect(t, 0, "name: sampler", "note: algorithmSource")
	typed(t, "plimsoll import -f "+cases+"v1beta1-most-allocated.yaml", "").expect(t, 0, "MostAllocated", "profile dense: warning: spec.")
	typed(t, "plimsoll import -f "+cases+"v1-several-profiles.yaml -f "+cases+"v1alpha1-policy.yaml", "").expect(t, exitFailure, "", "configured by a Policy")

	const removed = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n" +
		"profiles: [{schedulerName: a, plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}]}}}]"
	typed(t, "plimsoll import -f -", removed).expect(t, 0, "name: a", "spec: plugins: {score: {disabled: [{name: NodeResourcesFit}]}}\n")
}
