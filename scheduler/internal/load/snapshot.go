package load

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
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
