package render

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Variables are the make variables that change what config/ says. An empty one has its default.
type Variables struct {
	Image, Namespace        string
	Components, PullSecrets []string
}

// AddFlags gives the program a flag for each variable.
func (v *Variables) AddFlags() {
	flag.StringVar(&v.Image, "image", "", "Plimsoll's image")
	flag.StringVar(&v.Namespace, "namespace", "", "the operator's namespace")
	flag.Func("components", "folders of config/components to add", Words(&v.Components))
	flag.Func("pull-secrets", "Secrets to pull the image with", Words(&v.PullSecrets))
}

// Words returns a flag.Func for a make variable that lists names, with spaces or commas between them.
func Words(list *[]string) func(string) error {
	return func(text string) error {
		*list = strings.Fields(strings.ReplaceAll(text, ",", " "))
		return nil
	}
}

func (v Variables) check() error {
	folders, err := os.ReadDir("config/components")
	errs := []error{err, CheckImage("IMG", cmp.Or(v.Image, Image))}
	for _, name := range v.PullSecrets {
		for _, problem := range validation.IsDNS1123Subdomain(name) {
			errs = append(errs, fmt.Errorf("PULL_SECRETS: %q: %s", name, problem))
		}
	}
	for _, problem := range validation.IsDNS1123Label(cmp.Or(v.Namespace, Namespace)) {
		errs = append(errs, fmt.Errorf("NAMESPACE=%q: %s", v.Namespace, problem))
	}
	var known []string
	for _, folder := range folders {
		known = append(known, folder.Name())
	}
	for _, component := range v.Components {
		if !slices.Contains(known, component) {
			errs = append(errs, fmt.Errorf("COMPONENTS: there is no %q; choose from %s", component, strings.Join(known, ", ")))
		}
	}
	return errors.Join(errs...)
}

// CheckImage refuses what a kubelet would. The error names the make variable that held the image.
func CheckImage(variable, image string) error {
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("%s=%q: %w; write it like registry.example.com/plimsoll:v1", variable, image, err)
	}
	return nil
}
