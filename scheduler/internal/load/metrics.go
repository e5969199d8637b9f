package load

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

// registerMetrics adds a profile's series to those that the scheduler serves on /metrics.
func registerMetrics(logger klog.Logger, clk clock.PassiveClock, profile string, subscribers []*subscriber) (unregister func()) {
	series := func(name, help string, kind prometheus.ValueType, value float64) prometheus.Metric {
		return prometheus.MustNewConstMetric(prometheus.NewDesc("plimsoll_load_"+name, help, nil, prometheus.Labels{"profile": profile}), kind, value)
	}
	started := clk.Now()
	collector := prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		age, failures, missing, counted := time.Duration(0), 0, sets.New[string](), sets.New[*poller]()
		for _, s := range subscribers {
			snapshot := cmp.Or(s.latest.Load(), &Snapshot{})
			age = max(age, clk.Since(cmp.Or(snapshot.newest, started)))
			missing.Insert(snapshot.missing...)
			if !counted.Has(s.poller) {
				counted.Insert(s.poller)
				failures += snapshot.failures
			}
		}
		out <- series("data_age_seconds", "Age of the newest measurement of any node; without one, the time since the start.", prometheus.GaugeValue, age.Seconds())
		out <- series("fetch_errors_total", "Attempts to read the load source that failed.", prometheus.CounterValue, float64(failures))
		out <- series("nodes_without_data", "Nodes that have no fresh measurement, and whose load is estimated from their pods.", prometheus.GaugeValue, float64(missing.Len()))
	})
	if err := legacyregistry.Registerer().Register(collector); err != nil {
		logger.V(2).Info("Another instance of this profile already serves its load metrics", "err", err)
		return func() {}
	}
	return func() { legacyregistry.Registerer().Unregister(collector) }
}
