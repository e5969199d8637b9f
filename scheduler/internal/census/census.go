// Package census counts how well the cluster is packed, for a profile's status and metrics.
package census

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

const (
	// minPeriod is the time between two counts on a small cluster.
	minPeriod = 5 * time.Second
	// pauseRatio keeps counting to 1% of a core on a large cluster.
	pauseRatio = 100
	// standbyPeriod is how often a standby checks whether it leads.
	standbyPeriod = time.Second
)

var (
	nodesInUse      = newGauge("nodes_in_use", "Nodes with a pod other than DaemonSet and static ones, whichever scheduler placed it.")
	singleNode      = newGauge("single_node_workloads", "Workloads of two or more pods that are wholly on one node.")
	otherSchedulers = newGauge("other_scheduler_pods", "Pods that keep a node in use, and that name another scheduler than the profile.")
	aboveTarget     = newGauge("nodes_above_target", "Nodes whose measured load is above one of the profile's load targets.")
	overloaded      = newGauge("nodes_overloaded", "Nodes whose measured load is over 10 points above one of the profile's load targets.")

	gauges          = []*metrics.GaugeVec{nodesInUse, singleNode, otherSchedulers, aboveTarget, overloaded}
	registerMetrics = sync.OnceFunc(func() {
		for _, gauge := range gauges {
			legacyregistry.MustRegister(gauge)
		}
	})
)

func newGauge(name, help string) *metrics.GaugeVec {
	return metrics.NewGaugeVec(&metrics.GaugeOpts{Namespace: "plimsoll", Name: name, Help: help}, []string{"profile"})
}

// Election says whether this replica leads, and passes a count on to the operator.
type Election interface {
	IsLeader() bool
	SetNodesInUse(int32)
}

// Run counts while this replica leads, until ctx ends. A replica leads only once its informers have synced.
func Run(ctx context.Context, s *hook.Scheduler, election Election) {
	registerMetrics()
	for ctx.Err() == nil {
		pause := standbyPeriod
		if start := time.Now(); election.IsLeader() {
			election.SetNodesInUse(record(s))
			pause = max(minPeriod, pauseRatio*time.Since(start))
		} else {
			for _, gauge := range gauges {
				gauge.Reset()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// record sets the metrics, and returns the number of nodes in use.
func record(s *hook.Scheduler) int32 {
	core := s.Informers.Core().V1()
	// A lister does not fail.
	nodes, _ := core.Nodes().Lister().List(labels.Everything())
	pods, _ := core.Pods().Lister().List(labels.Everything())
	c := count(nodes, pods)
	for profile := range s.Profiles {
		nodesInUse.WithLabelValues(profile).Set(float64(c.nodesInUse))
		singleNode.WithLabelValues(profile).Set(float64(c.singleNodeWorkloads))
		otherSchedulers.WithLabelValues(profile).Set(float64(c.pods - c.podsByScheduler[profile]))
		for _, scorer := range s.Profiles[profile].ListPlugins().Score.Enabled {
			if target, ok := s.BuiltIn[profile][scorer.Name].Plugin.(plugin.LoadTarget); ok {
				above, far := countLoaded(target, nodes)
				aboveTarget.WithLabelValues(profile).Set(float64(above))
				overloaded.WithLabelValues(profile).Set(float64(far))
			}
		}
	}
	return c.nodesInUse
}

// countLoaded goes by the last samples alone.
func countLoaded(target plugin.LoadTarget, nodes []*corev1.Node) (above, far int) {
	for _, node := range nodes {
		withoutPods := framework.NewNodeInfo()
		withoutPods.SetNode(node)
		l := target.LoadOf(withoutPods)
		l.Expected = l.Sampled
		_, excess := l.Excess()
		if excess > 0 {
			above++
		}
		if excess > plugin.OverloadMargin {
			far++
		}
	}
	return above, far
}

// counts are about the pods that keep a node in use.
type counts struct {
	nodesInUse, singleNodeWorkloads, pods int32
	podsByScheduler                       map[string]int32
}

func count(nodes []*corev1.Node, pods []*corev1.Pod) counts {
	type placement struct {
		node             string
		replicas, spread bool
	}
	c, inUse, workloads := counts{podsByScheduler: map[string]int32{}}, make(map[string]bool, len(nodes)), map[workload.Workload]placement{}
	for _, node := range nodes {
		inUse[node.Name] = false
	}
	for _, pod := range pods {
		node := pod.Spec.NodeName
		used, exists := inUse[node]
		if !exists || !workload.KeepsNodeInUse(pod) {
			continue
		}
		if !used {
			inUse[node] = true
			c.nodesInUse++
		}
		c.pods++
		c.podsByScheduler[pod.Spec.SchedulerName]++
		owner := workload.Of(pod)
		last, seen := workloads[owner]
		workloads[owner] = placement{node: node, replicas: seen, spread: last.spread || seen && last.node != node}
	}
	for _, placed := range workloads {
		if placed.replicas && !placed.spread {
			c.singleNodeWorkloads++
		}
	}
	return c
}
