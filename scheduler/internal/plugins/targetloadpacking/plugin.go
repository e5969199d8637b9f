package targetloadpacking

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/usage"
)

// tolerance keeps a rounding error from putting a node over a percentage that it exactly meets.
const tolerance = 1e-9

// packer is the plugin.
//
// It needs no reserve extension point to track the pods that it has placed.
// The scheduler's snapshot has a pod from the moment that the pod is assumed.
type packer struct {
	args     *Args
	rejected *rejectedPods
	// history is nil with prediction: Declared.
	history checkpoint.State
	current atomic.Pointer[estimates]
}

var (
	_ fwk.FilterPlugin      = (*packer)(nil)
	_ fwk.ScorePlugin       = (*packer)(nil)
	_ fwk.SignPlugin        = (*packer)(nil)
	_ fwk.EnqueueExtensions = (*packer)(nil)
	_ plugin.LoadTarget     = (*packer)(nil)
	_ plugin.UsageReader    = (*packer)(nil)
	_ plugin.Stateful       = (*packer)(nil)
)

func newPacker(ctx context.Context, args *Args, handle plugin.Handle) *packer {
	p := &packer{args: args, rejected: newRejectedPods(args, handle)}
	modelOf := func(snapshot *usage.Snapshot) model { return declaredModel{args.spec, snapshot} }
	if args.observed() {
		core := handle.SharedInformerFactory().Core().V1()
		observer := newObserver(args.spec, core.Pods().Lister(), core.Nodes().Lister())
		modelOf, p.history = observer.refresh, observer
	}
	refresh := func(snapshot *usage.Snapshot) {
		current := &estimates{snapshot: snapshot, model: modelOf(snapshot)}
		p.current.Store(current)
		p.rejected.reportAndRequeue(ctx, current)
	}
	refresh(&usage.Snapshot{})
	handle.Usage.Subscribe(ctx, handle, &args.Usage, refresh)
	return p
}

// Name implements fwk.Plugin.
func (*packer) Name() string {
	return Name
}

// Score ranks a node by the load that it would have with the pod.
func (p *packer) Score(_ context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	current := p.current.Load()
	load, predicted, target := current.loadOf(state, node), current.predict(pod), p.args.target[usage.CPU]

	// The score rises from target to 100 as the CPU load nears the target.
	score := target + (100-target)*load.percentWith(predicted, usage.CPU)/target
	// Past either target, it falls from target to 0.
	for _, r := range usage.Resources {
		if percent, resourceTarget := load.percentWith(predicted, r), p.args.target[r]; resourceTarget > 0 && percent > resourceTarget+tolerance {
			score = min(score, target*max(100-percent, 0)/(100-resourceTarget))
		}
	}
	return int64(math.Round(score)), nil
}

// ExceedsTarget implements plugin.LoadTarget.
func (p *packer) ExceedsTarget(state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) bool {
	current := p.current.Load()
	load, predicted := current.loadOf(state, node), current.predict(pod)
	for _, r := range usage.Resources {
		if target := p.args.target[r]; target > 0 && load.percentWith(predicted, r) > target+tolerance {
			return true
		}
	}
	return false
}

// ScoreExtensions implements fwk.ScorePlugin. The scores need no normalizing.
func (*packer) ScoreExtensions() fwk.ScoreExtensions {
	return nil
}

// SignPod lets the scheduler batch pods that have the same prediction. That is sound because placing
// a pod changes the results of its own node only, and the scheduler evaluates that node again.
func (p *packer) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: "v1.Pod.Spec.TargetLoadPackingPrediction()", Value: p.signature(pod)}}, nil
}

func (p *packer) signature(pod *corev1.Pod) string {
	switch {
	case p.args.observed():
		// A pod keeps its signature while its prediction changes, so this is what the prediction is made from.
		w := workloadOf(pod)
		if w.kind == "" {
			w = workload{}
		}
		return fmt.Sprint(w, podRequests(pod), podLimits(pod), p.args.spec.requestsFirst(pod))
	case p.args.Usage.Memory:
		return fmt.Sprint(p.args.spec.limitsFirst(pod))
	default:
		return fmt.Sprint(p.args.spec.limitsFirst(pod)[usage.CPU])
	}
}

// State implements plugin.Stateful.
func (p *packer) State() checkpoint.State {
	return p.history
}

// UsageGeneration implements plugin.UsageReader.
func (p *packer) UsageGeneration() int64 {
	return p.current.Load().snapshot.Generation
}
