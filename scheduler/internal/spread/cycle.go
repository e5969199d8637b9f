package spread

import (
	"context"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// FastCycle is the fast path's framework. It answers without a pass over every pod.
type FastCycle interface {
	// SelectPods yields the pods of the snapshot that a selector matches, with their nodes.
	SelectPods(namespace string, selector labels.Selector) iter.Seq2[*corev1.Pod, *corev1.Node]
	// SumOfScores returns a function that adds up some plugins' weighted scores for the ith scored node.
	// It returns nil if the result of RunScorePlugins lists the scores.
	SumOfScores(state fwk.CycleState, plugins []string) func(i int) int64
}

// choose works a pod's defaults out again as its cycle starts: Services may have
// changed, or not yet synced, since it was queued. Preemption goes on from the
// state that this cycle leaves, so it respects them too.
func (d *defaulter) choose(ctx context.Context, search hook.Cycle, next hook.ChooseFunc) (hook.Result, error) {
	p, pod, replicas, keptApart := d.profiles[search.ProfileName()], search.Pod, 0, false
	if p != nil {
		pod = d.reapply(pod)
		if p.KeepReplicasApart && len(pod.Spec.TopologySpreadConstraints) == 0 {
			replicas, keptApart = d.controllers.replicasOf(pod)
		}
	}
	skew := wantedSkew(&search)
	if pod == search.Pod && !keptApart && skew == nil {
		return next(ctx, search)
	}

	c := &cycle{Cycle: search}
	switch constraints := pod.Spec.TopologySpreadConstraints; {
	case keptApart:
		c.limits = c.replicaLimits(pod, replicas)
	case skew != nil:
		c.limits = c.skewLimits(pod, func(c corev1.TopologySpreadConstraint) bool { return countsOwnPod(c, pod) }, constraints...)
	case !p.UpstreamScoring:
		c.limits = c.skewLimits(pod, isSoft, constraints...)
	}
	if skew != nil {
		skew.limits = c.limits
		return hook.Result{}, nil
	}

	c.Pod, c.Rescorer, c.scorer = pod, c, p.scorer
	result, err := next(ctx, c.Cycle)
	// A sample of the nodes can miss a small domain altogether.
	if err == nil && c.overLimit && result.EvaluatedNodes < len(c.Nodes) {
		c.ScoreEveryNode = true
		return next(ctx, c.Cycle)
	}
	return result, err
}

// cycle is the hook.Rescorer of a pod that has defaults.
type cycle struct {
	hook.Cycle
	scorer *scorer
	limits []limit
	// overLimit is true if the best of the scored nodes exceeds a limit.
	overLimit bool
}

// PodToScore keeps a soft default whose key the nodes lack from switching off the others.
func (c *cycle) PodToScore(pod *corev1.Pod, nodes []fwk.NodeInfo) *corev1.Pod {
	if usable := scorable(pod.Spec.TopologySpreadConstraints, nodes); len(usable) < len(pod.Spec.TopologySpreadConstraints) {
		return withConstraints(pod, usable)
	}
	return pod
}

func (c *cycle) Rescore(nodes []fwk.NodeInfo, scores []fwk.NodePluginScores) {
	if len(c.limits) > 0 {
		c.overLimit = !c.scorer.rescore(c.Framework, c.State, c.Pod, c.limits, nodes, scores)
	}
}

// scorable drops each soft constraint that would leave no node to score, as
// PodTopologySpread scores only the nodes that carry every soft key.
func scorable(constraints []corev1.TopologySpreadConstraint, nodes []fwk.NodeInfo) []corev1.TopologySpreadConstraint {
	var kept []corev1.TopologySpreadConstraint
	var softKeys []string
	for _, c := range constraints {
		if isSoft(c) {
			keys := append(slices.Clip(softKeys), c.TopologyKey)
			if !slices.ContainsFunc(nodes, func(node fwk.NodeInfo) bool { return every(keys, labels.Set(node.Node().Labels).Has) }) {
				continue
			}
			softKeys = keys
		}
		kept = append(kept, c)
	}
	return kept
}
