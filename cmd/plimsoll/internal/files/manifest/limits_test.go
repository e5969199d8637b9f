package manifest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyAListMayBeLarge(t *testing.T) {
	// It has half of the separators that one object may have.
	half := `"` + strings.Repeat(":", maxSeparators/2) + `"`
	yamlItem := "- metadata: {name: a}\n  note: " + half + "\n"
	jsonItem := "\n" + `{"metadata": {"name": "a"}, "note": ` + half + "}"
	jsonItems := `{"apiVersion": "v1", "items": [` + jsonItem + "," + jsonItem
	const tooMany = "f:1: this object has more than the limit of 1000000 commas, colons, dashes and brackets"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"bytes":       {head + "# " + strings.Repeat("x", maxObjectSize), []string{"f:1: this object is larger than the limit of 16 MiB"}},
		"YAML values": {head + "a: [" + strings.Repeat("1,", maxSeparators) + "1]", []string{tooMany}},
		"JSON values": {`{"a": [` + strings.Repeat("1,", maxSeparators) + "1]}", []string{tooMany}},
		"not a List":  {head + "items:\n" + yamlItem + yamlItem, []string{tooMany}},
		"a YAML List": {"apiVersion: v1\nitems:\n" + yamlItem + "# note\n" + yamlItem + "-\n  metadata: {name: b}\nkind: PodList\n", []string{"f:3 Pod/a", "f:6 Pod/a", "f:9 Pod/b"}},
		"a JSON List": {jsonItems + `], "kind": "PodList"}`, []string{"f:2 Pod/a", "f:3 Pod/a"}},
		"a bad item":  {"apiVersion: v1\nkind: PodList\nitems:\n" + yamlItem + "- a: b\n c: d\n" + yamlItem, []string{"f:4 Pod/a", "f:7: this line is not part of the object above", "f:8 Pod/a"}},
		"cut short":   {jsonItems, []string{"f:3: not valid JSON: unexpected end of JSON input"}},
		"many items":  {"apiVersion: v1\nkind: PodList\nitems:\n" + strings.Repeat("- {}\n", maxObjects+1), []string{"f:1: the input has more than the limit of 500000 objects"}},
		"many aliases": {
			"apiVersion: v1\nkind: PodList\nitems:\n" + strings.Repeat("- {metadata: {name: a}, b: &b "+strings.Repeat("x", maxAliased/2)+", c: *b}\n", 2),
			[]string{"f:4 Pod/a", "f:5 Pod/a"},
		},
	} {
		got := outline(c.text)
		for i := range got {
			got[i], _, _ = strings.Cut(got[i], ";")
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEmptyMapsDoNotBecomeCountlessStructs(t *testing.T) {
	list := "[" + strings.Repeat("{},", 10_000) + "]"
	for containers, want := range map[string]string{
		"[{}, " + list[1:]: "f:3: spec.containers: this list has more than the limit of 10000 entries",
		"[" + strings.Repeat("{env: "+list+"},", 10) + "]": "f:1: this object has more than the limit of 100000 values",
	} {
		if err := only(t, podHead+"spec: {containers: "+containers+"}").Decode(&corev1.Pod{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadingStopsWhenTheObjectsNeedTooMuchMemory(t *testing.T) {
	kept, last := 0, error(nil)
	for o, err := range Parse("f", []byte(strings.Repeat(head+"a: ["+strings.Repeat("1,", 50_000)+"]\n---\n", 30))) {
		if last = err; err == nil {
			o.Keep()
			kept++
		}
	}
	if kept != 21 || last == nil || !strings.HasPrefix(last.Error(), "f:85: the objects up to here need more than the limit of 2 GiB") {
		t.Errorf("kept %d objects and got %v, want 21 and a refusal", kept, last)
	}
}

func TestReadingStopsAfterTooManyObjects(t *testing.T) {
	var got []error
	p := parser{file: "f", usage: &usage{}, yield: func(_ *Object, err error) bool {
		got = append(got, err)
		return true
	}}
	p.usage.objects.Store(maxObjects - 1)
	p.read(strings.NewReader(strings.Repeat(head+"---\n", 3)), 0, 1)
	if len(got) != 2 || got[0] != nil || got[1] == nil || !strings.HasPrefix(got[1].Error(), "f:4: the input has more than the limit of 500000") {
		t.Errorf("got %v, want one object and a refusal", got)
	}
}
