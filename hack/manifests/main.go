// Manifests writes Plimsoll's objects to the folder that its argument names, for hack/deploy.sh. Each object gets
// a file ORDER_KIND_NAME.yaml. Errors call the flags by their make variables.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

func main() {
	log.SetFlags(0)
	var components, pullSecrets []string
	image := flag.String("image", "", "Plimsoll's image")
	namespace := flag.String("namespace", "", "the operator's namespace")
	flag.Func("components", "folders of config/components to add", render.Words(&components))
	flag.Func("pull-secrets", "Secrets to pull the image with", render.Words(&pullSecrets))
	flag.Parse()
	if err := write(flag.Arg(0), cmp.Or(*image, render.Image), cmp.Or(*namespace, render.Namespace), components, pullSecrets); err != nil {
		log.Fatal(err)
	}
}

func write(dir, image, namespace string, components, pullSecrets []string) error {
	known, err := render.Components()
	errs := []error{err, render.CheckImage("IMG", image), render.CheckPullSecrets(pullSecrets)}
	for _, problem := range validation.IsDNS1123Label(namespace) {
		errs = append(errs, fmt.Errorf("NAMESPACE=%q: %s", namespace, problem))
	}
	for _, component := range components {
		if !slices.Contains(known, component) {
			errs = append(errs, fmt.Errorf("COMPONENTS: there is no %q; choose from %s", component, strings.Join(known, ", ")))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}

	slices.Sort(components)
	objects, err := render.Build("default", map[string]string{render.Image: image, render.Namespace: namespace}, slices.Compact(components)...)
	if err != nil {
		return err
	}
	var secrets []any
	for _, name := range pullSecrets {
		secrets = append(secrets, map[string]any{"name": name})
	}
	for i, object := range objects {
		if object.GetKind() == "Deployment" && len(secrets) > 0 {
			errs = append(errs, unstructured.SetNestedSlice(object.Object, secrets, "spec", "template", "spec", "imagePullSecrets"))
		}
		text, err := yaml.Marshal(object)
		file := filepath.Join(dir, fmt.Sprintf("%03d_%s_%s.yaml", i, object.GetKind(), object.GetName()))
		errs = append(errs, err, os.WriteFile(file, append([]byte("---\n"), text...), 0o600))
	}
	return errors.Join(errs...)
}
