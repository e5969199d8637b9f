package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

// tenthOfANode has a pod predicted at 10% of a fixture.Node.
var tenthOfANode = fixture.Limit(corev1.ResourceCPU, "400m")

// packedTo70 is where seven such pods go among the nodes of addLoadedNodes.
var packedTo70 = map[string]int{"warm": 2, "cool": 4, "idle": 1}

// packedAndApart is the same under the defaults for packing, which allow a node two of the seven.
var packedAndApart = map[string]int{"warm": 2, "cool": 2, "idle": 2, "silent": 1}

// addLoadedNodes adds nodes that differ in nothing but their load.
func addLoadedNodes(ctx context.Context) {
	GinkgoHelper()
	addNodes(ctx, fixture.Node("hot", fixture.Load(85)), fixture.Node("warm", fixture.Load(45)),
		fixture.Node("cool", fixture.Load(25)), fixture.Node("idle", fixture.Load(5)), fixture.Node("silent"))
}

// placeBurst returns how many of a Deployment's seven pods each node got.
func placeBurst(ctx context.Context, scheduler string) map[string]int {
	GinkgoHelper()
	namespace := newNamespace(ctx)
	create(ctx, fixture.Deployment(namespace, "burst", scheduler, 7, tenthOfANode))
	return podsPerNode(awaitBound(ctx, namespace, 7))
}

// loadProfile returns a profile of one replica that ranks nodes by TargetLoadPacking alone.
func loadProfile(name, args string) string {
	return fmt.Sprintf(`
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: %s}
spec:
  plugins:
    multiPoint: {enabled: [{name: TargetLoadPacking}]}
    score: {disabled: [{name: "*"}], enabled: [{name: TargetLoadPacking}]}
  pluginConfig: [{name: TargetLoadPacking, args: %s}]
  deployment: {replicas: 1}
`, name, args)
}

// awaitLoadMetrics waits for the LoadMetricsAvailable condition with a reason and a part of its message.
func awaitLoadMetrics(ctx context.Context, name string, status metav1.ConditionStatus, reason, message string) {
	GinkgoHelper()
	Eventually(ctx, func() string {
		profile := awaitCondition(ctx, name, v1alpha1.ConditionLoadMetricsAvailable, status, reason)
		return meta.FindStatusCondition(profile.Status.Conditions, v1alpha1.ConditionLoadMetricsAvailable).Message
	}).Should(ContainSubstring(message))
}

func awaitLoadedNodes(ctx context.Context, name string) {
	GinkgoHelper()
	awaitLoadMetrics(ctx, name, metav1.ConditionTrue, v1alpha1.ReasonMetricsPartial, "metrics for 6 of 7 nodes; none for silent")
}

var _ = Describe("Load-aware scheduling with metrics-server", Ordered, func() {
	const sample = "load-packing"

	BeforeAll(func(ctx context.Context) {
		addLoadedNodes(ctx)
		DeferCleanup(local.StopMetricsServer)
		Expect(local.StartMetricsServer(ctx)).To(Succeed())
		Expect(applySample(ctx, sample+".yaml").Status.Warnings).To(BeEmpty())
	})

	It("packs a burst of replicas under the target, and keeps them apart", func(ctx context.Context) {
		awaitLoadedNodes(ctx, sample)
		Expect(placeBurst(ctx, sample)).To(Equal(packedAndApart))
	})

	It("places pods where plimsoll simulate foretells", func(ctx context.Context) {
		awaitLoadedNodes(ctx, sample)
		namespace := newNamespace(ctx)
		// Each is predicted at 13.5% of a node. There are enough to fill every node to the target, and to go past it.
		web := fixture.Deployment(namespace, "web", sample, 16, fixture.Request(corev1.ResourceCPU, "360m"))
		foretold := simulateLive(kubectl("get", "schedulerprofile", sample, "-o", "yaml"), "nodes,pods,nodes.metrics.k8s.io,pods.metrics.k8s.io", nil, web).Profile
		Expect(foretold.Ties).To(BeZero(), "the cluster is meant to have no ties")

		create(ctx, web)
		Expect(podsPerNode(awaitBound(ctx, namespace, 16))).To(Equal(foretoldPerNode(foretold.Pods)))
	})

	It("does the same with the guides' usual profile", func(ctx context.Context) {
		usual := applyProfileYAML(ctx, `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: usual}
spec:
  plugins:
    multiPoint:
      enabled: [{name: TargetLoadPacking}]
      disabled: [{name: NodeResourcesLeastAllocated}, {name: NodeResourcesBalancedAllocation}]
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70}}]
  deployment: {replicas: 1}
`)
		Expect(usual.Status.Warnings).To(ConsistOf(HaveField("Reason", v1alpha1.WarningRemovedPlugin)))
		awaitLoadedNodes(ctx, usual.Name)
		Expect(placeBurst(ctx, usual.Name)).To(Equal(packedAndApart))
	})

	It("spreads by load with LoadVariationRiskBalancing", func(ctx context.Context) {
		spreading := applyProfileYAML(ctx, `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: load-spreading}
spec:
  plugins: {score: {disabled: [{name: "*"}], enabled: [{name: LoadVariationRiskBalancing}]}}
  topologySpread: {defaultConstraints: []}
  deployment: {replicas: 1}
`)
		awaitLoadedNodes(ctx, spreading.Name)
		// The burst fills silent, idle and cool to about 30%, which is below the load of the other two.
		Expect(placeBurst(ctx, spreading.Name)).To(And(HaveLen(3), HaveKey("silent"), HaveKey("idle"), HaveKeyWithValue("cool", 1)))
	})

	It("says so when metrics are lost, and goes on scheduling", func(ctx context.Context) {
		Expect(local.StopMetricsServer()).To(Succeed())
		awaitLoadMetrics(ctx, sample, metav1.ConditionFalse, v1alpha1.ReasonSourceFailed, "metrics.k8s.io: returned 404 Not Found; install metrics-server")
		Expect(kubectl("get", "schedulerprofiles", sample)).To(MatchRegexp(` True .* but without load metrics: .* install metrics-server`))
		Expect(place(ctx, fixture.Pod(newNamespace(ctx), "pod", sample, tenthOfANode))).To(Equal("warm"), "by the last measurement")
	})

	It("drops the condition with the plugin", func(ctx context.Context) {
		edited := applyProfile(ctx, sample, v1alpha1.SchedulerProfileSpec{})
		Expect(edited.Status.Conditions).NotTo(ContainElement(HaveField("Type", v1alpha1.ConditionLoadMetricsAvailable)))
	})
})
