package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/cluster/kubelet"
	"plimsoll.dev/plimsoll/test/fixture"
)

// These specs remove parts of the installation, so they have a cluster of their own.
var _ = Describe("An installation", Ordered, Label("operator"), func() {
	const name, account = "resident", "plimsoll-scheduler"
	var (
		namespace    string
		noNamespaces error
	)
	reinstall := func() {
		GinkgoHelper()
		kubectl("apply", "--server-side", "--force-conflicts", "--kustomize", "config/default")
	}
	// procFile reads a file under /proc/PID for a pod's process.
	procFile := func(pod *corev1.Pod, file string) (string, error) {
		pid, err := local.PodPID(pod)
		if err != nil {
			return "", err
		}
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		return string(content), err
	}

	BeforeAll(func(ctx context.Context) {
		noNamespaces = kubelet.CheckInCluster()
		useOwnCluster(ctx, cluster.Options{InCluster: noNamespaces == nil})
		namespace = newNamespace(ctx)
		addLikeNodes(ctx, name, 1)
		applyProfileYAML(ctx, manifestOf(name, oneReplica))
	})

	It("works with only the token at its usual path, which a restart does not renew", func(ctx context.Context) {
		if noNamespaces != nil {
			Skip(noNamespaces.Error())
		}
		const tokenFile = "root/run/secrets/kubernetes.io/serviceaccount/token"
		scheduler := leaderPod(ctx, name)
		for _, pod := range []*corev1.Pod{operatorPod(ctx), scheduler} {
			Expect(procFile(pod, "environ")).To(And(ContainSubstring("KUBERNETES_SERVICE_HOST=127."), Not(ContainSubstring("KUBECONFIG"))))
			Expect(procFile(pod, tokenFile)).NotTo(BeEmpty())
		}
		token, _ := procFile(scheduler, tokenFile)
		holder := leaseHolder(ctx, name)
		Expect(local.SignalPod(scheduler, syscall.SIGTERM)).To(Succeed())
		Eventually(ctx, leaseHolder).WithArguments(name).ShouldNot(BeElementOf("", holder))
		Expect(procFile(scheduler, tokenFile)).To(Equal(token))
		place(ctx, fixture.Pod(namespace, "in-cluster", name))
	})

	It("is not Ready while schedulers lack a permission, although they lead", func(ctx context.Context) {
		awaitReady(ctx, name)
		runs := schedulerRuns(ctx, name)
		binding := fetched(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: account}})
		Expect(local.Client.Delete(ctx, binding)).To(Succeed())
		// A review that was under way at the deletion names a later permission, until the next review.
		Eventually(ctx, func() string {
			_, message := awaitStalled(ctx, name, v1alpha1.ReasonMissingPermissions)
			return message
		}).Should(Equal("service account plimsoll-scheduler may not create pods/binding; restore the roles and bindings named plimsoll-scheduler"))

		By("binding a role that lacks only a permission for preemption")
		role := fetched(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: account}})
		role.Rules[0].Verbs = slices.DeleteFunc(role.Rules[0].Verbs, func(verb string) bool { return verb == "delete" })
		Expect(local.Client.Update(ctx, role)).To(Succeed())
		create(ctx, fixture.Pod(namespace, "waiting", name))
		binding.ResourceVersion = ""
		Expect(local.Client.Create(ctx, binding)).To(Succeed())
		Eventually(ctx, func() string {
			_, message := awaitStalled(ctx, name, v1alpha1.ReasonMissingPermissions)
			return message
		}).Should(ContainSubstring("may not delete pods;"))

		reinstall()
		awaitReady(ctx, name)
		awaitBound(ctx, namespace, 1, client.MatchingFields{"metadata.name": "waiting"})
		Expect(schedulerRuns(ctx, name)).To(Equal(runs))
	})

	It("replaces schedulers whose tokens a reinstall has made invalid, and is ready only once its CA is published", func(ctx context.Context) {
		before, old := awaitReady(ctx, name), leaderPod(ctx, name)

		By("uninstalling")
		kubectlSystem("delete", "serviceaccount", account)
		_, message := awaitStalled(ctx, name, v1alpha1.ReasonMissingPermissions)
		Expect(message).To(ContainSubstring("ServiceAccount plimsoll-system/plimsoll-scheduler does not exist"))
		kubectlSystem("delete", "deployment", operatorDeployment, "--cascade=foreground")
		kubectlSystem("delete", "serviceaccount/"+operatorDeployment, "secret/"+webhookObjects, "validatingwebhookconfiguration/"+webhookObjects)

		By("installing again, without the permission to publish the CA")
		manifests := strings.Split(kubectl("kustomize", "config/default"), "\n---\n")
		for i, manifest := range manifests {
			if strings.Contains(manifest, "- validatingwebhookconfigurations\n") && strings.Contains(manifest, "- "+webhookObjects+"\n") {
				manifests[i] = strings.Replace(manifest, "- update", "- list", 1)
			}
		}
		output, err := tryApply(strings.Join(manifests, "\n---\n"), "--server-side")
		Expect(err).NotTo(HaveOccurred(), output)
		Eventually(ctx, schedulerRuns).WithArguments(name).Should(ConsistOf(Not(HavePrefix(old.Name))))
		Expect(awaitReady(ctx, name).Status.Revision).To(Equal(before.Status.Revision))
		Expect(leaderPod(ctx, name).Name).NotTo(Equal(old.Name))
		place(ctx, fixture.Pod(namespace, "reinstalled", name))

		operators, err := listPods(ctx, cluster.Namespace, ofOperator)
		Expect(operators, err).To(ConsistOf(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", false)))))
		Expect(local.PodLog(&operators[0])).To(MatchRegexp(`publishing the CA in ValidatingWebhookConfiguration plimsoll-webhook: .*cannot update`))
		reinstall()
		Expect(operatorPod(ctx).UID).To(Equal(operators[0].UID))
		awaitWebhook(ctx, true)
	})
})
