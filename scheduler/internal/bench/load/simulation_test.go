package load_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	// A node above hotCPU percent is counted against its profile.
	hotCPU = 80
	// cpuNoise is the standard deviation of the logarithm of a pod's CPU usage, from one tick to the next.
	cpuNoise = 0.1
)

// targets are those of the load-packing sample.
var targets = load.Amounts{load.CPU: 70, load.Memory: 80}

// outcome is what a profile did to the cluster.
type outcome struct {
	// firstDay is the number of nodes that have a pod after a seventh of the run.
	firstDay float64
	// hourly is the number of nodes that have a pod at the start, and after each of the first 24 hours.
	hourly [25]float64
	// These are means over the last seventh: the nodes that have a pod, their CPUs, and the lower bounds of both.
	nodes, cpus, fewestNodes, fewestCPUs float64
	// hotMinutes are the node-minutes above hotCPU. fullMinutes are those in which pods want more than the allocatable memory.
	hotMinutes, fullMinutes float64
	// pendingMinutes are the pod-minutes for which a pod fitted on no node.
	pendingMinutes float64
	// firstDayBound is the lower bound of firstDay.
	firstDayBound float64
	// These are evictions for each pod that the run starts with: in the first seventh, and in each later seventh.
	firstEvictions, laterEvictions float64
}

// simulation is a cluster's pods and their usage.
type simulation struct {
	*placer
	nodes     map[string]*node
	workloads []*workload
	replicas  map[*workload][]*replica
	created   int
	random    *rand.Rand
}

func newSimulation(w workloads, nodes []*node) *simulation {
	s := &simulation{nodes: map[string]*node{}, workloads: w.generate(), replicas: map[*workload][]*replica{}, random: w.random(3)}
	for _, n := range nodes {
		s.nodes[n.Name] = n
	}
	return s
}

// simulate starts from the default scheduler's placement. The contender has no history at first, and places every pod from then on.
func simulate(tb testing.TB, c contender, w workloads) outcome {
	ctx, cancel := context.WithCancel(klog.NewContext(tb.Context(), klog.Logger{}))
	defer cancel()
	nodes := w.newNodes()
	s := newSimulation(w, nodes)
	s.placer = newPlacer(ctx, tb, defaultScheduler, nodes, measurement{}, w.random(4))
	for _, d := range s.workloads {
		s.reconcile(ctx, tb, d, d.wantedAt(0))
		for _, r := range s.replicas[d] {
			r.Pod = s.replace(ctx, tb, r.Pod, running(r.Pod, s.clock.Now().Add(-time.Duration(between(s.random, 1, 7)*float64(day))), true))
		}
	}
	s.placer = newPlacer(ctx, tb, c, nodes, s.measure(0), w.random(5))
	for _, d := range s.workloads {
		for _, r := range s.replicas[d] {
			r.Pod = s.add(ctx, tb, r.Pod)
		}
	}
	s.advance(s.measure(0))

	var total outcome
	seventh, pods := w.duration/7, float64(s.created)
	var api *apiServer
	if c.rebalancing != nil {
		api = s.startRebalancing(tb, c.rebalancing)
	}
	for elapsed := time.Duration(0); elapsed < w.duration; elapsed += tick {
		if hour := int(elapsed / time.Hour); elapsed%time.Hour == 0 && hour < len(total.hourly) {
			total.hourly[hour] = float64(len(s.nodesInUse()))
		}
		for _, d := range s.workloads {
			total.pendingMinutes += float64(s.reconcile(ctx, tb, d, d.wantedAt(elapsed))) * tick.Minutes()
		}
		if api != nil {
			for _, d := range api.step(ctx, func(d *workload) change { return d.wantedAt(elapsed) }) {
				s.reconcile(ctx, tb, d, d.wantedAt(elapsed))
				if elapsed < seventh {
					total.firstEvictions += 1 / pods
				} else {
					total.laterEvictions += 1 / pods / 6
				}
			}
		}
		m := s.measure(elapsed)
		total.addOverload(m)
		if elapsed == seventh {
			var size outcome
			s.addSize(&size, nodes, m, 1)
			total.firstDay, total.firstDayBound = size.nodes, size.fewestNodes
		}
		if elapsed >= w.duration-seventh {
			s.addSize(&total, nodes, m, float64(tick)/float64(seventh))
		}
		s.advance(m)
	}
	return total
}

// measure returns the nodes' demand, which can exceed their capacity, and what the pods get of it.
func (s *simulation) measure(elapsed time.Duration) measurement {
	type demand struct {
		*replica
		load.Amounts
	}
	demands, m := make([]demand, 0, len(s.workloads)*5), measurement{nodes: make(map[*node]load.Amounts, len(s.nodes))}
	for _, n := range s.nodes {
		m.nodes[n] = n.system
	}
	for _, d := range s.workloads {
		primary := d.wantedAt(elapsed).primary
		for _, r := range s.replicas[d] {
			wants := d.trace.at(elapsed)
			wants[load.CPU] *= r.cpuFactor * math.Exp(cpuNoise*s.random.NormFloat64())
			if !r.ready() {
				wants[load.CPU] *= d.startupFactor
			} else if d.stateful && r.ordinal == primary {
				wants[load.CPU] *= primaryFactor
			}
			if d.stateful && r.ready() {
				wants[load.CPU] *= 3.0 / (primaryFactor + 2) // The three pods still average the mean.
			}
			for _, resource := range load.Resources {
				wants[resource] = min(wants[resource]*d.mean[resource]*r.factor, d.limits[resource])
			}
			demands, m.nodes[r.node] = append(demands, demand{r, wants}), m.nodes[r.node].Plus(wants)
		}
	}
	m.pods = make(map[types.NamespacedName]load.Amounts, len(demands))
	for _, d := range demands {
		for _, r := range load.Resources {
			d.Amounts[r] *= min(d.node.capacity[r]/m.nodes[d.node][r], 1)
		}
		m.pods[types.NamespacedName{Namespace: d.Namespace, Name: d.Name}] = d.Amounts
	}
	return m
}

func (s *simulation) nodesInUse() map[*node]bool {
	inUse := map[*node]bool{}
	for _, replicas := range s.replicas {
		for _, r := range replicas {
			inUse[r.node] = true
		}
	}
	return inUse
}

func (s *simulation) addSize(total *outcome, nodes []*node, m measurement, weight float64) {
	var requested, used load.Amounts
	for _, d := range s.workloads {
		for _, r := range s.replicas[d] {
			requested, used = requested.Plus(d.requests), used.Plus(m.pods[types.NamespacedName{Namespace: r.Namespace, Name: r.Name}])
		}
	}
	count, cpus := fewestNodes(nodes, requested, used)
	total.fewestNodes, total.fewestCPUs = total.fewestNodes+weight*count, total.fewestCPUs+weight*cpus
	for n := range s.nodesInUse() {
		total.nodes, total.cpus = total.nodes+weight, total.cpus+weight*n.capacity[load.CPU]/1000
	}
}

func (o *outcome) addOverload(m measurement) {
	for n, used := range m.nodes {
		if n.percent(used, load.CPU) > hotCPU {
			o.hotMinutes += tick.Minutes()
		}
		if used[load.Memory]-n.system[load.Memory] > n.allocatable[load.Memory] {
			o.fullMinutes += tick.Minutes()
		}
	}
}
