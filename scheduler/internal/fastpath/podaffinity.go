package fastpath

import (
	"context"
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
)

// podAffinity is upstream's InterPodAffinity on the pod index.
type podAffinity struct {
	*interpodaffinity.InterPodAffinity
	topologyClasses
	nodes    *nodeTable
	snapshot partialSnapshot

	// matches and fields are what findMatches found for matchedPod at matchedAt.
	matches    matchingNodes
	fields     nodeFields
	matchedPod *corev1.Pod
	matchedAt  epoch
}

// canIndexPodAffinity is false with the alpha gate that makes PreFilter depend on pods that do not match.
func canIndexPodAffinity() bool {
	return !utilfeature.DefaultFeatureGate.Enabled(features.InterPodAffinityHostnameFastPath)
}

func newPodAffinity(ctx context.Context, args runtime.Object, handle fwk.Handle, nodes *nodeTable) (fwk.Plugin, error) {
	a := &podAffinity{nodes: nodes, topologyClasses: topologyClasses{step: stepAffinity}}
	upstream, err := interpodaffinity.New(ctx, args, partialHandle{handle, &a.snapshot}, feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate))
	if err != nil {
		return nil, err
	}
	a.InterPodAffinity = upstream.(*interpodaffinity.InterPodAffinity)
	return a, nil
}

// PreFilter implements fwk.PreFilterPlugin.
func (a *podAffinity) PreFilter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	a.findMatches(pod)
	result, status := a.InterPodAffinity.PreFilter(ctx, state, pod, a.snapshot.nodes)
	if status.IsSuccess() {
		a.filter.divide(a.nodes, a.nodes.listed, a.fields, &a.matches)
	}
	return result, status
}

// PreScore implements fwk.PreScorePlugin.
func (a *podAffinity) PreScore(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, feasible []fwk.NodeInfo) *fwk.Status {
	a.findMatches(pod)
	status := a.InterPodAffinity.PreScore(ctx, state, pod, feasible)
	if status.IsSuccess() {
		a.score.divide(a.nodes, a.nodes.slotsOf(feasible), a.fields, &a.matches)
	}
	return status
}

// findMatches finds the running pods that the pod's own terms select, and those whose terms select the pod.
// It puts their nodes in the plugin's snapshot. It takes terms of every kind, so PreFilter and PreScore share its result.
func (a *podAffinity) findMatches(pod *corev1.Pod) {
	if a.matchedPod == pod && a.matchedAt == a.nodes.now {
		return
	}
	a.fields, a.matchedPod, a.matchedAt = nodeFields{}, pod, a.nodes.now
	a.matches.reset(a.nodes)
	own, _ := framework.NewPodInfo(pod) // The plugin reports a term that does not parse.
	for term := range termsOf(own) {
		a.fields = a.fields.withTopologyKey(a.nodes, term.TopologyKey)
		for running, s := range a.nodes.pods.selectedBy(term.Selector, namespacesOf(term)...) {
			a.matches.addPod(running, s)
		}
	}
	for running, s := range a.nodes.pods.withTermsFor(pod) {
		for term := range termsOf(running) {
			if term.Selector.Matches(labels.Set(pod.Labels)) {
				a.fields = a.fields.withTopologyKey(a.nodes, term.TopologyKey)
				a.matches.addPod(running, s)
			}
		}
	}
	a.snapshot.nodes = a.matches.nodes()
}

func termsOf(pod *framework.PodInfo) iter.Seq[*fwk.AffinityTerm] {
	return func(yield func(*fwk.AffinityTerm) bool) {
		for _, terms := range [][]fwk.AffinityTerm{pod.RequiredAffinityTerms, pod.RequiredAntiAffinityTerms} {
			for i := range terms {
				if !yield(&terms[i]) {
					return
				}
			}
		}
		for _, terms := range [][]fwk.WeightedAffinityTerm{pod.PreferredAffinityTerms, pod.PreferredAntiAffinityTerms} {
			for i := range terms {
				if !yield(&terms[i].AffinityTerm) {
					return
				}
			}
		}
	}
}

// namespacesOf returns anyNamespace for a term with a namespace selector.
func namespacesOf(term *fwk.AffinityTerm) []string {
	if _, selectable := term.NamespaceSelector.Requirements(); selectable {
		return []string{anyNamespace}
	}
	return term.Namespaces.UnsortedList()
}
