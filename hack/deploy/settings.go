package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

// settings are how an installation differs from config/default. Errors call them by their make variables.
type settings struct {
	image, namespace        string
	components, pullSecrets []string
}

func (s settings) check() error {
	known, err := render.Components()
	errs := []error{err, render.CheckImage("IMG", cmp.Or(s.image, render.Image)), render.CheckPullSecrets(s.pullSecrets)}
	for _, problem := range validation.IsDNS1123Label(cmp.Or(s.namespace, render.Namespace)) {
		errs = append(errs, fmt.Errorf("NAMESPACE=%q: %s", s.namespace, problem))
	}
	for _, component := range s.components {
		if !slices.Contains(known, component) {
			errs = append(errs, fmt.Errorf("COMPONENTS: there is no %q; choose from %s", component, strings.Join(known, ", ")))
		}
	}
	return errors.Join(errs...)
}

func (s settings) objects() ([]*unstructured.Unstructured, error) {
	overrides := map[string]string{render.Image: cmp.Or(s.image, render.Image), render.Namespace: cmp.Or(s.namespace, render.Namespace)}
	objects, err := render.Build("default", overrides, slices.Compact(slices.Sorted(slices.Values(s.components)))...)
	if err != nil {
		return nil, err
	}
	// These exist in every cluster, and our Pod Security label would keep the pods of others out of them.
	if s.namespace == metav1.NamespaceDefault || s.namespace == metav1.NamespaceSystem {
		objects = slices.DeleteFunc(objects, isNamespace)
	}
	var secrets []any
	for _, name := range s.pullSecrets {
		secrets = append(secrets, map[string]any{"name": name})
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && len(secrets) > 0 {
			if err := unstructured.SetNestedSlice(object.Object, secrets, "spec", "template", "spec", "imagePullSecrets"); err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}
