package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

var (
	//go:embed values.tmpl
	valuesText string
	values     = template.Must(render.Template("values.tmpl").Delims("[[", "]]").
			Funcs(template.FuncMap{"indexOf": indexOf, "splitAfter": strings.SplitAfterN}).Parse(valuesText))

	// markedLine is a field or a list item whose value is a mark.
	markedLine = regexp.MustCompile(`(?m)^( *)(?:(- )?\w+: |- )HELM(/\S+)$`)
	literals   = strings.NewReplacer(
		"{{", `{{ "{{" }}`, // Alerts and dashboards have templates of their own.
		" "+render.Namespace+"\n", " {{ quote .Release.Namespace }}\n",
		" "+render.Image+"\n", ` {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}`+"\n",
	)
)

// helmTemplate connects an object's fields to the chart's values. A Helm action is not YAML,
// so each such field is encoded as a mark, and the mark's line is then replaced.
func helmTemplate(object *unstructured.Unstructured, toggle string) (string, error) {
	var text bytes.Buffer
	if err := values.Execute(&text, map[string]any{"Object": object.Object, "Toggle": toggle}); err != nil {
		return "", err
	}
	var linesAt map[string]string
	encoded, err := object.MarshalJSON()
	if err := errors.Join(err, yaml.UnmarshalStrict(text.Bytes(), &linesAt)); err != nil {
		return "", err
	}
	for pointer := range linesAt {
		patch, err := jsonpatch.DecodePatch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %q}]`, pointer, "HELM"+pointer))
		if err == nil {
			encoded, err = patch.Apply(encoded)
		}
		if err != nil {
			return "", err
		}
	}
	marked, err := yaml.JSONToYAML(encoded)
	return "---\n" + markedLine.ReplaceAllStringFunc(literals.Replace(string(marked)), func(line string) string {
		parts := markedLine.FindStringSubmatch(line)
		// The first field of a list item shares its line with the item's dash.
		indent, dash, pointer := parts[1], parts[2], parts[3]
		return indent + dash + strings.ReplaceAll(linesAt[pointer], "\n", "\n"+indent)
	}), err
}

func indexOf(name string, items []any) (int, error) {
	i := slices.IndexFunc(items, func(item any) bool { return item.(map[string]any)["name"] == name })
	if i < 0 {
		return 0, fmt.Errorf("the chart's values expect an item named %s", name)
	}
	return i, nil
}
