package install

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	// releasedImage runs the binary of the commit in testdata/released/COMMIT.
	releasedImage  = repository + ":v0.1.0"
	releasedBinary = "bin/released/plimsoll"
	// releasedProfiles has that commit's samples as a cluster stored them.
	releasedProfiles = "test/install/testdata/released/profiles.json"
)

// storedProfile is what an upgrade must leave alone. Today's types would hide a field that has been dropped.
// Messages are left out, as their wording may change.
type storedProfile struct {
	Metadata struct {
		Name       string `json:"name"`
		Generation int64  `json:"generation"`
	} `json:"metadata"`
	Spec   json.RawMessage `json:"spec"`
	Status struct {
		ObservedGeneration int64                                 `json:"observedGeneration"`
		Revision           string                                `json:"revision"`
		KubeVersion        string                                `json:"kubeVersion"`
		LastValidSpec      json.RawMessage                       `json:"lastValidSpec"`
		EffectivePlugins   map[string][]v1alpha1.EffectivePlugin `json:"effectivePlugins"`
		Summary            struct {
			Replicas     string `json:"replicas"`
			ScorePlugins string `json:"scorePlugins"`
		} `json:"summary"`
		Conditions []storedCondition `json:"conditions"`
		Warnings   []storedWarning   `json:"warnings"`
	} `json:"status"`
}

// expectToKeep allows more conditions and warnings than the release had.
func (p storedProfile) expectToKeep(g Gomega, released storedProfile) {
	for _, condition := range released.Status.Conditions {
		if condition.Type == v1alpha1.ConditionLoadMetricsAvailable {
			condition.Reason = "SourceFailed" // The release's cluster had a metrics-server, and this one has none.
		}
		g.Expect(p.Status.Conditions).To(ContainElement(condition), p.Metadata.Name)
	}
	g.Expect(p.Status.Warnings).To(ContainElements(released.Status.Warnings), p.Metadata.Name)
	p.Status.Conditions, p.Status.Warnings = released.Status.Conditions, released.Status.Warnings
	g.Expect(p).To(BeComparableTo(released))
}

// upgraded returns a released profile as today's operator reports it. Three of them pack, and leave ImageLocality to the defaults.
func (p storedProfile) upgraded(g Gomega, revision string) storedProfile {
	if !slices.Contains([]string{"bin-packing", "gpu-packing", "scheduler-plugins"}, p.Metadata.Name) {
		return p
	}
	status := &p.Status
	g.Expect(revision).NotTo(BeElementOf("", status.Revision), p.Metadata.Name)
	status.Revision, status.EffectivePlugins = revision, maps.Clone(status.EffectivePlugins)
	status.EffectivePlugins["score"] = slices.DeleteFunc(slices.Clone(status.EffectivePlugins["score"]), func(e v1alpha1.EffectivePlugin) bool { return e.Name == "ImageLocality" })
	status.Summary.ScorePlugins = strings.Replace(status.Summary.ScorePlugins, ",ImageLocality:1", "", 1)
	status.Warnings = slices.DeleteFunc(slices.Clone(status.Warnings), func(w storedWarning) bool { return w.Reason == v1alpha1.WarningOpposingScorers })
	return p
}

type storedWarning struct {
	Field  string                 `json:"field"`
	Reason v1alpha1.WarningReason `json:"reason"`
}

type storedCondition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason"`
}

type storedProfiles struct {
	Items []storedProfile `json:"items"`
}

// releasedBundle returns a folder with the release's bundle/ and catalog/, for releasedImage.
func releasedBundle() string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for _, name := range []string{"bundle", "catalog"} {
		Expect(os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, filepath.Dir(releasedBinary), name)))).To(Succeed())
	}
	for _, file := range []string{"bundle/manifests/plimsoll.clusterserviceversion.yaml", "catalog/plimsoll/catalog.yaml"} {
		text, err := os.ReadFile(filepath.Join(dir, file))
		Expect(err).NotTo(HaveOccurred())
		images := strings.NewReplacer("plimsoll:latest", releasedImage, "plimsoll-bundle:", repository+"-bundle:")
		Expect(os.WriteFile(filepath.Join(dir, file), []byte(images.Replace(string(text))), 0o600)).To(Succeed())
	}
	return dir
}

// createReleasedProfiles returns how many it has created. The API server drops their status.
func createReleasedProfiles(ctx context.Context) int {
	GinkgoHelper()
	list, err := readYAML[unstructured.UnstructuredList](releasedProfiles)
	Expect(err).NotTo(HaveOccurred())
	for _, profile := range list.Items {
		profile.SetResourceVersion("")
		Expect(local.Client.Create(ctx, &profile)).To(Succeed())
	}
	return len(list.Items)
}

// awaitReleasedProfiles waits until the cluster's profiles are as the release stored them, but for the defaults that an upgrade changes.
func awaitReleasedProfiles(ctx context.Context) {
	GinkgoHelper()
	want, err := readYAML[storedProfiles](releasedProfiles)
	Expect(err).NotTo(HaveOccurred())
	Eventually(ctx, func(g Gomega) {
		var got storedProfiles
		list, err := local.Clientset.CoreV1().RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String(), "schedulerprofiles").DoRaw(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(yaml.Unmarshal(list, &got)).To(Succeed())
		g.Expect(got.Items).To(HaveLen(len(want.Items)))
		pods, err := plimsollPods(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		isRelease := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image == releasedImage })
		for i, profile := range got.Items {
			released := want.Items[i]
			if !isRelease {
				released = released.upgraded(g, profile.Status.Revision)
			}
			profile.expectToKeep(g, released)
		}
	}).WithPolling(time.Second).WithTimeout(rolloutTimeout).Should(Succeed())
}
