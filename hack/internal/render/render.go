// Package render builds the kustomizations in config/, which every way of installing is made from.
// Paths are relative to the top of the repository.
package render

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// What config/ says until it is overridden.
const (
	Namespace = "plimsoll-system"
	Image     = "plimsoll:latest"
)

// Components are the folders in config/components.
func Components() ([]string, error) {
	found, err := filepath.Glob("config/components/*/kustomization.yaml")
	for i, file := range found {
		found[i] = filepath.Base(filepath.Dir(file))
	}
	return found, err
}

// Build returns the objects of the kustomization in config/dir with some of Components, in the order in which
// to apply them. Every string that is a key of overrides, such as Namespace, is replaced by its value.
func Build(dir string, overrides map[string]string, components ...string) ([]*unstructured.Unstructured, error) {
	overlay, err := os.MkdirTemp("", "overlay")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(overlay)
	if err := writeOverlay(overlay, dir, components); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), overlay)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, resource := range resources.Resources() {
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		for old, replacement := range overrides {
			encoded = bytes.ReplaceAll(encoded, quote(old), quote(replacement))
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(encoded); err != nil {
			return nil, err
		}
		if object.GetKind() == "FlowSchema" {
			object.SetNamespace("") // kustomize does not know that it is cluster-scoped.
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func writeOverlay(overlay, dir string, components []string) error {
	if err := os.CopyFS(filepath.Join(overlay, "config"), os.DirFS("config")); err != nil {
		return err
	}
	kustomization := types.Kustomization{}
	if strings.HasPrefix(dir, "components/") {
		kustomization.Components = []string{"config/" + dir}
	} else {
		kustomization.Resources = []string{"config/" + dir}
	}
	for _, component := range components {
		kustomization.Components = append(kustomization.Components, "config/components/"+component)
	}
	encoded, err := json.Marshal(kustomization)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), encoded, 0o600)
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Any string can be encoded.
	return quoted
}
