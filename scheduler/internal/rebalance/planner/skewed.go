package planner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

const (
	// countsPerSearch is about how many controllers' pods can be counted for the cost of one search.
	countsPerSearch = 8
	// maxFailedMoves bounds the searches for a subject that cannot be helped.
	maxFailedMoves = 8
)

// spreadControllers returns the controllers that the profile could spread.
func (p *pass) spreadControllers() []string {
	p.spreadable = map[string][]*corev1.Pod{}
	for name, pods := range p.pods {
		if c := p.Controllers[name]; c != nil && len(pods) > 1 && !p.moving.Has(name) && p.isRouted(c, pods[0]) {
			p.spreadable[name.String()] = pods
		}
	}
	return slices.Sorted(maps.Keys(p.spreadable))
}

// evenOut moves a controller's pods out of the domains that have too many, until its constraints hold.
func (p *pass) evenOut(ctx context.Context, name string) (moves []Move, _ []Blocker, _ error) {
	pods := slices.Clone(p.spreadable[name])
	// Taking pods from the emptiest nodes may free one of them later.
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(len(p.nodes[a.Spec.NodeName].pods)-len(p.nodes[b.Spec.NodeName].pods), cmp.Compare(a.Name, b.Name))
	})
	skew, err := p.skewOf(ctx, pods[0])
	for i, failures := 0, 0; i < len(pods) && failures < maxFailedMoves && err == nil; i++ {
		pod, node := pods[i], p.nodes[pods[i].Spec.NodeName]
		if !skew.IsCrowded(node.Node) || !p.mayEvictFrom(node, v1alpha1.GoalSkewed) || !p.isMovable(pod) {
			continue
		}
		var move Move
		if move, err = p.move(ctx, v1alpha1.GoalSkewed, pod, ""); errors.As(err, &noDestinationError{}) {
			failures, err = failures+1, nil
		} else if err == nil {
			moves = append(moves, move)
			skew, err = p.skewOf(ctx, pod)
		}
	}
	return moves, nil, err
}

func (p *pass) skewOf(ctx context.Context, running *corev1.Pod) (skew *spread.Skew, _ error) {
	pod := *running
	pod.Spec.SchedulerName, pod.Spec.NodeName = p.view.profile, ""
	err := p.view.with(ctx, func() (err error) {
		p.effort += len(p.view.nodes()) / countsPerSearch
		skew, err = spread.SkewOf(ctx, p.view.scheduler, p.view.framework(), &pod)
		return err
	})
	return skew, err
}
