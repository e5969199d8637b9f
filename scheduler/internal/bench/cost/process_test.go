package cost

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"plimsoll.dev/plimsoll/test/cluster/process"
)

var processNodes = flag.Int("process-nodes", 5000, "the size of BenchmarkProcess's cluster, which has 4 running pods a node")

const (
	programs = "../../../../bin"

	upstreamFile = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles: [{schedulerName: ` + schedulerName + `}]
clientConnection: {kubeconfig: %q, %s}
`
	plimsollsLimits = "qps: 500, burst: 1000"
)

var upstreamCommand, plimsollCommand = []string{"kube-scheduler"}, []string{"plimsoll", "scheduler"}

// livePods is how many pods arrive in one run of BenchmarkLiveProcess.
const livePods = 1000

// BenchmarkLiveProcess runs each scheduler as a process against a real API server, which has the live cluster.
func BenchmarkLiveProcess(b *testing.B) {
	newCluster := func() *liveCluster { return newLiveCluster(*processNodes, livePodsPerNode**processNodes, true) }
	server := startServer(b, newCluster())
	driver := newDriver(b, server)
	for _, contender := range []struct {
		name    string
		command []string
		config  []byte
	}{
		{"work=live/scheduler=upstream", upstreamCommand, fmt.Appendf(nil, upstreamFile, server.kubeconfig, plimsollsLimits)},
		{"work=live/scheduler=plimsoll", plimsollCommand, resolve(b, []byte(everyNode)).Config},
		{"work=live-load-packing/scheduler=plimsoll", plimsollCommand, resolve(b, loadPackingSpec(b)).Config},
	} {
		b.Run(contender.name, func(b *testing.B) {
			reportProcess(b, livePods, func() processCost {
				driver.begin(newCluster())
				defer server.restore(b)
				return measureProcess(b, server, contender.command, contender.config, livePods,
					func(scheduler *process.Process, pods int) { driver.send(b, scheduler, pods) })
			})
		})
	}
}

// BenchmarkProcess runs each scheduler as a process against a real API server, and has it bind a burst of ReplicaSet pods.
func BenchmarkProcess(b *testing.B) {
	server := startServer(b, cluster{nodes: *processNodes, pods: 4 * *processNodes, realistic: true})
	for _, contender := range []struct {
		name    string
		command []string
		config  []byte
		pods    int
	}{
		{"work=same-limits/scheduler=upstream", upstreamCommand, fmt.Appendf(nil, upstreamFile, server.kubeconfig, plimsollsLimits), 2000},
		{"work=same-limits/scheduler=plimsoll", plimsollCommand, resolve(b, []byte(everyNode)).Config, 2000},
		{"work=own-defaults/scheduler=upstream", upstreamCommand, fmt.Appendf(nil, upstreamFile, server.kubeconfig, ""), 1000},
		{"work=own-defaults/scheduler=plimsoll", plimsollCommand, resolve(b, nil).Config, 2000},
	} {
		b.Run(contender.name, func(b *testing.B) {
			reportProcess(b, contender.pods, func() processCost {
				return runScheduler(b, server, contender.command, contender.config, contender.pods)
			})
		})
	}
}

func reportProcess(b *testing.B, podsPerRun int, run func() processCost) {
	var total processCost
	for range b.N {
		used := run()
		total = processCost{total.cpuSeconds + used.cpuSeconds, total.wall + used.wall, max(total.peakBytes, used.peakBytes)}
	}
	pods := float64(b.N * podsPerRun)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.cpuSeconds/pods, "cpu-sec/pod")
	b.ReportMetric(float64(total.peakBytes), "peak-RSS-bytes")
	b.ReportMetric(pods/total.wall.Seconds(), "pods/s")
}

// processCost is the CPU and wall time of a run, and the most memory that the process has ever held.
type processCost struct {
	cpuSeconds float64
	wall       time.Duration
	peakBytes  uint64
}

// runScheduler has a scheduler bind a burst of ReplicaSet pods.
func runScheduler(b *testing.B, server *server, command []string, config []byte, pods int) processCost {
	defer server.restore(b)
	sent := 0
	return measureProcess(b, server, command, config, pods, func(scheduler *process.Process, pods int) {
		burst := make([]change, pods)
		for i := range burst {
			burst[i].object = replica(cluster{realistic: true}, sent+i)
		}
		sent += pods
		server.awaitBinding(b, scheduler, burst)
	})
}

// startProcess starts a scheduler, which the caller must kill.
func startProcess(b *testing.B, server *server, command []string, config []byte) (*process.Process, procfs.Proc) {
	dir := b.TempDir()
	file := filepath.Join(dir, "config.yaml")
	must(b, os.WriteFile(file, config, 0o600))
	cmd := exec.Command(filepath.Join(programs, command[0]), append(command[1:], "--config="+file, "--leader-elect=false", "--secure-port=0", "-v=2")...)
	cmd.Env = []string{"KUBECONFIG=" + server.kubeconfig}
	running, err := process.Start(cmd, filepath.Join(dir, "log"))
	must(b, err)
	proc, err := procfs.NewProc(cmd.Process.Pid)
	must(b, err)
	return running, proc
}

// measureProcess starts a scheduler. send must add pods to the cluster, and return once they are bound.
func measureProcess(b *testing.B, server *server, command []string, config []byte, pods int, send func(*process.Process, int)) processCost {
	running, proc := startProcess(b, server, command, config)
	defer running.Kill()

	// The first pod is bound once the scheduler has read the whole cluster.
	send(running, 1)
	before, err := proc.Stat()
	must(b, err)
	start := time.Now()
	send(running, pods)
	wall := time.Since(start)
	after, err := proc.Stat()
	must(b, err)
	status, err := proc.NewStatus()
	must(b, err)
	return processCost{after.CPUTime() - before.CPUTime(), wall, status.VmHWM}
}
