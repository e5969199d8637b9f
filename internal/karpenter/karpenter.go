// Package karpenter finds the NodePools in which Karpenter moves pods to save nodes.
package karpenter

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// NodePoolLabel has the name of a node's NodePool.
const NodePoolLabel = "karpenter.sh/nodepool"

// Manages reports whether a node is in a NodePool.
func Manages(node *corev1.Node) bool { return node.Labels[NodePoolLabel] != "" }

// nodePool has the fields of a karpenter.sh/v1 NodePool that turn consolidation off.
type nodePool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas   *int64 `json:"replicas"`
		Disruption struct {
			ConsolidationPolicy string   `json:"consolidationPolicy"`
			ConsolidateAfter    string   `json:"consolidateAfter"`
			Budgets             []budget `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
}

type budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons"`
	Schedule string   `json:"schedule"`
}

func (p *nodePool) consolidates() bool {
	isStatic, disruption := p.Spec.Replicas != nil, p.Spec.Disruption
	return !isStatic && disruption.ConsolidationPolicy != "WhenEmpty" && disruption.ConsolidateAfter != "Never" &&
		!slices.ContainsFunc(disruption.Budgets, budget.forbidsConsolidation)
}

// forbidsConsolidation is false for a budget with a schedule, which only postpones consolidation.
func (b budget) forbidsConsolidation() bool {
	return strings.TrimSuffix(b.Nodes, "%") == "0" && b.Schedule == "" && (b.Reasons == nil || slices.Contains(b.Reasons, "Underutilized"))
}

// ConsolidatingPools returns the names of the NodePools whose nodes Karpenter removes or replaces while they still have pods.
func ConsolidatingPools(ctx context.Context, client rest.Interface) (names []string, _ error) {
	result := client.Get().AbsPath("/apis/karpenter.sh/v1/nodepools").SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, nil // Nodes keep their labels after Karpenter is uninstalled.
	} else if err != nil {
		return nil, err
	}
	body, _ := result.Raw() // The error has been checked.
	var list struct {
		Items []nodePool `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	for _, pool := range list.Items {
		if pool.consolidates() {
			names = append(names, pool.Name)
		}
	}
	return names, nil
}
