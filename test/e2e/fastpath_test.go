package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("The fast path", func() {
	It("is on unless turned off, follows changes to nodes, and turns pods away in upstream's words", func(ctx context.Context) {
		const on, off = "fast", "unhurried"
		one := v1alpha1.Deployment{Replicas: new(int32(1))}
		submitProfile(ctx, off, v1alpha1.SchedulerProfileSpec{Deployment: one, Tuning: v1alpha1.Tuning{FastPath: new(false)}})
		applyProfile(ctx, on, v1alpha1.SchedulerProfileSpec{Deployment: one})
		awaitReady(ctx, off)
		namespace := newNamespace(ctx)
		nodes := addLikeNodes(ctx, "cached", 3, fixture.NodeLabel("pool", "cached"))
		wholeNode := func(name, scheduler string) *corev1.Pod {
			return fixture.Pod(namespace, name, scheduler, fixture.NodeSelector("pool", "cached"), fixture.Request(corev1.ResourceCPU, "4"))
		}

		By("filling each node once with pods of one signature")
		var used []string
		for i := range nodes {
			used = append(used, place(ctx, wholeNode(fmt.Sprint("pod-", i), on)))
		}
		Expect(used).To(ConsistOf(nodes))

		By("turning the next away as the default scheduler does")
		messages := map[string]string{}
		for _, scheduler := range []string{corev1.DefaultSchedulerName, off, on} {
			pod := wholeNode(scheduler, scheduler)
			Expect(local.Client.Create(ctx, pod)).To(Succeed())
			messages[scheduler] = awaitUnschedulable(ctx, pod)
			if scheduler != on {
				Expect(local.Client.Delete(ctx, pod)).To(Succeed())
			}
		}
		Expect(messages).To(HaveEach(And(ContainSubstring("3 Insufficient cpu"), Equal(messages[corev1.DefaultSchedulerName]))))

		By("placing it when a node that it was turned away from has free resources")
		kubectl("delete", "pod", "pod-1", "--namespace", namespace, "--force", "--grace-period=0")
		Expect(awaitBound(ctx, namespace, 3)).To(ContainElement(And(HaveField("Name", on), HaveField("Spec.NodeName", used[1]))))

		Eventually(ctx, metricsReader(ctx, leaderPod(ctx, on))).Should(MatchRegexp(`plimsoll_fastpath_hits_total{profile="fast",step="filter"} [1-9]`))
		Eventually(ctx, metricsReader(ctx, leaderPod(ctx, off))).Should(And(ContainSubstring("scheduler_pending_pods"), Not(ContainSubstring("plimsoll_fastpath"))))
	})

	It("leaves a preemption's victim the conditions that its cache has dropped", func(ctx context.Context) {
		const scheduler = "trimming"
		applyProfile(ctx, scheduler, v1alpha1.SchedulerProfileSpec{Deployment: v1alpha1.Deployment{Replicas: new(int32(1))}})
		namespace := newNamespace(ctx)
		addNodes(ctx, fixture.Node("contested"))
		create(ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "pressing"}, Value: 1000})
		wholeNode := []fixture.PodOption{fixture.NodeSelector(corev1.LabelHostname, "contested"), fixture.Request(corev1.ResourceCPU, "4")}
		victim, pressing := fixture.Pod(namespace, "victim", scheduler, wholeNode...), fixture.Pod(namespace, "pressing", scheduler, wholeNode...)
		victim.Finalizers, pressing.Spec.PriorityClassName = []string{"example.com/hold"}, "pressing"
		place(ctx, victim)
		DeferCleanup(func() {
			kubectl("patch", "pod", victim.Name, "--namespace", namespace, "--patch", `{"metadata": {"finalizers": null}}`)
		})

		Expect(local.Client.Create(ctx, pressing)).To(Succeed())
		Eventually(ctx, func() ([]corev1.PodCondition, error) {
			err := local.Client.Get(ctx, client.ObjectKeyFromObject(victim), victim)
			return victim.Status.Conditions, err
		}).Should(ContainElements(HaveField("Type", corev1.DisruptionTarget), HaveField("Type", corev1.PodScheduled)))
	})
})
