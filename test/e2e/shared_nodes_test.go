package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/scrape"
)

const (
	packer      = "packer"
	otherPacker = "other-packer"
	packingSpec = `
  deployment: {replicas: 1}
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
  plugins: {multiPoint: {disabled: [{name: NodeResourcesBalancedAllocation}]}}
  topologySpread: {defaultConstraints: []}`
)

var (
	threeSchedulers = []string{corev1.DefaultSchedulerName, packer, otherPacker}
	ofGuard         = client.MatchingLabels{"app.kubernetes.io/component": "guard"}
)

// Each race runs twice. Without the guard, it shows the fault that the guard must prevent.
var _ = Describe("On shared nodes", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx context.Context) {
		useOwnCluster(ctx, cluster.Options{})
		Expect(guardObjects()).To(BeEmpty(), "without a profile")
		for _, name := range submitYAML(manifestOf(packer, packingSpec) + "---\n" + manifestOf(otherPacker, packingSpec)) {
			Expect(meta.IsStatusConditionTrue(awaitReady(ctx, name).Status.Conditions, v1alpha1.ConditionBindingsGuarded)).To(BeTrue(), "guarded by the time it is Ready")
		}
	})

	Describe("with a plain install", func() {
		It("no workload can preempt Plimsoll's pods", func(ctx context.Context) {
			Expect(listPods(ctx, cluster.Namespace)).To(And(HaveLen(5), HaveEach(HaveField("Spec.Priority", HaveValue(BeEquivalentTo(1_000_000_000))))))
		})
		guardedBurstSpecs()
		guardedPreemptionSpecs()
		guardedVolumeSpecs()
		guardedDeviceSpecs()
		Describe("no pod is stuck", stuckPodSpecs)
		Describe("the guard", guardFaultSpecs)
	})

	Describe("without the binding guard", func() {
		BeforeAll(turnGuardOff)
		It("profiles say so, and are Ready", func(ctx context.Context) {
			Expect(awaitGuardCondition(ctx, metav1.ConditionFalse, v1alpha1.ReasonGuardNotInstalled)).To(ContainSubstring("the binding guard's mode is Never"))
		})
		unguardedBurstSpecs()
		unguardedPreemptionSpecs()
		unguardedDeviceSpecs()
	})

	It("the guard goes with the last profile", func(ctx context.Context) {
		awaitGuard(ctx)
		kubectl("delete", "schedulerprofiles", "--all")
		Eventually(ctx, guardObjects).Should(BeEmpty())
	})
})

// turnGuardOff holds for the rest of the spec, or of the container if called in BeforeAll.
func turnGuardOff(ctx context.Context) {
	GinkgoHelper()
	reconfigureOperator(ctx, func(pod *corev1.PodSpec) {
		pod.Containers[0].Args = append(pod.Containers[0].Args, "--binding-guard=Never")
	})
	Eventually(ctx, guardObjects).Should(BeEmpty())
}

func guardObjects() string {
	GinkgoHelper()
	return kubectlSystem("get", "validatingwebhookconfigurations,deployments,services,poddisruptionbudgets,leases", "--selector=app.kubernetes.io/component=guard", "--output=name")
}

// awaitGuardCondition waits for a state of BindingsGuarded, which must leave Ready as it is, and returns its message.
func awaitGuardCondition(ctx context.Context, status metav1.ConditionStatus, reason string) string {
	GinkgoHelper()
	conditions := awaitCondition(ctx, packer, v1alpha1.ConditionBindingsGuarded, status, reason).Status.Conditions
	Expect(meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady)).To(BeTrue(), "%+v", conditions)
	return meta.FindStatusCondition(conditions, v1alpha1.ConditionBindingsGuarded).Message
}

// awaitGuard waits until the guard checks bindings and has a standby, and returns its leader.
func awaitGuard(ctx context.Context) *corev1.Pod {
	GinkgoHelper()
	Eventually(ctx, listPods).WithArguments(cluster.Namespace, ofGuard).Should(And(HaveLen(2),
		HaveEach(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", true)))))))
	Eventually(ctx, local.CheckGuard).Should(Succeed())
	awaitGuardCondition(ctx, metav1.ConditionTrue, v1alpha1.ReasonGuardActive)
	return awaitOnlyPod(ctx, ofGuardLeader)
}

// guardCount returns one of the guard's counters for a reason.
func guardCount(ctx context.Context, metric, reason string) float64 {
	GinkgoHelper()
	metrics, err := scrape.Pod(ctx, awaitOnlyPod(ctx, ofGuardLeader), scrape.GuardPort, local.Config.BearerToken)
	Expect(err).NotTo(HaveOccurred())
	count, found := metrics.Sum(metric, fmt.Sprintf("reason=%q", reason))
	Expect(found).To(BeTrue(), "%s has the reason %s", metric, reason)
	return count
}

// eventMessages returns the messages of a namespace's events that have a reason.
func eventMessages(ctx context.Context, namespace, reason string) ([]string, error) {
	var events corev1.EventList
	err := local.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"reason": reason})
	var messages []string
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages, err
}

// awaitAdmission waits until the kubelet has started or rejected count pods, and returns its reasons for those that it rejected.
func awaitAdmission(ctx context.Context, namespace string, count int) (rejections []string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pods := awaitBound(ctx, namespace, count)
		rejections = nil
		for _, pod := range pods {
			g.Expect(pod.Status.Phase).NotTo(Equal(corev1.PodPending), pod.Name)
			if pod.Status.Phase == corev1.PodFailed {
				rejections = append(rejections, pod.Status.Reason)
			}
		}
	}).Should(Succeed())
	return rejections
}
