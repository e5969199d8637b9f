package nodepool

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// conditionTaintPrefix starts the temporary taints, of a node that is joining, cordoned or unhealthy.
const conditionTaintPrefix = "node.kubernetes.io/"

// topology is the cluster as an ordinary pod of a profile sees it. Such a pod has no
// node selector, and tolerates only the taints that all of the profile's nodes have.
type topology struct {
	*Pool
	tolerated []corev1.Taint
}

// CheckConstraint warns of a default spread constraint that the nodes' labels or taints defeat.
func (p *Pool) CheckConstraint(c corev1.TopologySpreadConstraint, at *field.Path) {
	shared := hardTaints(p.nodes[0])
	for _, node := range p.nodes[1:] {
		own := hardTaints(node)
		shared = slices.DeleteFunc(shared, func(taint corev1.Taint) bool { return !slices.Contains(own, taint) })
	}
	t := &topology{Pool: p, tolerated: shared}
	candidates := without(t.nodes, t.isDedicated)
	if len(candidates) == 0 {
		candidates = t.nodes
	}
	lacking := without(candidates, func(node *corev1.Node) bool { return metav1.HasLabel(node.ObjectMeta, c.TopologyKey) })
	if len(lacking) > 0 {
		t.warnOfMissingKey(c, lacking, len(candidates), at.Child("topologyKey"))
	}
	// Only a hard constraint waits for a domain, and a key that no node has is already reported.
	if c.WhenUnsatisfiable == corev1.DoNotSchedule && len(lacking) < len(candidates) {
		t.warnOfFewDomains(c, at)
	}
}

func (t *topology) untolerated(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(hardTaints(node), func(taint corev1.Taint) bool { return slices.Contains(t.tolerated, taint) })
}

func (t *topology) hasUntoleratedTaint(node *corev1.Node) bool {
	return len(t.untolerated(node)) > 0
}

// isDedicated says whether a node is set aside for other pods, as those of the control plane are.
func (t *topology) isDedicated(node *corev1.Node) bool {
	return slices.ContainsFunc(t.untolerated(node), func(taint corev1.Taint) bool { return !strings.HasPrefix(taint.Key, conditionTaintPrefix) })
}

func (t *topology) warnOfMissingKey(c corev1.TopologySpreadConstraint, lacking []*corev1.Node, total int, at *field.Path) {
	nodeNames := sets.New[string]()
	for _, node := range lacking {
		nodeNames.Insert(node.Name)
	}

	effect, fix := "PodTopologySpread gives those nodes the lowest score", "label those nodes"
	if len(lacking) == total {
		effect, fix = "this constraint does nothing", "label the nodes, or correct the key"
		if closest, ok := intendedLabelKey(c.TopologyKey, lacking); ok {
			fix = fmt.Sprintf("did you mean %q?", closest)
		}
	}
	if c.WhenUnsatisfiable == corev1.DoNotSchedule {
		effect = "this constraint keeps pods off those nodes"
	}
	t.warn(v1alpha1.WarningTopologyKeyMissing, at, "the label %q is missing from %d of %d nodes (%s), so %s; %s",
		c.TopologyKey, len(lacking), total, sample(nodeNames), effect, fix)
}

// warnOfFewDomains finds what keeps the global minimum at 0, so that no domain may have more than maxSkew pods.
func (t *topology) warnOfFewDomains(c corev1.TopologySpreadConstraint, at *field.Path) {
	// PodTopologySpread does not know of addedAffinity, so it counts domains outside the pool too.
	counted, inPool := domains(t.all, c.TopologyKey), domains(t.nodes, c.TopologyKey)
	open := domains(without(t.nodes, t.hasUntoleratedTaint), c.TopologyKey)
	if ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor {
		counted, inPool = domains(without(t.all, t.hasUntoleratedTaint), c.TopologyKey), open
	}
	effect := fmt.Sprintf("each usable domain takes at most %d of a workload's pods (maxSkew), and the rest stay Pending", c.MaxSkew)

	if c.MinDomains != nil && int(*c.MinDomains) > counted.Len() {
		t.warn(v1alpha1.WarningTooFewDomains, at.Child("minDomains"),
			"this constraint requires %d domains of %q, but the cluster has %d; %s; add nodes in another domain, or lower minDomains",
			*c.MinDomains, c.TopologyKey, counted.Len(), effect)
	}
	if tainted := inPool.Difference(open); tainted.Len() > 0 {
		t.warn(v1alpha1.WarningTooFewDomains, at.Child("nodeTaintsPolicy"),
			"every node is tainted in %d of %d domains of %q (%s), which still count as empty domains; %s; "+
				"set nodeTaintsPolicy: Honor", tainted.Len(), counted.Len(), c.TopologyKey, sample(tainted), effect)
	}
	if outside := counted.Difference(inPool); outside.Len() > 0 {
		t.warn(v1alpha1.WarningTooFewDomains, at.Child("topologyKey"),
			"addedAffinity leaves no usable node in %d of %d domains of %q (%s), which still count as empty domains; %s; "+
				"use ScheduleAnyway, or give the pods a nodeSelector for the pool and keep nodeAffinityPolicy: Honor",
			outside.Len(), counted.Len(), c.TopologyKey, sample(outside), effect)
	}
}

// hardTaints returns the taints that keep pods off a node, without their times.
func hardTaints(node *corev1.Node) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			taint.TimeAdded = nil
			taints = append(taints, taint)
		}
	}
	return taints
}
