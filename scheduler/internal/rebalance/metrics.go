package rebalance

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

var (
	evictions = newCounter("evictions_total", "Pods that were evicted to be placed on another node.")
	failures  = newCounter("failures_total", "Moves whose eviction was refused, or whose replacement did not become Ready on the planned node.")

	registerOnce = sync.OnceFunc(func() { legacyregistry.MustRegister(evictions, failures) })
)

func newCounter(name, help string) *metrics.CounterVec {
	return metrics.NewCounterVec(&metrics.CounterOpts{Namespace: "plimsoll", Subsystem: "rebalancing", Name: name, Help: help}, []string{"profile", "goal"})
}

// registerMetrics starts each series at 0, so that a rate shows the first eviction.
func registerMetrics(profile string, goals []v1alpha1.RebalancingGoal) {
	registerOnce()
	for _, goal := range goals {
		evictions.WithLabelValues(profile, string(goal))
		failures.WithLabelValues(profile, string(goal))
	}
}
