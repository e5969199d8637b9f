// Manifests writes Plimsoll's objects to the folder that its argument names, for hack/deploy.sh. Each object gets
// a file ORDER_KIND_NAME.yaml. Errors call the flags by their make variables.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

func main() {
	log.SetFlags(0)
	var variables render.Variables
	variables.AddFlags()
	flag.Parse()
	objects, err := render.Build("default", variables)
	for i, object := range objects {
		text, encodeErr := yaml.Marshal(object)
		file := filepath.Join(flag.Arg(0), fmt.Sprintf("%03d_%s_%s.yaml", i, object.GetKind(), object.GetName()))
		err = errors.Join(err, encodeErr, os.WriteFile(file, append([]byte("---\n"), text...), 0o600))
	}
	if err != nil {
		log.Fatal(err)
	}
}
