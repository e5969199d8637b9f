package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// Snapshot is what one subscriber learns from one refresh. It is never modified.
type Snapshot struct {
	// Generation counts the refreshes so far.
	Generation int64
	// Time is when the refresh ended.
	Time time.Time
	// Samples has the samples that are no older than the subscriber's metricsMaxAge, by node name.
	Samples map[string]Sample

	maxAge time.Duration
	// missing has the names of the other nodes.
	missing []string
	// newest is the time of the newest sample so far, however old.
	newest time.Time
	// err is the error of the last fetch of nodes. It is memoryErr instead if the fetch got the CPU load.
	err, memoryErr error
	// failures counts the errors so far, except those about missing data.
	failures int
	pods     podSamples
}

// Pod returns a pod's sample, if it has a fresh one. There are none unless a subscriber has asked for pod metrics.
func (s *Snapshot) Pod(uid types.UID) (PodSample, bool) {
	record, ok := s.pods.byUID[uid]
	return record.PodSample, ok && s.isFreshForPod(record.Time)
}

// isFreshForPod allows for the time between two fetches of pods.
func (s *Snapshot) isFreshForPod(sampled time.Time) bool {
	return s.Time.Sub(sampled) <= s.maxAge+s.pods.interval
}

const (
	maxNamedNodes   = 5
	maxMessageRunes = 800
)

// status returns the snapshot as the LoadMetricsAvailable condition. The message has
// no time in it, so that the profile's status is written only when something has changed.
func (s *Snapshot) status(of *Subscription) leaseannotation.LoadMetrics {
	count := fmt.Sprintf("metrics for %d of %d nodes", len(s.Samples), len(s.Samples)+len(s.missing))
	switch {
	case s.err != nil && !errors.Is(s.err, ErrNoData):
		return newStatus(false, v1alpha1.ReasonSourceFailed, s.err.Error())
	case len(s.Samples) > 0:
		gaps, reason := s.gaps(of), v1alpha1.ReasonMetricsComplete
		if len(gaps) > 0 {
			reason = v1alpha1.ReasonMetricsPartial
		}
		return newStatus(true, reason, strings.Join(slices.Concat([]string{count}, gaps, s.ratioHints(of)), "; "))
	case s.err != nil:
		return newStatus(false, v1alpha1.ReasonMetricsMissing, count+"; "+s.err.Error())
	case len(s.missing) == 0:
		return newStatus(false, v1alpha1.ReasonMetricsMissing, "the cluster has no nodes")
	default:
		return newStatus(false, v1alpha1.ReasonMetricsMissing,
			fmt.Sprintf("%s; the source has no sample newer than metricsMaxAge (%s); check the source and its clock, or raise metricsMaxAge", count, s.maxAge))
	}
}

// gaps describes the metrics that the subscriber wants and does not have.
func (s *Snapshot) gaps(of *Subscription) []string {
	var gaps, withoutMemory, withoutPods []string
	for node, sample := range s.Samples {
		if of.Memory && sample.MemoryPercent == nil {
			withoutMemory = append(withoutMemory, node)
		}
		if newest, expected := s.pods.newestByNode[node]; of.Pods && expected && !s.isFreshForPod(newest) {
			withoutPods = append(withoutPods, node)
		}
	}
	if len(s.missing) > 0 {
		gaps = append(gaps, "none for "+nameSome(s.missing))
	}
	if of.Memory && s.memoryErr != nil {
		gaps = append(gaps, "no new memory metrics: "+s.memoryErr.Error())
	} else if len(withoutMemory) > 0 {
		gaps = append(gaps, "no memory metrics for "+nameSome(withoutMemory))
	}
	const fallback = "so workloads without history are predicted from their requests"
	if of.Pods && s.pods.err != nil {
		gaps = append(gaps, fmt.Sprintf("no pod metrics, %s: %v", fallback, s.pods.err))
	} else if len(withoutPods) > 0 {
		gaps = append(gaps, fmt.Sprintf("no pod metrics for %s, %s", nameSome(withoutPods), fallback))
	}
	return gaps
}

// ratioHints finds the profile's own queries that seem to give ratios. Every node would then look idle.
func (s *Snapshot) ratioHints(of *Subscription) []string {
	var hints []string
	for _, query := range of.nodeQueries() {
		var highest float64
		for _, sample := range s.Samples {
			percent, _ := query.resource.Percent(sample)
			highest = max(highest, percent)
		}
		if query.text != "" && highest > 0 && highest <= 1 {
			hints = append(hints, fmt.Sprintf("every value of metricProvider.%s is at most 1; if it gives a ratio, multiply it by 100", query.argument))
		}
	}
	return hints
}

func newStatus(available bool, reason, message string) leaseannotation.LoadMetrics {
	return leaseannotation.LoadMetrics{Available: available, Reason: reason, Message: fmt.Sprintf("%.*s", maxMessageRunes, message)}
}

func nameSome(nodes []string) string {
	sorted := slices.Sorted(slices.Values(nodes))
	if len(sorted) <= maxNamedNodes {
		return strings.Join(sorted, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:maxNamedNodes], ", "), len(sorted)-maxNamedNodes)
}

var reasonsByHealth = []string{v1alpha1.ReasonSourceFailed, v1alpha1.ReasonMetricsMissing, v1alpha1.ReasonMetricsPartial, v1alpha1.ReasonMetricsComplete}

// leastHealthy breaks ties by message, so that the condition does not alternate between two sources.
func leastHealthy(statuses []leaseannotation.LoadMetrics) leaseannotation.LoadMetrics {
	return slices.MinFunc(statuses, func(a, b leaseannotation.LoadMetrics) int {
		return cmp.Or(slices.Index(reasonsByHealth, a.Reason)-slices.Index(reasonsByHealth, b.Reason), strings.Compare(a.Message, b.Message))
	})
}
