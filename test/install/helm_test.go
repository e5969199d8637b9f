package install

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/guard"
)

func helmIn(namespace string, args ...string) {
	GinkgoHelper()
	Expect(run("bin/helm", append(args, "--namespace", namespace, "--wait", "--timeout=2m")...)).Error().NotTo(HaveOccurred())
}

func helmSpecs() {
	const namespace = "by-helm"
	helm := func(args ...string) {
		GinkgoHelper()
		helmIn(namespace, args...)
	}
	AfterAll(func(ctx context.Context) { clearInstallation(ctx, namespace) })

	It("schedules pods under a policy that demands a label and an annotation", func(ctx context.Context) {
		enforceCompanyPolicy(ctx, namespace)
		helm("install", "plimsoll", chart, "--values", companyValues, "--set", "image.repository="+repository+",image.tag=v1,routing.enabled=true")
		expectMainJob(ctx)
		awaitPodsOn(ctx, namespace, image)
		expectCompanyValues(ctx, namespace)
	})

	It("moves the schedulers to an upgrade's image and pull secrets", func(ctx context.Context) {
		helm("upgrade", "plimsoll", chart, "--reuse-values", "--set", "image.tag=v2,imagePullSecrets[0].name=registry")
		awaitPodsOn(ctx, namespace, nextImage, corev1.LocalObjectReference{Name: "registry"})
	})

	It("has the default scheduler's API priority, unless that is turned off", func(ctx context.Context) {
		expectUpstreamPriorities(ctx, namespace)
		helm("upgrade", "plimsoll", chart, "--reuse-values", "--set", "flowSchemas.enabled=false")
		Expect(kubectl("get", "flowschemas", "--selector", ours, "--output=name")).To(BeEmpty())
	})

	It("switches to cert-manager and other ports on the host's network, and takes a dropped common label off the schedulers' objects", func(ctx context.Context) {
		Expect(labelledWithTeam(namespace)).NotTo(BeEmpty())
		kubectl("apply", "--filename", certManagerCRDs)
		kubectl("wait", "--filename", certManagerCRDs, "--for=condition=Established")
		// Without --wait, as the pods start only once their certificates are issued.
		Expect(run("bin/helm", "upgrade", "plimsoll", chart, "--namespace", namespace, "--set",
			"image.repository="+repository+",image.tag=v3,certManager.enabled=true,"+
				"hostNetwork=true,ports.webhook=10250,bindingGuard.hostNetwork=true,bindingGuard.ports.webhook=10251,bindingGuard.ports.metrics=8444,bindingGuard.ports.health=8082,"+
				// Each of the guard's pods needs a node of its own for its ports.
				"bindingGuard.tolerations[0].operator=Exists")).Error().NotTo(HaveOccurred())
		playCertManager(ctx, namespace)
		awaitPodsOn(ctx, namespace, repository+":v3")
		Eventually(ctx, labelledWithTeam).WithArguments(namespace).Should(BeEmpty())

		Eventually(ctx, func() error { return local.Client.Create(ctx, invalidProfile(), client.DryRunAll) }).
			Should(MatchError(ContainSubstring("did you mean")))
		Expect(kubectl("get", "secret", guard.Name, "--namespace", namespace, "--output=yaml")).NotTo(ContainSubstring("tls.crt"))
		pods, err := podsIn(ctx, namespace)
		Expect(err).NotTo(HaveOccurred())
		for _, pod := range pods {
			Expect(local.PodLog(&pod)).NotTo(ContainSubstring("Cannot maintain the webhook's certificate"), "the operator must leave it alone")
			Expect(pod.Spec.HostNetwork).To(Equal(pod.Labels[v1alpha1.ProfileLabel] == ""), pod.Name)
		}
	})

	It("is left alone by make undeploy", func() {
		Expect(run("make", "undeploy", "DIST="+GinkgoT().TempDir())).Error().To(MatchError(ContainSubstring("in namespace by-helm is a Helm release")))
	})

	It("keeps the profiles when it is uninstalled, but not as Ready", func(ctx context.Context) {
		// Helm does not wait for the operator to react to its hook. On a busy machine the test has to.
		hooks, err := rendered("bin/helm", "get", "hooks", "plimsoll", "--namespace", namespace)
		Expect(hooks, err).To(ConsistOf(HaveField("GetAnnotations()", HaveKeyWithValue("helm.sh/hook", "pre-delete"))))
		Expect(local.Client.Create(ctx, hooks[0])).To(Succeed())
		awaitUninstalled()

		helm("uninstall", "plimsoll")
		Eventually(ctx, func() string { return kubectl("get", clusterScopedKinds, "--selector", ours, "--output=name") }).Should(BeEmpty())
		Expect(kubectl("get", "schedulerprofile", sample)).To(MatchRegexp(sample + ` +False .* the operator has been removed`))
	})

	It("binds pods again after it is installed at the same version", func(ctx context.Context) {
		helm("install", "plimsoll", chart, "--set", "image.repository="+repository+",image.tag=v3")
		expectBindingAfterReinstall(ctx)
	})
}
