package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("plimsoll simulate --lose", func() {
	It("comes within 10% of the pods that the real loss of a zone leaves Pending", func(ctx context.Context) {
		const sample, workloads, replicas, zone = "bin-packing", 5, 20, corev1.LabelTopologyZone + "=doomed"
		applySample(ctx, sample+".yaml")
		doomed := addLikeNodes(ctx, "doomed", 3, fixture.Zone("doomed"))
		addLikeNodes(ctx, "east", 3, fixture.Zone("east"))
		addLikeNodes(ctx, "west", 3, fixture.Zone("west"))
		namespace := newNamespace(ctx)
		for i := range workloads {
			create(ctx, fixture.Deployment(namespace, fmt.Sprint("app-", i), sample, replicas, fixture.Request(corev1.ResourceCPU, fmt.Sprint(320+8*i, "m"))))
		}
		awaitBound(ctx, namespace, workloads*replicas)
		estimate := simulateSample(sample, "--lose", zone, "--kubeconfig", local.Kubeconfig).Profile.Pending

		kubectl("delete", "nodes", "--selector", zone)
		for _, node := range doomed {
			// The garbage collector of pods would wait for a minute.
			Expect(local.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), client.MatchingFields{"spec.nodeName": node}, client.GracePeriodSeconds(0))).To(Succeed())
		}
		var pending int
		Eventually(ctx, func(g Gomega) {
			pods, err := listPods(ctx, namespace)
			g.Expect(pods, err).To(HaveLen(workloads * replicas))
			pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" })
			for _, pod := range pods {
				g.Expect(whyUnschedulable(&pod)).To(ContainSubstring("Insufficient cpu"))
			}
			pending = len(pods)
		}).Should(Succeed())
		AddReportEntry("Pending", fmt.Sprintf("%d estimated, %d real", estimate, pending))
		Expect(pending).To(BeNumerically(">=", 25))
		Expect(estimate).To(BeNumerically("~", pending, pending/10))
	})
})

var _ = Describe("plimsoll simulate --repack", func() {
	It("comes within one node of what rebalancing reaches", func(ctx context.Context) {
		const sample, nodes, workloads, replicas = "load-packing", 12, 6, 4
		for zone := range 3 {
			addLikeNodes(ctx, fmt.Sprint("zone-", zone), nodes/3, fixture.Zone(fmt.Sprint("zone-", zone)), fixture.Load(daemonPercent))
		}
		// The profile spreads the pods at first.
		applyProfile(ctx, sample, v1alpha1.SchedulerProfileSpec{})
		namespace := newNamespace(ctx)
		for i := range workloads {
			used := fmt.Sprint(300+70*i, "m")
			create(ctx, fixture.Deployment(namespace, fmt.Sprint("app-", i), sample, replicas, fixture.Request(corev1.ResourceCPU, used), fixture.Uses(used, "1Gi")))
		}
		backdate(ctx, namespace, workloads*replicas)
		Expect(podsPerNode(awaitBound(ctx, namespace, workloads*replicas))).To(HaveLen(nodes))
		DeferCleanup(local.StopMetricsServer)
		Expect(local.StartMetricsServer(ctx)).To(Succeed())
		var estimate int
		Eventually(ctx, func() int {
			estimate = simulateSample(sample, "--repack", "--kubeconfig", local.Kubeconfig).Profile.NodesInUse
			return estimate
		}).WithPolling(2*time.Second).Should(BeNumerically("<=", cluster.SystemNodes+nodes-3), "the estimate, once there are metrics")
		Expect(estimateFromSavedCluster(sample)).To(BeNumerically("~", estimate, 1), "the two readings of the metrics are moments apart")

		manifest, err := os.ReadFile(filepath.Join(local.Root, "config", "samples", sample+".yaml"))
		Expect(err).NotTo(HaveOccurred())
		rebalancing := applyProfileYAML(ctx, string(manifest)+"  rebalancing: {stabilizationWindowSeconds: 1, maxNodes: 100%, maxEvictionsPerHour: 1000}\n")
		var reached int
		Eventually(ctx, func(g Gomega) {
			status := fetched(ctx, rebalancing).Status
			g.Expect(status.Rebalancing).To(And(Not(BeNil()), HaveField("Evictions", BeNumerically(">", 0)), HaveField("FreeableNodes", BeZero())))
			reached = cluster.SystemNodes + len(podsPerNode(awaitBound(ctx, namespace, workloads*replicas)))
			g.Expect(reached).To(BeNumerically("~", estimate, 1))
		}).WithTimeout(3 * time.Minute).WithPolling(time.Second).MustPassRepeatedly(4).Should(Succeed())
		AddReportEntry("Nodes in use", fmt.Sprintf("%d estimated, %d reached", estimate, reached))
	})
})

func simulateSample(sample string, args ...string) *simulation {
	GinkgoHelper()
	profile := filepath.Join(local.Root, "config", "samples", sample+".yaml")
	cmd := exec.Command(local.Program("plimsoll"), append([]string{"simulate", "-f", profile, "-o", "json"}, args...)...)
	var diagnostics bytes.Buffer
	cmd.Stderr = &diagnostics
	output, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s", &diagnostics)
	var result simulation
	Expect(json.Unmarshal(output, &result)).To(Succeed())
	return &result
}

// estimateFromSavedCluster returns the nodes in use by "simulate --repack", on what kubectl saves.
func estimateFromSavedCluster(sample string) int {
	GinkgoHelper()
	save := func(resources string) string {
		saved, err := local.KubectlCommand("get", resources, "-A", "-o", "yaml").Output()
		Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
		Expect(os.WriteFile(path, saved, 0o600)).To(Succeed())
		return path
	}
	return simulateSample(sample, "--repack", "--snapshot", save("nodes,pods,rs"), "--node-metrics", save("nodes.metrics.k8s.io,pods.metrics.k8s.io")).Profile.NodesInUse
}
