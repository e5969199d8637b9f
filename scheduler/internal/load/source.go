package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ErrNoData is wrapped by the error of a source that answered, but about none of the nodes or pods.
var ErrNoData = errors.New("no usable measurement")

// Source measures the load of nodes.
type Source interface {
	// Fetch returns a sample for each of the nodes that it has one for, by node name.
	// It returns both samples and an error if it could read the CPU load but not the memory.
	Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]Sample, error)
}

// Sample is one measurement of one node.
type Sample struct {
	// Percent is the CPU in use, as a percentage of the node's capacity.
	Percent float64
	// Time is when the measurement ended. The sample's age is counted from here.
	Time time.Time
	// Since is when it began. It shows in full only the pods that were running by then.
	Since time.Time
	// MemoryPercent is the memory in use, as a percentage of the node's capacity. It is nil if the source gave none.
	MemoryPercent *float64
	// Deviation and MemoryDeviation are the standard deviations of the two percentages. Only a load-watcher gives them.
	Deviation, MemoryDeviation *float64
}

// PodSource is a Source that also measures pods.
type PodSource interface {
	// FetchPods returns a sample for each pod that it has one for.
	FetchPods(ctx context.Context) (*PodSamples, error)
}

// PodSamples are the result of one FetchPods.
type PodSamples struct {
	ByName map[types.NamespacedName]PodSample
	// Interval is how long the source takes to renew its samples.
	Interval time.Duration
}

// PodSample is one measurement of one pod.
type PodSample struct {
	CPUMillis, MemoryBytes float64
	// Time and Since are as in Sample.
	Time, Since time.Time
}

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
