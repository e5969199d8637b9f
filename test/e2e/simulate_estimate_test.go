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

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// estimateNodesInUse runs "simulate --repack" on the live cluster, and checks that a saved cluster gives the same answer.
func estimateNodesInUse(sample string) int {
	GinkgoHelper()
	save := func(resources string) string {
		saved, err := local.KubectlCommand("get", resources, "-A", "-o", "yaml").Output()
		Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
		Expect(os.WriteFile(path, saved, 0o600)).To(Succeed())
		return path
	}
	live := simulateSample(sample, "--repack", "--kubeconfig", local.Kubeconfig)
	saved := simulateSample(sample, "--repack", "--snapshot", save("nodes,pods,pdb"), "--node-metrics", save("nodes.metrics.k8s.io,pods.metrics.k8s.io"))
	Expect(saved.Profile.NodesInUse).To(BeNumerically("~", live.Profile.NodesInUse, 1), "the two readings of the metrics are moments apart")
	return live.Profile.NodesInUse
}
