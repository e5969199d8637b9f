package cost

import "testing"

const (
	cpuPerPod     = "cpu-sec/pod"
	peakMemory    = "peak-RSS-bytes"
	podsPerSecond = "pods/s"
	firstPod      = "first-pod-sec"
)

// figures are by unit.
type figures map[string]float64

// goals have the targets for Plimsoll's figures, as ratios to upstream's in the same run. A rate must reach its target, and a cost must not pass it.
type goals struct{ upstream, targets figures }

// report takes nil for a benchmark without targets.
func (f figures) report(b *testing.B, wanted *goals) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range f {
		b.ReportMetric(value, unit)
	}
	if wanted == nil || wanted.upstream == nil {
		return
	}
	for unit, target := range wanted.targets {
		ratio, verdict := f[unit]/wanted.upstream[unit], "met"
		if unit == podsPerSecond && ratio < target || unit != podsPerSecond && ratio > target {
			verdict = "MISSED"
		}
		b.Logf("%s: %.2f of upstream's; the target of %g is %s", unit, ratio, target, verdict)
	}
}
