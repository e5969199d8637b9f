package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("The sample", Label("samples"), func() {
	var namespace string
	BeforeEach(func(ctx context.Context) { namespace = newNamespace(ctx) })

	// start applies a sample, which must draw no warning on the nodes that it is meant for.
	start := func(ctx context.Context, name string) {
		GinkgoHelper()
		Expect(applySample(ctx, name+".yaml").Status.Warnings).To(BeEmpty())
	}

	It("zone-spread evens out zones of unequal size", func(ctx context.Context) {
		for zone, size := range map[string]int{"a": 4, "b": 1, "c": 1} {
			addLikeNodes(ctx, zone, size, fixture.Zone(zone))
		}
		start(ctx, "zone-spread")

		request := fixture.Request("cpu", "250m")
		create(ctx, fixture.Deployment(namespace, "web", "zone-spread", 12, request), jobOf(fixture.Deployment(namespace, "sum", "zone-spread", 6, request)))
		Expect(podsPerZone(ctx, awaitBound(ctx, namespace, 12, ofApp("web")))).To(Equal(map[string]int{"a": 4, "b": 4, "c": 4}))
		Expect(podsPerZone(ctx, awaitBound(ctx, namespace, 6, ofApp("sum")))).To(Equal(map[string]int{"a": 2, "b": 2, "c": 2}))
	})

	It("bin-packing opens no more empty nodes than it needs", func(ctx context.Context) {
		nodes := addLikeNodes(ctx, "node", 20)
		partUsed := []string{nodes[2], nodes[6], nodes[10], nodes[14], nodes[18]}
		for _, node := range partUsed {
			createPods(ctx, 1, fixture.Pod(namespace, "resident", corev1.DefaultSchedulerName, fixture.OnNode(node), fixture.Request("cpu", "2")))
		}
		start(ctx, "bin-packing")

		// Ten replicas fit beside the residents, and the other twenty fill five nodes.
		create(ctx, fixture.Deployment(namespace, "web", "bin-packing", 30, fixture.Request("cpu", "1")))
		placed := podsPerNode(awaitBound(ctx, namespace, 30, ofApp("web")))
		Expect(placed).To(HaveLen(10))
		for _, node := range partUsed {
			Expect(placed).To(HaveKeyWithValue(node, 2))
		}
	})

	It("gpu-packing fills the node whose GPUs are in use, not the one that is busiest otherwise", func(ctx context.Context) {
		const gpu = "nvidia.com/gpu"
		nodes := addLikeNodes(ctx, "gpu", 4, fixture.Capacity(gpu, "8"))
		create(ctx,
			fixture.Pod(namespace, "training", corev1.DefaultSchedulerName, fixture.OnNode(nodes[2]), fixture.Limit(gpu, "1")),
			fixture.Pod(namespace, "busy", corev1.DefaultSchedulerName, fixture.OnNode(nodes[0]), fixture.Request("cpu", "3"), fixture.Request("memory", "14Gi")))
		start(ctx, "gpu-packing")

		create(ctx, fixture.Deployment(namespace, "infer", "gpu-packing", 7, fixture.Limit(gpu, "1")))
		Expect(podsPerNode(awaitBound(ctx, namespace, 7, ofApp("infer")))).To(Equal(map[string]int{nodes[2]: 7}))
	})

	It("gpu-packing spreads CPU-only pods over the nodes without GPUs", func(ctx context.Context) {
		addLikeNodes(ctx, "gpu", 2, fixture.Capacity("nvidia.com/gpu", "8"), fixture.Capacity("cpu", "32"))
		plain := addLikeNodes(ctx, "plain", 2)
		start(ctx, "gpu-packing")

		create(ctx, fixture.Deployment(namespace, "etl", "gpu-packing", 6, fixture.Request("cpu", "1")))
		Expect(podsPerNode(awaitBound(ctx, namespace, 6, ofApp("etl")))).To(Equal(map[string]int{plain[0]: 3, plain[1]: 3}))
	})

	It("large-cluster scores 100 of 300 nodes, where the default is 144", func(ctx context.Context) {
		addLikeNodes(ctx, "node", 300-cluster.SystemNodes)
		status := applySample(ctx, "large-cluster.yaml").Status
		Expect(status.Nodes).To(HaveValue(Equal(v1alpha1.NodeCounts{Total: 300, MaxScored: 100})))
		Expect(status.Warnings).To(ConsistOf(HaveField("Message", HavePrefix("10% of 300 nodes is below the minimum of 100"))))

		place(ctx, fixture.Pod(namespace, "web", "large-cluster"))
		Eventually(ctx, local.PodLog).WithArguments(leaderPod(ctx, "large-cluster")).Should(MatchRegexp(`pod="%s/web" .* feasibleNodes=100\b`, namespace))
	})

	It("node-pool shares no node with the default scheduler", func(ctx context.Context) {
		const key = "example.com/pool"
		pool := addLikeNodes(ctx, "pool", 2, fixture.NodeLabel(key, "batch"), func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: key, Value: "batch", Effect: corev1.TaintEffectNoSchedule}}
		})
		shared := addLikeNodes(ctx, "shared", 1)
		start(ctx, "node-pool")

		create(ctx, fixture.Deployment(namespace, "web", corev1.DefaultSchedulerName, 3))
		create(ctx, fixture.Deployment(namespace, "batch", "node-pool", 10, fixture.Request("cpu", "1"), func(pod *corev1.Pod) {
			pod.Spec.Tolerations = []corev1.Toleration{{Key: key, Value: "batch", Effect: corev1.TaintEffectNoSchedule}}
		}))

		// The two that do not fit in the pool would fit on the shared node.
		awaitStandstill(ctx, namespace, 3+8, 2, "didn't match scheduler-enforced node affinity")
		Expect(podsPerNode(awaitBound(ctx, namespace, 8, ofApp("batch")))).To(Equal(map[string]int{pool[0]: 4, pool[1]: 4}))
		Expect(podsPerNode(awaitBound(ctx, namespace, 3, ofApp("web")))).To(Equal(map[string]int{shared[0]: 3}))
	})
})
