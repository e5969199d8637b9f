package nodepool

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// Require narrows the pool to the nodes that meet the affinity's required terms, and warns if there are none.
func (p *Pool) Require(affinity corev1.NodeAffinity, at *field.Path) {
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return
	}
	p.nodes = matching(p.all, required.NodeSelectorTerms...)
	if len(p.nodes) == 0 {
		p.warn(v1alpha1.WarningNoMatchingNodes, at.Child("requiredDuringSchedulingIgnoredDuringExecution"),
			"this node affinity matches none of the %d nodes%s, so this scheduler's pods stay Pending; correct the affinity, or add nodes that match it",
			len(p.all), whyNoMatch(p.all, required.NodeSelectorTerms...))
	}
}

// CheckPreferences warns of each of the affinity's preferred terms that no node meets.
func (p *Pool) CheckPreferences(affinity corev1.NodeAffinity, at *field.Path) {
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		if len(matching(p.nodes, term.Preference)) == 0 {
			p.warn(v1alpha1.WarningNoMatchingNodes, at.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i).Child("preference"),
				"this preference matches none of this scheduler's nodes%s, so it does not affect scores; correct the preference, or label the preferred nodes",
				whyNoMatch(p.nodes, term.Preference))
		}
	}
}

// matching returns the nodes that meet one of the terms.
func matching(nodes []*corev1.Node, terms ...corev1.NodeSelectorTerm) []*corev1.Node {
	selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms})
	return without(nodes, func(node *corev1.Node) bool {
		matches, _ := selector.Match(node) // Resolve has validated the terms.
		return !matches
	})
}

// whyNoMatch describes, in brackets, the first expression that no node meets even on its own.
func whyNoMatch(nodes []*corev1.Node, terms ...corev1.NodeSelectorTerm) string {
	for _, term := range terms {
		for _, wanted := range term.MatchExpressions {
			if len(matching(nodes, corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{wanted}})) > 0 {
				continue
			}
			if values := domains(nodes, wanted.Key); values.Len() > 0 {
				return fmt.Sprintf(" (their values of %q are %s)", wanted.Key, sample(values))
			}
			if closest, ok := intendedLabelKey(wanted.Key, nodes); ok {
				return fmt.Sprintf(" (none has the label %q; did you mean %q?)", wanted.Key, closest)
			}
			return fmt.Sprintf(" (none has the label %q)", wanted.Key)
		}
	}
	return ""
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
