package spread

import (
	"context"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

type schedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

// FastCycle is the framework that the fast path passes in. It answers without a pass over every pod.
type FastCycle interface {
	// SelectPods yields the pods of the snapshot that a selector matches, with their nodes.
	SelectPods(namespace string, selector labels.Selector) iter.Seq2[*corev1.Pod, *corev1.Node]
	// SumOfScores returns a function that adds up some plugins' weighted scores for the ith scored node.
	// It returns nil if the result of RunScorePlugins lists the scores.
	SumOfScores(state fwk.CycleState, plugins []string) func(i int) int64
}

// around works a pod's defaults out again as its cycle starts: Services may have
// changed, or not yet synced, since it was queued. Preemption goes on from the
// state that this cycle leaves, so it respects them too.
func (d *defaulter) around(schedulePod schedulePodFunc) schedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		p := d.profiles[f.ProfileName()]
		if p == nil {
			return schedulePod(ctx, f, state, queued)
		}
		pod, replicas, keptApart := d.reapply(queued.Pod), 0, false
		if p.KeepReplicasApart && len(pod.Spec.TopologySpreadConstraints) == 0 {
			replicas, keptApart = d.controllers.replicasOf(pod)
		}
		if pod == queued.Pod && !keptApart {
			return schedulePod(ctx, f, state, queued)
		}
		nodes, err := f.SnapshotSharedLister().NodeInfos().List()
		if err != nil {
			return scheduler.ScheduleResult{}, fmt.Errorf("listing nodes: %w", err)
		}
		c := &cycle{Framework: f, scorer: p.scorer, nodes: nodes}
		if keptApart {
			c.limits = c.replicaLimits(pod, replicas)
		} else if !p.UpstreamScoring {
			c.limits = c.skewLimits(pod, pod.Spec.TopologySpreadConstraints...)
		}

		info := *queued.PodInfo
		info.Pod = pod
		// It has no signature: a pod that is spread cannot reuse another's ranking of the nodes.
		current := &framework.QueuedPodInfo{PodInfo: &info, QueueingParams: queued.QueueingParams}
		result, err := schedulePod(ctx, c, state, current)
		// A sample of the nodes can miss a small domain altogether.
		if err == nil && c.overLimit && result.EvaluatedNodes < len(c.nodes) {
			c.scoresEveryNode = true
			return schedulePod(ctx, c, state, current)
		}
		return result, err
	}
}

// cycle is the framework that upstream's algorithm sees while it chooses a node for a pod that has defaults.
type cycle struct {
	framework.Framework
	scorer *scorer
	// nodes are all those of the snapshot.
	nodes  []fwk.NodeInfo
	limits []limit
	// overLimit is true if the best of the scored nodes exceeds a limit.
	overLimit       bool
	scoresEveryNode bool
}

func (c *cycle) PercentageOfNodesToScore() *int32 {
	if c.scoresEveryNode {
		return new(int32(100))
	}
	return c.Framework.PercentageOfNodesToScore()
}

// SignPod agrees with around, which has dropped the pod's signature.
func (c *cycle) SignPod(context.Context, *corev1.Pod) fwk.PodSignature { return nil }

// RunPreScorePlugins keeps a soft default whose key the nodes lack from switching off the others.
func (c *cycle) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	if usable := scorable(pod.Spec.TopologySpreadConstraints, nodes); len(usable) < len(pod.Spec.TopologySpreadConstraints) {
		pod = withConstraints(pod, usable)
	}
	return c.Framework.RunPreScorePlugins(ctx, state, pod, nodes)
}

func (c *cycle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	scores, status := c.Framework.RunScorePlugins(ctx, state, pod, nodes)
	if status.IsSuccess() && len(c.limits) > 0 {
		c.overLimit = !c.scorer.rescore(c.Framework, state, pod, c.limits, nodes, scores)
	}
	return scores, status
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
