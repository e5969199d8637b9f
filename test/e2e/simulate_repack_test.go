package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// These helpers let a spec that restarts every Deployment check "simulate --repack" too.

// repackLive repacks a namespace of the live cluster with a sample profile, and checks that a saved cluster gives the same answer.
func repackLive(sample, namespace string) *simulation {
	GinkgoHelper()
	run := func(args ...string) *simulation {
		profile := filepath.Join("..", "..", "config", "samples", sample+".yaml")
		cmd := exec.Command(local.Program("plimsoll"), append([]string{"simulate", "-f", profile, "--repack", "-n", namespace, "-o", "json"}, args...)...)
		var diagnostics bytes.Buffer
		cmd.Stderr = &diagnostics
		output, err := cmd.Output()
		Expect(err).NotTo(HaveOccurred(), "%s", &diagnostics)
		var result simulation
		Expect(json.Unmarshal(output, &result)).To(Succeed())
		return &result
	}
	save := func(resources string) string {
		saved, err := local.KubectlCommand("get", resources, "-A", "-o", "yaml").Output()
		Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
		Expect(os.WriteFile(path, saved, 0o600)).To(Succeed())
		return path
	}
	live := run("--kubeconfig", local.Kubeconfig)
	saved := run("--snapshot", save("nodes,pods"), "--node-metrics", save("nodes.metrics.k8s.io,pods.metrics.k8s.io"))
	Expect(saved.Profile.NodesInUse).To(BeNumerically("~", live.Profile.NodesInUse, 1), "the two readings of the metrics are moments apart")
	return live
}

// expectEstimate compares a repack of the evenly spread pods with the mean number of nodes that real restarts left in use.
func (s *mixedCluster) expectEstimate(result *simulation, restarted float64) {
	GinkgoHelper()
	Expect(result.Repack.MovedPods).To(Equal(mixedDeployments * mixedReplicas))
	Expect(result.Profile.Pending).To(BeZero())

	loads := map[string]float64{}
	for _, pod := range result.Profile.Pods {
		used := s.usedMillis[strings.TrimPrefix(pod.Workload, "Deployment/")]
		loads[pod.Node] = max(loads[pod.Node], daemonPercent) + float64(used)/float64(10*s.cores[pod.Node])
	}
	Expect(result.Profile.FreedNodes).To(HaveLen(len(s.cores) - len(loads)))
	for _, node := range result.Profile.Nodes {
		Expect(node.LoadAfter).To(HaveField("CPUPercent", BeNumerically("~", loads[node.Name], 5)), "the predicted load of %s", node.Name)
	}

	AddReportEntry(result.Profile.Scheduler, fmt.Sprintf("%d nodes estimated, %.1f after a restart", len(loads), restarted))
	// The estimate is a best case: restarts need one to three more nodes on average, and that mean varies by one or two.
	Expect(restarted-float64(len(loads))).To(And(BeNumerically(">=", -2), BeNumerically("<", 5)),
		"nodes that %s used beyond the estimate of %d", result.Profile.Scheduler, len(loads))
}
