package manifest

import (
	"strings"
	"testing"
)

type ship struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Load  int32 `json:"load"`
		Holds []struct {
			Cargo  string `json:"cargo"`
			Sealed *bool  `json:"sealed"`
		} `json:"holds"`
	} `json:"spec"`
}

var mistakes = map[string]struct{ text, want string }{
	"percentage":       {"spec:\n  load: 50%\n", `f:4: spec.load: must be a number; write 50, without the percent sign`},
	"quoted number":    {"spec:\n  load: '50'\n", "f:4: spec.load: must be a number, not text; write digits only, without quotes"},
	"fraction":         {"spec:\n  load: 0.5\n", "f:4: spec.load: must be a whole number that fits 32 bits"},
	"octal":            {"spec:\n  load: 050\n", "f:4: spec.load: a leading zero makes this number octal, that is 40"},
	"duplicate":        {"spec:\n  load: 1\n  load: 2\n", "f:5: spec.load: duplicate key"},
	"case":             {"spec:\n  Load: 1\n", `f:4: spec.Load: keys are case-sensitive; write "load"`},
	"misspelling":      {"spec:\n  hold: []\n", `f:4: spec.hold: unknown field; did you mean "holds"?`},
	"lost indentation": {"spec:\nload: 1\n", "f:4: load: unknown field here; it belongs further in, as under spec"},
	"extra indentation": {
		"spec:\n  holds:\n  - cargo: tea\n    load: 1\n", "f:6: spec.holds[0].load: unknown field here; it belongs further out",
	},
	"no-break spaces": {"spec:\n\u00a0\u00a0load: 1\n", "f:4: \u00a0\u00a0load: a no-break or invisible space"},
	"no dash":         {"spec:\n  holds:\n    cargo: tea\n", `f:4: spec.holds: must be a list`},
	"Norway":          {"metadata:\n  labels:\n    a.b/c: no\n", "f:5: metadata.labels[a.b/c]: must be text, but YAML reads"},
	"quoted truth":    {"spec: {holds: [{}, {sealed: 'true'}]}\n", "f:3: spec.holds[1].sealed: must be true or false, not text"},
	"value in a key":  {"spec: {token:secret}\n", "f:3: spec.token: no space after the colon"},
	"in an anchor":    {"spec:\n  <<: &a\n    load: x\n", "f:5: spec.load: must be a number"},
}

func TestDecodeStrictNamesLineAndCause(t *testing.T) {
	for name, c := range mistakes {
		if got := only(t, head+c.text).DecodeStrict(&ship{}); len(got) != 1 || !strings.Contains(got[0].Error(), c.want) {
			t.Errorf("%s: got %v, want one problem with %q", name, got.Err(), c.want)
		}
	}
}

func TestDecodeStrictKeepsWhatFits(t *testing.T) {
	var got ship
	problems := only(t, head+"spec:\n  sails: 2\n  load: x\n  holds: [7, {cargo: tea}]\n").DecodeStrict(&got)
	if len(problems) != 3 || problems[0].Field != "spec.sails" {
		t.Errorf("got %v, want three problems in the file's order", problems.Err())
	}
	if len(got.Spec.Holds) != 2 || got.Spec.Holds[1].Cargo != "tea" {
		t.Errorf("got %+v, want the second hold in its place", got.Spec)
	}
}

func TestDecodePassesOverUnknownFieldsOnly(t *testing.T) {
	for text, want := range map[string]string{
		head + "spec: {sails: 2}":          "",
		head + "spec: {sails: 2, load: x}": "f:3: spec.load: must be a number",
		"apiVersion: v1\nkind: ShipList\nitems:\n- spec:\n    load: 1\n    load: 2\n":  "f:6: spec.load: duplicate key",
		"{\"apiVersion\":\"v1\",\"kind\":\"Ship\",\"spec\":{\"load\":1,\n\"load\":2}}": "f:2: spec.load: duplicate key",
	} {
		err := only(t, text).Decode(&ship{})
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPosition(t *testing.T) {
	o := only(t, "# title\n"+head+"labels:\n  a: 1\n  a.b/c: 2\nholds:\n- cargo: tea\n-\n  cargo: silk\n")
	for path, want := range map[string]int{
		"": 2, "spec.load": 2, "labels.a": 5, "labels.a.b/c": 6, "labels[a.b/c]": 6,
		"holds[1].cargo": 10, "holds[0].sealed": 8, "holds[2]": 7,
	} {
		if got := o.Position(path).Line; got != want {
			t.Errorf("%q is on line %d, want %d", path, got, want)
		}
	}
}

func TestEmbeddedKeepsTheOuterLines(t *testing.T) {
	const inner = "apiVersion: v1\nkind: Ship\nspec: {load: 1}\n---\n\ta: b\n"
	for value, want := range map[string]string{
		"|\n    " + strings.ReplaceAll(inner, "\n", "\n    "): "f:7; f:9: not valid YAML",
		`"` + strings.ReplaceAll(inner, "\n", `\n`) + `"`:     "f:4; f:4: data[a.yaml]: line 5 of this value: not valid YAML",
	} {
		var got []string
		for o, err := range only(t, head+"data:\n  a.yaml: "+value).Embedded("data[a.yaml]", inner) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, o.Position("spec.load").String())
			}
		}
		if !strings.HasPrefix(strings.Join(got, "; "), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
