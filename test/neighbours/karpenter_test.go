package neighbours

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/steps"
)

const (
	karpenterProfile = "packing"
	zoneA, zoneB     = "test-zone-a", "test-zone-b"

	// Values of a NodePool's spec.disruption. The budget lets Karpenter remove all empty nodes in one round.
	whenEmpty         = "{consolidationPolicy: WhenEmpty, consolidateAfter: 10s, budgets: [{nodes: 100%}]}"
	whenUnderutilized = "{consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}"

	// atTarget is the millicores that pods may use on a node: the profile's 70%, less the node's own 5%.
	atTarget = 3900 * (70 - 5) / 100
)

var _ = Describe("Karpenter", Ordered, ContinueOnFailure, Label("karpenter"), func() {
	// applyProfile takes a further field of the spec.
	applyProfile := func(ctx context.Context, field string) {
		GinkgoHelper()
		local.ApplyProfileYAML(ctx, fmt.Sprintf(`
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: %s}
spec:
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70}}]
  deployment: {replicas: 1}
  rebalancing: {stabilizationWindowSeconds: %.0f, maxEvictionsPerHour: 100}
  %s`, karpenterProfile, window.Seconds(), field))
	}
	status := func(ctx context.Context) v1alpha1.SchedulerProfileStatus {
		return local.AwaitReady(ctx, karpenterProfile).Status
	}
	yields := HaveField("Rebalancing", And(Not(BeNil()), HaveField("Message", MatchRegexp("no pod is moved from or to NodePool default, .* WhenEmpty"))))

	// underused returns six nodes with two pods each. The pods need three nodes at the target, and two by requests.
	underused := func(ctx context.Context, disruption string) *pool {
		GinkgoHelper()
		p := newPool(ctx, zoneA)
		nodes := p.addNodes(ctx, 6)
		for i := range 4 {
			p.deploy(ctx, fmt.Sprint("app-", i), "500m", "500m", nodes[i%2*3:][:3]...)
		}
		local.Backdate(ctx, p.namespace, 12)
		applyProfile(ctx, "")
		p.setDisruption(disruption)
		return p
	}
	// grow needs a fourth node by requests, and takes every node past the target.
	grow := func(ctx context.Context, p *pool) {
		GinkgoHelper()
		By("adding nodes when the workloads grow")
		local.MustKubectl("scale", "deployments", "--all", "--replicas=7", "--namespace", p.namespace)
		Expect(p.awaitRest(ctx)).To(And(HaveField("Nodes", HaveLen(4)), HaveField("Pods", HaveLen(28))))
	}

	BeforeAll(func(ctx context.Context) {
		local.Start(ctx, cluster.Options{Components: []string{cluster.BindingGuard, "spread-admission"}})
		Expect(local.StartMetricsServer(ctx)).To(Succeed())
		startKarpenter(ctx)
	})

	It("removes the nodes that rebalancing empties, under WhenEmpty", func(ctx context.Context) {
		p := underused(ctx, whenEmpty)
		Expect(p.awaitRest(ctx).Nodes).To(And(HaveLen(3), HaveEach(BeNumerically("<=", atTarget))))
		Expect(status(ctx).Rebalancing.Message).To(BeEmpty())
		grow(ctx, p)
		Expect(p.evictions(ctx)).To(Equal(evictions{byPlimsoll: 6}))
	})

	It("is left to consolidate alone, under WhenEmptyOrUnderutilized", func(ctx context.Context) {
		p := underused(ctx, whenUnderutilized)
		Expect(p.awaitRest(ctx).Nodes).To(HaveLen(2))
		Expect(status(ctx)).To(yields)
		grow(ctx, p)
		Expect(p.evictions(ctx).byPlimsoll).To(BeZero())
	})

	It("gets no move to undo, although a node is overloaded and has all pods of a workload", func(ctx context.Context) {
		p := newPool(ctx, zoneA)
		nodes := p.addNodes(ctx, 3)
		p.deploy(ctx, "hot", "400m", "900m", nodes[0], nodes[0], nodes[0], nodes[0])
		p.deploy(ctx, "cool", "400m", "100m", nodes[1], nodes[2])
		local.Backdate(ctx, p.namespace, 6)
		// All pods fit on one node by requests, so Karpenter would remove the others in an hour.
		p.setDisruption("{consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1h}")
		applyProfile(ctx, "")
		p.awaitRest(ctx)
		Expect(p.evictions(ctx)).To(BeZero())
		Expect(status(ctx)).To(yields)

		By("following the advice in status")
		p.setDisruption(whenEmpty)
		Expect(p.awaitRest(ctx).Nodes).To(HaveEach(BeNumerically("<=", atTarget)))
		Expect(p.evictions(ctx).byKarpenter).To(BeZero())
		Expect(status(ctx)).NotTo(yields)
	})

	It("adds a node to a full zone, but only for a hard default that is applied at admission", func(ctx context.Context) {
		spreadAt := func(applyAt string) string {
			return fmt.Sprintf("topologySpread: {applyAt: %s, defaultConstraints: [{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: DoNotSchedule}]}", applyAt, corev1.LabelTopologyZone)
		}
		hidden := HaveField("Warnings", ContainElement(HaveField("Reason", v1alpha1.WarningHiddenFromAutoscaler)))
		p := newPool(ctx, zoneA, zoneB)
		for zone, cpu := range map[string]string{zoneA: "100m", zoneB: "3800m"} {
			local.Create(ctx, fixture.Pod(p.namespace, zone, "", fixture.NodeSelector(corev1.LabelTopologyZone, zone),
				fixture.Request("cpu", cpu), fixture.Uses(cpu, "256Mi"), fixture.PodAnnotation("karpenter.sh/do-not-disrupt", "true")))
		}
		local.AwaitBound(ctx, p.namespace, 2)

		By("adding none while only the scheduler knows of the default")
		applyProfile(ctx, spreadAt("Scheduling"))
		Expect(status(ctx)).To(hidden)
		web := fixture.Deployment(p.namespace, "web", karpenterProfile, 4, fixture.Request("cpu", "250m"), fixture.Uses("250m", "256Mi"))
		local.Create(ctx, web)
		Eventually(ctx, func() string { return local.MustKubectl("events", "--namespace", p.namespace) }).
			Should(MatchRegexp(`Nominated +Pod/web-\S+ +Pod should schedule on: .*node/`), "Karpenter finds that a Pending pod fits on a node")
		Consistently(ctx, p.nodes, 2*window).Should(HaveLen(2))
		local.AwaitBound(ctx, p.namespace, 1, steps.OfApp("web"))

		By("adding one once the pods have the constraint")
		applyProfile(ctx, spreadAt("Admission"))
		Expect(status(ctx)).NotTo(hidden)
		Eventually(ctx, func() ([]corev1.TopologySpreadConstraint, error) {
			probe := fixture.Pod(p.namespace, "probe", karpenterProfile)
			probe.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Probe", Name: "probe", UID: "probe", Controller: new(true)}}
			err := local.Client.Create(ctx, probe, client.DryRunAll)
			return probe.Spec.TopologySpreadConstraints, err
		}).ShouldNot(BeEmpty())
		local.MustKubectl("rollout", "restart", "deployment", "web", "--namespace", p.namespace)
		p.setDisruption(whenUnderutilized)
		Expect(p.awaitRest(ctx).Nodes).To(HaveLen(3))
		Expect(local.PodsPerZone(ctx, local.AwaitBound(ctx, p.namespace, 4, steps.OfApp("web")))).To(Equal(map[string]int{zoneA: 2, zoneB: 2}))
	})
})
