package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

var (
	// markedLine is a field or a list item whose value is a mark.
	markedLine = regexp.MustCompile(`(?m)^( *)(?:(- )?\w+: |- )(HELM_MARK_\d+)$`)
	literals   = strings.NewReplacer(
		"{{", `{{ "{{" }}`, // Alerts and dashboards have templates of their own.
		" "+render.Namespace+"\n", " {{ quote .Release.Namespace }}\n",
		" "+render.Image+"\n", ` {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}`+"\n",
	)
)

// template turns an object into a Helm template. An action is not YAML,
// so the object is encoded with marks, which are then replaced.
type template struct {
	object *unstructured.Unstructured
	// lines has, for each mark, what replaces the mark's line.
	lines map[string][]string
	err   error
}

func (t *template) fail(err error) { t.err = errors.Join(t.err, err) }

// mark returns a value for a field or a list item. In the template, lines take the place of that field or item.
func (t *template) mark(lines ...string) string {
	if t.lines == nil {
		t.lines = map[string][]string{}
	}
	mark := fmt.Sprint("HELM_MARK_", len(t.lines))
	t.lines[mark] = lines
	return mark
}

// set makes a pipeline's output the value of a field.
func (t *template) set(parent map[string]any, field, pipeline string) {
	parent[field] = t.mark(field + ": {{ " + pipeline + " }}")
}

// setOptional makes one of the chart's values that of a field. If the value is empty, the field is left out.
func (t *template) setOptional(parent map[string]any, field, value string) {
	parent[field] = t.mark("{{- with "+value+" }}", field+": {{ toJson . }}", "{{- end }}")
}

// appendItems adds lines to a list that is not empty.
func (t *template) appendItems(parent map[string]any, field string, lines ...string) {
	items, _ := parent[field].([]any)
	if len(items) == 0 {
		t.fail(fmt.Errorf("the chart's values expect a list in %s", field))
	}
	parent[field] = append(items, t.mark(lines...))
}

// child returns the map at a path, for changing in place.
func (t *template) child(parent map[string]any, path ...string) map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(parent, path...)
	fields, ok := found.(map[string]any)
	if !ok {
		t.fail(fmt.Errorf("the chart's values expect a map in %s", strings.Join(path, ".")))
		return map[string]any{}
	}
	return fields
}

// items returns the maps in a list, for changing in place.
func (t *template) items(parent map[string]any, field string) (maps []map[string]any) {
	items, _ := parent[field].([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			maps = append(maps, fields)
		}
	}
	return maps
}

// item returns the map in a list that has the given name.
func (t *template) item(parent map[string]any, field, name string) map[string]any {
	for _, fields := range t.items(parent, field) {
		if fields["name"] == name {
			return fields
		}
	}
	t.fail(fmt.Errorf("the chart's values expect an item named %s in %s", name, field))
	return map[string]any{}
}

func (t *template) encode() (string, error) {
	encoded, err := yaml.Marshal(t.object)
	text := markedLine.ReplaceAllStringFunc(literals.Replace(string(encoded)), func(line string) string {
		parts := markedLine.FindStringSubmatch(line)
		// The first field of a list item shares its line with the item's dash.
		indent, dash, mark := parts[1], parts[2], parts[3]
		return indent + dash + strings.Join(t.lines[mark], "\n"+indent)
	})
	return "---\n" + text, errors.Join(t.err, err)
}

// value returns the expression for one of the chart's values. Without a parent, it is at the top.
// After helm upgrade --reuse-values, a value that the old chart lacked is nil. The parentheses allow that.
func value(parent string, path ...string) string {
	if parent != "" {
		path = append([]string{parent}, path...)
	}
	expression := ".Values." + path[0]
	for _, name := range path[1:] {
		expression = "(" + expression + ")." + name
	}
	return expression
}

func id(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + object.GetName()
}
