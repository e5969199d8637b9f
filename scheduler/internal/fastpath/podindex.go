package fastpath

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// podIndex finds running pods by their labels, and by the labels that their affinity terms select.
//
// It treats a namespace selector as selecting every namespace, so namespaces' labels cannot make it stale.
// A search may therefore find too many pods, but never too few. The plugins do the exact matching.
type podIndex struct {
	byLabel, byTerm labelIndex
}

// labelIndex has sets of pods, by namespace and then by label.
type labelIndex map[string]map[label]podSet

// podSet has the slot of each pod's node.
type podSet map[*framework.PodInfo]slot

type label struct{ key, value string }

const anyNamespace = corev1.NamespaceAll

// anyLabel is a label that the index gives to every pod.
var anyLabel = label{}

func newPodIndex() *podIndex {
	return &podIndex{byLabel: labelIndex{}, byTerm: labelIndex{}}
}

// update replaces a node's pods. The scheduler's cache makes a new PodInfo whenever a pod changes.
func (x *podIndex) update(s slot, before, after []fwk.PodInfo) {
	for _, pod := range before {
		if !slices.Contains(after, pod) {
			x.forEachKey(pod.(*framework.PodInfo), s, labelIndex.remove)
		}
	}
	for _, pod := range after {
		if !slices.Contains(before, pod) {
			x.forEachKey(pod.(*framework.PodInfo), s, labelIndex.add)
		}
	}
}

func (x *podIndex) forEachKey(pod *framework.PodInfo, s slot, apply func(labelIndex, string, label, *framework.PodInfo, slot)) {
	for l := range labelsOf(pod.Pod) {
		apply(x.byLabel, pod.Pod.Namespace, l, pod, s)
	}
	for term := range termsOf(pod) {
		// Indexing the term under one of its requirements is enough, because a matching pod meets them all.
		choices := requiredLabels(term.Selector)
		if len(choices) == 0 {
			continue
		}
		for _, namespace := range namespacesOf(term) {
			for _, l := range choices[0] {
				apply(x.byTerm, namespace, l, pod, s)
			}
		}
	}
}

// selectedBy yields the pods in the namespaces that the selector matches.
func (x *podIndex) selectedBy(selector labels.Selector, namespaces ...string) iter.Seq2[*framework.PodInfo, slot] {
	return func(yield func(*framework.PodInfo, slot) bool) {
		choices := requiredLabels(selector)
		for byLabel := range x.byLabel.in(namespaces) {
			for _, l := range rarest(choices, byLabel) {
				for pod, s := range byLabel[l] {
					if selector.Matches(labels.Set(pod.Pod.Labels)) && !yield(pod, s) {
						return
					}
				}
			}
		}
	}
}

// withTermsFor yields the pods that have an affinity term which may select the given pod. It may yield a pod twice.
func (x *podIndex) withTermsFor(selected *corev1.Pod) iter.Seq2[*framework.PodInfo, slot] {
	return func(yield func(*framework.PodInfo, slot) bool) {
		for _, namespace := range []string{selected.Namespace, anyNamespace} {
			for l := range labelsOf(selected) {
				for pod, s := range x.byTerm[namespace][l] {
					if !yield(pod, s) {
						return
					}
				}
			}
		}
	}
}

// labelsOf yields anyLabel, and then the pod's labels.
func labelsOf(pod *corev1.Pod) iter.Seq[label] {
	return func(yield func(label) bool) {
		if !yield(anyLabel) {
			return
		}
		for key, value := range pod.Labels {
			if !yield(label{key, value}) {
				return
			}
		}
	}
}

// requiredLabels returns lists of labels. A pod that the selector matches has a label from every list.
// It returns no list for a selector that matches nothing.
func requiredLabels(selector labels.Selector) [][]label {
	requirements, selectable := selector.Requirements()
	if !selectable {
		return nil
	}
	var choices [][]label
	for _, r := range requirements {
		if op := r.Operator(); op == selection.In || op == selection.Equals || op == selection.DoubleEquals {
			var choice []label
			for _, value := range r.ValuesUnsorted() {
				choice = append(choice, label{r.Key(), value})
			}
			choices = append(choices, choice)
		}
	}
	return append(choices, []label{anyLabel})
}

// rarest returns the list of labels that the fewest pods have.
func rarest(choices [][]label, byLabel map[label]podSet) []label {
	if len(choices) == 0 {
		return nil
	}
	count := func(choice []label) (pods int) {
		for _, l := range choice {
			pods += len(byLabel[l])
		}
		return pods
	}
	return slices.MinFunc(choices, func(a, b []label) int { return count(a) - count(b) })
}

// in yields the index of each of the namespaces, or of every namespace if they include anyNamespace.
func (x labelIndex) in(namespaces []string) iter.Seq[map[label]podSet] {
	if slices.Contains(namespaces, anyNamespace) {
		return maps.Values(x)
	}
	return func(yield func(map[label]podSet) bool) {
		for _, namespace := range namespaces {
			if !yield(x[namespace]) {
				return
			}
		}
	}
}

func (x labelIndex) add(namespace string, l label, pod *framework.PodInfo, s slot) {
	if x[namespace] == nil {
		x[namespace] = map[label]podSet{}
	}
	byLabel := x[namespace]
	if byLabel[l] == nil {
		byLabel[l] = podSet{}
	}
	byLabel[l][pod] = s
}

func (x labelIndex) remove(namespace string, l label, pod *framework.PodInfo, _ slot) {
	byLabel := x[namespace]
	delete(byLabel[l], pod)
	if len(byLabel[l]) == 0 {
		delete(byLabel, l)
	}
	if len(byLabel) == 0 {
		delete(x, namespace)
	}
}
