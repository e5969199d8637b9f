package notfound

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// The missing name is not a label, because anyone who can create a pod could then add series.
var descriptions = map[kind]*prometheus.Desc{
	kindPod: prometheus.NewDesc("plimsoll_scheduler_not_found_pods",
		"Pods that no scheduler has tried to place and whose scheduler name matches no profile, by the nearest existing name.", []string{"nearest"}, nil),
	kindNamespace: prometheus.NewDesc("plimsoll_profile_not_found_namespaces",
		"Namespaces whose routing label names no profile, by the similar name that exists, if any.", []string{"nearest"}, nil),
}

type series struct {
	kind    kind
	nearest string
}

// Metrics serves the counts of the last report. It has no series before the first.
type Metrics struct {
	counts atomic.Pointer[map[series]int]
}

func (m *Metrics) count(findings map[reference]*finding) {
	counts := map[series]int{{kind: kindPod}: 0, {kind: kindNamespace}: 0}
	for _, f := range findings {
		if f.confirmed {
			counts[series{f.kind, f.nearest}]++
		}
	}
	m.counts.Store(&counts)
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, out) }

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	if counts := m.counts.Load(); counts != nil {
		for s, count := range *counts {
			out <- prometheus.MustNewConstMetric(descriptions[s.kind], prometheus.GaugeValue, float64(count), s.nearest)
		}
	}
}
