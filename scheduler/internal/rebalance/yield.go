package rebalance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/internal/karpenter"
)

// yieldToKarpenter returns the nodes that Karpenter consolidates, and a message that says so. No pod is moved from or to them.
//
// Karpenter packs by requests, past any load target or spread default. It would remove the node
// that a pod was moved to. It also drains underused nodes itself, so a move would save nothing.
func (r *Rebalancer) yieldToKarpenter(ctx context.Context) (yielded sets.Set[string], message string, _ error) {
	nodes, _ := r.listers.nodes.List(labels.Everything())
	if !slices.ContainsFunc(nodes, karpenter.Manages) {
		return nil, "", nil
	}
	consolidating, err := r.API.ConsolidatingPools(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("no pod is moved, because Karpenter's NodePools cannot be read: %.800w", err)
	}
	yielded, pools := sets.New[string](), sets.New[string]()
	for _, node := range nodes {
		if pool := node.Labels[karpenter.NodePoolLabel]; slices.Contains(consolidating, pool) {
			yielded.Insert(node.Name)
			pools.Insert(pool)
		}
	}
	if len(pools) > 0 {
		message = fmt.Sprintf("no pod is moved from or to NodePool %.400s, because Karpenter consolidates it and would undo the moves; "+
			"set the NodePool's spec.disruption.consolidationPolicy to WhenEmpty", strings.Join(sets.List(pools), ", "))
	}
	return yielded, message, nil
}
