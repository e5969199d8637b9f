package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

// fullNode has a pod that does not fit beside the node's filler.
type fullNode struct{ scenario }

func newFullNode(ctx context.Context) fullNode {
	GinkgoHelper()
	s := newScenario(ctx, "full")
	s.runFiller(ctx, "4")
	s.createPod(ctx, "pod", "no-scheduler", "1")
	return fullNode{s}
}

func (n fullNode) tryBinding(ctx context.Context) error {
	return bind(ctx, n.namespace, "pod", n.node, metav1.DryRunAll)
}

var beRefusedForCPU = MatchError(ContainSubstring("has insufficient cpu"))

func guardWebhooks(ctx context.Context) *admissionv1.ValidatingWebhookConfiguration {
	GinkgoHelper()
	return fetched(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: guard.Name}})
}

// freeze stops pods' processes until the end of the spec.
func freeze(pods ...corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Expect(local.SignalPod(&pod, syscall.SIGSTOP)).To(Succeed())
		DeferCleanup(local.SignalPod, &pod, syscall.SIGCONT)
	}
}

func guardFaultSpecs() {
	var full fullNode
	BeforeEach(func(ctx context.Context) {
		awaitGuard(ctx)
		full = newFullNode(ctx)
		Eventually(ctx, full.tryBinding).Should(beRefusedForCPU)
	})
	expectBindings := func(ctx context.Context) {
		GinkgoHelper()
		for _, scheduler := range []string{corev1.DefaultSchedulerName, packer} {
			pod := fixture.Pod(full.namespace, "", scheduler)
			pod.GenerateName = "small-"
			Expect(place(ctx, pod)).To(Equal(full.node))
		}
	}

	It("admits no conflict at any moment of a rollout", func(ctx context.Context) {
		old := awaitGuard(ctx)
		kubectlSystem("rollout", "restart", "deployment", guard.Name)
		Eventually(ctx, func(g Gomega) {
			for range 10 {
				// On a busy machine, a call can outlast the webhook's timeout with or without a rollout.
				if start, err := time.Now(), full.tryBinding(ctx); time.Since(start) < time.Second {
					Expect(err).To(Or(beRefusedForCPU, MatchError(ContainSubstring("is changing its leader"))))
				}
			}
			g.Expect(listPods(ctx, cluster.Namespace, ofGuard)).To(And(HaveLen(2), HaveEach(HaveField("Annotations", HaveKey("kubectl.kubernetes.io/restartedAt")))))
		}).WithPolling(time.Millisecond).Should(Succeed())
		Expect(awaitGuard(ctx).UID).NotTo(Equal(old.UID))
		expectBindings(ctx)
	})

	It("fails over when the node of its leader and of the operator is lost", func(ctx context.Context) {
		old := awaitGuard(ctx)
		freeze(*old, *operatorPod(ctx))
		expectBindings(ctx)
		Eventually(ctx, full.tryBinding).Should(beRefusedForCPU)
		Expect(listPods(ctx, cluster.Namespace, ofGuardLeader)).To(ConsistOf(HaveField("UID", Not(Equal(old.UID)))))
	})

	It("follows its Lease when that is given to the standby, as the operator does if the leader cannot be reached", func(ctx context.Context) {
		old := awaitGuard(ctx)
		pods, err := listPods(ctx, cluster.Namespace, ofGuard)
		Expect(err).NotTo(HaveOccurred())
		standby := pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.UID != old.UID })]
		kubectlSystem("patch", "lease", guard.Name, "--type=merge", fmt.Sprintf(`--patch={"spec": {"holderIdentity": %q}}`, standby.Name))
		Eventually(ctx, listPods).WithArguments(cluster.Namespace, ofGuardLeader).Should(ConsistOf(HaveField("UID", standby.UID)))
		Eventually(ctx, full.tryBinding).Should(beRefusedForCPU)
	})

	It("is taken out of the way while no replica answers", func(ctx context.Context) {
		pods, err := listPods(ctx, cluster.Namespace, ofGuard)
		Expect(err).NotTo(HaveOccurred())
		freeze(pods...)
		Expect(awaitGuardCondition(ctx, metav1.ConditionFalse, v1alpha1.ReasonGuardUnavailable)).To(ContainSubstring("gets no answer from the guard"))

		// The API server counts each call that fails. The probe makes one a second at most.
		const calls = 20
		start, before := time.Now(), failedOpen(ctx)
		for range calls {
			Expect(full.tryBinding(ctx)).To(Succeed())
		}
		Expect(failedOpen(ctx) - before).To(And(BeNumerically("<", calls), BeNumerically("<=", 1+time.Since(start).Seconds())))
		expectBindings(ctx)
	})

	It("is repaired by the operator", func(ctx context.Context) {
		kubectl("delete", "validatingwebhookconfiguration", guard.Name)
		kubectlSystem("delete", "service,secret", guard.Name)
		kubectlSystem("scale", "deployment", guard.Name, "--replicas=0")
		expectBindings(ctx)
		Eventually(ctx, full.tryBinding).Should(beRefusedForCPU)
	})

	It("is not reported as active once it has lost its permissions", func(ctx context.Context) {
		kubectl("delete", "clusterrolebinding", guard.Name)
		DeferCleanup(kubectl, "create", "clusterrolebinding", guard.Name, "--clusterrole", guard.Name, "--serviceaccount", cluster.Namespace+":"+guard.Name)
		Expect(awaitGuardCondition(ctx, metav1.ConditionFalse, v1alpha1.ReasonGuardUnavailable)).To(ContainSubstring(`cannot get resource "pods"`))

		Expect(local.RestartAPIServer(ctx, "")).To(Succeed())
		Eventually(ctx, awaitGuardCondition).WithArguments(metav1.ConditionFalse, v1alpha1.ReasonGuardUnavailable).Should(ContainSubstring("its cache of pods is behind"))
		expectBindings(ctx)
	})

	It("stays in place if the operator may not check it", func(ctx context.Context) {
		const denied = "deny-probe"
		Expect(tryApply(fmt.Sprintf(denyBindings, denied))).To(ContainSubstring("created"))
		DeferCleanup(kubectl, "delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", denied)
		Expect(awaitGuardCondition(ctx, metav1.ConditionUnknown, v1alpha1.ReasonGuardCheckFailed)).To(ContainSubstring("no probes"))
		Eventually(ctx, full.tryBinding).Should(beRefusedForCPU)
	})

	It("names the namespaces that a provider has exempted", func(ctx context.Context) {
		Expect(guardWebhooks(ctx).Annotations).To(HaveKeyWithValue("admissions.enforcer/disabled", "true"), "AKS must not exempt any")
		selectNamespaces := func(selector string) {
			kubectl("patch", "validatingwebhookconfiguration", guard.Name, "--type=json", `--patch=[{"op": "replace", "path": "/webhooks/0/namespaceSelector", "value": `+selector+`}]`)
		}
		DeferCleanup(selectNamespaces, "{}")
		selectNamespaces(`{"matchExpressions": [{"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}]}`)
		Eventually(ctx, awaitGuardCondition).WithArguments(metav1.ConditionTrue, v1alpha1.ReasonGuardActive).
			Should(ContainSubstring(`only in the namespaces that match "kubernetes.azure.com/managedby notin (aks)"`))
	})

	It("exempts no pod by its name", func(ctx context.Context) {
		const name = guard.Name + "-impostor"
		full.createPod(ctx, name, "no-scheduler", "1")
		Eventually(ctx, bind).WithArguments(full.namespace, name, full.node, metav1.DryRunAll).Should(beRefusedForCPU)
	})

	It("answers only those who know the secret of its path, and keeps that out of logs and metrics", func(ctx context.Context) {
		leader, secretPath := awaitGuard(ctx), *guardWebhooks(ctx).Webhooks[0].ClientConfig.Service.Path
		prefix, secret := path.Split(secretPath)
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
		for tried, want := range map[string]int{secretPath: http.StatusOK, prefix: http.StatusNotFound, prefix + "guess": http.StatusNotFound} {
			response, err := caller.Post("https://"+net.JoinHostPort(leader.Status.PodIP, "9443")+tried, "application/json", strings.NewReader("{}"))
			Expect(err).NotTo(HaveOccurred())
			Expect(response.Body.Close()).To(Succeed())
			Expect(response.StatusCode).To(Equal(want), tried)
		}
		const everyLine = 1 << 20
		Expect(secret).To(HaveLen(26))
		Expect(local.PodLogsSince(time.Time{}, everyLine)).NotTo(ContainSubstring(secret))
		Expect(scrape.Pod(ctx, leader, scrape.GuardPort, local.Config.BearerToken)).To(WithTransform(func(page scrape.Metrics) string { return string(page) },
			And(ContainSubstring(prefix), Not(ContainSubstring(secret)))))
		Expect(kubectl("get", "schedulerprofiles,deployments,configmaps,events", "--all-namespaces", "--output=json")).NotTo(ContainSubstring(secret))
	})

	// This comes last, because it leaves every informer with a long backoff.
	It("refuses nothing that fits after an outage of the API server, which the operator waits out", func(ctx context.Context) {
		operator := operatorPod(ctx)
		pid, err := local.PodPID(operator)
		Expect(err).NotTo(HaveOccurred())
		local.StopAPIServer()
		// That is longer than a leader may take to renew its Lease.
		Consistently(local.PodPID).WithArguments(operator).WithTimeout(14 * time.Second).Should(Equal(pid))

		By("restarting the operator during the outage")
		Expect(local.SignalPod(operator, syscall.SIGTERM)).To(Succeed())
		Eventually(local.PodPID).WithArguments(operator).ShouldNot(Equal(pid))
		Expect(local.RestartAPIServer(ctx, "")).To(Succeed())

		kubectl("delete", "pod", "filler", "--namespace", full.namespace, "--force")
		Expect(full.tryBinding(ctx)).To(Succeed())
		Eventually(ctx, operatorPod).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", operator.Status.ContainerStatuses[0].RestartCount+1))))
	})
}

const denyBindings = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]
  validations: [{expression: request.name != "binding-guard-probe", message: no probes}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

var ofGuardLeader = client.MatchingLabels{guard.LeaderLabel: "true"}

func failedOpen(ctx context.Context) float64 {
	GinkgoHelper()
	count, err := scrape.FailedOpen(ctx, local.Clientset)
	Expect(err).NotTo(HaveOccurred())
	return count
}
