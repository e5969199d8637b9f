package targetloadpacking

import (
	"context"
	"math"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// band is a class of nodes. Every node of a higher band scores above every node of a lower one.
type band int64

const (
	overTarget band = iota
	// A node without metrics may have any load, so it is used only when no measured node stays under the targets.
	unmeasuredEmpty
	unmeasuredInUse
	// On an undersized node, the pod alone would need more than half of the memory target. One pod's memory can double
	// within minutes, which only a node with many pods absorbs.
	undersized
	empty
	inUse
)

// scoreRanges are by band. The gaps keep a small difference in another plugin's score from mixing the bands.
var scoreRanges = [...]struct{ lowest, highest int64 }{
	overTarget:      {0, 15},
	unmeasuredEmpty: {20, 25},
	unmeasuredInUse: {30, 35},
	undersized:      {40, 45},
	empty:           {50, 60},
	inUse:           {70, 100},
}

// stepsPerBand is the resolution of a raw score. A step is under 5m on a node of 64 CPUs with a target of 70.
// All bands together must fit in 16 bits, or the fast path would not cache the scores.
const stepsPerBand = 10_000

// Score returns the node's band and its place within the band, as one number for NormalizeScore.
func (p *packer) Score(_ context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	b, place := p.rank(state, pod, node)
	return int64(b)*stepsPerBand + int64(math.Round(place*(stepsPerBand-1))), nil
}

// rank returns the band that the node would be in with the pod, and its place in the band from 0 to 1. Higher is better.
func (p *packer) rank(state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (band, float64) {
	current := p.current.Load()
	estimate, predicted := current.loadOf(state, node), current.predict(pod)
	ceilings := estimate.target
	// Some programs take all idle CPU while they start. Counted in full, such a pod would exceed the target on every node.
	predicted.Amounts[load.CPU] = max(predicted.Amounts[load.CPU], min(predicted.startupCPU, ceilings[load.CPU]/2))

	// fullness is a share of the target. It leaves the pod out, which would make a small node look fuller than a busier large one.
	// overload is a share of the allocatable amount, because pods suffer at that amount whatever the target is.
	var fullness, overload float64
	for r, used := range estimate.used.Plus(predicted.Amounts) {
		fullness = max(fullness, estimate.used[r]/ceilings[r])
		if used > ceilings[r] {
			overload = max(overload, used/estimate.allocatable[r])
		}
	}
	switch measured := estimate.measured[load.CPU]; {
	case overload > 0:
		return overTarget, 1 / (1 + overload)
	case measured && predicted.Amounts[load.Memory] > ceilings[load.Memory]/2:
		return undersized, fullness
	case measured && estimate.inUse:
		return inUse, fullness
	case measured:
		return empty, fullness
	case estimate.inUse:
		return unmeasuredInUse, fullness
	default:
		return unmeasuredEmpty, fullness
	}
}

// ScoreExtensions implements fwk.ScorePlugin.
func (p *packer) ScoreExtensions() fwk.ScoreExtensions {
	return p
}

// NormalizeScore spreads each band's nodes over the band's range. Only the band's best nodes get its highest score.
// A fixed scale would round nodes of nearly equal load to one score, and the scheduler would then scatter pods over them.
func (*packer) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	var worst, best [len(scoreRanges)]int64
	for b := range worst {
		worst[b] = math.MaxInt64
	}
	for _, node := range scores {
		b := node.Score / stepsPerBand
		worst[b], best[b] = min(worst[b], node.Score), max(best[b], node.Score)
	}
	for i, node := range scores {
		b := node.Score / stepsPerBand
		to := scoreRanges[b]
		scores[i].Score = to.highest
		if node.Score < best[b] {
			scores[i].Score = to.lowest + (to.highest-to.lowest)*(node.Score-worst[b])/(best[b]-worst[b])
		}
	}
	return nil
}
