package targetloadpacking

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// tolerance keeps a rounding error from putting a node over a ceiling that it exactly meets.
const tolerance = 1e-11

// model is one of the values of the prediction argument, as of one refresh. It is never modified.
type model interface {
	// predict is for a pod that is not on a node yet.
	predict(*corev1.Pod) prediction
	// usageOf is what a node is expected to use with the pods that it has.
	usageOf(fwk.NodeInfo) load.Amounts
}

// estimates caches a model's results until the next refresh.
type estimates struct {
	args     *Args
	snapshot *load.Snapshot
	model    model

	nodes load.NodeCache[nodeLoad]
	pods  load.PodCache[prediction]
}

type nodeLoad struct {
	used, sampled, capacity, allocatable load.Amounts
	// target has the ceilings of the targets.
	target load.Amounts
	inUse  bool
	// measured is false for a resource of which the node has no fresh sample.
	measured [len(load.Resources)]bool
}

func (e *estimates) predict(pod *corev1.Pod) prediction {
	return e.pods.Get(pod, e.model.predict)
}

func (e *estimates) loadOf(state fwk.CycleState, node fwk.NodeInfo) *nodeLoad {
	return e.nodes.Get(state, node, e.computeLoad)
}

func (e *estimates) computeLoad(node fwk.NodeInfo) nodeLoad {
	estimate := nodeLoad{
		used:     e.model.usageOf(node),
		capacity: load.Capacity(node.Node()),
		// At least 1, so that any pod overfills a node that reports none.
		allocatable: load.AmountsOf(node.Node().Status.Allocatable).Max(load.Amounts{1, 1}),
		inUse:       slices.ContainsFunc(node.GetPods(), keepsNodeInUse),
	}
	estimate.target = estimate.ceilings(e.args.target)
	if sample, ok := e.snapshot.Samples[node.Node().Name]; ok {
		for _, r := range load.Resources {
			percent, measured := r.Percent(sample)
			estimate.sampled[r], estimate.measured[r] = percent/100*estimate.capacity[r], measured
		}
	}
	return estimate
}

// ceilings converts percentages of the node's capacity. A ceiling is infinite where no percentage is set.
// It is never above the allocatable amount, because the kubelet evicts pods that together use more memory than that.
func (l *nodeLoad) ceilings(of percentages) load.Amounts {
	ceilings := load.Amounts{math.Inf(1), math.Inf(1)}
	for r, percent := range of {
		if percent > 0 {
			ceilings[r] = min(percent/100*l.capacity[r], l.allocatable[r]) * (1 + tolerance)
		}
	}
	return ceilings
}

// keepsNodeInUse is false for a pod that would not stop an autoscaler from removing its node as empty.
func keepsNodeInUse(info fwk.PodInfo) bool {
	pod := info.GetPod()
	return workload.KeepsNodeInUse(pod) && !podutil.IsPodTerminal(pod)
}
