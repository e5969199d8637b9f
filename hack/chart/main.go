// Chart writes the Helm chart's Chart.yaml, and its templates from the kustomizations in config/.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

const templates = "config/helm/plimsoll/templates"

func main() {
	log.SetFlags(0)
	err := errors.Join(
		writeMetadata(),
		writeTemplate("default", ""),
		writeTemplate("flowcontrol", "flowSchemas"),
		writeTemplate("components/monitoring", "monitoring"),
		writeTemplate("components/network-policy", "networkPolicy"),
		writeTemplate("components/routing", "routing"),
		writeTemplate("components/spread-admission", "spreadAdmission"),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// writeTemplate converts a kustomization. If it is optional, toggle is the value that enables it.
func writeTemplate(dir, toggle string) error {
	objects, err := render.Build(dir, render.Variables{})
	if err != nil {
		return err
	}
	// These are needed only while the operator issues the certificates.
	selfSigned, err := render.Build("webhook/self-signed", render.Variables{})
	if err != nil {
		return err
	}
	var body string
	for _, object := range objects {
		// The Namespace is the release's. FlowSchemas have a template of their own, which can be turned off.
		if kind := object.GetKind(); kind == "Namespace" || kind == "FlowSchema" && toggle == "" {
			continue
		}
		text, err := helmTemplate(object, toggle)
		if err != nil {
			return fmt.Errorf("config/%s: %s: %w", dir, id(object), err)
		}
		if slices.ContainsFunc(selfSigned, func(other *unstructured.Unstructured) bool { return id(other) == id(object) }) {
			text = "{{- if not (.Values.certManager).enabled }}\n" + text + "{{- end }}\n"
		}
		body += text
	}
	if toggle != "" {
		body = fmt.Sprintf("{{- if (.Values.%s).enabled }}\n%s{{- end }}\n", toggle, body)
	}
	header := fmt.Sprintf("{{- /* Code generated from config/%s by make generate. DO NOT EDIT. */}}\n", dir)
	return os.WriteFile(filepath.Join(templates, filepath.Base(dir)+".yaml"), []byte(header+body), 0o644)
}

func id(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + object.GetName()
}
