package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

// One spec covers both, so that they share one wait of 30 seconds.
var _ = It("The operator reports profiles' activity, and what names a scheduler that does not exist", Label("operator"), func(ctx context.Context) {
	const working, misspelt, leaderless = "observed", "obsreved", "cannot-start"
	const burst = 60 // More than get their events at once.
	namespace, routed := newNamespace(ctx), newNamespace(ctx)
	createPods := func(pods ...*corev1.Pod) {
		GinkgoHelper()
		for _, pod := range pods {
			Expect(local.Client.Create(ctx, pod)).To(Succeed())
		}
	}
	gated := func(pod *corev1.Pod) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/quota"}}
	}
	activityOf := func(name string) *v1alpha1.Activity {
		return fetched(ctx, &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}).Status.Activity
	}

	By("creating pods that must get no event, before those that must")
	touched := fixture.Pod(namespace, "touched", "another")
	createPods(touched, fixture.Pod(namespace, "gated", misspelt, gated), fixture.Pod(namespace, "waiting", leaderless))
	touched.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	Expect(local.Client.Status().Update(ctx, touched)).To(Succeed())
	kubectl("label", "namespace", routed, v1alpha1.ProfileLabel+"="+misspelt)
	createPods(fixture.Pod(routed, "routed", misspelt), fixture.Pod(namespace, "ungated", misspelt, gated))
	kubectl("patch", "pod", "ungated", "--namespace", namespace, "--type=merge", `--patch={"spec": {"schedulingGates": null}}`)
	reported := []string{"ungated"}
	for i := range burst {
		reported = append(reported, fmt.Sprint("burst-", i))
		createPods(fixture.Pod(namespace, fmt.Sprint("burst-", i), fmt.Sprint("unheard-of-", i)))
	}

	By("counting the pods of a profile that has no leader")
	started := time.Now()
	submitProfile(ctx, working, v1alpha1.SchedulerProfileSpec{})
	submitProfile(ctx, leaderless, v1alpha1.SchedulerProfileSpec{Deployment: v1alpha1.Deployment{PriorityClassName: "missing"}})
	Eventually(ctx, activityOf).WithArguments(leaderless).Should(Equal(&v1alpha1.Activity{PendingPods: 1}))
	Eventually(ctx, activityOf).WithArguments(working).Should(Equal(&v1alpha1.Activity{}))

	By("binding a pod, and then failing over to a replica that has bound none")
	addLikeNodes(ctx, working, 1)
	awaitReady(ctx, working)
	beforeBinding := time.Now().Truncate(time.Second)
	place(ctx, fixture.Pod(namespace, "bound", working))
	afterBinding := time.Now().Add(time.Second) // The scheduler may hear of the binding after the test does.
	createPods(fixture.Pod(namespace, "huge", working, fixture.Request("cpu", "1000")), fixture.Pod(namespace, "held", working, gated))
	leader := leaderPod(ctx, working)
	Expect(local.Client.Delete(ctx, leader)).To(Succeed())
	Eventually(ctx, leaderPod).WithArguments(working).ShouldNot(HaveField("Name", leader.Name))

	Eventually(ctx, activityOf).WithArguments(working).ShouldNot(Equal(&v1alpha1.Activity{}))
	Expect(time.Since(started)).To(BeNumerically(">", 29*time.Second), "the time between two writes")
	Eventually(ctx, activityOf).WithArguments(working).Should(And(
		HaveField("PendingPods", int32(1)), HaveField("UnschedulablePods", int32(1)), HaveField("LastBindTime", Not(BeNil()))))
	Expect(activityOf(working).LastBindTime.Time).To(And(BeTemporally(">=", beforeBinding), BeTemporally("<=", afterBinding)))
	Expect(kubectl("get", "sprof", working, leaderless)).To(And(
		MatchRegexp(`IN USE +WARNINGS +PENDING +STATUS`),
		MatchRegexp(working+` +\w+ +\S+ +\S+ +\d+ +\d+ +1 `),
		MatchRegexp(leaderless+` +False +0/2 +\S+ +\d+ +1 `)))

	By("giving one event to each pod and namespace that names a missing scheduler")
	Eventually(ctx, func() (names []string, _ error) {
		var events corev1.EventList
		err := local.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"reason": v1alpha1.ReasonSchedulerNotFound})
		for _, event := range events.Items {
			names = append(names, event.InvolvedObject.Name)
		}
		return names, err
	}).Should(ConsistOf(reported))
	Expect(kubectl("describe", "pod", "ungated", "--namespace", namespace)).To(
		MatchRegexp(`Warning +SchedulerNotFound .* no SchedulerProfile is named "obsreved"; did you mean "observed"\? .* correct spec.schedulerName`))
	Expect(kubectl("events", "--namespace", routed)).To(And(
		MatchRegexp(`Warning +ProfileNotFound +Namespace/%s .* did you mean "observed"`, routed),
		MatchRegexp(`Warning +SchedulerNotFound +Pod/routed .* correct the namespace's label plimsoll.dev/profile`)))

	metrics, err := scrape.Pod(ctx, operatorPod(ctx), scrape.OperatorPort, local.Config.BearerToken)
	Expect(string(metrics), err).To(And(
		ContainSubstring("\nplimsoll_scheduler_not_found_pods{nearest=\"observed\"} 2\n"),
		ContainSubstring("\nplimsoll_scheduler_not_found_pods{nearest=\"\"} %d\n", burst),
		ContainSubstring("\nplimsoll_profile_not_found_namespaces{nearest=\"observed\"} 1\n"),
		Not(ContainSubstring("unheard-of"))))
})
