package install

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func deploySpecs() {
	// It exists already, and is not Plimsoll's alone.
	const namespace = "shared"
	BeforeAll(func() {
		kubectl("create", "namespace", namespace)
		kubectl("create", "secret", "generic", "registry", "--namespace", namespace)
	})
	AfterAll(func(ctx context.Context) { clearInstallation(ctx, namespace) })
	installed := func() string { return kubectl("get", clusterScopedKinds, "--selector", ours, "--output=name") }

	DescribeTable("refuses, before it changes anything,",
		func(message string, variables ...string) {
			Expect(run("make", append(variables, "deploy")...)).Error().To(MatchError(ContainSubstring(message)))
			Expect(installed()).To(BeEmpty())
		},
		Entry("no image", "push one with make image"),
		Entry("an image that is not one", `IMG="a; b": invalid reference format`, "IMG=a; b"),
		Entry("a namespace that is not one", `NAMESPACE="Big"`, "IMG="+image, "NAMESPACE=Big"),
		Entry("an unknown component", `no "routes"; choose from binding-guard, monitoring, network-policy, routing, spread-admission`, "IMG="+image, "COMPONENTS=routes"),
		Entry("a component that the cluster cannot take", "monitoring needs the Prometheus Operator", "IMG="+image, "COMPONENTS=monitoring"),
	)

	It("goes on without the FlowSchemas if the cluster refuses them", func(ctx context.Context) {
		const guardrails = "test/install/testdata/refuse-flowschemas.yaml"
		try := func() error {
			_, err := local.Kubectl("create", "--dry-run=server", "--kustomize=config/flowcontrol")
			return err
		}
		kubectl("create", "--filename", guardrails)
		DeferCleanup(func(ctx context.Context) {
			kubectl("delete", "--filename", guardrails)
			Eventually(ctx, try).Should(Succeed())
		})
		Eventually(ctx, try).ShouldNot(Succeed())

		// kubectl goes on too: the webhook's configuration comes last.
		_, err := local.Kubectl("apply", "--server-side", "--dry-run=server", "--kustomize=config/default")
		Expect(err).To(MatchError(And(ContainSubstring("that priority level is reserved"),
			ContainSubstring("validatingwebhookconfiguration.admissionregistration.k8s.io/plimsoll-webhook serverside-applied"))))
		Expect(run("make", "deploy", "IMG="+image, "NAMESPACE="+namespace)).To(And(
			MatchRegexp("Warning: leaving out FlowSchema plimsoll-leader-election.*that priority level is reserved"),
			ContainSubstring("The operator is ready")))
	})

	It("schedules pods, and leaves the namespace's labels alone", func(ctx context.Context) {
		Expect(run("make", "deploy", "IMG="+image, "NAMESPACE="+namespace, "PULL_SECRETS=registry", "COMPONENTS=binding-guard routing network-policy")).
			To(ContainSubstring("The operator is ready in namespace shared"))
		expectMainJob(ctx)
		awaitPodsOn(ctx, namespace, image, corev1.LocalObjectReference{Name: "registry"})
		Expect(kubectl("get", "namespace", namespace, "--show-labels")).NotTo(ContainSubstring("pod-security"))
	})

	It("has the default scheduler's API priority", func(ctx context.Context) { expectUpstreamPriorities(ctx, namespace) })

	It("returns from an upgrade only when the schedulers have rolled out", func(ctx context.Context) {
		Expect(run("make", "deploy", "IMG="+nextImage, "PULL_SECRETS=registry", "COMPONENTS=binding-guard routing network-policy")).
			To(ContainSubstring("The schedulers have rolled out"))
		Expect(kubectl("get", "deployment", "scheduler-"+sample, "--namespace", namespace,
			"--output=jsonpath={.spec.template.spec.containers[0].image} {.status.updatedReplicas}/{.status.replicas}")).To(Equal(nextImage + " 2/2"))
		awaitPodsOn(ctx, namespace, nextImage, corev1.LocalObjectReference{Name: "registry"})
	})

	It("refuses a second installation", func() {
		Expect(run("make", "deploy", "IMG="+image, "NAMESPACE=other")).Error().To(MatchError(ContainSubstring("Plimsoll is installed in shared")))
	})

	It("is removed by make undeploy, which saves the profiles and tells of their pods", func(ctx context.Context) {
		backup := GinkgoT().TempDir()
		Expect(run("make", "undeploy", "DIST="+backup)).To(And(
			ContainSubstring(`3 pod(s) use scheduler "bin-packing"`), ContainSubstring("kubectl delete namespace shared")))

		Expect(installed()).To(BeEmpty())
		Expect(kubectl("get", "crds", "--output=name")).NotTo(ContainSubstring("plimsoll"))
		Eventually(ctx, func() string {
			return kubectl("get", "all,configmaps,secrets,leases,poddisruptionbudgets,networkpolicies,roles,rolebindings,serviceaccounts", "--namespace", namespace, "--output=name")
		}).Should(Equal("configmap/kube-root-ca.crt\nsecret/registry\nserviceaccount/default\n"))

		files, err := filepath.Glob(filepath.Join(backup, "profiles-*.yaml"))
		Expect(files, err).To(HaveLen(1))
		want, err := readYAML[v1alpha1.SchedulerProfile](sampleFile)
		Expect(err).NotTo(HaveOccurred())
		Expect(readYAML[v1alpha1.SchedulerProfile](files[0])).To(And(HaveField("Name", sample), HaveField("Spec", want.Spec), HaveField("UID", BeEmpty())))

		Expect(run("make", "undeploy", "DIST="+backup)).To(ContainSubstring("Plimsoll is removed"), "a second time")
	})
}
