package load

import (
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxPercent is above 100 because a rate over a short window can overshoot.
	maxPercent = 200
	// maxUnixSeconds is in the year 5138. Any present time in milliseconds is larger.
	maxUnixSeconds = 1e11
	// No pod uses more than these.
	maxPodMillis, maxPodBytes = 1e7, 1 << 50
)

// within is false for NaN.
func within(value, limit float64) bool {
	return value >= 0 && value <= limit
}

// validPercent returns nil for a value that is not a percentage.
func validPercent(value float64) *float64 {
	if !within(value, maxPercent) {
		return nil
	}
	return &value
}

func isValidWindow(since, end time.Time) bool {
	return !since.After(end) && within(float64(end.Unix()), maxUnixSeconds)
}

func (s PodSample) isValid() bool {
	return within(s.CPUMillis, maxPodMillis) && within(s.MemoryBytes, maxPodBytes) && isValidWindow(s.Since, s.Time)
}

// validPodSamples drops the invalid samples, and returns an error if none is left.
func validPodSamples(samples map[types.NamespacedName]PodSample, interval time.Duration, hint string) (*PodSamples, error) {
	maps.DeleteFunc(samples, func(_ types.NamespacedName, s PodSample) bool { return !s.isValid() })
	if len(samples) == 0 {
		return nil, fmt.Errorf("%w: the response has no pod with a valid CPU and memory usage; %s", ErrNoData, hint)
	}
	return &PodSamples{ByName: samples, Interval: interval}, nil
}
