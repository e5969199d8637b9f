package install

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/internal/version"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/cluster/process"
	"plimsoll.dev/plimsoll/test/fixture"
)

// rolloutTimeout allows for the released profiles' fourteen schedulers, which all start at once.
const rolloutTimeout = 3 * time.Minute

const subscriptionConfig = `{"spec": {"config": {
	"annotations": {"example.com/from": "config"},
	"env": [
		{"name": "SCHEDULER_DEFAULTS", "value": "podLabels: {example.com/from: defaults}"},
		{"name": "NO_PROXY", "value": ".cluster.local"}
	]
}}}`

// These specs have a cluster of their own, like the one that stored the released profiles. OLM's CRDs stay out of the suite's.
var _ = Describe("Plimsoll under OLM", Ordered, func() {
	const namespace = cluster.Namespace
	var (
		operators     *process.Process
		objectsBefore sets.Set[string]
		schedulerPods int
		pullSecret    = corev1.LocalObjectReference{Name: "registry"}
	)
	inNamespace := func(args ...string) string {
		GinkgoHelper()
		return kubectl(append(args, "--namespace", namespace)...)
	}
	approve := func(ctx context.Context, version string) {
		GinkgoHelper()
		runOLMManual("### Approve the InstallPlan")
		Eventually(ctx, csvPhases).WithPolling(time.Second).WithTimeout(rolloutTimeout).
			Should(And(HaveLen(1), HaveKeyWithValue(version, BeEquivalentTo("Succeeded"))))
		inNamespace("wait", "subscription/plimsoll", "--for=jsonpath={.status.state}=AtLatestKnown", "--timeout=90s")
	}
	// install takes a catalog's bundle from the unpack Job to a running operator.
	install := func(ctx context.Context, dir, version string) {
		GinkgoHelper()
		Expect(unpackBundle(ctx, repository+"-bundle:v"+version, dir).Spec.ImagePullSecrets).To(ConsistOf(pullSecret))
		approve(ctx, version)
	}

	BeforeAll(func(ctx context.Context) {
		Expect(run("make", "olm-programs")).Error().NotTo(HaveOccurred())
		skipWithoutRelease()
		own, err := cluster.Start(ctx, cluster.Options{SkipInstall: true, Programs: releasedPrograms(), Progress: GinkgoWriter})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(own.Stop)
		shared := local
		local = own
		DeferCleanup(func() { local = shared })

		Expect(local.Client.Create(ctx, fixture.Node("worker", fixture.Capacity(corev1.ResourcePods, "10000")))).To(Succeed())
		operators = startOLM(ctx)
		objectsBefore = allObjects()
	})
	JustAfterEach(func() {
		if CurrentSpecReport().Failed() && operators != nil {
			GinkgoWriter.Println(inNamespace("get", "subscriptions", "--output=yaml"), inNamespace("get", "installplans,clusterserviceversions"), operators.Tail(40))
		}
	})

	It("is installed from the released bundle by the sample Subscription", func(ctx context.Context) {
		kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
		kubectl("apply", "--dry-run=server", "--validate=strict", "--filename=config/olm/samples")
		dir := releasedBundle()
		applySamples(ctx, serveCatalog(ctx, dir), pullSecret.Name)
		inNamespace("patch", "subscription", "plimsoll", "--type=merge", "--patch", subscriptionConfig)
		install(ctx, dir, "0.1.0")

		schedulerPods = 2 * createReleasedProfiles(ctx)
		awaitReleasedProfiles(ctx)
		Expect(plimsollPods(ctx)).To(And(HaveLen(1+schedulerPods), HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", releasedImage))))))

		By("adding the binding guard beside the bundle, as that release's manual says")
		kubectl("apply", "--server-side", "--kustomize", overlayOn("../"+releasedConfig+"/olm/binding-guard",
			"resources: [%s]\nimages: [{name: plimsoll, newName: "+repository+", newTag: v0.1.0}]"))
		awaitGuarded()
	})

	It("is upgraded while it binds pods, keeps its profiles, and gets the bundle's pull secrets", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		Expect(run("make", "bundle", "IMG="+image, "PULL_SECRETS="+pullSecret.Name, "BUNDLE_DIR="+dir)).Error().NotTo(HaveOccurred())
		inNamespace("patch", "serviceaccount", "plimsoll-operator", "--patch", `{"imagePullSecrets": [{"name": "by-hand"}]}`)
		pods := streamPods(ctx)
		pods.expectMoreBindings(ctx)

		inNamespace("patch", "catalogsource", "plimsoll", "--type=merge", "--patch", fmt.Sprintf(`{"spec": {"address": %q}}`, serveCatalog(ctx, dir)))
		install(ctx, dir, version.Release())
		pods.expectMoreBindings(ctx)
		Eventually(ctx, plimsollPods).WithPolling(time.Second).WithTimeout(rolloutTimeout).Should(And(HaveLen(3+schedulerPods), HaveEach(And(
			HaveField("Spec.Containers", ConsistOf(HaveField("Image", image))),
			HaveField("Spec.ImagePullSecrets", ConsistOf(pullSecret))))))
		pods.expectMoreBindings(ctx)
		expectConflictToBeRefused(ctx)
		inNamespace("delete", "clusterrole,clusterrolebinding,role,rolebinding", "--selector=app.kubernetes.io/component=guard") // As CHANGELOG.md says.

		awaitReleasedProfiles(ctx)
		Expect(inNamespace("auth", "can-i", "create", "schedulercheckpoints.plimsoll.dev", "--as=system:serviceaccount:"+namespace+":plimsoll-scheduler")).To(Equal("yes\n"))
		Expect(inNamespace("get", "serviceaccount", "plimsoll-operator", "--output=yaml")).NotTo(ContainSubstring("by-hand"), "docs/start/install.md warns of this")
		Eventually(ctx, func() error { return local.Client.Create(ctx, invalidProfile(), client.DryRunAll) }).
			Should(MatchError(ContainSubstring(`did you mean "ImageLocality"`)))
		pods.expectAllBoundOnce(ctx)
	})

	It("has the Subscription's config in the operator's pod, and only its variables in schedulers'", func(ctx context.Context) {
		Expect(plimsollPods(ctx)).To(HaveEach(Or(
			And(HaveField("Spec.ServiceAccountName", "plimsoll-operator"), HaveField("Annotations", HaveKey("example.com/from"))),
			And(HaveField("Spec.ServiceAccountName", "plimsoll-guard"), HaveField("Labels", HaveKeyWithValue("example.com/from", "defaults"))),
			And(HaveField("Spec.ServiceAccountName", "plimsoll-scheduler"), HaveField("Annotations", Not(HaveKey("example.com/from"))),
				HaveField("Labels", HaveKeyWithValue("example.com/from", "defaults")),
				HaveField("Spec.Containers", ConsistOf(HaveField("Env", ContainElement(corev1.EnvVar{Name: "NO_PROXY", Value: ".cluster.local"}))))))))
	})

	It("binds pods again after it is uninstalled and installed at the same version", func(ctx context.Context) {
		kubectl("delete", "schedulerprofiles", "--field-selector", "metadata.name!="+sample)
		inNamespace("delete", "subscriptions,clusterserviceversions", "--all")
		inNamespace("wait", "--for=delete", "--timeout=90s", "serviceaccount/plimsoll-scheduler", "deployment/plimsoll-operator", "deployment/plimsoll-guard")
		Eventually(ctx, func() string { return kubectl("get", "validatingwebhookconfigurations", "--output=name") }).Should(BeEmpty())

		inNamespace("apply", "--filename=config/olm/samples/subscription.yaml")
		approve(ctx, version.Release())
		expectBindingAfterReinstall(ctx)
		expectConflictToBeRefused(ctx)
	})

	It("has the default scheduler's API priority once config/flowcontrol is applied beside it", func(ctx context.Context) {
		Expect(priorityLevelOf(namespace, "plimsoll-scheduler")(ctx, http.MethodGet, "/api/v1/nodes")).To(Equal("workload-low"))
		kubectl("apply", "--server-side", "--kustomize=config/flowcontrol")
		expectUpstreamPriorities(ctx, namespace)
	})

	It("can have those in another namespace", func() {
		Expect(kubectl("kustomize", overlayOn("flowcontrol", "namespace: scheduling\nresources: [%s]"))).
			To(And(ContainSubstring("namespace: scheduling"), Not(ContainSubstring(namespace))))
	})

	It("is left alone by make deploy", func() {
		Expect(run("make", "deploy", "IMG="+image)).Error().To(MatchError(ContainSubstring("in namespace plimsoll-system belongs to OLM")))
	})

	It("leaves nothing behind after the documented uninstall, so that Helm can take over", func(ctx context.Context) {
		helm := func() (string, error) {
			return run("bin/helm", "install", "plimsoll", chart, "--dry-run=server", "--namespace", namespace, "--set", "image.repository="+repository+",image.tag=v1")
		}
		Expect(helm()).Error().To(MatchError(ContainSubstring("cannot be imported into the current release")))
		Expect(local.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0))).To(Succeed())
		inNamespace("create", "secret", "generic", "users-own")
		runOLMManual("## Uninstall")
		inNamespace("delete", "secret", "users-own")
		kubectl("delete", "namespace", namespace)
		Eventually(ctx, func() []string { return sets.List(allObjects().Difference(objectsBefore)) }).WithPolling(time.Second).Should(BeEmpty())
		Expect(helm()).Error().NotTo(HaveOccurred())
	})

	It("is left alone by make undeploy if it has the labels of OLM v1", func() {
		kubectl("create", "clusterrolebinding", "by-olm-v1", "--clusterrole=view", "--serviceaccount=by-olm:plimsoll-operator")
		kubectl("label", "clusterrolebinding", "by-olm-v1", "olm.operatorframework.io/owner-name=plimsoll")
		Expect(run("make", "undeploy", "DIST="+GinkgoT().TempDir())).Error().To(MatchError(ContainSubstring("in namespace by-olm belongs to OLM")))
	})
})

// applySamples applies config/olm/samples with the catalog's address in place of its image, which the local cluster cannot run.
func applySamples(ctx context.Context, address, pullSecret string) {
	GinkgoHelper()
	objects, err := ssautils.ReadObjects(strings.NewReader(kubectl("create", "--dry-run=client", "--output=yaml", "--filename=config/olm/samples")))
	Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if object.GetKind() == "CatalogSource" {
			unstructured.RemoveNestedField(object.Object, "spec", "image")
			Expect(unstructured.SetNestedField(object.Object, address, "spec", "address")).To(Succeed())
			Expect(unstructured.SetNestedStringSlice(object.Object, []string{pullSecret}, "spec", "secrets")).To(Succeed())
		}
		Expect(client.IgnoreAlreadyExists(local.Client.Create(ctx, object))).To(Succeed())
	}
}

// plimsollPods leaves out the pods of OLM's Jobs.
func plimsollPods(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := podsIn(ctx, cluster.Namespace)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }), err
}

// olmManual returns the first code block in a language after a heading of docs/start/install.md.
func olmManual(heading, language string) string {
	GinkgoHelper()
	page, err := os.ReadFile(filepath.Join(root, "docs", "start", "install.md"))
	Expect(err).NotTo(HaveOccurred())
	match := regexp.MustCompile("(?s)\n" + heading + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(page)
	Expect(match).NotTo(BeNil(), "docs/start/install.md has no %s block under %q", language, heading)
	return string(match[1])
}

// runOLMManual runs the commands under a heading of docs/start/install.md. Each must succeed.
func runOLMManual(heading string) {
	GinkgoHelper()
	path := filepath.Dir(local.Program("kubectl")) + ":" + os.Getenv("PATH")
	Expect(run("env", "PATH="+path, "HOME="+GinkgoT().TempDir(), "sh", "-exc", olmManual(heading, "sh"))).Error().NotTo(HaveOccurred())
}

// allObjects names every object in the cluster, except Events, which expire.
func allObjects() sets.Set[string] {
	GinkgoHelper()
	resources := sets.New(strings.Fields(kubectl("api-resources", "--verbs=list,delete", "--output=name"))...).Delete("events", "events.events.k8s.io")
	table, err := local.KubectlCommand("get", strings.Join(sets.List(resources), ","), "--all-namespaces",
		`--output=jsonpath={range .items[*]}{.kind}/{.metadata.namespace}/{.metadata.name}{"\n"}{end}`).Output()
	Expect(err).NotTo(HaveOccurred())
	return sets.New(strings.Split(string(table), "\n")...)
}
