package loadvariationriskbalancing

import (
	"context"
	"math"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// balancer is the plugin.
type balancer struct {
	args    *args
	current atomic.Pointer[measurements]
}

// measurements are what the plugin knows after one refresh.
type measurements struct {
	*load.Snapshot
	variances map[string]nodeVariance
	risks     load.NodeCache[nodeRisk]
	requests  load.PodCache[load.Amounts]
}

// nodeRisk has the parts of a node's score that do not depend on the pod, by load.Resource.
type nodeRisk [len(load.Resources)]struct {
	// level and variation are fractions.
	level, variation float64
	allocatable      float64
	ignored          bool
}

var (
	_ fwk.ScorePlugin    = (*balancer)(nil)
	_ fwk.SignPlugin     = (*balancer)(nil)
	_ plugin.UsageReader = (*balancer)(nil)
)

func newBalancer(a *args) *balancer {
	b := &balancer{args: a}
	b.current.Store(&measurements{Snapshot: &load.Snapshot{}})
	return b
}

func (b *balancer) refresh(snapshot *load.Snapshot) {
	last, variances := b.current.Load().variances, make(map[string]nodeVariance, len(snapshot.Samples))
	for node, sample := range snapshot.Samples {
		variances[node] = last[node].with(sample)
	}
	b.current.Store(&measurements{Snapshot: snapshot, variances: variances})
}

// Name implements fwk.Plugin.
func (*balancer) Name() string {
	return Name
}

// Score ranks a node by whichever of CPU and memory is more at risk of running out.
func (b *balancer) Score(_ context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	current := b.current.Load()
	requests := current.requests.Get(pod, requestsOf)
	var highest float64
	for r, risk := range current.risks.Get(state, node, func(node fwk.NodeInfo) nodeRisk { return b.riskOf(node, current) }) {
		if !risk.ignored {
			highest = max(highest, (min(risk.level+requests[r]/risk.allocatable, 1)+risk.variation)/2)
		}
	}
	return int64(math.Round(float64(fwk.MaxScore) * (1 - highest))), nil
}

// riskOf adds to the node's sample the requests of the pods that the sample does not show. Without a sample, that is every pod.
func (b *balancer) riskOf(node fwk.NodeInfo, current *measurements) (risk nodeRisk) {
	name := node.Node().Name
	sample, sampled := current.Samples[name]
	var unmeasured load.Amounts
	for _, placed := range node.GetPods() {
		if !sampled || load.IsUnmeasured(placed.GetPod(), sample) {
			// With the scheduler's defaults for missing requests, so that a burst of such pods does not land on one node.
			requests := placed.CalculateResource()
			unmeasured = unmeasured.Plus(load.Amounts{load.CPU: float64(requests.Non0CPU), load.Memory: float64(requests.Non0Mem)})
		}
	}
	for _, r := range load.Resources {
		percent, measured := r.Percent(sample)
		deviation := min(current.variances[name].deviation(r, sample)/100, 1)
		risk[r].allocatable = max(r.Amount(node.Node().Status.Allocatable[r.Name()]), 1)
		risk[r].level = percent/100 + unmeasured[r]/risk[r].allocatable
		risk[r].variation = min(b.args.SafeVarianceMargin*math.Pow(deviation, 1/b.args.SafeVarianceSensitivity), 1)
		risk[r].ignored = sampled && !measured
	}
	return risk
}

func requestsOf(pod *corev1.Pod) load.Amounts {
	return load.AmountsOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
}

// ScoreExtensions implements fwk.ScorePlugin. The scores need no normalizing.
func (*balancer) ScoreExtensions() fwk.ScoreExtensions {
	return nil
}

// SignPod lets the scheduler batch pods that have the same requests.
func (*balancer) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: "v1.Pod.Spec.LoadVariationRiskBalancingRequests()", Value: requestsOf(pod)}}, nil
}

// UsageGeneration implements plugin.UsageReader.
func (b *balancer) UsageGeneration() int64 {
	return b.current.Load().Generation
}
