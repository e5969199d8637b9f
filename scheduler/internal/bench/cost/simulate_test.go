package cost

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkSimulateLargestCluster has simulate read the largest cluster that Kubernetes supports from a real API server, and place 1,000 pods.
func BenchmarkSimulateLargestCluster(b *testing.B) {
	const nodes, pods, maxPeakMiB = 5000, 150_000, 3 << 10
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: new}, spec: {replicas: 1000, selector: {matchLabels: {app: new}},
  template: {metadata: {labels: {app: new}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]}}}}`
	server := startServer(b, cluster{nodes: nodes, pods: pods, realistic: true})
	// A child's peak memory starts at its parent's, and this process has just held the whole cluster.
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), filepath.Join(programs, "plimsoll"), "simulate", "--kubeconfig", server.kubeconfig,
			"-f", "../../../../config/samples/bin-packing.yaml", "-f", "-")
		cmd.Stdin = strings.NewReader(deployment)
		if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, fmt.Appendf(nil, "%d nodes and %d pods", nodes, pods)) {
			b.Fatalf("%v: %.2000s", err, output)
		}
		peakMiB := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
		if peakMiB > maxPeakMiB {
			b.Errorf("it took %d MiB; the target is %d", peakMiB, maxPeakMiB)
		}
		b.ReportMetric(float64(peakMiB), "peak-MiB")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
}
