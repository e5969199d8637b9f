// Package kustomize gives tests the objects of a kustomization.
package kustomize

import (
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Build returns the objects of one kind that a kustomization builds, by name.
func Build[T any](t *testing.T, dir, kind string) map[string]T {
	t.Helper()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		t.Fatal(err)
	}
	objects := map[string]T{}
	for _, resource := range resources.Resources() {
		if resource.GetKind() == kind {
			var obj T
			if err := yaml.UnmarshalStrict([]byte(resource.MustYaml()), &obj); err != nil {
				t.Fatal(err)
			}
			objects[resource.GetName()] = obj
		}
	}
	if len(objects) == 0 {
		t.Fatalf("%s has no %s", dir, kind)
	}
	return objects
}
