package admission

import (
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	head  = "apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\n"
	named = head + "metadata: {name: a}\n"
)

func TestReviewSaysEachThingOnce(t *testing.T) {
	for text, want := range map[string][]string{
		named:                                    nil,
		named + "spec:\n  plugins:\n  tuning:\n": nil,
		head + "metadata: {name: a, namespace: b, managedFields: [{fieldsV1: {'f:spec': {}}}]}\nstatus: {conditions: [{type: Ready}]}": nil,

		// The API server's alone.
		named + "spec: {deployment: {replicas: 17}}":                      {"f:4: spec.deployment.replicas: 17: should be less than or equal to 16"},
		named + "spec: {topologySpread: {}}":                              {"f:4: spec.topologySpread.defaultConstraints: required; add it"},
		named + "spec: {deployment: {resources: {limits: {cpu: 1.5}}}}":   {"f:4: spec.deployment.resources.limits.cpu: a decimal quantity must be a string"},
		head + "metadata: {name: a, annotations: {'a b': c}}":             {`f:3: metadata.annotations: "a b"`},
		named + "spec: {plugins: {score: {disabled: [{name: Nothing}]}}}": {`f:4: spec.plugins.score.disabled[0].name: "Nothing": no such plugin`},

		// Seen by both the CRD and Resolve.
		head + "metadata: {name: default-scheduler}":                              {"f:3: metadata.name: "},
		head + "metadata: {name: " + strings.Repeat("a", 64) + "}":                {"f:3: metadata.name: "},
		named + "spec: {percentageOfNodesToScore: -1}":                            {"f:4: spec.percentageOfNodesToScore: -1: use 1 to 100"},
		named + "spec: {tuning: {podInitialBackoffSeconds: 11}}":                  {"f:4: spec.tuning.podInitialBackoffSeconds: 11: must not exceed"},
		named + "spec: {extenders: [{urlPrefix: 'http://a', prioritizeVerb: p}]}": {"f:4: spec.extenders[0].weight: "},

		// What could not be read is not reported as missing too, but its neighbours are.
		head + "metadata:\nname: a": {"f:4: name: unknown field here"},
		named + "spec: {extenders: [{urlPrefix: 'http://a', prioritizeVerb: p, weight: '2'}]}": {"f:4: spec.extenders[0].weight: must be a number"},
		named + "spec:\n  topologySpread:\n    defaultConstraints:\n    - topologyKey: z\n      maxskew: 1": {
			"f:7: spec.topologySpread.defaultConstraints[0].whenUnsatisfiable: ", "f:8: spec.topologySpread.defaultConstraints[0].maxskew: keys are case-sensitive",
		},
		named + "spec: {pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70%}}]}": {
			"f:4: spec.pluginConfig[0].args.targetUtilization: must be a number; write 70, without the percent sign",
		},
	} {
		for o, err := range manifest.Parse("f", []byte(text)) {
			if err != nil {
				t.Fatal(err)
			}
			_, resolved, got := Review(t.Context(), o, profile.Options{}.Resolve)
			if len(got) != len(want) || (resolved == nil) != (len(want) > 0) {
				t.Errorf("%s\ngot %v\nwant %q", text, got.Err(), want)
				continue
			}
			for i := range want {
				if !strings.HasPrefix(got[i].Error(), want[i]) {
					t.Errorf("got %q, want it to start with %q", got[i], want[i])
				}
			}
		}
	}
}

// Resolve repeats every rule, so Review alone would not show that they run.
func TestRulesAreEnforced(t *testing.T) {
	schema, err := loadSchema()
	if err != nil {
		t.Fatal(err)
	}
	errs := schema.validate(t.Context(), map[string]any{
		"metadata": map[string]any{"name": "default-scheduler"},
		"spec":     map[string]any{"tuning": map[string]any{"podInitialBackoffSeconds": int64(11)}},
	})
	if len(errs) != 2 || !strings.Contains(errs[0].Detail, "would compete") || errs[1].Field != "spec.tuning" {
		t.Errorf("got %v, want the rules on the name and on the backoff", errs)
	}
}

func TestManyErrorsEndTheReview(t *testing.T) {
	for o, err := range manifest.Parse("f", []byte(named+"spec: {extenders: ["+strings.Repeat("{},", 200)+"]}")) {
		if err != nil {
			t.Fatal(err)
		}
		_, _, got := Review(t.Context(), o, profile.Options{}.Resolve)
		if len(got) < 200 || strings.Contains(got.Err().Error(), "Too many") {
			t.Errorf("got %d problems, want one for each extender and none of the schema's: %.300v", len(got), got.Err())
		}
	}
}
