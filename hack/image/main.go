// Image makes Plimsoll's container image from static binaries named plimsoll-linux-ARCH, and
// pushes it or writes tarballs. It needs no container engine and pulls no base image.
package main

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// The same as in the Dockerfile.
const (
	entrypoint = "plimsoll"
	rootsFile  = "etc/ssl/certs/ca-certificates.crt"
	user       = "65532:65532"
)

func main() {
	log.SetFlags(0)
	tag := flag.String("tag", "", "the image's name")
	tarballs := flag.String("tarballs", "", "write plimsoll-image-ARCH.tar to this folder instead of pushing")
	flag.Parse()
	result, err := publish(context.Background(), *tag, *tarballs, flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
}

// publish returns where the image now is. With no binaries it only checks its arguments.
func publish(ctx context.Context, reference, tarballs string, binaries []string) (string, error) {
	tag, err := name.NewTag(reference, name.WithDefaultRegistry(""))
	switch host, _, _ := strings.Cut(reference, "/"); {
	case err != nil:
		return "", fmt.Errorf("IMG=%q: %w; write it like registry.example.com/plimsoll:v1", reference, err)
	// Pushing is hard to take back, so it never goes to a registry that nobody named.
	case tarballs == "" && (host == reference || !strings.ContainsAny(host, ".:")):
		return "", fmt.Errorf("IMG=%q names no registry to push to; write it like registry.example.com/plimsoll:v1, or use make image-tarballs", reference)
	case len(binaries) == 0:
		return "Building " + reference, nil
	}
	var index v1.ImageIndex = empty.Index
	for _, file := range binaries {
		architecture, isNamed := strings.CutPrefix(filepath.Base(file), "plimsoll-linux-")
		if !isNamed {
			return "", fmt.Errorf("%s is not named like plimsoll-linux-amd64", file)
		}
		image, err := newImage(file, architecture)
		if err == nil && tarballs != "" { // The format of docker load has no index.
			err = tarball.WriteToFile(filepath.Join(tarballs, "plimsoll-image-"+architecture+".tar"), tag, image)
		}
		if err != nil {
			return "", err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	if tarballs != "" {
		return filepath.Join(tarballs, "plimsoll-image-*.tar"), nil
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", fmt.Errorf("pushing %s, with the credentials of docker login or podman login: %w", tag, err)
	}
	digest, err := index.Digest()
	return fmt.Sprintf("%s@%s", tag, digest), err
}

// newImage has no timestamps in it, so the same binary always gives the same digest.
func newImage(file, architecture string) (v1.Image, error) {
	binary, err := os.ReadFile(file)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	files := fstest.MapFS{entrypoint: {Data: binary, Mode: 0o755}, rootsFile: {Data: roots(), Mode: 0o644}}
	if err := errors.Join(err, w.AddFS(files), w.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, layerErr := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS:           "linux",
		Architecture: architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{"/" + entrypoint},
			Labels:     map[string]string{"org.opencontainers.image.title": "plimsoll", "org.opencontainers.image.licenses": "Apache-2.0"},
		},
	})
	if err := errors.Join(layerErr, err); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// roots returns Mozilla's at the version that go.mod pins, not the builder's own, which may trust
// a company's proxy. Those that are trusted only in part are left out, as PEM cannot say so.
func roots() (certificates []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}
