package rebalance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/karpenter"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
)

// yieldToKarpenter returns the subjects that must get no plan because Karpenter consolidates their nodes, and a message that says so.
//
// Karpenter packs by requests, past any load target. It would remove the node that took an overloaded node's pods,
// and it ends with the same nodes whether or not they are drained for it. Skewed goes on, because Karpenter restores no spread.
func (r *Rebalancer) yieldToKarpenter(ctx context.Context) (_ sets.Set[planner.Subject], message string, _ error) {
	goals := slices.DeleteFunc(slices.Clone(r.config.Spec.Goals), func(goal v1alpha1.RebalancingGoal) bool { return goal == v1alpha1.GoalSkewed })
	nodes, _ := r.listers.nodes.List(labels.Everything())
	nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return node.Labels[karpenter.NodePoolLabel] == "" })
	if len(goals) == 0 || len(nodes) == 0 {
		return nil, "", nil
	}
	consolidated, err := r.API.ConsolidatedPools(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("no pod is moved, because Karpenter's NodePools cannot be read: %.800w", err)
	}
	subjects, pools := sets.New[planner.Subject](), sets.New[string]()
	for _, node := range nodes {
		if pool := node.Labels[karpenter.NodePoolLabel]; slices.Contains(consolidated, pool) {
			pools.Insert(pool)
			for _, goal := range goals {
				subjects.Insert(planner.Subject{Goal: goal, Name: node.Name})
			}
		}
	}
	if len(pools) == 0 {
		return nil, "", nil
	}
	return subjects, fmt.Sprintf("no node of NodePool %.400s is emptied or relieved, because Karpenter consolidates it by requests; "+
		"set the NodePool's spec.disruption.consolidationPolicy to WhenEmpty", strings.Join(sets.List(pools), ", ")), nil
}
