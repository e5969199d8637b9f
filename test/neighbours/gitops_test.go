package neighbours

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// What the specs for Flux and Argo CD commit to their repositories.
const (
	gitOpsProfile = "from-git"
	validProfile  = `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: from-git}
spec:
  pluginConfig:
  - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}
`
	misspeltProfile = validProfile + "  - {name: ImageLocalty}\n"
	misspelling     = `did you mean "ImageLocality"`
)

// releasedImage runs the binary of the last release.
const releasedImage = "registry.example.com/plimsoll:released"

// startEmptyCluster starts a cluster with a node and without Plimsoll, and makes targets.
func startEmptyCluster(ctx context.Context, targets ...string) {
	GinkgoHelper()
	released, err := filepath.Abs("../../bin/released/plimsoll")
	Expect(err).NotTo(HaveOccurred())
	local.Start(ctx, cluster.Options{SkipInstall: true, Programs: map[string]string{releasedImage: released}})
	local.AddNodes(ctx, fixture.Node("worker"))
	output, err := exec.CommandContext(ctx, "make", append([]string{"-C", local.Root, "build"}, targets...)...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// gitOpsComponents returns the optional components' folders, from config/default.
// Monitoring needs other CRDs, and binding-guard would hide that the guard comes and goes with the profiles.
func gitOpsComponents() (folders []string) {
	GinkgoHelper()
	components, err := os.ReadDir(filepath.Join(local.Root, "config", "components"))
	Expect(err).NotTo(HaveOccurred())
	for _, component := range components {
		if !slices.Contains([]string{"monitoring", cluster.BindingGuard}, component.Name()) {
			folders = append(folders, "../components/"+component.Name())
		}
	}
	return folders
}

// expectGuardedScheduling also shows that the operator has made all of its own writes.
func expectGuardedScheduling(ctx context.Context) {
	GinkgoHelper()
	local.MustKubectl("wait", "schedulerprofile", gitOpsProfile, "--for=condition="+v1alpha1.ConditionBindingsGuarded, "--timeout=90s")
	Expect(local.Place(ctx, fixture.Pod(metav1.NamespaceDefault, "job-"+rand.String(5), gitOpsProfile))).To(Equal("worker"))
}

// turnOffWebhook makes the webhook for profiles unreachable for the rest of the spec.
func turnOffWebhook() {
	GinkgoHelper()
	setPath := func(path string) {
		local.MustKubectl("patch", "validatingwebhookconfiguration", "plimsoll-webhook", "--type=json",
			"--patch", `[{"op": "replace", "path": "/webhooks/0/clientConfig/service/path", "value": "`+path+`"}]`)
	}
	DeferCleanup(setPath, local.MustKubectl("get", "validatingwebhookconfiguration", "plimsoll-webhook", "--output=jsonpath={.webhooks[0].clientConfig.service.path}"))
	setPath("/nowhere")
}
