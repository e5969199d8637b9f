// Bundle writes the OLM bundle and its file-based catalog from config/olm.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/distribution/reference"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/hack/internal/render"
	"plimsoll.dev/plimsoll/internal/version"
)

const (
	packageName = "plimsoll"
	header      = "# Code generated from config/ by make bundle. DO NOT EDIT.\n"
)

// base has the files that are the same in every release.
//
//go:embed all:base
var base embed.FS

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the bundle's version; internal/version/VERSION has the default")
	r.AddFlags()
	flag.StringVar(&r.bundleImage, "bundle-image", "", "where the catalog looks for the bundle; the default is beside Plimsoll's image")
	flag.Func("arches", "the image's architectures; the default is amd64 and arm64", render.Words(&r.arches))
	out := flag.String("out", ".", "the folder that receives bundle/ and catalog/")
	flag.Parse()
	if err := generate(r, *out); err != nil {
		log.Fatal(err)
	}
}

// generate writes bundle/ and catalog/ in a folder.
func generate(r release, out string) error {
	r.Image, r.version = cmp.Or(r.Image, render.Image), cmp.Or(r.version, version.Release())
	if len(r.arches) == 0 {
		r.arches = []string{"amd64", "arm64"}
	}
	if err := r.check(); err != nil {
		return err
	}
	csv, err := describe(r)
	if err != nil {
		return err
	}
	objects, err := manifestsOf(csv, r)
	if err != nil {
		return err
	}
	image, err := reference.ParseNormalizedNamed(r.Image)
	if err != nil {
		return err
	}
	bundleImage := cmp.Or(r.bundleImage, reference.FamiliarName(image)+"-bundle:v"+csv.Spec.Version.String())
	catalog, err := newCatalog(csv, bundleImage)
	if err := errors.Join(render.CheckImage("BUNDLE_IMG", bundleImage), err); err != nil {
		return err
	}

	errs := []error{os.RemoveAll(filepath.Join(out, "bundle", "manifests"))}
	write := func(name, text string) {
		file := filepath.Join(out, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(header+text), 0o644))
	}
	write("catalog/plimsoll/catalog.yaml", catalog)
	for _, name := range []string{"bundle/Dockerfile", "bundle/metadata/annotations.yaml", "catalog/Dockerfile", "catalog/.indexignore"} {
		text, err := base.ReadFile("base/" + name)
		errs = append(errs, err)
		write(name, string(text))
	}
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		errs = append(errs, err)
		name := strings.Replace(object.GetName(), csv.Name, packageName, 1)
		write("bundle/manifests/"+name+"."+strings.ToLower(object.GetKind())+".yaml", string(text))
	}
	return errors.Join(errs...)
}
