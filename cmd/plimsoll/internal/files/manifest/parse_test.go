package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	kyaml "sigs.k8s.io/yaml"
)

const (
	head  = "apiVersion: v1\nkind: Ship\n"
	clean = head + "metadata:\n  name: é\nspec:\n  load: 50\n"
)

// outline describes each object and problem of text in a line.
func outline(text string) []string {
	var lines []string
	for o, err := range Parse("f", []byte(text)) {
		if err != nil {
			lines = append(lines, err.Error())
		} else {
			lines = append(lines, fmt.Sprintf("%s %s/%s", o.Position("metadata.name"), o.Kind, o.Name))
		}
	}
	return lines
}

func only(t *testing.T, text string) *Object {
	t.Helper()
	var objects []*Object
	for o, err := range Parse("f", []byte(text)) {
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	if len(objects) != 1 {
		t.Fatalf("got %d objects, want 1", len(objects))
	}
	return objects[0]
}

func encoded(e encoding.Encoding) string {
	text, _ := e.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	return text
}

var savedForms = map[string]string{
	"UTF-8 with a mark":       byteOrderMark + clean,
	"PowerShell's UTF-16":     encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"big-endian UTF-16":       encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	"carriage returns":        strings.ReplaceAll(clean, "\n", "\r"),
	"no last line feed":       strings.TrimSpace(clean),
	"empty documents":         "# title\n---\n--- # one\n" + clean + "...\n# end\n---\nnull\n---\n\t\n",
	"joined with cat":         byteOrderMark + "---\n" + byteOrderMark + clean,
	"indented as a whole":     "  " + strings.ReplaceAll(clean, "\n", "\n  "),
	"a merge that is amended": head + "metadata: {name: é}\nspec:\n  <<: &base {load: 10}\n  load: 50\n",
	"flow style":              "{apiVersion: v1, kind: Ship, metadata: {name: é}, spec: {load: 50}}",
	"JSON with tabs":          "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Ship\",\n\t\"metadata\": {\"name\": \"\\u00e9\"}, \"spec\": {\"load\": 50.0}}",
	"a List":                  "apiVersion: v1\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  ") + "\nkind: List\n",
}

func TestSavedFormsGiveTheSameObject(t *testing.T) {
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			var got ship
			if problems := only(t, text).DecodeStrict(&got); problems != nil {
				t.Fatal(problems.Err())
			}
			if got.Metadata.Name != "é" || got.Spec.Load != 50 {
				t.Errorf("got %+v, want é with a load of 50", got)
			}
		})
	}
}

func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	text := head + "spec: {a: yes, b: 'yes', c: 010, d: 1e3, e: 2026-01-02, f: 1_000, g: ~, on: 1:30, h: 1, <<: {h: 2}}\n" +
		"more: [0x1F, 0o17, 1.50, -.5, 12345678901234567890, 1e400, N, !!str no, !!bool on, !!float 1, !!binary aGk=, !Ref a, <<, 2026-01-02T03:04:05Z, <a>]\n" +
		"keys: {1: a, 1.5: b, 010: c, n: d, 2026-01-02: e, '<<': f}\nmerged: {<<: [&a {b: 1}, {b: 2, c: 2}], c: 3, d: *a}\n"
	want, err := kyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var got json.RawMessage
	if err := only(t, text).Decode(&got); err != nil || string(got) != string(want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

var lists = map[string]struct {
	text string
	want []string
}{
	"as kubectl prints it": {
		"apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Node\n  metadata:\n    name: a\n# note\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: b\nkind: List\n",
		[]string{"f:6 Node/a", "f:11 Pod/b"},
	},
	"typed, indented": {
		"apiVersion: v1\nkind: NodeList\nitems:\n  - metadata: {name: a}\n  -\n    metadata: {name: b}\n",
		[]string{"f:4 Node/a", "f:6 Node/b"},
	},
	"an anchor across items": {
		"apiVersion: v1\nkind: PodList\nitems:\n- {metadata: {name: a}, spec: &s {}}\n- {metadata: {name: b}, spec: *s}\n",
		[]string{"f:4 Pod/a", "f:5 Pod/b"},
	},
	"a string that looks like an item": {
		"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n  note: \"x\n- y\"\n",
		[]string{"f:4 Pod/a"},
	},
	"nested": {
		"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: PodList\n  items:\n  - metadata: {name: a}\n",
		[]string{"f:7 Pod/a"},
	},
	"empty":      {"apiVersion: v1\nkind: List\nitems: []\n", nil},
	"not a List": {head + "metadata: {name: a}\nitems:\n- rope\n", []string{"f:3 Ship/a"}},
	"JSON": {
		"{\"apiVersion\": \"v1\", \"items\": [\n{\"metadata\":\n{\"name\": \"a\"}},\n{\"metadata\": {\"name\": \"\\ud83d\\udea2\"}}\n], \"kind\": \"PodList\"}",
		[]string{"f:3 Pod/a", "f:4 Pod/🚢"},
	},
	"JSON lines": {
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}` + "\n" + `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`,
		[]string{"f:1 Pod/a", "f:2 Pod/b"},
	},
	"documents": {clean + "---\n" + clean, []string{"f:4 Ship/é", "f:11 Ship/é"}},
}

func TestListsAndDocuments(t *testing.T) {
	for name, c := range lists {
		if diff := cmp.Diff(c.want, outline(c.text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func aliasBomb() string {
	text := head + "a0: &a0 [x, x]\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	return text
}

var unreadableTexts = map[string]struct{ text, want string }{
	"tab":                         {head + "spec:\n\tload: 50\n", "f:4: not valid YAML: found character that cannot start any token; check the indentation, which takes only spaces"},
	"tab after a value":           {head + "spec:\n  a: b\n\tload: 50\n", "f:5: not valid YAML: found a tab character"},
	"uneven indentation":          {head + "spec:\n  a:\n      b: [c]\n      d: [e]\n    f: g\n  h: i\n", "f:7: not valid YAML: did not find expected key; check the indentation"},
	"first line indented":         {"  apiVersion: v1\n  kind: Ship\nspec: {}\n", "f:3: this line is not part of the object above"},
	"elision":                     {head + "...\n\nspec: {}\n", `f:3: "..." ends a YAML document`},
	"indented elision":            {head + "spec:\n  a: [b]\n  ...\n  c: d\n", "f:5: not valid YAML"},
	"no-break space":              {"apiVersion:\u00a0v1\nkind: Ship\n", "replace the no-break space on line 1"},
	"no-break space in a comment": {"# a\u00a0b\nspec:\n  a: 1\n b: [\n", "check the indentation, which takes only spaces"},
	"open quote":                  {head + "a: 'b\nc: d\ne: f\n", "f:3: not valid YAML: found unexpected end of stream"},
	"merge of a scalar":           {head + "<<: a\n", "f:3: only a map can be merged"},
	"wrong tag":                   {head + "a: !!int secret\n", "f:3: a value does not fit its !! tag; remove the tag"},
	"text after dashes":           {"--- !Ship\n", `f:1: only a comment may follow "---"`},
	"no separator":                {clean + clean, "f:7: apiVersion: given twice; if a new object starts here"},
	"stray separator":             {"---\nspec: {}\n", "f:2: this document has no apiVersion"},
	"kind's case":                 {"apiVersion: v1\nKind: Ship\n", `f:2: Kind: write exactly "kind: "`},
	"prose":                       {"hello\n", "f:1: not a Kubernetes object"},
	"no space":                    {head + "spec:\n  a: b\n  load:50\n  c: d\n", "f:5: not valid YAML: could not find expected ':'"},
	"bare star":                   {head + "spec:\n  name: *\n", "f:4: not valid YAML"},
	"template":                    {head + "spec: {{ .Values.spec }}\n", "f:3: a key must be a name; if this is a template"},
	"code fence":                  {"```yaml\n" + head, "f:1: not valid YAML"},
	"JSON with a comment":         {"// ship\n{\n\"kind\": \"Ship\"}", "f:3: not valid YAML"},
	"Windows-1252":                {head + "# caf\xe9\n", "f:3: a character that is not UTF-8"},
	"UTF-16 without a mark":       {encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), "save the file as UTF-8"},
	"UTF-32":                      {encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)), "save the file as UTF-8"},
	"an invisible start":          {"\u200b" + head, "f:1: \u200bapiVersion: write exactly"},
	"a List without dashes":       {"apiVersion: v1\nkind: List\nitems:\n  kind: Ship\n", "f:3: items: a List needs its objects"},
	"a List's items misspelt":     {`{"apiVersion": "v1", "kind": "List", "Items": [{}]}`, "f:1: items: a List needs its objects"},
	"control character":           {head + "a: \x1b[31m\n", "f:3: not valid YAML: control characters"},
	"only a vertical tab":         {"\v\n", "f:1: not valid YAML: control characters"},
	"a line of a form feed":       {head + "\f\n\na: b\n", "f:3: not valid YAML: control characters"},
	"infinity":                    {head + "a: .inf\n", "f:3: .inf is not a number"},
	"unknown anchor":              {head + "a: *b\n", "f:3: an alias without an anchor"},
	"doubling aliases":            {aliasBomb(), "expand to more than the limit of 16 MiB"},
	"alias of itself":             {head + "a: &a [*a]\n", "f:3: the aliases up to *a expand"},
	"JSON without comma":          {"{\"kind\": \"Ship\",\n\"a\": 1\n\"b\": 2}", "f:3: not valid JSON"},
	"a cluster's dump":            {"{\"apiVersion\": \"v1\", \"kind\": \"PodList\", \"items\": []}\n==== START logs for container c of pod a/b ====\n", "f:2: has the container logs of \"kubectl cluster-info dump\"; run that command with --output-directory"},
	"deep YAML":                   {head + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "f:1: this object nests more than the limit of 200"},
	"deep JSON":                   {strings.Repeat(`{"\"}":`, 300) + "1" + strings.Repeat("}", 300), "f:1: this object nests more than the limit of 200"},
	"JSON cut short":              {"{\"kind\": \"List\",\n\"items\": [{\n", "f:2: not valid JSON: unexpected end"},
	"a bad item":                  {"apiVersion: v1\nkind: List\nitems:\n- a: b\n   c: d\n", "f:5: not valid YAML: mapping values"},
	"an item of no kind":          {"apiVersion: v1\nkind: List\nitems:\n- spec: {}\n", "f:4: this document has no apiVersion"},
	"aliases of one text":         {head + "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 2000) + "]\n", "f:4: the aliases up to *a"},
}

func TestUnreadableInputNamesLineAndCause(t *testing.T) {
	for name, c := range unreadableTexts {
		if got := outline(c.text); len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%s: got %q, want one problem with %q", name, got, c.want)
		}
	}
}

func TestReadingGoesOnAfterAProblem(t *testing.T) {
	if got := outline("a: [\n---\n" + clean); len(got) != 2 || got[1] != "f:6 Ship/é" {
		t.Errorf("got %q, want a problem and then the object", got)
	}
}

// FuzzParse checks that any input gives objects or placed problems, and no panic.
func FuzzParse(f *testing.F) {
	for _, text := range savedForms {
		f.Add([]byte(text))
	}
	for _, c := range lists {
		f.Add([]byte(c.text))
	}
	for _, c := range unreadableTexts {
		f.Add([]byte(c.text))
	}
	for _, c := range mistakes {
		f.Add([]byte(head + c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for o, err := range Parse("f", data) {
			if err == nil {
				if !json.Valid(o.Value.JSON(nil)) {
					t.Fatalf("not JSON: %q", data)
				}
				_ = o.Decode(&ship{})
				err = o.DecodeStrict(&ship{}).Err()
			}
			if err != nil && (!strings.HasPrefix(err.Error(), "f:") || strings.HasPrefix(err.Error(), "f: ")) {
				t.Fatalf("a problem without a line: %v", err)
			}
		}
	})
}
