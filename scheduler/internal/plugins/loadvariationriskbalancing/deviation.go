package loadvariationriskbalancing

import (
	"math"
	"time"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// deviationWindow is the age at which a sample's weight has fallen to 1/e. It is the window that a load-watcher uses.
const deviationWindow = 15 * time.Minute

// movingVariance is exponentially weighted, so it needs no list of samples.
type movingVariance struct {
	mean, variance float64
	samples        int
	last           time.Time
}

// add ignores a sample that it has seen, because a source renews its samples less often than it is polled.
func (v *movingVariance) add(value float64, at time.Time) {
	if !at.After(v.last) {
		return
	}
	v.samples++
	// The first samples weigh alike. Otherwise the very first would outweigh them for a whole window.
	weight := max(1/float64(v.samples), 1-math.Exp(-at.Sub(v.last).Seconds()/deviationWindow.Seconds()))
	difference := value - v.mean
	v.mean += weight * difference
	v.variance = (1 - weight) * (v.variance + weight*difference*difference)
	v.last = at
}

// nodeVariance is by load.Resource.
type nodeVariance [len(load.Resources)]movingVariance

func (n nodeVariance) with(sample load.Sample) nodeVariance {
	for _, r := range load.Resources {
		if percent, ok := r.Percent(sample); ok {
			n[r].add(percent, sample.Time)
		}
	}
	return n
}

// deviation is the standard deviation in percent: the source's if it gives one.
func (n nodeVariance) deviation(r load.Resource, sample load.Sample) float64 {
	if given := [...]*float64{load.CPU: sample.Deviation, load.Memory: sample.MemoryDeviation}[r]; given != nil {
		return *given
	}
	return math.Sqrt(n[r].variance)
}
