package fastpath

import (
	"sync"
	"time"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	fwk "k8s.io/kube-scheduler/framework"
	schedulermetrics "k8s.io/kubernetes/pkg/scheduler/metrics"
)

// step is a value of the label of that name.
type step string

const (
	stepFilter   step = "filter"
	stepScore    step = "score"
	stepSpread   step = "spread"
	stepAffinity step = "affinity"
)

var (
	hits      = newCounter("hits_total", "Nodes whose result came from the cache or from an equivalent node.", "step")
	misses    = newCounter("misses_total", "Nodes for which a plugin had to be called.", "step")
	fallbacks = newCounter("fallbacks_total", "Scheduling cycles that took the upstream path.", "reason")

	registerMetrics = sync.OnceFunc(func() { legacyregistry.MustRegister(hits, misses, fallbacks) })
)

func newCounter(name, help, label string) *metrics.CounterVec {
	return metrics.NewCounterVec(&metrics.CounterOpts{Namespace: "plimsoll", Subsystem: "fastpath", Name: name, Help: help}, []string{"profile", label})
}

// profileMetrics are the fast path's own metrics for one profile.
type profileMetrics struct {
	profile      string
	hits, misses map[step]metrics.CounterMetric
}

func newProfileMetrics(profile string) *profileMetrics {
	registerMetrics()
	m := &profileMetrics{profile, map[step]metrics.CounterMetric{}, map[step]metrics.CounterMetric{}}
	for _, s := range []step{stepFilter, stepScore, stepSpread, stepAffinity} {
		m.hits[s], m.misses[s] = hits.WithLabelValues(profile, string(s)), misses.WithLabelValues(profile, string(s))
	}
	return m
}

func (m *profileMetrics) count(s step, nodes, misses int) {
	m.hits[s].Add(float64(nodes - misses))
	m.misses[s].Add(float64(misses))
}

func (m *profileMetrics) fellBack(why reason) {
	fallbacks.WithLabelValues(m.profile, string(why)).Inc()
}

// callMetrics feed upstream's metrics for one plugin at one extension point, since the fast path calls the plugin directly.
type callMetrics struct {
	plugin, extensionPoint string
	evaluations            metrics.CounterMetric
	recorder               *schedulermetrics.MetricAsyncRecorder
}

func newCallMetrics(recorder *schedulermetrics.MetricAsyncRecorder, profile, plugin, extensionPoint string) *callMetrics {
	return &callMetrics{plugin, extensionPoint, schedulermetrics.PluginEvaluationTotal.WithLabelValues(plugin, extensionPoint, profile), recorder}
}

func (m *callMetrics) add(calls int) { m.evaluations.Add(float64(calls)) }

// startTimer returns the time if a call is the plugin's first in a cycle that upstream samples, and otherwise the zero time.
func startTimer(state fwk.CycleState, first bool) (started time.Time) {
	if first && state.ShouldRecordPluginMetrics() {
		started = time.Now()
	}
	return started
}

func (m *callMetrics) observe(started time.Time, status *fwk.Status) {
	if !started.IsZero() {
		m.recorder.ObservePluginDurationAsync(m.extensionPoint, m.plugin, status.Code().String(), schedulermetrics.SinceInSeconds(started))
	}
}
