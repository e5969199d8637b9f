package cost

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/servingcert"
	"plimsoll.dev/plimsoll/test/cluster/process"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

const (
	// guardRounds is how often each scheduler runs with and without the guard, in turn.
	guardRounds       = 3
	maxGuardTimeRatio = 1.1
)

// BenchmarkGuardCost has one scheduler bind a burst on BenchmarkProcess's cluster, with and without the binding guard.
// In the first two rows a client's rate limit sets the pace, as on a cluster whose components have CPUs of their own.
// Plimsoll's default limit is more than 2 cores can serve, so in the last row all of the guard's CPU time adds to the burst's.
func BenchmarkGuardCost(b *testing.B) {
	server := startServer(b, cluster{nodes: *processNodes, pods: 4 * *processNodes, realistic: true})
	var upstreamBytes uint64
	for _, scheduler := range []struct {
		name    string
		command []string
		config  []byte
		pods    int
		// paced is true if the rate limit sets the pace. The target is for those rows.
		paced bool
	}{
		{"scheduler=upstream", upstreamCommand, fmt.Appendf(nil, upstreamFile, server.kubeconfig, ""), 1000, true},
		{"scheduler=plimsoll-at-300", plimsollCommand, resolve(b, []byte("tuning: {qps: 300, burst: 100}")).Config, 2000, true},
		{"scheduler=plimsoll", plimsollCommand, resolve(b, nil).Config, 2000, false},
	} {
		b.Run(scheduler.name, func(b *testing.B) {
			var unguarded, guarded time.Duration
			var guardUsed processCost
			for range guardRounds * b.N {
				alone := runScheduler(b, server, scheduler.command, scheduler.config, scheduler.pods)
				if scheduler.command[0] == "kube-scheduler" {
					upstreamBytes = max(upstreamBytes, alone.peakBytes)
				}
				unguarded += alone.wall
				used := withGuard(b, server, func() { guarded += runScheduler(b, server, scheduler.command, scheduler.config, scheduler.pods).wall })
				guardUsed.cpuSeconds, guardUsed.peakBytes = guardUsed.cpuSeconds+used.cpuSeconds, max(guardUsed.peakBytes, used.peakBytes)
			}
			pods := float64(guardRounds * b.N * scheduler.pods)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(pods/unguarded.Seconds(), "unguarded-pods/s")
			b.ReportMetric(pods/guarded.Seconds(), "guarded-pods/s")
			b.ReportMetric(float64(guarded)/float64(unguarded), "time-ratio")
			b.ReportMetric(1000*guardUsed.cpuSeconds/pods, "guard-cpu-ms/binding")
			b.ReportMetric(float64(guardUsed.peakBytes>>20), "guard-peak-MiB")
			if ratio := float64(guarded) / float64(unguarded); scheduler.paced && ratio > maxGuardTimeRatio {
				b.Errorf("the burst took %.2f times as long with the guard; the target is %g", ratio, maxGuardTimeRatio)
			}
			if upstreamBytes > 0 {
				if guardUsed.peakBytes > upstreamBytes/2 {
					b.Errorf("the guard used %d MiB, which is more than half of upstream's %d MiB", guardUsed.peakBytes>>20, upstreamBytes>>20)
				}
				b.ReportMetric(float64(guardUsed.peakBytes)/float64(upstreamBytes), "memory-ratio-to-upstream")
			}
		})
	}
}

// withGuard calls work while the guard and its standby run. It returns their CPU time during that, and the peak memory of one.
func withGuard(b *testing.B, server *server, work func()) (used processCost) {
	dir, leadersPort := b.TempDir(), freePort(b)
	defer registerGuard(b, server, leadersPort, dir)()
	var replicas []procfs.Proc
	// The first replica leads, because it has the Lease before the second starts.
	for i, webhookPort := range []int32{leadersPort, freePort(b)} {
		running := startGuard(b, server, fmt.Sprint(guard.Name, "-", i), webhookPort, dir)
		defer running.Kill()
		proc, err := procfs.NewProc(running.PID())
		must(b, err)
		replicas = append(replicas, proc)
	}
	cpuSeconds := func() (total float64) {
		for _, proc := range replicas {
			stat, err := proc.Stat()
			must(b, err)
			total += stat.CPUTime()
		}
		return total
	}
	unchecked := func() float64 {
		count, err := scrape.FailedOpen(b.Context(), server.client)
		must(b, err)
		return count
	}

	cpuBefore, uncheckedBefore := cpuSeconds(), unchecked()
	work()
	if count := unchecked() - uncheckedBefore; count > 0 {
		b.Errorf("%v bindings did not wait for the guard", count)
	}
	status, err := replicas[0].NewStatus()
	must(b, err)
	return processCost{cpuSeconds: cpuSeconds() - cpuBefore, peakBytes: status.VmHWM}
}

// startGuard returns once the replica is ready, and the guard checks bindings.
func startGuard(b *testing.B, server *server, pod string, webhookPort int32, dir string) *process.Process {
	_, err := server.client.CoreV1().Pods(metav1.NamespaceDefault).Create(b.Context(), fixture.Pod(metav1.NamespaceDefault, pod, "none"), metav1.CreateOptions{})
	must(b, err)
	healthPort := freePort(b)
	cmd := exec.Command(filepath.Join(programs, "plimsoll"), "guard", "--webhook-cert-dir="+dir,
		fmt.Sprint("--webhook-port=", webhookPort), fmt.Sprint("--health-port=", healthPort), fmt.Sprint("--metrics-port=", freePort(b)))
	cmd.Env = []string{"KUBECONFIG=" + server.kubeconfig, "POD_NAMESPACE=" + metav1.NamespaceDefault, "POD_NAME=" + pod}
	running, err := process.Start(cmd, filepath.Join(dir, pod+".log"))
	must(b, err)
	if err := wait.PollUntilContextTimeout(b.Context(), time.Second, 5*time.Minute, false, func(ctx context.Context) (bool, error) {
		ready, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/readyz", healthPort))
		if err != nil {
			return false, err
		}
		defer ready.Body.Close()
		probe, err := guard.Probe(ctx, server.client.CoreV1().RESTClient(), metav1.NamespaceDefault)
		return ready.StatusCode == http.StatusOK && probe.Passed, err
	}); err != nil {
		b.Fatalf("the guard does not answer: %v\n%s", err, running.Tail(20))
	}
	return running
}

// registerGuard points the webhooks at a port on loopback, and writes to dir what the operator would put in the guard's Secret.
func registerGuard(b *testing.B, server *server, port int32, dir string) (unregister func()) {
	ctx, meta := b.Context(), metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: guard.Name}
	config, err := clientcmd.BuildConfigFromFlags("", server.kubeconfig)
	must(b, err)
	c, err := client.New(config, client.Options{Log: klog.Background()})
	must(b, err)
	files, err := servingcert.Renew(nil, meta.Namespace, meta.Name, time.Now())
	must(b, err)
	files[guard.PathSecretFile] = []byte("secret")
	for name, content := range files {
		must(b, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}

	// A Service and not a URL, because the API server speaks HTTP/2 to a loopback URL, which is cheaper.
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"}}
	lease := &coordinationv1.Lease{ObjectMeta: meta}
	webhooks := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: guard.Name},
		Webhooks: guard.Registration{Namespace: meta.Namespace, Port: port, CABundle: files[servingcert.CACertKey], PathSecret: "secret"}.Webhooks()}
	must(b, errors.Join(c.Create(ctx, service), c.Create(ctx, lease), c.Create(ctx, webhooks)))
	return func() {
		must(b, errors.Join(c.Delete(ctx, webhooks), c.Delete(ctx, lease), c.Delete(ctx, service), c.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(meta.Namespace))))
	}
}

func freePort(b *testing.B) int32 {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	defer listener.Close()
	return int32(listener.Addr().(*net.TCPAddr).Port)
}
