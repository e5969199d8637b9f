package strictjson

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type scored struct {
	Name   string `json:"name"`
	Weight int32  `json:"weight"`
}

type arguments struct {
	metav1.TypeMeta `json:",inline"`

	Target    *int32            `json:"target"`
	Resources []scored          `json:"resources"`
	Timeout   *metav1.Duration  `json:"timeout"`
	Labels    map[string]string `json:"labels"`
	Token     string            `json:"token" suggest:"never"`
}

func TestDecode(t *testing.T) {
	for name, tc := range map[string]struct {
		raw  string
		want []string
	}{
		"valid": {raw: `{"target": 1, "resources": [{"name": "cpu"}]}`},
		"every unknown field": {`{"Target": 1, "resources": [{"wieght": 1, "token": "hunter2"}]}`, []string{
			`args.Target: Forbidden: keys are case-sensitive; write "target"`,
			`args.resources[0].wieght: Forbidden: unknown field; did you mean "weight"?`,
			`args.resources[0].token: Forbidden: unknown field; remove it, or use one of name, weight`,
		}},
		"repeated": {`{"target": 1, "target": 2}`, []string{`args.target: Forbidden: duplicate key; keep one, or check the indentation and for a missing "- "`}},
		"wrong type": {`{"target": "half"}`, []string{
			"args.target: Invalid value: must be a number, not text; write digits only, without quotes or a unit",
		}},
		"every misfit, at its place": {`{"kind": 1, "resources": [{}, {"weight": 0.5}], "timeout": "hunter2", "labels": {"a": true}, "other": 1}`, []string{
			"args.kind: Invalid value: must not be a number; write text, in quotes",
			"args.resources[1].weight: Invalid value: must be a whole number that fits 32 bits; round it, or use a smaller one",
			"args.timeout: Invalid value: not a duration; write it with its unit, such as 30s or 3m",
			"args.labels.a: Invalid value: must be text, but YAML reads y, n, yes, no, on, off, true and false as booleans; put it in quotes",
			"args.other: Forbidden: unknown field; remove it, or use one of apiVersion, kind, labels, resources, target, timeout",
		}},
		"dotted name": {`{"labels.app": "web"}`, []string{
			"args.labels.app: Forbidden: unknown field; a dot does not nest, so write app indented under labels",
		}},
		"not JSON":   {`{"token": hunter2}`, []string{"args: Invalid value: the arguments are not JSON"}},
		"not a map":  {`[1]`, []string{`args: Invalid value: must not be a list; write a map, with each entry as "key: value"`}},
		"two values": {`{} {}`, []string{"args: Invalid value: the arguments are not JSON"}},
		"oversized": {`{"target": 1` + strings.Repeat(" ", 70000) + `}`, []string{
			"args: Forbidden: the arguments take 70013 bytes; shorten them to 65536",
		}},
		"deeply nested": {`{"b":1e999,"a":` + strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 41), []string{
			"args: Forbidden: the arguments nest more than 32 levels deep, as no plugin's do; check their indentation",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, err := range Decode([]byte(tc.raw), new(arguments), field.NewPath("args")) {
				got = append(got, err.Error())
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("errors (-want +got):\n%s", diff)
			}
		})
	}
}

func TestListEntriesAreLimited(t *testing.T) {
	half := `{"resources": [` + strings.Repeat("{},", maxEntries/2) + "{}]}"
	v, err := NewParser(strings.NewReader("["+half+","+half+"]"), 1, maxArgsDepth).Next()
	if err != nil {
		t.Fatal(err)
	}
	var got []arguments
	const want = "args[1].resources: Forbidden: the object's lists have more than the limit of 100000 entries; shorten them"
	if faults := new(Decoder).Decode(v, &got, field.NewPath("args")); len(faults) != 1 || faults[0].Error.Error() != want || got[1].Resources != nil {
		t.Errorf("got the faults %v, want %q", faults, want)
	}
}

func TestWhatFitsIsFilledIn(t *testing.T) {
	var got arguments
	errs := Decode([]byte(` {"kind": "K", "target": "x", "resources": [ {"name": "cpu", "weight": 2} ], "timeout": null, "labels": {"a": "b", "c": 1}}`), &got, nil)
	want := arguments{TypeMeta: metav1.TypeMeta{Kind: "K"}, Resources: []scored{{"cpu", 2}}, Labels: map[string]string{"a": "b"}}
	if diff := cmp.Diff(want, got); diff != "" || len(errs) != 2 {
		t.Errorf("got errors %v, want two; arguments (-want +got):\n%s", errs, diff)
	}
}
