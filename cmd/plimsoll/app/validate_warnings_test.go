package app

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files"
)

const (
	needsZones   = " -f testdata/node-warnings/profile-constraints.yaml"
	withoutZones = " --snapshot testdata/node-warnings/snapshot.yaml"
)

func TestNodeWarnings(t *testing.T) {
	const (
		missingKey = `profile-constraints.yaml:7: warning: spec.topologySpread.defaultConstraints[0].topologyKey: the label "topology.kubernetes.io/zone" is missing from 4 of 4 nodes`
		misspelt   = `did you mean "example.com/gpu"? [UnknownResource]`
	)
	typed(t, "plimsoll validate --strict"+needsZones, "").expect(t, 0, "0 warnings", "")
	typed(t, "plimsoll validate --strict"+needsZones+withoutZones, "").expect(t, exitFailure, missingKey, "").expect(t, exitFailure, misspelt, "")
	typed(t, "plimsoll simulate"+needsZones+withoutZones, "").expect(t, 0, "6 on 1 node", missingKey).expect(t, 0, "Notes", misspelt)
	typed(t, "plimsoll simulate -o json"+needsZones+withoutZones, "").expect(t, 0, `"reason": "TopologyKeyMissing"`, missingKey)
	typed(t, "plimsoll simulate --ignore-warning TopologyKeyMissing,UnknownResource"+needsZones+withoutZones, "").expect(t, 0, "6 on 1 node", "")
	typed(t, "plimsoll simulate -f testdata/node-warnings/own-constraints.yaml"+withoutZones, "").expect(t, 0, "8 on 1 node  8 on 1 node", "").
		expect(t, 0, `Deployment/web: No node has the label "topology.kubernetes.io/zone", which turns off all`, "")
}

func TestValidateFlags(t *testing.T) {
	const (
		strict   = "plimsoll validate --strict" + needsZones
		sameName = profileHead + "metadata: {name: zones}"
	)
	for name, test := range map[string]struct {
		line, stdin    string
		status         int
		stdout, stderr string
	}{
		"one ignored":     {strict + withoutZones + " --ignore-warning UnknownResource", "", 1, "0 errors, 1 warning, 1 ignored\n", ""},
		"both ignored":    {strict + withoutZones + " --ignore-warning UnknownResource --ignore-warning TopologyKeyMissing", "", 0, "0 warnings, 2 ignored\n", ""},
		"ignored in JSON": {strict + withoutZones + " --ignore-warning UnknownResource,TopologyKeyMissing -o json", "", 0, "\"problems\": [],\n  \"ignored\": [", ""},
		"unknown reason":  {strict + " --ignore-warning UnknownResources", "", 2, "", `no warning has the reason "UnknownResources"; did you mean "UnknownResource"?`},
		"same name": {
			strict + " -f -", sameName, 1, "<stdin>:3: warning: metadata.name: the profile at testdata/node-warnings/profile-constraints.yaml:1 has the same name", "",
		},
		"same name, meant": {strict + " -f - --ignore-warning DuplicateName", sameName, 0, "Valid: 2 profiles", ""},
		"no nodes":         {strict + " --snapshot -", "{apiVersion: v1, kind: Pod, metadata: {name: a}}", 1, "error: - holds no nodes", ""},
		"broken node":      {strict + " --snapshot - -o json", "{apiVersion: v1, kind: Node}", 1, `"message": "this Node has no name; give it one"`, ""},
		"stdin twice":      {"plimsoll validate -f - --snapshot -", "", 2, "", "only one of -f and --snapshot"},
	} {
		t.Run(name, func(t *testing.T) {
			typed(t, test.line, test.stdin).expect(t, test.status, test.stdout, test.stderr)
		})
	}
}

func TestEveryWarningCanBeIgnored(t *testing.T) {
	source, err := os.ReadFile("../../../api/v1alpha1/reasons.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`WarningReason = "\w+"`).FindAllString(string(source), -1)
	if len(declared) == 0 {
		t.Fatal("found no reasons")
	}
	for _, declaration := range declared {
		if reason := strings.Split(declaration, `"`)[1]; !slices.Contains(files.WarningReasons(), reason) {
			t.Errorf("--ignore-warning refuses %s; add it to the list in cmd/plimsoll/internal/files/warnings.go", reason)
		}
	}
}
