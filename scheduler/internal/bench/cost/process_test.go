package cost

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	componentconfig "k8s.io/component-base/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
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

// The commands that elect no leader can be started again at once.
var upstreamCommand, plimsollCommand = []string{"kube-scheduler", "--leader-elect=false"}, []string{"plimsoll", "scheduler", "--leader-elect=false"}

const (
	// livePods arrive within a minute, which is how often the rebalancer plans and the checkpoint is saved.
	livePods  = int(time.Minute / livePodInterval)
	burstPods = 2000
)

// BenchmarkLiveProcess runs each scheduler as a process against a real API server, which has the live cluster.
func BenchmarkLiveProcess(b *testing.B) {
	newCluster := func() *liveCluster { return newLiveCluster(*processNodes, livePodsPerNode**processNodes, true) }
	server := startServer(b, newCluster())
	driver := newDriver(b, server)
	run := func(b *testing.B, config []byte, command ...string) processCost {
		driver.begin(newCluster())
		defer server.restore(b)
		return measureProcess(b, server, command, config, livePods, func(scheduler *process.Process, pods int) { driver.send(b, scheduler, pods) })
	}
	upstream := benchmarkProcess(b, "work=live/scheduler=upstream", livePods, nil, func(b *testing.B) processCost {
		return run(b, fmt.Appendf(nil, upstreamFile, server.kubeconfig, plimsollsLimits), "kube-scheduler")
	})
	for _, work := range []struct {
		name    string
		spec    []byte
		targets figures
	}{
		{"live", []byte(everyNode), figures{cpuPerPod: 0.15, peakMemory: 0.35}},
		{"live-load-packing", append(loadPackingSpec(b), "rebalancing: {}"...), figures{cpuPerPod: 0.2, peakMemory: 0.35}},
	} {
		benchmarkProcess(b, "work="+work.name+"/scheduler=plimsoll", livePods, &goals{upstream, work.targets}, func(b *testing.B) processCost {
			resolved := resolve(b, work.spec)
			lease := createLease(b, server, resolved.Effective.LeaderElection)
			used := run(b, resolved.Config, "plimsoll", "scheduler")
			// A rebalancer that cannot plan costs nothing.
			if status := leaseannotation.GetReport(deleteLease(b, server, lease)).Rebalancing; bytes.Contains(work.spec, []byte("rebalancing")) && (status == nil || status.Message != "") {
				b.Fatalf("the rebalancer has not planned: %+v", status)
			}
			return used
		})
	}
}

// createLease does what the operator would. A scheduler saves a checkpoint only if a profile owns its Lease.
func createLease(b *testing.B, server *server, election componentconfig.LeaderElectionConfiguration) *coordinationv1.Lease {
	server.apply(b, []change{{object: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: election.ResourceNamespace}}}})
	owner := metav1.NewControllerRef(&metav1.ObjectMeta{Name: schedulerName, UID: schedulerName}, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	lease, err := server.client.CoordinationV1().Leases(election.ResourceNamespace).Create(b.Context(),
		&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: election.ResourceName, OwnerReferences: []metav1.OwnerReference{*owner}}}, metav1.CreateOptions{})
	must(b, err)
	return lease
}

// deleteLease returns the Lease as the scheduler left it.
func deleteLease(b *testing.B, server *server, lease *coordinationv1.Lease) *coordinationv1.Lease {
	leases := server.client.CoordinationV1().Leases(lease.Namespace)
	lease, err := leases.Get(b.Context(), lease.Name, metav1.GetOptions{})
	must(b, err)
	must(b, leases.Delete(b.Context(), lease.Name, metav1.DeleteOptions{}))
	return lease
}

// BenchmarkProcess runs each scheduler as a process against a real API server, and has it bind a burst of ReplicaSet pods.
// Small pods have nothing to trim: they have only what plugins read, and no object has managed fields.
func BenchmarkProcess(b *testing.B) {
	for _, work := range []struct {
		name      string
		realistic bool
		targets   figures
	}{
		{"burst", true, figures{podsPerSecond: 3}},
		{"small-pods", false, figures{peakMemory: 0.55}},
	} {
		b.Run("work="+work.name, func(b *testing.B) {
			server := startServer(b, cluster{nodes: *processNodes, pods: 4 * *processNodes, realistic: work.realistic})
			upstream := benchmarkProcess(b, "scheduler=upstream", burstPods, nil, func(b *testing.B) processCost {
				return runScheduler(b, server, upstreamCommand, fmt.Appendf(nil, upstreamFile, server.kubeconfig, plimsollsLimits), burstPods)
			})
			benchmarkProcess(b, "scheduler=plimsoll", burstPods, &goals{upstream, work.targets}, func(b *testing.B) processCost {
				return runScheduler(b, server, plimsollCommand, resolve(b, []byte(everyNode)).Config, burstPods)
			})
		})
	}
}

func benchmarkProcess(b *testing.B, name string, podsPerRun int, wanted *goals, run func(*testing.B) processCost) (measured figures) {
	b.Run(name, func(b *testing.B) {
		var total processCost
		for range b.N {
			used := run(b)
			total = processCost{total.cpuSeconds + used.cpuSeconds, total.wall + used.wall, max(total.peakBytes, used.peakBytes)}
		}
		pods := float64(b.N * podsPerRun)
		measured = figures{cpuPerPod: total.cpuSeconds / pods, peakMemory: float64(total.peakBytes), podsPerSecond: pods / total.wall.Seconds()}
		measured.report(b, wanted)
	})
	return measured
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
			burst[i].object = replica(cluster{realistic: server.realistic}, sent+i)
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
	cmd := exec.Command(filepath.Join(programs, command[0]), append(command[1:], "--config="+file, "--secure-port=0", "-v=2")...)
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
