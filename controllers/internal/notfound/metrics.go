package notfound

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"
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

func (r *Reporter) count() {
	counts := map[series]int{{kind: kindPod}: 0, {kind: kindNamespace}: 0}
	for _, f := range r.findings {
		if f.confirmed {
			counts[series{f.kind, f.nearest}]++
		}
	}
	r.counts.Store(&counts)
}

// CollectMetrics serves the counts of the last report. It has no series before the first.
func (r *Reporter) CollectMetrics(out chan<- prometheus.Metric) {
	for s, count := range ptr.Deref(r.counts.Load(), nil) {
		out <- prometheus.MustNewConstMetric(descriptions[s.kind], prometheus.GaugeValue, float64(count), s.nearest)
	}
}
