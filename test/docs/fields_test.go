package docs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestGeneratedFieldReference(t *testing.T) {
	t.Chdir("../..")
	content, err := os.ReadFile("config/crd/bases/plimsoll.dev_schedulerprofiles.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &crd); err != nil {
		t.Fatal(err)
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	page := reference{paths: map[reflect.Type]string{}}
	page.section("spec", reflect.TypeFor[v1alpha1.SchedulerProfileSpec](), root.Properties["spec"])
	page.section("status", reflect.TypeFor[v1alpha1.SchedulerProfileStatus](), root.Properties["status"])
	page.warnings(t)
	Generated(t, "docs/reference/fields.md", page.String())
}

// reference takes descriptions and bounds from the CRD. It takes the order of the fields from the Go types,
// which also show where Kubernetes' own types begin.
type reference struct {
	strings.Builder

	// paths has the heading under which each type is described.
	paths map[reflect.Type]string
}

func (r *reference) section(path string, object reflect.Type, schema apiextensionsv1.JSONSchemaProps) {
	r.paths[object] = path
	fmt.Fprintf(r, "\n%s %s\n\n", strings.Repeat("#", 2+min(strings.Count(path, "."), 2)), path)
	var nested []func()
	for field := range object.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		item, kind, list := property, property.Type, ""
		if property.Items != nil {
			item, kind, list = *property.Items.Schema, property.Items.Schema.Type, "[]"
		}
		switch inner := element(field.Type); {
		case property.XIntOrString:
			kind = "integer or string"
		case property.AdditionalProperties != nil:
			kind = "map"
		case inner.Kind() != reflect.Struct, item.Properties == nil, inner == reflect.TypeFor[v1alpha1.EffectivePlugins]():
			// The fields of effectivePlugins would repeat those of spec.plugins.
		case inner.PkgPath() != object.PkgPath():
			kind = inner.Name()
		default:
			if r.paths[inner] == "" {
				r.paths[inner] = path + "." + name
				nested = append(nested, func() { r.section(r.paths[inner], inner, item) })
			}
			kind = fmt.Sprintf("[%s](#%s)", inner.Name(), anchor(r.paths[inner]))
		}
		notes := append([]string{list + kind}, bounds(item)...)
		if slices.Contains(schema.Required, name) && strings.HasPrefix(path, "spec") {
			notes = append(notes, "required")
		}
		fmt.Fprintf(r, "- **`%s`** (%s) %s\n", name, strings.Join(notes, "; "), sentences(property.Description, name))
	}
	for _, write := range nested {
		write()
	}
}

func (r *reference) warnings(t *testing.T) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "api/v1alpha1/reasons.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || !strings.HasPrefix(group.Doc.Text(), "Warnings ") {
			continue
		}
		fmt.Fprintf(r, "\n## %s\n\n", strings.TrimSuffix(group.Doc.Text(), ".\n"))
		for _, spec := range group.Specs {
			if constant, ok := spec.(*ast.ValueSpec); ok {
				name := constant.Names[0].Name
				fmt.Fprintf(r, "- **`%s`** %s\n", strings.TrimPrefix(name, "Warning"), sentences(constant.Doc.Text(), name))
			}
		}
	}
}

func element(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return t.Elem()
	}
	return t
}

func bounds(schema apiextensionsv1.JSONSchemaProps) []string {
	switch {
	case schema.Minimum != nil && schema.Maximum != nil:
		return []string{fmt.Sprint(*schema.Minimum, " to ", *schema.Maximum)}
	case schema.Minimum != nil:
		return []string{fmt.Sprint(*schema.Minimum, " or more")}
	}
	return nil
}

// sentences returns a comment as one line of Markdown, without the name that it starts with.
func sentences(comment, name string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.TrimPrefix(comment, name)), " "), "*", `\*`)
}
