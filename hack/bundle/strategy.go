package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"text/template"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

//go:embed install.tmpl
var installText string

// manifestsOf moves into csv the objects that OLM makes from one. It returns the rest, and then csv.
func manifestsOf(csv *olm.ClusterServiceVersion, r release) ([]*unstructured.Unstructured, error) {
	objects, err := render.Build("olm", r.Variables)
	if err != nil {
		return nil, err
	}
	take := func(kind, name string) (map[string]any, error) {
		i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
		if i < 0 {
			return nil, fmt.Errorf("config/olm has no %s %s", kind, name)
		}
		taken := objects[i].Object
		objects = slices.Delete(objects, i, i+1)
		return taken, nil
	}
	var install bytes.Buffer
	if err := template.Must(render.Template("install.tmpl").Funcs(template.FuncMap{"take": take}).Parse(installText)).Execute(&install, nil); err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalStrict(install.Bytes(), &csv.Spec); err != nil {
		return nil, err
	}
	for _, object := range objects {
		if !slices.Contains([]string{"CustomResourceDefinition", "ClusterRole", "PriorityClass", "Service"}, object.GetKind()) {
			return nil, fmt.Errorf("config/olm has %s %s; teach hack/bundle where that goes", object.GetKind(), object.GetName())
		}
		object.SetNamespace("")
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(csv)
	delete(fields, "status")
	return append(objects, &unstructured.Unstructured{Object: fields}), err
}
