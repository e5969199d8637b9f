package manifest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

// half is half as large as one object may be.
var half = `"` + strings.Repeat("x", maxObjectSize/2) + `"`

func TestOnlyAListMayBeLarge(t *testing.T) {
	yamlItem := "- metadata: {name: a}\n  note: " + half + "\n"
	jsonItem := "\n" + `{"metadata": {"managedFields": [` + "\n" + `], "name": "a"}, "note": ` + half + "}"
	jsonItems := `{"apiVersion": "v1", "items": [` + jsonItem + "," + jsonItem
	const (
		podList  = "apiVersion: v1\nkind: PodList\nitems:\n"
		tooLarge = ": this object is larger than the limit of 16 MiB"
	)
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"one line":    {head + "# " + half + half, []string{"f:1" + tooLarge}},
		"YAML":        {head + "a: " + half + "\nb: " + half, []string{"f:1" + tooLarge}},
		"JSON":        {`{"a": [` + half + "," + half + "]}", []string{"f:1" + tooLarge}},
		"not a List":  {head + "items:\n" + yamlItem + "others:\n" + yamlItem, []string{"f:1" + tooLarge}},
		"one item":    {podList + yamlItem + "  more: " + half, []string{"f:4" + tooLarge}},
		"a YAML List": {"apiVersion: v1\nitems:\n" + yamlItem + "# note\n" + yamlItem + "-\n  metadata: {name: b}\nkind: PodList\n", []string{"f:3 Pod/a", "f:6 Pod/a", "f:9 Pod/b"}},
		"managed fields": {
			podList + "- metadata:\n    managedFields:\n    - a:\n        b: {}\n    name: b\n" + yamlItem + yamlItem,
			[]string{"f:8 Pod/b", "f:9 Pod/a", "f:11 Pod/a"},
		},
		"a JSON List": {jsonItems + `], "kind": "PodList"}`, []string{"f:3 Pod/a", "f:5 Pod/a"}},
		"a bad item": {
			podList + yamlItem + yamlItem + "- a: b\n c: d\n---\n" + clean,
			[]string{"f:4 Pod/a", "f:9: not valid YAML: did not find expected key", "f:14 Ship/é"},
		},
		"cut short": {jsonItems, []string{"f:5: not valid JSON: unexpected end of JSON input"}},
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

func TestLinesStayRightFromBatchToBatch(t *testing.T) {
	const item, items = "- metadata:\n    name: a\n", 3 * batchSize / 20
	// The List turns out to be large only among its small items.
	got := outline("apiVersion: v1\nkind: PodList\nitems:\n- note: " + strings.Repeat("x", maxObjectSize-1000) + "\n" + strings.Repeat(item, items))
	if want := fmt.Sprintf("f:%d Pod/a", 4+2*items); len(got) != 1+items || got[items] != want {
		t.Errorf("got %d objects and last %q, want %d and %q", len(got), got[len(got)-1], 1+items, want)
	}
}

func TestALargeListIsYieldedBeforeItsEndIsRead(t *testing.T) {
	const item = `{"apiVersion": "v1", "kind": "Pod", "note": `
	for format, start := range map[string]string{
		"JSON": `{"apiVersion": "v1", "items": [` + strings.Repeat(item+half+"},\n", 3),
		"YAML": "apiVersion: v1\nitems:\n" + strings.Repeat("- "+item+half+"}\n", 3),
	} {
		pods, last := 0, error(nil)
		for o, err := range Read([]string{"-"}, io.MultiReader(strings.NewReader(start), iotest.ErrReader(errors.New("broken pipe")))) {
			if last = err; err == nil && o.Kind == "Pod" {
				pods++
			}
		}
		if pods < 2 || last == nil || !strings.HasSuffix(last.Error(), "broken pipe") {
			t.Errorf("%s: got %d pods and %v, want at least two and then the failure", format, pods, last)
		}
	}
}

func TestReadingStopsAfterTooManyObjects(t *testing.T) {
	var got []error
	r := reader{file: "f", objects: maxObjects - 1, yield: func(_ *Object, err error) bool {
		got = append(got, err)
		return true
	}}
	r.read(strings.NewReader(strings.Repeat(head+"---\n", 3)), 1)
	if len(got) != 2 || got[0] != nil || got[1] == nil || !strings.HasPrefix(got[1].Error(), "f:4: the input has more than the limit of 500000") {
		t.Errorf("got %v, want one object and a refusal", got)
	}
}
