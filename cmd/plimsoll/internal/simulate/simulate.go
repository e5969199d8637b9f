// Package simulate works out where a profile's scheduler would put a workload,
// beside where the default scheduler would, without changing any cluster.
//
// Both are the real scheduler, run in this process on a copy of the cluster's
// objects. What a real cluster could do otherwise is told in the result's notes.
package simulate

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

// Input is what to simulate.
type Input struct {
	Profile *profile.Resolved
	// Baseline, if not nil, runs in place of the default scheduler.
	Baseline *profile.Resolved
	// Snapshot must have been created with the profile's registry.
	Snapshot *snapshot.Snapshot
	// Repack, if not nil, has the running pods rebalanced first. Objects may then be empty.
	Repack *RepackOptions
	// Lose, if not nil, selects nodes that fail after that. Their pods are placed on the rest.
	Lose labels.Selector
	// Objects are the workloads, and whatever would be applied with them, such as Services and claims.
	Objects []*manifest.Object
	// Namespace is that of the objects that name none.
	Namespace string
	// Seed decides between nodes with the same score.
	Seed uint64
	// Why names a pod whose decision is to be explained, as NAME or
	// NAMESPACE/NAME. A workload's name stands for its first pod.
	Why string
	// Progress, if not nil, is told what is being done. It is called from several goroutines.
	Progress func(format string, args ...any)
}

func (in *Input) schedulerName() string {
	return in.Profile.Effective.Profiles[0].SchedulerName
}

func (in *Input) report(format string, args ...any) {
	if in.Progress != nil {
		in.Progress(format, args...)
	}
}

// Run simulates. The same input gives the same result, and is left as it was.
func Run(ctx context.Context, in Input) (*Result, error) {
	ctx, cancel := context.WithCancel(klog.NewContext(ctx, logr.Discard()))
	defer cancel()

	p, err := newPlan(ctx, &in)
	if err != nil {
		return nil, err
	}
	explained, err := p.findPod(&in)
	if err != nil {
		return nil, err
	}
	setups, err := p.setups(&in)
	if err != nil {
		return nil, err
	}
	own, other := &run{in: &in, plan: p, setup: setups[0], explained: explained}, &run{in: &in, plan: p, setup: setups[1], explained: explained}
	var group errgroup.Group
	var riskNow *Risk
	group.Go(func() error { return own.execute(ctx) })
	group.Go(func() (err error) {
		if p.repack != nil {
			riskNow, err = presentRisk(ctx, in, p, setups[0])
		}
		// One after the other, so that no more than two schedulers are in memory.
		if err == nil {
			err = other.execute(ctx)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if own.repack != nil {
		p.noteRepack()
		own.repack.Risk = riskNow
	}
	if in.Why != "" && own.why == nil {
		return nil, fmt.Errorf("no pod %q to explain among the %s placed; name a pod that moves, or its workload", in.Why, printer.Count(len(own.pods), "pod"))
	}
	p.notes.add(slices.Concat(own.notes.list, other.notes.list)...)
	return p.result(&in, own, other)
}

// presentRisk is that of the cluster as it is, without the workloads. The profile's scheduler places the lost pods.
func presentRisk(ctx context.Context, in Input, p *plan, s setup) (_ *Risk, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if in.Why = ""; len(in.Objects) > 0 {
		in.Objects = nil
		if p, err = newPlan(ctx, &in); err != nil {
			return nil, err
		}
	}
	r := &run{in: &in, plan: p, setup: s}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	return r.assessRisk(ctx, false)
}

func (p *plan) result(in *Input, own, other *run) (*Result, error) {
	result := &Result{
		KubeVersion:  in.Profile.KubeVersion,
		FeatureGates: in.Profile.FeatureGates,
		Seed:         in.Seed,
		Cluster:      ClusterSize{Nodes: len(snapshot.Of[*corev1.Node](p.cluster)), Pods: len(snapshot.Of[*corev1.Pod](p.cluster))},
		Repack:       own.repack,
		Profile:      *own.outcome(own.scheduler),
		Default:      *other.outcome(own.scheduler),
		Notes:        p.notes.list,
		Warnings:     slices.Concat(in.Profile.Warnings, in.Profile.NodeWarnings(nodepool.Cluster{Nodes: p.cluster.Nodes()})),
	}
	last := Note{Reason: NoteAssumptions, Message: assumptions}
	if in.Baseline == nil && (in.Repack == nil || len(other.pods) > 0) {
		last.Message += upstreamDefault
	}
	if result.Notes = append(result.Notes, last); in.Baseline == nil {
		return result, nil
	}
	changes, err := specChanges(in.Baseline, in.Profile)
	if err != nil {
		return nil, err
	}
	result.Baseline = &Baseline{Revision: in.Baseline.Revision, ProfileRevision: in.Profile.Revision, Changes: changes}
	return result, nil
}

// findPod returns the pod that Input.Why names, or nil if that is empty or may name a running pod.
func (p *plan) findPod(in *Input) (*newPod, error) {
	name := in.Why
	if name == "" {
		return nil, nil
	}
	var named, firstOfWorkload []*newPod
	seen := map[*podSource]bool{}
	for _, pod := range p.pods {
		switch workloadName := pod.workload.Name; name {
		case pod.Name, pod.Namespace + "/" + pod.Name:
			named = append(named, pod)
		case workloadName, pod.Namespace + "/" + workloadName:
			if !seen[pod.workload] {
				firstOfWorkload, seen[pod.workload] = append(firstOfWorkload, pod), true
			}
		}
	}
	if len(named) == 0 {
		named = firstOfWorkload
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return nil, fmt.Errorf("%q could be the pod %s or %s; name one of them in full", name, snapshot.NameOf(named[0]), snapshot.NameOf(named[1]))
	case in.Repack != nil || in.Lose != nil:
		return nil, nil
	case len(p.pods) == 0:
		return nil, fmt.Errorf("no pod %q to explain: the workloads make none", name)
	default:
		return nil, fmt.Errorf("no pod %q to explain: the workloads make %s, from %s to %s",
			name, printer.Count(len(p.pods), "pod"), snapshot.NameOf(p.pods[0]), snapshot.NameOf(p.pods[len(p.pods)-1]))
	}
}
