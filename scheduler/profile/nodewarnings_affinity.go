package profile

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// addedAffinity returns NodeAffinity's argument and its place. It is empty if the plugin does not run at the point.
func (r *Resolved) addedAffinity(point string) (corev1.NodeAffinity, *field.Path) {
	at := r.configPath(names.NodeAffinity).Child("args", "addedAffinity")
	if !r.runsAt(point, names.NodeAffinity) {
		return corev1.NodeAffinity{}, at
	}
	return ptr.Deref(argsOf[config.NodeAffinityArgs](r).AddedAffinity, corev1.NodeAffinity{}), at
}

// poolOf returns the nodes that addedAffinity leaves to this scheduler, and warns if there are none.
func (r *Resolved) poolOf(nodes []*corev1.Node, found *findings) []*corev1.Node {
	affinity, at := r.addedAffinity(filter)
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return nodes
	}
	pool := matching(nodes, required.NodeSelectorTerms...)
	if len(pool) == 0 {
		found.warn(v1alpha1.WarningNoMatchingNodes, at.Child("requiredDuringSchedulingIgnoredDuringExecution"),
			"this node affinity matches none of the %d nodes%s, so this scheduler's pods stay Pending; correct the affinity, or add nodes that match it",
			len(nodes), whyNoMatch(nodes, required.NodeSelectorTerms...))
	}
	return pool
}

func (r *Resolved) warnOfUnmatchedPreferences(pool []*corev1.Node, found *findings) {
	affinity, at := r.addedAffinity(score)
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		if len(matching(pool, term.Preference)) == 0 {
			found.warn(v1alpha1.WarningNoMatchingNodes, at.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i).Child("preference"),
				"this preference matches none of this scheduler's nodes%s, so it does not affect scores; correct the preference, or label the preferred nodes",
				whyNoMatch(pool, term.Preference))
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
