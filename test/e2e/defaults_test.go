package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("A profile that only asks for packing", Ordered, ContinueOnFailure, Label("spread"), func() {
	specs := map[string]string{
		"by-load": `
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}`,
		"by-requests": `
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`,
		"as-in-the-guides": `
  plugins:
    multiPoint:
      enabled: [{name: TargetLoadPacking}]
      disabled: [{name: NodeResourcesLeastAllocated}, {name: NodeResourcesBalancedAllocation}]
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70}}]`,
	}
	workloads := []struct{ replicas, milliCPU int }{{12, 400}, {2, 800}, {9, 200}, {20, 400}, {4, 800}, {6, 400}}

	var names []string

	BeforeAll(func(ctx context.Context) {
		var nodes []*corev1.Node
		for i := range 150 {
			names = append(names, fmt.Sprint("empty-", i))
			nodes = append(nodes, fixture.Node(names[i], fixture.Zone(fmt.Sprint("zone-", i%3))))
		}
		addNodes(ctx, nodes...)
		for name, spec := range specs {
			submitYAML(manifestOf(name, spec+"\n  deployment: {replicas: 1}"))
		}
	})

	DescribeTable("packs, and keeps replicas apart, through a rollout", func(ctx context.Context, name string, milliCPUPerNode, defaults, spareWhenRebalanced int) {
		Expect(awaitReady(ctx, name).Status.Defaults).To(HaveLen(defaults))
		namespace := newNamespace(ctx)
		awaitRollout := func(d *appsv1.Deployment) []corev1.Pod {
			GinkgoHelper()
			kubectl("rollout", "status", "deployment", d.Name, "--namespace", namespace, "--timeout=90s")
			return awaitBound(ctx, namespace, int(*d.Spec.Replicas), ofApp(d.Name))
		}
		var deployments []*appsv1.Deployment
		expectPackedAndApart := func(milliCPU, spare int) {
			GinkgoHelper()
			var all []corev1.Pod
			for _, d := range deployments {
				pods := awaitRollout(d)
				Expect(podsPerNode(pods)).To(HaveEach(BeNumerically("<=", (len(pods)+3)/4)), d.Name)
				zones := append(slices.Collect(maps.Values(podsPerZone(ctx, pods))), 0, 0)[:3]
				Expect(slices.Max(zones)-slices.Min(zones)).To(BeNumerically("<=", 1), "the skew of %s, with %v", d.Name, zones)
				all = append(all, pods...)
			}
			used, least := len(podsPerNode(all)), (milliCPU+milliCPUPerNode-1)/milliCPUPerNode
			AddReportEntry("Nodes in use", fmt.Sprintf("%d, where the least possible is %d", used, least))
			Expect(used).To(BeNumerically("<=", least+spare), "nodes in use")
		}

		By("creating each Deployment in turn")
		total, largest := 0, 0
		for i, w := range workloads {
			d := fixture.Deployment(namespace, fmt.Sprint("app-", i), name, int32(w.replicas),
				fixture.Limit(corev1.ResourceCPU, fmt.Sprint(w.milliCPU, "m")), fixture.Limit(corev1.ResourceMemory, "10Mi"))
			create(ctx, d)
			awaitRollout(d)
			deployments, total, largest = append(deployments, d), total+w.replicas*w.milliCPU, max(largest, w.replicas*w.milliCPU)
		}
		expectPackedAndApart(total, 3)

		By("restarting each in turn")
		for _, d := range deployments {
			kubectl("rollout", "restart", "deployment", d.Name, "--namespace", namespace)
			awaitRollout(d)
		}
		// New pods need nodes while the old ones still run or terminate, and stay where they are afterwards.
		expectPackedAndApart(total+largest, 3)

		By("staying on the fast path")
		Eventually(ctx, metricsReader(ctx, leaderPod(ctx, name))).Should(And(
			MatchRegexp(`plimsoll_fastpath_hits_total{profile=%q,step="score"} [1-9]`, name), Not(MatchRegexp(`plimsoll_fastpath_fallbacks_total\S* [1-9]`))))

		By("freeing the nodes that the rollouts have opened")
		observer := observeEvictions(ctx, namespace)
		for _, d := range deployments {
			observer.expectWorkload(d.Name, int(*d.Spec.Replicas))
		}
		patch := "rebalancing: {maxNodes: 100%, maxEvictionsPerHour: 100%, " + shortWindow + "}"
		if name != "by-requests" {
			// A profile with a load target moves no pod without metrics.
			watcher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveLimitsAsLoad(w, r, namespace, names...) }))
			DeferCleanup(watcher.Close)
			patch += fmt.Sprintf(", pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: %d, targetMemoryUtilization: 0, watcherAddress: %q}}]", milliCPUPerNode/40, watcher.URL)
		}
		kubectl("patch", "schedulerprofile", name, "--type=merge", "--patch", "spec: {"+patch+"}")
		awaitRebalancing(ctx, name, "FreeableNodes", BeZero())
		observer.awaitRest(ctx)
		expectPackedAndApart(total, spareWhenRebalanced)
	},
		Entry("with only TargetLoadPacking", "by-load", 1600, 5, 3),
		Entry("with only MostAllocated", "by-requests", 4000, 4, 1),
		Entry("as the guides write it", "as-in-the-guides", 2800, 3, 2),
	)
})
