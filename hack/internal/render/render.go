// Package render builds the kustomizations in config/, which every way of installing is made from.
// Paths are relative to the top of the repository.
package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// What config/ says until it is overridden.
const (
	Namespace = "plimsoll-system"
	Image     = "plimsoll:latest"
)

// Build returns the objects of the kustomization in config/dir, in the order in which to apply them.
func Build(dir string, v Variables) ([]*unstructured.Unstructured, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	overlay, err := os.MkdirTemp("", "overlay")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(overlay)
	if err := writeOverlay(overlay, dir, v); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), overlay)
	if err != nil {
		return nil, err
	}
	// Only a whole string is replaced.
	overrides := strings.NewReplacer(strconv.Quote(Image), strconv.Quote(cmp.Or(v.Image, Image)),
		strconv.Quote(Namespace), strconv.Quote(cmp.Or(v.Namespace, Namespace)))
	var objects []*unstructured.Unstructured
	for _, resource := range resources.Resources() {
		encoded, err := resource.MarshalJSON()
		object := &unstructured.Unstructured{}
		if err := cmp.Or(err, object.UnmarshalJSON([]byte(overrides.Replace(string(encoded))))); err != nil {
			return nil, err
		}
		if object.GetKind() == "FlowSchema" {
			object.SetNamespace("") // kustomize does not know that it is cluster-scoped.
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func writeOverlay(overlay, dir string, v Variables) error {
	kustomization := types.Kustomization{Resources: []string{"config/" + dir}}
	if strings.HasPrefix(dir, "components/") {
		kustomization = types.Kustomization{Components: kustomization.Resources}
	}
	for _, component := range slices.Compact(slices.Sorted(slices.Values(v.Components))) {
		kustomization.Components = append(kustomization.Components, "config/components/"+component)
	}
	// Not on the service accounts, which OLM rewrites at each upgrade. The operator passes these on to schedulers.
	// Their names have been checked, so they need no escaping.
	if len(v.PullSecrets) > 0 {
		kustomization.Patches = []types.Patch{{
			Target: &types.Selector{ResId: resid.NewResIdKindOnly("Deployment", "")},
			Patch:  `[{"op": "add", "path": "/spec/template/spec/imagePullSecrets", "value": [{"name": "` + strings.Join(v.PullSecrets, `"}, {"name": "`) + `"}]}]`,
		}}
	}
	encoded, err := json.Marshal(kustomization)
	return errors.Join(err,
		os.CopyFS(filepath.Join(overlay, "config"), os.DirFS("config")),
		os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), encoded, 0o600))
}
