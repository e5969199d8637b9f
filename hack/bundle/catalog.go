package main

import (
	_ "embed"
	"errors"
	"strings"
	"text/template"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

//go:embed catalog.tmpl
var catalogText string

// newCatalog returns the catalog as YAML, in the same style as the bundle.
func newCatalog(csv *olm.ClusterServiceVersion, bundleImage string) (string, error) {
	var text strings.Builder
	err := template.Must(render.Template("catalog.tmpl").Parse(catalogText)).Execute(&text, map[string]any{
		"Name": csv.Name, "Annotations": csv.Annotations, "Labels": csv.Labels, "Spec": csv.Spec, "BundleImage": bundleImage,
	})
	documents := strings.Split(text.String(), "\n---\n")
	for i, document := range documents {
		formatted, formatErr := yaml.JSONToYAML([]byte(document)) // It reads any YAML.
		documents[i], err = string(formatted), errors.Join(err, formatErr)
	}
	return strings.Join(documents, "---\n"), err
}
