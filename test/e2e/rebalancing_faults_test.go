package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

func rebalancingFaultSpecs() {
	var l *layout
	BeforeEach(func(ctx context.Context) {
		l = newLayout(ctx)
		l.addAnchoredNode(ctx, harbor)
	})
	// A StatefulSet creates such a pod's replacement only after layout.endTermination.
	slowToExit := fixture.TerminatesIn(time.Hour)
	replaceLeader := func(ctx context.Context) {
		GinkgoHelper()
		old := leaderPod(ctx, mover)
		Expect(local.Client.Delete(ctx, old)).To(Succeed())
		Eventually(ctx, func() string { return leaderPod(ctx, mover).Name }).ShouldNot(Equal(old.Name))
	}

	It("spends one eviction on a replacement that never starts or loses its node, also after a change of leader", func(ctx context.Context) {
		l.addAnchoredNode(ctx, "contested")
		l.addMovable(ctx, "later", fixture.Cordoned())
		create(ctx, fixture.Node("of-broken"), fixture.Node("of-displaced"))
		// The larger pod of each node goes first.
		create(ctx,
			l.deployment("broken", []string{"of-broken", harbor}, fixture.Request("cpu", "200m"), fixture.StartsIn(time.Hour)),
			l.deployment("behind-broken", []string{"of-broken", harbor}),
			statefulSetOf(l.deployment("displaced", []string{"of-displaced", "contested"}, fixture.Request("cpu", "1"), slowToExit)),
			l.deployment("behind-displaced", []string{"of-displaced", "contested"}))
		l.bindAll(ctx)
		applyProfileYAML(ctx, manifestOf(mover, moverSpec("")))
		Eventually(ctx, l.evictions).Should(ConsistOf("broken", "displaced"))

		By("letting the default scheduler take a destination")
		intruder := fixture.Pod(l.namespace, "intruder", corev1.DefaultSchedulerName, confinedTo("contested"), fixture.Request("cpu", "3"))
		place(ctx, intruder)
		l.endTermination(ctx)
		l.awaitOn(ctx, "displaced", "of-displaced", "contested")
		Eventually(ctx, eventMessages).WithArguments(l.namespace, v1alpha1.ReasonRebalancingFailed).Should(ConsistOf(
			MatchRegexp(`^Underused: pod displaced-\d was not moved from node of-displaced to node contested, because its replacement \S+ went to node of-displaced`)))
		Expect(rebalancingCount(ctx, mover, "failures_total")).To(BeEquivalentTo(1))
		Expect(local.Client.Delete(ctx, intruder)).To(Succeed())
		l.expectOnly(ctx, "broken", "displaced")

		By("replacing the leader")
		replaceLeader(ctx)
		kubectl("uncordon", "later")
		l.expectOnly(ctx, "broken", "displaced", "later")
	})

	It("evicts nothing without the lease, and keeps to the hourly limit across restarts", func(ctx context.Context) {
		nodes := []string{"one", "two", "three", "four"}
		for _, name := range nodes {
			l.addMovable(ctx, name, fixture.Cordoned())
		}
		l.bindAll(ctx)
		applyProfileYAML(ctx, manifestOf(mover, moverSpec("maxEvictionsPerHour: 2")))

		By("keeping the leader from renewing its lease")
		allow := func(verbs string) {
			kubectlSystem("patch", "role", "plimsoll-scheduler", "--type=json", `--patch=[{"op": "replace", "path": "/rules/0/verbs", "value": `+verbs+`}]`)
		}
		leader := leaderPod(ctx, mover)
		allow(`["get"]`)
		DeferCleanup(allow, `["get", "update"]`)
		Eventually(ctx, local.PodLog).WithArguments(leader).Should(ContainSubstring("Failed to renew lease"))
		kubectl(append([]string{"uncordon"}, nodes...)...)
		l.expectOnly(ctx)
		allow(`["get", "update"]`)
		Eventually(ctx, l.evictions).Should(HaveLen(2))
		awaitRebalancing(ctx, mover, "Message", "moves wait because of spec.rebalancing.maxEvictionsPerHour")

		By("starting a new scheduler whose limit allows one more")
		patchRebalancing(mover, "{maxEvictionsPerHour: 3}")
		Eventually(ctx, l.evictions).Should(HaveLen(3))
		Consistently(ctx, l.evictions, restTime).Should(HaveLen(3))
		awaitRebalancing(ctx, mover, "Evictions", BeEquivalentTo(3))
	})

	It("stops in the middle of a plan when dryRun is set or rebalancing is removed, before any rollout", func(ctx context.Context) {
		create(ctx, fixture.Node("source"), statefulSetOf(l.deployment("web", []string{"source", "source", "source", harbor}, slowToExit)))
		l.bindAll(ctx)
		applyProfileYAML(ctx, manifestOf(mover, moverSpec("")))
		stopOperator(ctx)

		for done, edit := range []string{"{dryRun: true}", "null"} {
			Eventually(ctx, l.evictions).Should(HaveLen(done + 1))
			patchRebalancing(mover, edit)
			l.endTermination(ctx)
			l.kubectl("rollout", "status", "statefulset", "web", "--timeout=90s")
			Consistently(ctx, l.evictions, restTime).Should(HaveLen(done+1), "after %s", edit)
			patchRebalancing(mover, "{dryRun: null, maxNodes: 100%, "+shortWindow+"}")
		}
		Eventually(ctx, l.evictions).Should(HaveLen(3))
	})
}
