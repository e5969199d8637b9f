package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

func read(g Gomega, path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	g.Expect(err).NotTo(HaveOccurred())
	return content
}

func TestSchemaAcceptsTheSamplesAndRefusesMistakes(t *testing.T) {
	g, out := NewWithT(t), &folder{path: t.TempDir()}
	g.Expect(writeSchema(out)).To(Succeed())
	var schema spec.Schema
	g.Expect(json.Unmarshal(read(g, out.path, "schedulerprofile_v1alpha1.json"), &schema)).To(Succeed())
	check := func(text []byte) error {
		var profile map[string]any
		g.Expect(yaml.Unmarshal(text, &profile)).To(Succeed())
		return validate.AgainstSchema(&schema, profile, strfmt.Default)
	}

	samples, err := filepath.Glob("../../config/samples/*.yaml")
	g.Expect(samples, err).NotTo(BeEmpty())
	for _, sample := range samples {
		g.Expect(check(read(g, sample))).To(Succeed(), sample)
	}
	for text, want := range map[string]string{
		"specs: {}": "specs in body is a forbidden property",
		"spec: {pluginConfig: [{name: a, arg: {}}]}": "spec.pluginConfig[0].arg in body is a forbidden property",
		"spec: {percentageOfNodesToScore: -1}":       "greater than or equal to 0",
	} {
		g.Expect(check([]byte(text))).To(MatchError(ContainSubstring(want)))
	}
}

func TestKrewManifestListsAnArchiveOfEachBinary(t *testing.T) {
	t.Chdir("../..")
	g, out := NewWithT(t), &folder{path: t.TempDir()}
	binaries := []string{filepath.Join(out.path, "plimsoll-darwin-arm64"), filepath.Join(out.path, "plimsoll-windows-amd64.exe")}
	for _, binary := range binaries {
		g.Expect(os.WriteFile(binary, []byte(binary), 0o600)).To(Succeed())
	}
	g.Expect(writePlugin(out, "1.2.3", "https://git.example.com/plimsoll/", binaries)).To(Succeed())

	var manifest struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
				URI, SHA256, Bin string
			}
		}
	}
	g.Expect(yaml.Unmarshal(read(g, out.path, "plimsoll.yaml"), &manifest)).To(Succeed())
	g.Expect(manifest.Spec.Version).To(Equal("v1.2.3"))
	g.Expect(manifest.Spec.Platforms).To(HaveExactElements(HaveField("Bin", "plimsoll"), HaveField("Bin", "plimsoll.exe")))
	for _, platform := range manifest.Spec.Platforms {
		name := fmt.Sprintf("plimsoll-%s-%s.tar.gz", platform.Selector.MatchLabels.OS, platform.Selector.MatchLabels.Arch)
		g.Expect(platform.URI).To(Equal("https://git.example.com/plimsoll/releases/download/v1.2.3/" + name))
		content := read(g, out.path, name)
		g.Expect(platform.SHA256).To(Equal(fmt.Sprintf("%x", sha256.Sum256(content))))

		uncompressed, err := gzip.NewReader(bytes.NewReader(content))
		g.Expect(err).NotTo(HaveOccurred())
		files := tar.NewReader(uncompressed)
		g.Expect(files.Next()).To(HaveField("Name", "LICENSE"))
		g.Expect(files.Next()).To(And(HaveField("Name", platform.Bin), HaveField("Mode", int64(0o755))))
	}
}

func TestVersionThatKrewRefusesGetsNoManifest(t *testing.T) {
	g, out := NewWithT(t), &folder{path: t.TempDir()}
	g.Expect(writePlugin(out, "nightly", "", []string{"plimsoll-linux-amd64"})).To(Succeed())
	g.Expect(os.ReadDir(out.path)).To(BeEmpty())
}
