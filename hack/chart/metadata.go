package main

import (
	"bytes"
	_ "embed"
	"errors"
	"os"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/internal/version"
)

//go:embed chart.tmpl
var metadataText string

// writeMetadata writes Chart.yaml.
func writeMetadata() error {
	sample, readErr := os.ReadFile("config/samples/bin-packing.yaml")
	example, parseErr := yaml.YAMLToJSON(sample)
	var text bytes.Buffer
	err := template.Must(template.New("chart.tmpl").Parse(metadataText)).Execute(&text, struct {
		Version, Example string
		IsPrerelease     bool
	}{version.Release(), string(example), strings.Contains(version.Release(), "-")})
	if err := errors.Join(readErr, parseErr, err); err != nil {
		return err
	}
	return os.WriteFile("config/helm/plimsoll/Chart.yaml", text.Bytes(), 0o644)
}
