package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

// highPriority returns an option for pods that may preempt others in this spec.
func highPriority(ctx context.Context, namespace string) fixture.PodOption {
	GinkgoHelper()
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{GenerateName: "high-"}, Value: 1000}
	create(ctx, class)
	option := func(pod *corev1.Pod) { pod.Spec.PriorityClassName = class.Name }
	Eventually(ctx, func() error {
		return local.Client.Create(ctx, fixture.Pod(namespace, "trial", "none", option), client.DryRunAll)
	}).Should(Succeed())
	return option
}

// preemptSlowVictims has a pod preempt two that exit seconds apart. In between, their replacements fit on the node.
func preemptSlowVictims(ctx context.Context, preemptorsScheduler, victimsScheduler string) (preemptor *corev1.Pod, victims []corev1.Pod) {
	GinkgoHelper()
	addLikeNodes(ctx, "contested", 1)
	namespace := newNamespace(ctx)
	for i, takes := range []time.Duration{time.Second, 4 * time.Second} {
		create(ctx, fixture.Deployment(namespace, fmt.Sprint("victim-", i), victimsScheduler, 1, fixture.Request("cpu", "2"), fixture.TerminatesIn(takes)))
	}
	Expect(awaitAdmission(ctx, namespace, 2)).To(BeEmpty())
	victims = awaitBound(ctx, namespace, 2)
	preemptor = fixture.Pod(namespace, "preemptor", preemptorsScheduler, fixture.Request("cpu", "4"), highPriority(ctx, namespace))
	create(ctx, preemptor)
	return preemptor, victims
}

// expectPromptPreemption checks that preemption goes as it would with one scheduler.
func expectPromptPreemption(ctx context.Context, preemptor *corev1.Pod, victims []corev1.Pod) {
	GinkgoHelper()
	for _, victim := range victims {
		Eventually(ctx, listPods).WithArguments(victim.Namespace).ShouldNot(ContainElement(HaveField("UID", victim.UID)))
	}
	Eventually(ctx, func() string { return fetched(ctx, preemptor).Spec.NodeName }).WithTimeout(10*time.Second).ShouldNot(BeEmpty(), "the preemptor's node")
	Expect(awaitAdmission(ctx, preemptor.Namespace, 1)).To(BeEmpty())
	expectEvictions(ctx, preemptor.Namespace, len(victims))
}

func expectEvictions(ctx context.Context, namespace string, count int) {
	GinkgoHelper()
	Eventually(ctx, eventMessages).WithArguments(namespace, "Preempted").Should(HaveLen(count))
	Consistently(ctx, eventMessages).WithArguments(namespace, "Preempted").Should(HaveLen(count))
}

// preemptFiller runs the case in testdata, and returns its namespace.
func preemptFiller(ctx context.Context) string {
	GinkgoHelper()
	text, err := os.ReadFile("testdata/preemption-overcommits.yaml")
	Expect(err).NotTo(HaveOccurred())
	objects := strings.Split(string(text), "---\n")
	addLikeNodes(ctx, "filled", 3, fixture.Capacity("cpu", "8"))
	namespace := newNamespace(ctx)
	DeferCleanup(kubectl, "delete", "priorityclass", "low")
	names := submitYAML(strings.Join(objects[:2], "---\n"))
	Expect(tryApply(objects[2], "--namespace", namespace)).To(ContainSubstring("filler created"))
	awaitReady(ctx, names[0])
	Expect(awaitAdmission(ctx, namespace, 6)).To(BeEmpty())

	forceRace(ctx, bindings, 2, namespace)
	Expect(tryApply(objects[3], "--namespace", namespace)).To(ContainSubstring("user created"))
	return namespace
}

func unguardedPreemptionSpecs() {
	It("a preemptor and its victim's replacement both take the freed resources", func(ctx context.Context) {
		Eventually(ctx, listPods).WithArguments(preemptFiller(ctx)).Should(ContainElement(HaveField("Status.Reason", "OutOfcpu")))
	})

	It("a profile stops evicting for a pod whose freed resources the default scheduler keeps taking", func(ctx context.Context) {
		preemptor, _ := preemptSlowVictims(ctx, packer, corev1.DefaultSchedulerName)
		Eventually(ctx, eventMessages).WithArguments(preemptor.Namespace, "PreemptionPaused").Should(ConsistOf(
			"preemption is paused for 5 minutes: another scheduler's pods have twice taken the resources that were freed for this pod, " +
				"last on node contested-1; check the profile's condition BindingsGuarded"))
		Expect(awaitAdmission(ctx, preemptor.Namespace, 2)).To(BeEmpty())
		Eventually(ctx, func() string { return fetched(ctx, preemptor).Status.NominatedNodeName }).Should(BeEmpty())
		// The second preemption may come before the slower victim's replacement is bound.
		Consistently(ctx, func(g Gomega) {
			evictions, err := eventMessages(ctx, preemptor.Namespace, "Preempted")
			g.Expect(len(evictions), err).To(BeElementOf(3, 4))
		}).Should(Succeed())
		Expect(fetched(ctx, preemptor).Spec.NodeName).To(BeEmpty())
	})

	It("a profile leaves the default scheduler's preemptor its freed resources", func(ctx context.Context) {
		preemptor, victims := preemptSlowVictims(ctx, corev1.DefaultSchedulerName, packer)
		expectPromptPreemption(ctx, preemptor, victims)
	})
}

func guardedPreemptionSpecs() {
	It("a preemptor gets the freed resources, and its victim's replacement does not", func(ctx context.Context) {
		namespace := preemptFiller(ctx)
		awaitBound(ctx, namespace, 1, client.MatchingFields{"metadata.name": "user"})
		Expect(awaitAdmission(ctx, namespace, 6)).To(BeEmpty())
		expectEvictions(ctx, namespace, 1)
	})

	DescribeTable("preemption of slow victims works", func(ctx context.Context, preemptorsScheduler, victimsScheduler string) {
		preemptor, victims := preemptSlowVictims(ctx, preemptorsScheduler, victimsScheduler)
		expectPromptPreemption(ctx, preemptor, victims)
		if victimsScheduler == corev1.DefaultSchedulerName {
			Expect(eventMessages(ctx, preemptor.Namespace, "FailedScheduling")).To(ContainElement(ContainSubstring(
				"node contested-1 has resources reserved for a nominated pod of equal or higher priority; counting that pod, the node has insufficient cpu")))
		}
	},
		Entry("from a profile to the default scheduler", packer, corev1.DefaultSchedulerName),
		Entry("from the default scheduler to a profile", corev1.DefaultSchedulerName, packer))
}
