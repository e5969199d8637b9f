package spread

import (
	"context"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// FastCycle is the fast path's framework. It answers without a pass over every pod.
type FastCycle interface {
	// SelectPods yields the pods of the snapshot that a selector matches, with their nodes.
	SelectPods(namespace string, selector labels.Selector) iter.Seq2[*corev1.Pod, *corev1.Node]
	// Classes divides nodes of the snapshot by their taints, their topology domains and the pod's node affinity. A node that SelectPods
	// has yielded is a class of its own. It returns one node of each class, perhaps some more after those, and the ith node's class.
	Classes(pod *corev1.Pod, nodes []fwk.NodeInfo, topologyKeys []string) (representatives []fwk.NodeInfo, classOf func(i int) int)
	// AddScores adds some plugins' weighted scores to each scored node's sum, unless the result of RunScorePlugins lists the scores.
	AddScores(sums []int64, plugins []string)
}

// classesOf is FastCycle.Classes on either path.
func classesOf(f framework.Framework, pod *corev1.Pod, nodes []fwk.NodeInfo, topologyKeys ...string) ([]fwk.NodeInfo, func(int) int) {
	if fast, ok := f.(FastCycle); ok {
		return fast.Classes(pod, nodes, topologyKeys)
	}
	return nodes, func(i int) int { return i }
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
