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
	fields := a.findMatches(&a.filterMatches, pod, requiredAffinity|requiredAntiAffinity, requiredAntiAffinity)
	result, status := a.InterPodAffinity.PreFilter(ctx, state, pod, a.snapshot.nodes)
	if status.IsSuccess() {
		a.filter.divide(a.nodes, a.nodes.listed, fields, &a.filterMatches)
	}
	return result, status
}

// PreScore implements fwk.PreScorePlugin.
func (a *podAffinity) PreScore(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, feasible []fwk.NodeInfo) *fwk.Status {
	fields := a.findMatches(&a.scoreMatches, pod, preferred, requiredAffinity|preferred)
	status := a.InterPodAffinity.PreScore(ctx, state, pod, feasible)
	if status.IsSuccess() {
		a.score.divide(a.nodes, a.nodes.slotsOf(feasible), fields, &a.scoreMatches)
	}
	return status
}

// findMatches finds the running pods that the pod's own terms select, and those whose terms select the pod.
// It puts their nodes in the plugin's snapshot, and returns the topology keys of all those terms.
func (a *podAffinity) findMatches(matches *matchingNodes, pod *corev1.Pod, ownKinds, runningKinds termKinds) nodeFields {
	var fields nodeFields
	matches.reset(a.nodes)
	own, _ := framework.NewPodInfo(pod) // The plugin reports a term that does not parse.
	for term := range ownKinds.of(own) {
		fields = fields.withTopologyKey(a.nodes, term.TopologyKey)
		for running, s := range a.nodes.pods.selectedBy(term.Selector, namespacesOf(term)...) {
			matches.addPod(running, s)
		}
	}
	for running, s := range a.nodes.pods.withTermsFor(pod) {
		for term := range runningKinds.of(running) {
			if term.Selector.Matches(labels.Set(pod.Labels)) {
				fields = fields.withTopologyKey(a.nodes, term.TopologyKey)
				matches.addPod(running, s)
			}
		}
	}
	a.snapshot.nodes = matches.nodes()
	return fields
}

// termKinds selects some of a pod's affinity terms.
type termKinds uint8

const (
	requiredAffinity termKinds = 1 << iota
	requiredAntiAffinity
	// preferred is both preferred affinity and preferred anti-affinity.
	preferred

	allTerms = requiredAffinity | requiredAntiAffinity | preferred
)

func (kinds termKinds) of(pod *framework.PodInfo) iter.Seq[*fwk.AffinityTerm] {
	return func(yield func(*fwk.AffinityTerm) bool) {
		more := true
		visit := func(kind termKinds, term *fwk.AffinityTerm) { more = more && (kinds&kind == 0 || yield(term)) }
		for i := range pod.RequiredAffinityTerms {
			visit(requiredAffinity, &pod.RequiredAffinityTerms[i])
		}
		for i := range pod.RequiredAntiAffinityTerms {
			visit(requiredAntiAffinity, &pod.RequiredAntiAffinityTerms[i])
		}
		for i := range pod.PreferredAffinityTerms {
			visit(preferred, &pod.PreferredAffinityTerms[i].AffinityTerm)
		}
		for i := range pod.PreferredAntiAffinityTerms {
			visit(preferred, &pod.PreferredAntiAffinityTerms[i].AffinityTerm)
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
