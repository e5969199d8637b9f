package targetloadpacking

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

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
	_ plugin.Predictor      = (*packer)(nil)
	_ plugin.Stateful       = (*packer)(nil)
)

func newPacker(ctx context.Context, args *Args, handle plugin.Handle) *packer {
	p := &packer{args: args, rejected: newRejectedPods(args, handle)}
	modelOf := func(snapshot *load.Snapshot) model { return declaredModel{args.spec, snapshot} }
	if args.observed() {
		core := handle.SharedInformerFactory().Core().V1()
		observer := newObserver(args.spec, core.Pods().Lister(), core.Nodes().Lister())
		modelOf, p.history = observer.refresh, observer
	}
	refresh := func(snapshot *load.Snapshot) {
		current := &estimates{args: args, snapshot: snapshot, model: modelOf(snapshot)}
		p.current.Store(current)
		p.rejected.reportAndRequeue(ctx, current)
	}
	refresh(&load.Snapshot{})
	handle.Usage.Subscribe(handle, &args.Usage, refresh)
	return p
}

// Name implements fwk.Plugin.
func (*packer) Name() string {
	return Name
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
		of := keysOf(pod)
		if of.narrow.Kind == barePodKind {
			of.narrow = historyKey{} // It has no history until it runs.
		}
		return fmt.Sprintf("%#v %v", of, p.args.spec.demandsOf(pod))
	case p.args.Usage.Memory:
		return fmt.Sprint(p.current.Load().model.predict(pod).Amounts)
	default:
		return fmt.Sprint(p.current.Load().model.predict(pod).Amounts[load.CPU])
	}
}

// Predict implements plugin.Predictor.
func (p *packer) Predict(pod *corev1.Pod) placement.Prediction {
	predicted := p.current.Load().predict(pod)
	return placement.Prediction{
		MilliCPU: int64(math.Ceil(predicted.Amounts[load.CPU])), MemoryBytes: int64(predicted.Amounts[load.Memory]),
		Source: predicted.source, RaisedForStartup: predicted.raisedForStartup,
	}
}

// HasMetrics implements plugin.Predictor.
func (p *packer) HasMetrics(node string) bool {
	_, has := p.current.Load().snapshot.Samples[node]
	return has
}

// State implements plugin.Stateful.
func (p *packer) State() checkpoint.State {
	return p.history
}

// UsageGeneration implements plugin.UsageReader.
func (p *packer) UsageGeneration() int64 {
	return p.current.Load().snapshot.Generation
}
