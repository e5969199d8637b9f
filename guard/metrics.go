package guard

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// requestKind is the value of the metrics' label "request".
type requestKind string

const (
	requestBinding    requestKind = "binding"
	requestAllocation requestKind = "allocation"
)

type metrics struct {
	admitted, refused *prometheus.CounterVec
	duration          *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	// Every series starts at zero, so that rate() sees its first increase.
	counter := func(name, help string, series map[requestKind][]reason) *prometheus.CounterVec {
		vec := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"request", "reason"})
		for kind, reasons := range series {
			for _, why := range reasons {
				vec.WithLabelValues(string(kind), string(why))
			}
		}
		return vec
	}
	return &metrics{
		admitted: counter("plimsoll_guard_admitted_total", "Bindings and device allocations that the guard admitted.", map[requestKind][]reason{
			requestBinding:    {reasonNoConflict, reasonSchedulerDisagrees, reasonWaitedTooLong, reasonUnchecked},
			requestAllocation: {reasonNoConflict, reasonUnchecked},
		}),
		refused: counter("plimsoll_guard_refused_total", "Bindings and device allocations that the guard refused.", map[requestKind][]reason{
			requestBinding:    {reasonResources, reasonHostPort, reasonAntiAffinity, reasonNominatedPod, reasonHandover},
			requestAllocation: {reasonDevice, reasonHandover},
		}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "plimsoll_guard_decision_duration_seconds",
			Help:    "Time that the guard took to decide on a request, with any reads from the API server.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
		}, []string{"request"}),
	}
}

func (m *metrics) record(kind requestKind, result decision, took time.Duration) {
	counter := m.refused
	if result.admitted {
		counter = m.admitted
	}
	counter.WithLabelValues(string(kind), string(result.reason)).Inc()
	m.duration.WithLabelValues(string(kind)).Observe(took.Seconds())
}
