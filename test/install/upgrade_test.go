package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

// releasedConfig is the config/ of the commit in testdata/released/COMMIT.
const releasedConfig = "bin/released/config"

// installer installs, upgrades and uninstalls in one of the documented ways.
type installer struct {
	install, upgrade func(namespace string, withGuard bool)
	uninstall        func(namespace string)
}

// releasedPrograms runs the release's binary for its image.
func releasedPrograms() map[string]string {
	GinkgoHelper()
	Expect(run("make", releasedBinary)).Error().NotTo(HaveOccurred())
	binary, err := filepath.Abs(filepath.Join(root, releasedBinary))
	Expect(err).NotTo(HaveOccurred())
	return map[string]string{releasedImage: binary}
}

func skipWithoutRelease() {
	if _, err := os.Stat(filepath.Join(root, releasedBinary)); errors.Is(err, fs.ErrNotExist) {
		Skip("this checkout lacks the commit in testdata/released/COMMIT")
	}
}

// overlayWithGuard is the kustomization that the release's manual shows, on one of the two folders of configuration.
func overlayWithGuard(config, namespace, tag string, withGuard bool) string {
	GinkgoHelper()
	kustomization := fmt.Sprintf("namespace: %s\nimages: [{name: plimsoll, newName: %s, newTag: %s}]\nresources: [%%[1]s/default]\n", namespace, repository, tag)
	if withGuard {
		kustomization += "components: [%[1]s/components/binding-guard]\n"
	}
	return overlayOn(filepath.Join("..", config), kustomization)
}

func applyReleasedManifests(namespace string, withGuard bool) {
	GinkgoHelper()
	kubectl("apply", "--server-side", "--kustomize", overlayWithGuard(releasedConfig, namespace, "v0.1.0", withGuard))
}

// withKubectl is for a source such as "--kustomize=DIR".
func withKubectl(render func(namespace string, withGuard bool) string) installer {
	var source string
	return installer{
		install: applyReleasedManifests,
		upgrade: func(namespace string, withGuard bool) {
			source = render(namespace, withGuard)
			kubectl("apply", "--server-side", source)
		},
		uninstall: func(string) { kubectl("delete", source, "--selector", "!plimsoll.dev/keep") },
	}
}

var (
	withKustomize = withKubectl(func(namespace string, withGuard bool) string {
		return "--kustomize=" + overlayWithGuard("config", namespace, "v1", withGuard)
	})
	withInstallYAML = withKubectl(func(namespace string, withGuard bool) string {
		dist, components := GinkgoT().TempDir(), map[bool]string{true: "binding-guard"}
		Expect(run("make", dist+"/install.yaml", "DIST="+dist, "IMG="+image, "NAMESPACE="+namespace, "COMPONENTS="+components[withGuard])).Error().NotTo(HaveOccurred())
		return "--filename=" + dist + "/install.yaml"
	})
	withHelm = installer{
		install: func(namespace string, withGuard bool) {
			helmIn(namespace, "install", "plimsoll", releasedConfig+"/helm/plimsoll", "--create-namespace",
				"--set", fmt.Sprintf("image.repository=%s,image.tag=v0.1.0,bindingGuard.enabled=%t", repository, withGuard))
		},
		upgrade: func(namespace string, _ bool) {
			helmIn(namespace, "upgrade", "plimsoll", chart, "--reuse-values", "--set", "image.tag=v1")
		},
		uninstall: func(namespace string) { helmIn(namespace, "uninstall", "plimsoll") },
	}
)

func upgradeSpecs() {
	DescribeTable("keeps its profile, binds the pods that arrive meanwhile, is guarded afterwards, and leaves only the namespace when it is uninstalled", func(ctx context.Context, with installer, withGuard bool) {
		skipWithoutRelease()
		namespace := "upgraded-" + rand.String(5)
		DeferCleanup(func(ctx context.Context) {
			clearInstallation(ctx, namespace)
			kubectl("delete", "crds", "--selector", ours)
		})
		with.install(namespace, withGuard)
		kubectl("wait", "crds", "--selector", ours, "--for=condition=Established")
		kubectl("create", "secret", "generic", "users-own", "--namespace", namespace)
		kubectl("apply", "--filename", filepath.Join(releasedConfig, "samples", sample+".yaml"))
		awaitReady(ctx, sample)
		kubectl("wait", "schedulerprofile", sample, fmt.Sprintf("--for=condition=%s=%t", v1alpha1.ConditionBindingsGuarded, withGuard), "--timeout=90s")

		stored := func() string {
			return kubectl("get", "schedulerprofile", sample, "--output=jsonpath={.metadata.uid} {.metadata.generation} {.spec}")
		}
		before, pods := stored(), streamPods(ctx)
		with.upgrade(namespace, withGuard)
		awaitPodsOn(ctx, namespace, image)
		pods.expectAllBoundOnce(ctx)
		Expect(stored()).To(Equal(before))
		Expect(kubectl("get", "validatingwebhookconfiguration", "plimsoll-guard", "--output=yaml")).NotTo(ContainSubstring("startsWith"), "the release exempted pods by name")
		kubectl("delete", "--ignore-not-found", "--namespace", namespace, "clusterrole,clusterrolebinding,role,rolebinding", "plimsoll-guard-operator") // As CHANGELOG.md says.

		// The garbage collector may not know profiles yet. The guard is left to it, to show that its objects have owners.
		kubectl("scale", "deployment", "plimsoll-operator", "--replicas=0", "--namespace", namespace)
		kubectl("wait", "pods", "--for=delete", "--selector", "app.kubernetes.io/component=operator", "--namespace", namespace)
		kubectl("delete", "schedulerprofiles", "--all")
		with.uninstall(namespace)
		Eventually(ctx, func() string {
			return kubectl("get", clusterScopedKinds, "--selector", ours, "--output=name") +
				kubectl("get", "secrets,services,deployments", "--namespace", namespace, "--selector", "!"+v1alpha1.ProfileLabel, "--output=name")
		}).Should(Equal("secret/users-own\n"))
		Expect(kubectl("get", "namespace", namespace)).To(ContainSubstring("Active"))
	},
		Entry("with kustomize", withKustomize, false),
		Entry("with kustomize and the guard", withKustomize, true),
		Entry("with install.yaml", withInstallYAML, false),
		Entry("with install.yaml and the guard", withInstallYAML, true),
		Entry("with Helm", withHelm, false),
		Entry("with Helm and the guard", withHelm, true))
}

// expectConflictToBeRefused does not rely on BindingsGuarded, which an earlier operator may have written.
func expectConflictToBeRefused(ctx context.Context) {
	GinkgoHelper()
	pod := fixture.Pod(metav1.NamespaceDefault, "huge-"+rand.String(5), "no-scheduler", fixture.Request("cpu", "1000"))
	Expect(local.Client.Create(ctx, pod)).To(Succeed())
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: "worker"}}
	Eventually(ctx, local.Clientset.CoreV1().Pods(pod.Namespace).Bind).WithArguments(binding, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}).
		Should(MatchError(HaveSuffix("node worker has insufficient cpu; the scheduler will try again")))
	Expect(local.Client.Delete(ctx, pod)).To(Succeed())
}
