package profile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// conditionTaintPrefix starts the temporary taints, of a node that is joining, cordoned or unhealthy.
const conditionTaintPrefix = "node.kubernetes.io/"

// topology is the cluster as an ordinary pod of a profile sees it. Such a pod has no
// node selector, and tolerates only the taints that all of the profile's nodes have.
type topology struct {
	all, pool []*corev1.Node
	tolerated []corev1.Taint
}

func newTopology(all, pool []*corev1.Node) *topology {
	shared := hardTaints(pool[0])
	for _, node := range pool[1:] {
		own := hardTaints(node)
		shared = slices.DeleteFunc(shared, func(taint corev1.Taint) bool { return !slices.Contains(own, taint) })
	}
	return &topology{all: all, pool: pool, tolerated: shared}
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

func (t *topology) warnOf(c corev1.TopologySpreadConstraint, at *field.Path, found *findings) {
	candidates := without(t.pool, t.isDedicated)
	if len(candidates) == 0 {
		candidates = t.pool
	}
	lacking := without(candidates, func(node *corev1.Node) bool { return metav1.HasLabel(node.ObjectMeta, c.TopologyKey) })
	if len(lacking) > 0 {
		warnOfMissingKey(c, lacking, len(candidates), at.Child("topologyKey"), found)
	}
	// Only a hard constraint waits for a domain, and a key that no node has is already reported.
	if c.WhenUnsatisfiable == corev1.DoNotSchedule && len(lacking) < len(candidates) {
		t.warnOfFewDomains(c, at, found)
	}
}

// intendedLabelKey returns the nodes' label that key is a misspelling of. A long shared prefix, such as
// "topology.kubernetes.io/", makes unrelated keys look alike, so the names after it must be alike too.
func intendedLabelKey(key string, nodes []*corev1.Node) (string, bool) {
	if slices.Contains([]string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelHostname}, key) {
		return "", false
	}
	return suggest.Closest(key, slices.DeleteFunc(labelKeys(nodes), func(candidate string) bool {
		return !suggest.IsTypo(path.Base(key), path.Base(candidate))
	}))
}

func warnOfMissingKey(c corev1.TopologySpreadConstraint, lacking []*corev1.Node, total int, at *field.Path, found *findings) {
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
	found.warn(v1alpha1.WarningTopologyKeyMissing, at, "the label %q is missing from %d of %d nodes (%s), so %s; %s",
		c.TopologyKey, len(lacking), total, sample(nodeNames), effect, fix)
}

// warnOfFewDomains finds what keeps the global minimum at 0, so that no domain may have more than maxSkew pods.
func (t *topology) warnOfFewDomains(c corev1.TopologySpreadConstraint, at *field.Path, found *findings) {
	// PodTopologySpread does not know of addedAffinity, so it counts domains outside the pool too.
	counted, inPool := domains(t.all, c.TopologyKey), domains(t.pool, c.TopologyKey)
	open := domains(without(t.pool, t.hasUntoleratedTaint), c.TopologyKey)
	if ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor {
		counted, inPool = domains(without(t.all, t.hasUntoleratedTaint), c.TopologyKey), open
	}
	effect := fmt.Sprintf("each usable domain takes at most %d of a workload's pods (maxSkew), and the rest stay Pending", c.MaxSkew)

	if c.MinDomains != nil && int(*c.MinDomains) > counted.Len() {
		found.warn(v1alpha1.WarningTooFewDomains, at.Child("minDomains"),
			"this constraint requires %d domains of %q, but the cluster has %d; %s; add nodes in another domain, or lower minDomains",
			*c.MinDomains, c.TopologyKey, counted.Len(), effect)
	}
	if tainted := inPool.Difference(open); tainted.Len() > 0 {
		found.warn(v1alpha1.WarningTooFewDomains, at.Child("nodeTaintsPolicy"),
			"every node is tainted in %d of %d domains of %q (%s), which still count as empty domains; %s; "+
				"set nodeTaintsPolicy: Honor", tainted.Len(), counted.Len(), c.TopologyKey, sample(tainted), effect)
	}
	if outside := counted.Difference(inPool); outside.Len() > 0 {
		found.warn(v1alpha1.WarningTooFewDomains, at.Child("topologyKey"),
			"addedAffinity leaves no usable node in %d of %d domains of %q (%s), which still count as empty domains; %s; "+
				"use ScheduleAnyway, or give the pods a nodeSelector for the pool and keep nodeAffinityPolicy: Honor",
			outside.Len(), counted.Len(), c.TopologyKey, sample(outside), effect)
	}
}

func domains(nodes []*corev1.Node, key string) sets.Set[string] {
	values := sets.New[string]()
	for _, node := range nodes {
		if value, ok := node.Labels[key]; ok {
			values.Insert(value)
		}
	}
	return values
}

func labelKeys(nodes []*corev1.Node) []string {
	keys := sets.New[string]()
	for _, node := range nodes {
		keys.Insert(slices.Collect(maps.Keys(node.Labels))...)
	}
	return sets.List(keys)
}

func without(nodes []*corev1.Node, unwanted func(*corev1.Node) bool) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), unwanted)
}

// sample names the first few of a set that may have thousands.
func sample(all sets.Set[string]) string {
	const shown = 3
	sorted := sets.List(all)
	if len(sorted) > shown {
		sorted = append(sorted[:shown], "...")
	}
	return strings.Join(sorted, ", ")
}
