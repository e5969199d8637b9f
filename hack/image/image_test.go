package main

import (
	"archive/tar"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"
)

// newTag returns the name of an image in a new registry.
func newTag(t *testing.T) name.Reference {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir()) // Keeps the developer's credential helpers out of it.
	tag, err := name.NewTag(server.Listener.Addr().String() + "/plimsoll:test")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return tag
}

// unpack returns a folder with an image's files.
func unpack(t *testing.T, image v1.Image) string {
	g, root := NewWithT(t), t.TempDir()
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		g.Expect(err).NotTo(HaveOccurred())
		path, info := filepath.Join(root, header.Name), header.FileInfo()
		g.Expect(info.Mode().Perm()&0o006).To(BeEquivalentTo(0o004), "any user may read %s, and none may write it", header.Name)
		if info.IsDir() {
			g.Expect(os.Mkdir(path, 0o700)).To(Succeed())
			continue
		}
		content, err := io.ReadAll(archive)
		g.Expect(errors.Join(err, os.WriteFile(path, content, info.Mode()))).To(Succeed())
	}
}

// program stands in for a cross build, which would compile Kubernetes again.
func program(t *testing.T, architecture string) string {
	file := filepath.Join(t.TempDir(), "plimsoll-linux-"+architecture)
	NewWithT(t).Expect(os.WriteFile(file, []byte(architecture), 0o600)).To(Succeed())
	return file
}

func TestPushedImageRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the image's program is for Linux")
	}
	g, tag := NewWithT(t), newTag(t)
	output, err := exec.Command("make", "-C", "../..", "image", "IMG="+tag.String(), "ARCHES="+runtime.GOARCH,
		"VERSION=v1.2.3", "DIST="+t.TempDir()).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)

	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	g.Expect(err).NotTo(HaveOccurred())
	config, err := image.ConfigFile()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Config.User).To(Equal("65532:65532"))

	root := unpack(t, image)
	g.Expect(cert.CertsFromFile(filepath.Join(root, rootsFile))).To(ContainElement(HaveField("Subject.CommonName", "ISRG Root X1")))
	cmd := exec.Command(filepath.Join(root, config.Config.Entrypoint[0]), "version")
	cmd.Dir, cmd.Env = root, []string{}
	g.Expect(cmd.CombinedOutput()).To(HavePrefix("plimsoll v1.2.3 "))
}

func TestEachPlatformGetsItsOwnBinary(t *testing.T) {
	g, tag, tarballs := NewWithT(t), newTag(t), t.TempDir()
	binaries := map[string]string{"amd64": program(t, "amd64"), "arm64": program(t, "arm64")}
	both := []string{binaries["amd64"], binaries["arm64"]}
	pushed, err := publish(t.Context(), tag.String(), "", both)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(publish(t.Context(), tag.String(), "", both)).To(Equal(pushed), "the digest of a second build")
	g.Expect(publish(t.Context(), "plimsoll:latest", tarballs, both)).Error().NotTo(HaveOccurred())

	byDigest, err := name.NewDigest(pushed)
	g.Expect(err).NotTo(HaveOccurred())
	index, err := remote.Index(byDigest)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Index(index)).To(Succeed())

	for architecture, file := range binaries {
		want, err := os.ReadFile(file)
		pulled, pullErr := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
		loaded, loadErr := tarball.ImageFromPath(filepath.Join(tarballs, "plimsoll-image-"+architecture+".tar"), nil)
		g.Expect(errors.Join(err, pullErr, loadErr)).To(Succeed())
		for _, image := range []v1.Image{pulled, loaded} {
			g.Expect(image.ConfigFile()).To(HaveField("Architecture", architecture))
			g.Expect(os.ReadFile(filepath.Join(unpack(t, image), entrypoint))).To(Equal(want))
		}
	}
}

func TestRefusals(t *testing.T) {
	tag := newTag(t).String()
	for want, args := range map[string][]string{
		`IMG="plimsoll:latest" names no registry`: {"plimsoll:latest"},
		`IMG="team/plimsoll" names no registry`:   {"team/plimsoll"},
		"write it like":                           {strings.ToUpper(tag)},
		"is not named like plimsoll-linux-amd64":  {tag, "main.go"},
	} {
		_, err := publish(t.Context(), args[0], "", args[1:])
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
