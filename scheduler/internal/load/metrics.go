package load

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

// totals are the values of a profile's metrics, over all of its subscribers.
type totals struct {
	// newest is the time of the newest sample of the source that lags most.
	newest   time.Time
	failures int
	missing  sets.Set[string]
}

// totalsOf uses started for a source that has given no sample yet.
func totalsOf(subscribers []*subscriber, started time.Time) totals {
	t, counted := totals{missing: sets.New[string]()}, sets.New[*poller]()
	for i, s := range subscribers {
		snapshot := s.latest.Load()
		if snapshot == nil {
			snapshot = &Snapshot{}
		}
		newest := snapshot.newest
		if newest.IsZero() {
			newest = started
		}
		if i == 0 || newest.Before(t.newest) {
			t.newest = newest
		}
		if !counted.Has(s.poller) {
			counted.Insert(s.poller)
			t.failures += snapshot.failures
		}
		t.missing.Insert(snapshot.missing...)
	}
	return t
}

// registerMetrics adds a profile's series to those that the scheduler serves on /metrics.
func registerMetrics(logger klog.Logger, clk clock.PassiveClock, profile string, subscribers []*subscriber) (registered []prometheus.Collector) {
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "plimsoll", Subsystem: "load", Name: name, Help: help, ConstLabels: prometheus.Labels{"profile": profile}}
	}
	started := clk.Now()
	collectors := []prometheus.Collector{
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts(opts("data_age_seconds", "Age of the newest measurement of any node; without one, the time since the start.")),
			func() float64 { return clk.Since(totalsOf(subscribers, started).newest).Seconds() }),
		prometheus.NewCounterFunc(
			prometheus.CounterOpts(opts("fetch_errors_total", "Attempts to read the load source that failed.")),
			func() float64 { return float64(totalsOf(subscribers, started).failures) }),
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts(opts("nodes_without_data", "Nodes that have no fresh measurement, and whose load is estimated from their pods.")),
			func() float64 { return float64(totalsOf(subscribers, started).missing.Len()) }),
	}
	for _, collector := range collectors {
		if err := legacyregistry.Registerer().Register(collector); err != nil {
			logger.V(2).Info("Another instance of this profile already serves a metric", "err", err)
			continue
		}
		registered = append(registered, collector)
	}
	return registered
}
