package importer

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/admission"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// secret stands for every token and key in the test data.
const secret = "not-a-real-token"

// expectation is what an import must give.
type expectation struct {
	specs  map[string]string
	errors []string
	notes  []string
}

type kindCase struct {
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Input   string          `json:"input"`
	Spec    json.RawMessage `json:"spec"`
	Errors  []string        `json:"errors"`
	Notes   []string        `json:"notes"`
}

func header(version string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: %s\n", configGroup, version, configKind)
}

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func kindCases(t testing.TB) []kindCase {
	t.Helper()
	var cases []kindCase
	if err := yaml.UnmarshalStrict(read(t, "testdata", "kinds.yaml"), &cases); err != nil {
		t.Fatal(err)
	}
	return cases
}

func importText(t *testing.T, text, name string) *Result {
	return Import(t.Context(), manifest.Parse("f", []byte(text)), Options{Name: name})
}

// canonical returns a spec as YAML with sorted keys.
func canonical(t *testing.T, spec any) string {
	t.Helper()
	text, err := yaml.Marshal(spec)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (want expectation) check(t *testing.T, got *Result) {
	t.Helper()
	if len(got.Errors) != len(want.errors) {
		t.Fatalf("got errors:\n%v\nwant %q", got.Errors.Err(), want.errors)
	}
	for i, part := range want.errors {
		if !strings.Contains(got.Errors[i].Error(), part) {
			t.Errorf("got error %q, want %q in it", got.Errors[i], part)
		}
	}
	for _, part := range want.notes {
		if !strings.Contains(fmt.Sprint(got.Notes.Err()), part) {
			t.Errorf("no note with %q among:\n%v", part, got.Notes.Err())
		}
	}
	gotSpecs, wantSpecs := map[string]string{}, map[string]string{}
	for _, p := range got.Profiles {
		gotSpecs[p.Name] = canonical(t, p.Spec)
	}
	for name, text := range want.specs {
		var spec v1alpha1.SchedulerProfileSpec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		wantSpecs[name] = canonical(t, spec)
	}
	if diff := cmp.Diff(wantSpecs, gotSpecs); diff != "" {
		t.Errorf("specs (-want +got):\n%s", diff)
	}
	if all := canonical(t, got); strings.Contains(all, secret) || strings.Contains(all, base64.StdEncoding.EncodeToString([]byte(secret))) {
		t.Errorf("the result repeats a secret:\n%s", all)
	}
}

func TestRealFiles(t *testing.T) {
	for _, c := range []struct {
		file, name string
		want       expectation
	}{
		{"configmap-with-token.yaml", "", expectation{
			specs: map[string]string{"by-load": `{percentageOfNodesToScore: 0, plugins: {score: {enabled: [{name: TargetLoadPacking}]},
				multiPoint: {enabled: [{name: NodeResourcesFit, weight: 1}, {name: NodeResourcesBalancedAllocation, weight: 1}, {name: ImageLocality, weight: 1}]}},
				pluginConfig: [{name: TargetLoadPacking, args: {
				targetUtilization: 65, prediction: Declared, targetMemoryUtilization: 0, metricProvider: {type: Prometheus, address: "https://prometheus.example:9090",
				tokenSecretRef: {name: scheduler-by-load-metrics, key: token}}}}, {name: PodTopologySpread, args: {defaultingType: System}}]}`},
			notes: []string{"f:25: ", "kubectl create secret generic scheduler-by-load-metrics", "certificate is verified now", "ServiceAccount (1)"},
		}},
		{"default-constraints-without-type.yaml", "", expectation{errors: []string{"args.defaultingType: required with defaultConstraints; add defaultingType: List"}}},
		{"policy-with-only-an-extender.yaml", "", expectation{errors: []string{"any extenders under spec.extenders"}}},
		{"talos-patch.yaml", "trial", expectation{
			specs: map[string]string{"trial": "plugins: {score: {disabled: [{name: ImageLocality}]}}"},
			notes: []string{"f:3: cluster.scheduler.config: only this", "f:7: profiles[0].schedulerName: renamed"},
		}},
		{"elided.yaml", "", expectation{errors: []string{`f:5: "..." ends a YAML document`}}},
		{"lost-indentation.yaml", "", expectation{errors: []string{
			"f:7: plugins: unknown field here; it belongs further in, as under profiles", "f:8: multiPoint", "f:9: enabled",
		}}},
		{"third-party-plugin.yaml", "", expectation{errors: []string{`f:8: profiles[0].plugins.filter.enabled[0].name: Plimsoll has no plugin "TieredFit"`}}},
		{"v1-several-profiles.yaml", "", expectation{
			specs: map[string]string{
				"batch": "{percentageOfNodesToScore: 100, tuning: {qps: 200}, topologySpread: {defaultConstraints: []}}",
				"web":   "{percentageOfNodesToScore: 20, tuning: {qps: 200}}",
			},
			notes: []string{"f:8: profiles[0].schedulerName: not imported", "clientConnection.kubeconfig: dropped", "a scheduler of its own"},
		}},
		{"v1-several-profiles.yaml", "web", expectation{errors: []string{`is called "web" too`}}},
		{"v1alpha1-policy.yaml", "", expectation{errors: []string{"f:6: algorithmSource.policy: this scheduler is configured by a Policy"}}},
		{"v1alpha1-provider.yaml", "", expectation{errors: []string{"choose another with --name"}}},
		{"v1alpha1-provider.yaml", "default-scheduler", expectation{errors: []string{"would compete"}}},
		{"v1alpha1-provider.yaml", "sampler", expectation{
			specs: map[string]string{"sampler": "percentageOfNodesToScore: 50"},
			notes: []string{"algorithmSource: dropped", `leaderElection: dropped, including the lock "kube-scheduler"`, "healthzBindAddress: dropped"},
		}},
		{"v1beta1-most-allocated.yaml", "", expectation{specs: map[string]string{"dense": `{
			percentageOfNodesToScore: 0, plugins: {multiPoint: {enabled: [{name: ImageLocality, weight: 1}]},
			score: {enabled: [{name: NodeResourcesFit, weight: 4}], disabled: [{name: NodeResourcesBalancedAllocation}]}},
			pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}, {name: PodTopologySpread, args: {defaultingType: System}}]}`},
			notes: []string{
				"enabled[0].name: Kubernetes removed this plugin, so the entry is replaced by NodeResourcesFit, with scoringStrategy.type MostAllocated\n",
				"disabled[0].name: Kubernetes removed this plugin, so the entry is dropped; it changes nothing",
			},
		}},
	} {
		t.Run(c.file+" "+c.name, func(t *testing.T) {
			c.want.check(t, importText(t, string(read(t, "testdata", "cases", c.file)), c.name))
		})
	}
}

func TestEachKind(t *testing.T) {
	for _, c := range kindCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			want := expectation{errors: c.Errors, notes: c.Notes}
			if c.Spec != nil {
				want.specs = map[string]string{"a": string(c.Spec)}
			}
			want.check(t, importText(t, header(c.Version)+c.Input, ""))
		})
	}
}

func TestSuggestedFixesLeadToNoOtherError(t *testing.T) {
	for input, unwanted := range map[string]string{
		"profiles: [{schedulerName: a, plugins: {multiPoint: {enabled: [{name: Coscheduling}]}}}]": "GangScheduling",
		"profiles: [{schedulerName: My_Scheduler}, {schedulerName: b}]":                            "--name",
		"profiles: [{schedulerName: My_Scheduler}, {}]":                                            "--name",
		"profiles: [{}, {}]": "--name",
		strings.TrimPrefix(string(read(t, "testdata", "cases", "foreign-plugin-as-typo.yaml")), header("v1")): "did you mean",
	} {
		if err := importText(t, header("v1")+input, "").Errors.Err(); err == nil || strings.Contains(err.Error(), unwanted) {
			t.Errorf("%s: got %v, want an error without %q", input, err, unwanted)
		}
	}
}

func TestWrappings(t *testing.T) {
	const (
		configMap  = "apiVersion: v1\nkind: ConfigMap\n"
		deployment = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: old}\nspec: {template: {spec: {containers: [{image: gpu-scheduler}, {command: [/bin/kube-scheduler, %s]}]}}}\n"
		pod        = "---\napiVersion: v1\nkind: Pod\nspec: {containers: [{image: hyperkube, command: [%s]}]}\n"
		policy     = `{"kind": "Policy", "apiVersion": "v1", "predicates": []}`
	)
	bare := header("v1") + "profiles: [{schedulerName: a, percentageOfNodesToScore: 30}]\n"
	asJSON, _ := yaml.YAMLToJSON([]byte(bare))
	asUTF16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(bare))
	specs := map[string]string{"a": "percentageOfNodesToScore: 30"}
	inPolicy := []string{"configured by a Policy"}

	for name, c := range map[string]struct {
		text string
		want expectation
	}{
		"JSON":                {string(asJSON), expectation{specs: specs}},
		"JSON in a ConfigMap": {configMap + fmt.Sprintf("data: {notes: 'a: [', c.json: %q}", asJSON), expectation{specs: specs}},
		"binaryData":          {configMap + "binaryData: {c: " + base64.StdEncoding.EncodeToString(asUTF16) + "}", expectation{specs: specs}},
		"a ConfigMap in a List": {
			fmt.Sprintf("apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, data: {c: %q}}\n", bare), expectation{specs: specs},
		},
		"with its Deployment": {
			bare + fmt.Sprintf(deployment, "--config=/c, --feature-gates="+secret),
			expectation{specs: specs, notes: []string{"Deployment old is not imported", "none of them: --feature-gates"}},
		},
		"a Policy by flag":        {bare + fmt.Sprintf(deployment, "--policy-configmap=p"), expectation{errors: inPolicy}},
		"a Policy by hyperkube":   {bare + fmt.Sprintf(pod, "/hyperkube, kube-scheduler, --policy-configmap=p"), expectation{errors: inPolicy}},
		"a Policy by a shell":     {bare + fmt.Sprintf(pod, `sh, -c, 'cd /;exec /bin/kube-scheduler "--policy-config-file=/p"'`), expectation{errors: inPolicy}},
		"a Policy by a runner":    {bare + fmt.Sprintf(pod, "/go-runner, --log-file=/l, --, scheduler, --policy_configmap, p"), expectation{errors: inPolicy}},
		"a descheduler":           {bare + fmt.Sprintf(pod, "/bin/descheduler, --policy-config-file, /p"), expectation{specs: specs, notes: []string{"Pod (1)"}}},
		"a scheduler's name":      {bare + fmt.Sprintf(pod, "/manager, --name, my-scheduler"), expectation{specs: specs, notes: []string{"Pod (1)"}}},
		"a bare Policy":           {policy, expectation{errors: inPolicy}},
		"a Policy in a ConfigMap": {bare + "---\n" + configMap + fmt.Sprintf("data: {policy.cfg: %q}", policy), expectation{errors: inPolicy}},
		"another kind of Policy":  {bare + "---\napiVersion: audit.k8s.io/v1\nkind: Policy\n", expectation{specs: specs}},
		"an error in a ConfigMap": {
			configMap + "data:\n  c: |\n    " + strings.ReplaceAll(bare+"...\nparallelism: 2", "\n", "\n    "),
			expectation{errors: []string{`f:8: "..." ends a YAML document`}},
		},
		"nothing": {configMap, expectation{errors: []string{"no KubeSchedulerConfiguration found"}}},
	} {
		t.Run(name, func(t *testing.T) { c.want.check(t, importText(t, c.text, "")) })
	}
}

// FuzzImport checks that any input gives either errors, or profiles that are valid as they are printed.
func FuzzImport(f *testing.F) {
	files, err := filepath.Glob("testdata/cases/*.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files {
		f.Add(string(read(f, file)))
	}
	for _, c := range kindCases(f) {
		f.Add(header(c.Version) + c.Input)
	}
	f.Fuzz(func(t *testing.T, text string) {
		result := importText(t, text, "")
		if (len(result.Errors) == 0) == (len(result.Profiles) == 0) {
			t.Fatalf("got %d errors and %d profiles", len(result.Errors), len(result.Profiles))
		}
		for _, p := range result.Profiles {
			for o, err := range manifest.Parse("printed", []byte(canonical(t, p))) {
				if err == nil {
					_, _, problems := admission.Review(t.Context(), o, profile.Options{}.Resolve)
					err = problems.Err()
				}
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestSeveralProfilesGetANoteOnSharingNodes(t *testing.T) {
	expectation{
		specs: map[string]string{"a": "{}", "b": "{}"},
		notes: []string{"each profile becomes a scheduler of its own", "docs/operate/sharing-nodes.md"},
	}.check(t, importText(t, header("v1")+"profiles: [{schedulerName: a}, {schedulerName: b}]", ""))
}

func TestPluginOfAnotherSchedulerLeadsToItsReplacement(t *testing.T) {
	input := header("v1") + "profiles: [{schedulerName: a, plugins: {multiPoint: {enabled: [{name: CapacityScheduling}]}}}]"
	err := importText(t, input, "").Errors.Err()
	if err == nil || !strings.Contains(err.Error(), `"CapacityScheduling" (from scheduler-plugins)`) || !strings.Contains(err.Error(), "use Kueue") {
		t.Errorf("got %v, want an error that names scheduler-plugins and Kueue", err)
	}
}
