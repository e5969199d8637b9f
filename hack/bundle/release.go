package main

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

// release is what differs from one bundle to the next. An empty field has its default.
// Errors call the fields by their make variables.
type release struct {
	render.Variables
	version, bundleImage string
	arches               []string
}

func (r release) check() error {
	var errs []error
	for _, arch := range r.arches {
		if len(validation.IsDNS1123Label(arch)) > 0 {
			errs = append(errs, fmt.Errorf("ARCHES: %q is not an architecture; write it like amd64", arch))
		}
	}
	if r.Namespace != "" {
		errs = append(errs, fmt.Errorf("NAMESPACE=%q: OLM installs a bundle in its Subscription's namespace; "+
			"leave NAMESPACE out, and change the namespace in config/olm/samples", r.Namespace))
	}
	if len(r.Components) > 0 {
		errs = append(errs, fmt.Errorf("COMPONENTS=%q: a bundle cannot hold components; "+
			"leave COMPONENTS out, and apply them beside the bundle as docs/start/install.md shows", strings.Join(r.Components, " ")))
	}
	return errors.Join(errs...)
}
