package load_test

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// tick is the simulation's step, and the length of a measurement.
const tick = time.Minute

// measurement is what was used during one tick.
type measurement struct {
	nodes map[*node]load.Amounts
	pods  map[types.NamespacedName]load.Amounts
}

// lateSource reports the measurement that ended a tick ago.
type lateSource struct {
	clock          clock.PassiveClock
	reported, next measurement
}

func (s *lateSource) add(m measurement) {
	s.reported, s.next = s.next, m
}

func (s *lateSource) window() (since, end time.Time) {
	end = s.clock.Now().Add(-tick)
	return end.Add(-tick), end
}

func (s *lateSource) Fetch(context.Context, []*corev1.Node) (map[string]load.Sample, error) {
	since, end := s.window()
	samples := make(map[string]load.Sample, len(s.reported.nodes))
	for n, used := range s.reported.nodes {
		samples[n.Name] = load.Sample{
			Percent: min(n.percent(used, load.CPU), 100), MemoryPercent: new(min(n.percent(used, load.Memory), 100)), Since: since, Time: end,
		}
	}
	return samples, nil
}

func (s *lateSource) FetchPods(context.Context) (*load.PodSamples, error) {
	since, end := s.window()
	samples := &load.PodSamples{ByName: make(map[types.NamespacedName]load.PodSample, len(s.reported.pods)), Interval: tick}
	for name, used := range s.reported.pods {
		samples.ByName[name] = load.PodSample{CPUMillis: used[load.CPU], MemoryBytes: used[load.Memory], Since: since, Time: end}
	}
	return samples, nil
}

func (n *node) percent(used load.Amounts, r load.Resource) float64 {
	return 100 * used[r] / n.capacity[r]
}
