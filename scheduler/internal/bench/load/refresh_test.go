package load_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const nodeCount, deploymentCount, podsPerDeployment = 5000, 10_000, 5

// BenchmarkRefresh measures what the scheduler does with one reply about 5,000 nodes and 50,000 pods, once it is decoded.
// The memory is what the heap has grown by once each of 10,000 workloads has a history.
func BenchmarkRefresh(b *testing.B) {
	// This one also works out each node's headroom, because a pod waits for it.
	rejecting := contender{name: "ObservedWithRejectedPod", sample: observed.sample, args: `{"targetUtilization": 1, "maxUtilization": 1}`}
	for _, c := range []contender{declared, observed, rejecting} {
		b.Run(c.name, func(b *testing.B) {
			ctx, cancel := context.WithCancel(klog.NewContext(b.Context(), klog.Logger{}))
			defer cancel()
			w := workloads{scenario: scenarios[0], traces: []trace{generateTraces()[0][:stepsPerDay]}, nodes: nodeCount, count: deploymentCount, duration: day}
			nodes := w.newNodes()
			s := newSimulation(w, nodes)
			s.placer = newPlacer(ctx, b, c, nodes, s.measure(0), nil)
			for _, d := range s.workloads {
				for ordinal := range podsPerDeployment {
					s.created++
					pod, node := d.pod(change{}, ordinal, s.created), nodes[s.created%nodeCount]
					pod.Spec.NodeName = node.Name
					s.replicas[d] = append(s.replicas[d], &replica{Pod: s.add(ctx, b, running(pod, s.clock.Now().Add(-day), true)), node: node, factor: 0.5, cpuFactor: 1})
				}
			}
			m := s.measure(0)
			if c == rejecting {
				pod := s.workloads[1].pod(change{}, 0, 0)
				must(b, s.pods.Add(pod))
				if node := s.choose(b, pod); node != "" {
					b.Fatalf("the pod fits on %s", node)
				}
			}

			before := heapBytes()
			s.advance(m)
			s.advance(m) // The source is a tick late.
			grown := heapBytes() - before

			measureCPU(b, func() { s.advance(m) })
			b.ReportMetric(grown/(1<<20), "heap-MiB")
		})
	}
}

// BenchmarkFetchPods measures reading and decoding metrics-server's reply about those pods.
func BenchmarkFetchPods(b *testing.B) {
	list := &metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsv1beta1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
	w := workloads{scenario: scenarios[0], traces: []trace{make(trace, 1)}, count: deploymentCount, duration: day}
	for _, d := range w.generate() {
		for i := range podsPerDeployment {
			pod := d.pod(change{}, i, i)
			list.Items = append(list.Items, metricsv1beta1.PodMetrics{
				ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
				Timestamp:  metav1.Now(), Window: metav1.Duration{Duration: tick},
				Containers: []metricsv1beta1.ContainerMetrics{{Name: "app", Usage: resourceList(d.mean)}, {Name: "sidecar", Usage: resourceList(d.mean)}},
			})
		}
	}
	var body bytes.Buffer
	must(b, protobuf.NewSerializer(nil, nil).Encode(list, &body))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.kubernetes.protobuf")
		_, _ = w.Write(body.Bytes())
	}))
	defer server.Close()
	measureCPU(b, func() {
		_, err := load.MetricsAPI{Config: &rest.Config{Host: server.URL}}.FetchPods(b.Context())
		must(b, err)
	})
}

func measureCPU(b *testing.B, run func()) {
	b.ReportAllocs()
	started := cpuTime(b)
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64((cpuTime(b)-started).Milliseconds())/float64(b.N), "cpu-ms/op")
}

func heapBytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func cpuTime(tb testing.TB) time.Duration {
	var used syscall.Rusage
	must(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
