package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"

	"plimsoll.dev/plimsoll/hack/internal/render"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/internal/version"
)

func TestShippedBundlePassesOLMsValidators(t *testing.T) {
	g := NewWithT(t)
	bundle, err := manifests.GetBundleFromDir("../../bundle")
	g.Expect(err).NotTo(HaveOccurred())

	// Not AllValidators, of which one pulls images.
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.ObjectValidator, validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator, validation.GoodPracticesValidator, validation.AlphaDeprecatedAPIsValidator)
	target := map[string]string{"k8s-version": kubeversion.Embedded().String()}
	results := validators.Validate(append(bundle.ObjectsToValidate(), target)...)
	g.Expect(results).NotTo(BeEmpty())
	for _, result := range results {
		g.Expect(result.Errors).To(BeEmpty())
		g.Expect(result.Warnings).To(BeEmpty())
	}
	g.Expect(bundle.CSV.Spec.MinKubeVersion).To(Equal(kubeversion.Oldest().String() + ".0"))
	g.Expect(bundle.CSV.Spec.Version.String()).To(Equal(version.Release()))
}

func TestReleaseReachesEveryFile(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	t.Chdir("../..")
	image := "registry.example:5000/plimsoll@sha256:" + strings.Repeat("a", 64)
	g.Expect(generate(release{version: "v1.2.3", Variables: render.Variables{Image: image, PullSecrets: []string{"registry", "mirror"}}, arches: []string{"s390x"}}, out)).To(Succeed())

	bundle, err := manifests.GetBundleFromDir(filepath.Join(out, "bundle"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(bundle.CSV.Name).To(Equal("plimsoll.v1.2.3"))
	g.Expect(bundle.CSV.Spec.RelatedImages).To(ConsistOf(HaveField("Image", image)))
	g.Expect(bundle.CSV.Labels).To(And(HaveKey("operatorframework.io/arch.s390x"), Not(HaveKey("operatorframework.io/arch.amd64"))))
	pod := bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec
	g.Expect(pod.ImagePullSecrets).To(HaveExactElements(HaveField("Name", "registry"), HaveField("Name", "mirror")))
	container := pod.Containers[0]
	g.Expect(container.Image).To(Equal(image))
	g.Expect(container.Env).To(ContainElement(And(HaveField("Name", "RELATED_IMAGE_SCHEDULER"), HaveField("Value", image))))

	g.Expect(os.ReadFile(filepath.Join(out, "catalog", "plimsoll", "catalog.yaml"))).To(And(
		ContainSubstring("\nimage: registry.example:5000/plimsoll-bundle:v1.2.3\n"),
		ContainSubstring("- name: plimsoll.v1.2.3\n  skipRange: <1.2.3\n"),
		Not(ContainSubstring("plimsoll:latest"))))
}

func TestCatalogImageHasTheTestedOPM(t *testing.T) {
	g := NewWithT(t)
	dockerfile, err := base.ReadFile("base/catalog/Dockerfile")
	g.Expect(err).NotTo(HaveOccurred())
	_, tag, _ := strings.Cut(string(dockerfile), "/opm:")
	g.Expect(os.ReadFile("../olm/go.mod")).To(ContainSubstring("/operator-registry " + strings.Fields(tag)[0] + "\n"))
}

func TestBadReleaseWritesNothing(t *testing.T) {
	t.Chdir("../..")
	for want, r := range map[string]release{
		`VERSION="next"`:      {version: "next"},
		`VERSION="1.0.0-RC1"`: {version: "1.0.0-RC1"},
		`VERSION="1.0.0+1"`:   {version: "1.0.0+1"},
		`IMG="a b"`:           {Variables: render.Variables{Image: "a b"}},
		`BUNDLE_IMG="a:b:"`:   {bundleImage: "a:b:"},

		`PULL_SECRETS: "Big"`:                                                 {Variables: render.Variables{PullSecrets: []string{"registry", "Big"}}},
		`ARCHES: "linux/amd64" is not an architecture`:                        {arches: []string{"linux/amd64"}},
		`NAMESPACE="scheduling": OLM installs a bundle in its Subscription's`: {Variables: render.Variables{Namespace: "scheduling"}},
		`COMPONENTS="routing": a bundle cannot hold components`:               {Variables: render.Variables{Components: []string{"routing"}}},
	} {
		g, out := NewWithT(t), t.TempDir()
		g.Expect(generate(r, out)).To(MatchError(HavePrefix(want)))
		g.Expect(os.ReadDir(out)).To(BeEmpty())
	}
}
