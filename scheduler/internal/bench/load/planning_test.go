package load_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/test/fixture"
)

// BenchmarkPlanning measures the rebalancer's passes on 5,000 nodes, while 20 pods a second arrive.
// On nodes that are half empty, every drain succeeds. On packed nodes, nearly every one fails.
// The targets are 2,000 ms of CPU for a pass, and 100 ms for a pod's wait.
func BenchmarkPlanning(b *testing.B) {
	for name, requested := range map[string]float64{"HalfEmpty": 0.45, "Packed": 0.8} {
		b.Run(name, func(b *testing.B) {
			ctx, cancel := context.WithCancel(klog.NewContext(b.Context(), klog.Logger{}))
			defer cancel()
			s, api := fillLargeCluster(ctx, b, requested)
			waits := s.timeWaitsInQueue(ctx)
			var passes []time.Duration
			for b.Loop() {
				s.advance(s.measure(0))
				started := cpuTime(b)
				s.scheduler.Rebalancer.Step(ctx)
				passes = append(passes, cpuTime(b)-started)
			}
			b.ReportMetric(float64(slices.Max(passes).Milliseconds()), "slowest-pass-cpu-ms")
			b.ReportMetric(float64(waits().Milliseconds()), "longest-wait-ms")
			b.ReportMetric(float64(api.status.FreeableNodes), "freeable-nodes")
			b.ReportMetric(float64(s.created), "pods")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// fillLargeCluster puts pods on each node until a share of its CPU or memory is requested.
func fillLargeCluster(ctx context.Context, b *testing.B, share float64) (*simulation, *apiServer) {
	c := contender{sample: observed.sample, rebalancing: &v1alpha1.Rebalancing{DryRun: true}, upstreamSearch: true}
	w := workloads{scenario: scenarios[0], traces: []trace{generateTraces()[0][:stepsPerDay]}, nodes: nodeCount, count: deploymentCount, duration: day}
	nodes := w.newNodes()
	s := newSimulation(w, nodes)
	s.placer = newPlacer(ctx, b, c, nodes, s.measure(0), nil)
	requested, next := map[*node]load.Amounts{}, 0
	for _, d := range s.workloads {
		// Small pods make the most work.
		d.requests, d.mean = d.requests.DividedBy(2), d.mean.DividedBy(2)
		for range 12 {
			node := nodes[next%nodeCount]
			next++
			if with := requested[node].Plus(d.requests); with.DividedBy(share).Max(node.allocatable) == node.allocatable {
				s.created++
				pod := d.pod(change{}, len(s.replicas[d]), s.created)
				requested[node], pod.Spec.NodeName = with, node.Name
				s.replicas[d] = append(s.replicas[d], &replica{Pod: s.add(ctx, b, running(pod, s.clock.Now().Add(-day), true)), node: node, factor: 1, cpuFactor: 1})
			}
		}
	}
	api := s.startRebalancing(b, c.rebalancing)
	for _, d := range s.workloads {
		api.writeStatus(d, change{replicas: len(s.replicas[d])})
	}
	// The first cycle fills the snapshot and the fast path's index, as it has in any running scheduler.
	s.advance(s.measure(0))
	_, err := s.scheduler.Choose(framework.NewCycleState(), &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: s.workloads[1].pod(change{}, 0, 0)}})
	must(b, err)
	return s, api
}

// timeWaitsInQueue queues pods and takes them as the scheduling loop does. The function that it returns gives the longest wait so far.
func (s *simulation) timeWaitsInQueue(ctx context.Context) func() time.Duration {
	var longest atomic.Int64
	logger, queued := klog.FromContext(ctx), make(chan time.Time, 1)
	go func() {
		for serial := 0; ctx.Err() == nil; serial++ {
			time.Sleep(50 * time.Millisecond)
			pod := fixture.Pod("waiting", fmt.Sprint(serial), profileName)
			pod.UID = types.UID("waiting-" + pod.Name)
			queued <- time.Now()
			s.scheduler.SchedulingQueue.Add(ctx, pod)
		}
	}()
	go func() {
		for ctx.Err() == nil {
			if _, err := s.scheduler.NextEntity(logger); err == nil {
				longest.Store(max(longest.Load(), int64(time.Since(<-queued))))
			}
		}
	}()
	return func() time.Duration { return time.Duration(longest.Load()) }
}
