package profile

import (
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

var (
	conditionMetric = prometheus.NewDesc("plimsoll_profile_condition",
		"1 if this condition of the profile is True, else 0.", []string{"profile", "type", "reason"}, nil)
	leaderMetric = prometheus.NewDesc("plimsoll_profile_has_leader",
		"1 if one of the profile's replicas holds an unexpired lease, else 0.", []string{"profile"}, nil)
)

func (m *memo) recordMetrics(profileName string, conditions []metav1.Condition, hasLeader bool) {
	series := []prometheus.Metric{booleanGauge(leaderMetric, hasLeader, profileName)}
	for _, c := range conditions {
		series = append(series, booleanGauge(conditionMetric, c.Status == metav1.ConditionTrue, profileName, c.Type, c.Reason))
	}
	m.series.Store(&series)
}

// collectMetrics serves what the last reconcile of each profile saw.
func (m *memos) collectMetrics(out chan<- prometheus.Metric) {
	for _, known := range m.all() {
		for _, metric := range ptr.Deref(known.series.Load(), nil) {
			out <- metric
		}
	}
}

func booleanGauge(desc *prometheus.Desc, isTrue bool, labelValues ...string) prometheus.Metric {
	var value float64
	if isTrue {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labelValues...)
}
