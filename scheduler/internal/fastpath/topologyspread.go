package fastpath

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
)

// systemDefaults has the keys and actions of upstream's default constraints, which it does not export. A test compares them.
var systemDefaults = []corev1.TopologySpreadConstraint{
	{TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway},
	{TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway},
}

// defaultConstraints returns the constraints that PodTopologySpread with these arguments gives to pods without any.
func defaultConstraints(args runtime.Object) []corev1.TopologySpreadConstraint {
	typed, ok := args.(*config.PodTopologySpreadArgs)
	switch {
	case !ok:
		return nil
	case typed.DefaultingType == config.SystemDefaulting:
		return systemDefaults
	}
	return typed.DefaultConstraints
}

// topologySpread is upstream's PodTopologySpread on the pod index.
type topologySpread struct {
	*podtopologyspread.PodTopologySpread
	topologyClasses
	nodes    *nodeTable
	snapshot partialSnapshot

	defaults []corev1.TopologySpreadConstraint
	// defaultSelector is set if there are defaults.
	defaultSelector func(*corev1.Pod) labels.Selector

	// The representatives point into these.
	filterMatches, scoreMatches matchingNodes
	substituted                 []fwk.NodeInfo
}

func newTopologySpread(ctx context.Context, args runtime.Object, handle fwk.Handle, nodes *nodeTable) (fwk.Plugin, error) {
	t := &topologySpread{nodes: nodes, defaults: defaultConstraints(args), topologyClasses: topologyClasses{step: stepSpread}}
	upstream, err := podtopologyspread.New(ctx, args, partialHandle{handle, &t.snapshot}, feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate))
	if err != nil {
		return nil, err
	}
	t.PodTopologySpread = upstream.(*podtopologyspread.PodTopologySpread)
	if len(t.defaults) > 0 {
		t.defaultSelector = newDefaultSelector(handle.SharedInformerFactory())
	}
	return t, nil
}

func newDefaultSelector(factory informers.SharedInformerFactory) func(*corev1.Pod) labels.Selector {
	core, apps := factory.Core().V1(), factory.Apps().V1()
	services, controllers := core.Services().Lister(), core.ReplicationControllers().Lister()
	replicaSets, statefulSets := apps.ReplicaSets().Lister(), apps.StatefulSets().Lister()
	return func(pod *corev1.Pod) labels.Selector {
		return helper.DefaultSelector(pod, services, controllers, replicaSets, statefulSets)
	}
}

// PreFilter implements fwk.PreFilterPlugin. The representatives cover every topology domain and every matching pod.
func (t *topologySpread) PreFilter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	t.filter.reset()
	if keys := t.findMatches(&t.filterMatches, pod, corev1.DoNotSchedule); keys != nil {
		fields := nodeAffinityFields(&pod.Spec) // A node's domain counts only if the pod's node affinity allows the node.
		for _, key := range keys {
			fields = fields.withTopologyKey(t.nodes, key)
		}
		nodes = t.filter.divide(t.nodes, t.nodes.listed, fields, &t.filterMatches).withSecondMembers(t.nodes, t.nodes.listed, keys)
	}
	return t.PodTopologySpread.PreFilter(ctx, state, pod, nodes)
}

// PreScore implements fwk.PreScorePlugin.
func (t *topologySpread) PreScore(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, feasible []fwk.NodeInfo) *fwk.Status {
	t.score.reset()
	t.snapshot.nodes = t.nodes.list
	if keys := t.findMatches(&t.scoreMatches, pod, corev1.ScheduleAnyway); keys != nil {
		var fields nodeFields
		for _, key := range keys {
			// To score by hostname, the plugin counts a node's own pods and ignores the label's value.
			if key != corev1.LabelHostname {
				fields = fields.withLabel(key)
			}
		}
		t.score.divide(t.nodes, t.nodes.slotsOf(feasible), fields, &t.scoreMatches)
		feasible = t.substitute(feasible, keys)
		// The plugin skips an empty cluster, so it gets one node even if no pod matches.
		if t.snapshot.nodes = t.scoreMatches.nodes(); len(t.snapshot.nodes) == 0 {
			t.snapshot.nodes = t.nodes.list[:1]
		}
	}
	return t.PodTopologySpread.PreScore(ctx, state, pod, feasible)
}

// substitute replaces nodes by their representatives. Reading a few nodes' labels many times is faster than reading every node's once.
//
// A node that lacks a topology key is not replaced, because the plugin counts such nodes by name to weigh hostnames.
func (t *topologySpread) substitute(feasible []fwk.NodeInfo, keys []string) []fwk.NodeInfo {
	hasAllKeys := make([]bool, len(t.score.slots))
	for class, s := range t.score.slots {
		nodeLabels := labels.Set(t.nodes.entries[s].object.Labels)
		hasAllKeys[class] = !slices.ContainsFunc(keys, func(key string) bool { return !nodeLabels.Has(key) })
	}
	t.substituted = append(t.substituted[:0], feasible...)
	for i, s := range t.nodes.slotsOf(feasible) {
		if class := t.score.of[s]; hasAllKeys[class] {
			t.substituted[i] = t.score.representatives[class]
		}
	}
	return t.substituted
}

// findMatches finds the running pods that the pod's constraints with this action count, and returns their topology keys.
// It returns nil if the plugin will skip the pod or fail on it.
func (t *topologySpread) findMatches(matches *matchingNodes, pod *corev1.Pod, action corev1.UnsatisfiableConstraintAction) (keys []string) {
	constraints, selectors := t.constraintsOf(pod, action)
	matches.reset(t.nodes)
	for _, selector := range selectors {
		for running, s := range t.nodes.pods.selectedBy(selector, pod.Namespace) {
			matches.addPod(running, s)
		}
	}
	for _, c := range constraints {
		keys = append(keys, c.TopologyKey)
	}
	return keys
}

// constraintsOf returns the pod's own or default constraints with this action, and selectors for all pods that they count.
func (t *topologySpread) constraintsOf(pod *corev1.Pod, action corev1.UnsatisfiableConstraintAction) ([]corev1.TopologySpreadConstraint, []labels.Selector) {
	withAction := func(all []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
		return slices.DeleteFunc(slices.Clone(all), func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != action })
	}
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		constraints := withAction(t.defaults)
		if len(constraints) == 0 {
			return nil, nil
		}
		// The plugin looks the selector up again. If a Service changes in between,
		// this one cycle counts only the pods that both selectors match.
		if selector := t.defaultSelector(pod); !selector.Empty() {
			return constraints, []labels.Selector{selector}
		}
		return nil, nil
	}

	constraints := withAction(pod.Spec.TopologySpreadConstraints)
	selectors := make([]labels.Selector, len(constraints))
	for i, c := range constraints {
		var err error
		// matchLabelKeys only narrows a selector.
		if selectors[i], err = metav1.LabelSelectorAsSelector(c.LabelSelector); err != nil {
			return nil, nil
		}
	}
	return constraints, selectors
}
