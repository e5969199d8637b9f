package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("The usage history", Ordered, func() {
	const name = "remembering"
	var namespace string

	profile := func(target int) string {
		return loadProfile(name, fmt.Sprintf("{targetUtilization: %d}", target))
	}
	// A pod of web uses half of a node, and requests next to nothing.
	web := func(scheduler, pool string) client.Object {
		return fixture.Deployment(namespace, "web", scheduler, 1, fixture.Request(corev1.ResourceCPU, "10m"), fixture.Uses("2", "100Mi"), fixture.NodeSelector("pool", pool))
	}
	remove := func(ctx context.Context) {
		Expect(local.Client.Delete(ctx, web("", ""))).To(Succeed())
		Eventually(ctx, listPods).WithArguments(namespace).Should(BeEmpty())
	}
	// Only a scheduler that knows web's usage keeps the pod off the busy node.
	nodeOfWeb := func(ctx context.Context) string {
		create(ctx, web(name, "later"))
		defer remove(ctx)
		return awaitBound(ctx, namespace, 1)[0].Spec.NodeName
	}
	checkpoint := func() *v1alpha1.SchedulerCheckpoint {
		return &v1alpha1.SchedulerCheckpoint{ObjectMeta: systemMeta("scheduler-" + name)}
	}
	events := func() string {
		return kubectl("events", "--for", "schedulerprofile/"+name)
	}
	killReplicas := func() {
		kubectlSystem("delete", "pods", "--selector", v1alpha1.ProfileLabel+"="+name)
	}

	BeforeAll(func(ctx context.Context) {
		first, later := fixture.NodeLabel("pool", "first"), fixture.NodeLabel("pool", "later")
		addNodes(ctx, fixture.Node("busy", later, fixture.Load(60)), fixture.Node("quiet", later, fixture.Load(5)), fixture.Node("first", first, fixture.Load(5)))
		namespace = newNamespace(ctx)
		create(ctx, web(corev1.DefaultSchedulerName, "first"))
		backdate(ctx, namespace, 1)
		DeferCleanup(local.StopMetricsServer)
		Expect(local.StartMetricsServer(ctx)).To(Succeed())
		Eventually(ctx, func() (string, error) { return local.Kubectl("top", "pods", "--namespace", namespace) }).WithPolling(time.Second).Should(ContainSubstring("web"))
		applyProfileYAML(ctx, profile(70))
	})

	It("is saved in a checkpoint that the profile owns", func(ctx context.Context) {
		Eventually(ctx, events).Should(ContainSubstring(v1alpha1.ReasonCheckpointMissing))
		Expect(fetched(ctx, checkpoint())).To(And(
			HaveField("OwnerReferences", ConsistOf(HaveField("UID", awaitReady(ctx, name).UID))),
			HaveField("Entries", HaveKeyWithValue("TargetLoadPacking", HaveField("Records", BeNumerically(">=", 1))))))
		remove(ctx)
	})

	It("outlives an edit, and then the loss of all replicas", func(ctx context.Context) {
		applyProfileYAML(ctx, profile(75))
		killReplicas()
		Expect(nodeOfWeb(ctx)).To(Equal("quiet"))
	})

	It("starts afresh from a damaged checkpoint, with an event", func(ctx context.Context) {
		// A leader that saves between the damage and its own end repairs the checkpoint.
		Eventually(ctx, func() string {
			kubectlSystem("patch", "schedulercheckpoint", checkpoint().Name, "--type=merge", `--patch={"entries": {"TargetLoadPacking": {"data": "bm90IGd6aXAgYXQgYWxs"}}}`)
			killReplicas()
			return nodeOfWeb(ctx)
		}).Should(Equal("busy"))
		Eventually(ctx, events).Should(MatchRegexp(`Warning +CheckpointDamaged .* its entry TargetLoadPacking cannot be read: gzip: invalid header`))
	})
})
