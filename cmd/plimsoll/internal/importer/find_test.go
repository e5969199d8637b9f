package importer

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestNestedConfigurations(t *testing.T) {
	const (
		nested  = "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [{schedulerName: a, percentageOfNodesToScore: 30}]}"
		cluster = "apiVersion: example.com/v1\nkind: Cluster\n"
		script  = "apiVersion: v1\nkind: Pod\nspec: {containers: [{args: [\"cat >c <<EOF\\nkind: KubeSchedulerConfiguration\\nEOF\"]}]}\n"
	)
	bare := header("v1") + "profiles: [{schedulerName: a, percentageOfNodesToScore: 30}]\n"
	specs := map[string]string{"a": "percentageOfNodesToScore: 30"}
	imported := expectation{specs: specs}

	for name, c := range map[string]struct {
		text string
		want expectation
	}{
		"in a custom resource":     {cluster + "spec: {scheduler: " + nested + "}", expectation{specs: specs, notes: []string{"f:3: spec.scheduler: only this"}}},
		"in a JSON patch":          {"- {op: add, path: /cluster/scheduler/config, value: " + nested + "}", imported},
		"as text in Helm values":   {fmt.Sprintf("scheduler: {config: %q}", bare), imported},
		"as text in a list":        {cluster + fmt.Sprintf("spec: {files: [{path: /c, content: %q}]}", bare), imported},
		"in values that are text":  {cluster + fmt.Sprintf("spec: {values: %q}", "scheduler: "+nested), imported},
		"in values in a ConfigMap": {fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\ndata: {values: %q}", "scheduler: "+nested), imported},
		"in a Secret":              {"apiVersion: v1\nkind: Secret\ndata: {c: " + base64.StdEncoding.EncodeToString([]byte(bare)) + "}", imported},
		"with copies of itself": {
			cluster + fmt.Sprintf("metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: %q}}\nspec: %s\nstatus: %[2]s", bare, nested), imported,
		},
		"beside a reference to the type": {
			bare + "---\n" + cluster + "target: {apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration}",
			expectation{specs: specs, notes: []string{"Cluster (1)"}},
		},
		"with an error": {
			"scheduler:\n  config:\n    " + strings.ReplaceAll(bare, "\n", "\n    ") + "paralelism: 2",
			expectation{errors: []string{`f:6: paralelism: unknown field; did you mean "parallelism"?`}},
		},
		"without its type": {
			"scheduler:\n  config: {profiles: [{schedulerName: a}]}",
			expectation{errors: []string{"f:2: scheduler.config: this looks like a scheduler's configuration; to import it, add apiVersion"}},
		},
		"without its type or a name": {
			"scheduler:\n  config: {profiles: [{plugins: {}}]}",
			expectation{errors: []string{"f:2: scheduler.config: this looks like a scheduler's configuration"}},
		},
		"as text, before a broken one": {
			cluster + fmt.Sprintf("files: %q", bare+"---\n"+header("v1")+"profiles: ["), expectation{specs: specs, notes: []string{"f:3: files: this text mentions"}},
		},
		"in a script":                 {script, expectation{errors: []string{"f:3: spec.containers[0].args[0]: this text mentions a KubeSchedulerConfiguration"}}},
		"in a script, and in a file":  {bare + "---\n" + script, expectation{specs: specs, notes: []string{"this text mentions"}}},
		"as text inside text":         {fmt.Sprintf("a: %q", fmt.Sprintf("b: %q", bare)), expectation{errors: []string{"save the configuration as a file"}}},
		"a Policy":                    {"scheduler: {policy: {kind: Policy, priorities: []}}", expectation{errors: []string{"scheduler.policy: this scheduler is configured by a Policy"}}},
		"the rest of a configuration": {header("v1") + "---\nprofiles: [{schedulerName: a}]", expectation{errors: []string{"has no apiVersion"}}},
	} {
		t.Run(name, func(t *testing.T) { c.want.check(t, importText(t, c.text, "")) })
	}
}

func TestPolicyErrorNamesEachPartOfThePolicy(t *testing.T) {
	for fields, want := range map[string][]string{
		`"extenders": [{"urlPrefix": "http://a.example"}]`:       {"spec.extenders"},
		`"predicates": [], "extenders": []`:                      {"spec.plugins.filter", "spec.extenders"},
		`"priorities": [], "hardPodAffinitySymmetricWeight": 10`: {"spec.plugins.score", "hardPodAffinityWeight"},
	} {
		policy := `{"kind": "Policy", "apiVersion": "v1", ` + fields + "}"
		for _, text := range []string{policy, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\ndata: {p: %q}", policy), "scheduler: " + policy} {
			message := fmt.Sprint(importText(t, text, "").Errors.Err())
			for _, fix := range want {
				if !strings.Contains(message, fix) {
					t.Errorf("%s\ngot %q, want it to name %q", text, message, fix)
				}
			}
		}
	}
}

func TestSidecarIsNotTakenForTheScheduler(t *testing.T) {
	const pod = "profiles: [{schedulerName: a}]\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: old}\nspec: "
	for name, text := range map[string]string{
		"after the scheduler": string(read(t, "testdata", "cases", "sidecar-flags.yaml")),
		"before a scheduler of another name": header("v1") + pod +
			"{containers: [{name: extender, image: gpu-scheduler, args: [--port=1]}, {name: main, image: my-scheduler, args: [--config=/c, --v=2]}]}",
		"with a Policy flag of its own": header("v1") + pod +
			"{containers: [{name: extender, command: [scheduler, --policy-config-file=/p]}, {name: main, command: [kube-scheduler, --v=2]}]}",
		"as an init container": header("v1") + pod +
			"{initContainers: [{name: setup}, {name: extender, restartPolicy: Always}], containers: [{name: main, command: [kube-scheduler, --v=2]}]}",
	} {
		t.Run(name, func(t *testing.T) {
			result := importText(t, text, "")
			notes := fmt.Sprintln(result.Notes.Err())
			if len(result.Errors) > 0 || !strings.Contains(notes, "none of them: --v\n") || strings.Count(notes, "the container") != 1 ||
				!strings.Contains(notes, `the container "extender" is not imported`) || !strings.Contains(notes, "has to keep running") {
				t.Errorf("got errors %v and notes:\n%s\nwant only the flag --v, and a note on the container extender", result.Errors.Err(), notes)
			}
		})
	}
}

func TestAnotherProgramsSchedulerIsNotToBeStopped(t *testing.T) {
	result := importText(t, header("v1")+"profiles: [{schedulerName: a}]\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: airflow}\n"+
		"spec: {containers: [{name: main, command: [airflow, scheduler, -v=4]}, {name: git-sync}]}", "")
	if notes := fmt.Sprintln(result.Notes.Err()); strings.Contains(notes, "git-sync") || !strings.Contains(notes, "none of them: -v\n") {
		t.Errorf("got the notes:\n%s\nwant the flag -v, and none about git-sync", notes)
	}
}
