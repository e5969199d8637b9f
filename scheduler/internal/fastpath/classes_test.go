package fastpath_test

import (
	"context"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// In each case two empty nodes of zone b differ in one thing that PodTopologySpread reads.
// If the first represented both, the zone would seem not to count, or the second to lack a label.
func TestNodesThatDifferForPodTopologySpreadAreInDifferentClasses(t *testing.T) {
	requiring := func(term corev1.NodeSelectorTerm) fixture.PodOption {
		return func(p *corev1.Pod) {
			p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
			}}
		}
	}
	not := func(key, value string) []corev1.NodeSelectorRequirement {
		return []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{value}}}
	}
	byHost := func(kind corev1.UnsatisfiableConstraintAction) fixture.PodOption {
		return func(p *corev1.Pod) {
			p.Spec.TopologySpreadConstraints[0].TopologyKey, p.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable = host, kind
		}
	}
	for name, test := range map[string]struct {
		first fixture.NodeOption
		pod   fixture.PodOption
	}{
		"node selector": {fixture.NodeLabel("disk", "hdd"), fixture.NodeSelector("disk", "ssd")},
		"node affinity": {fixture.NodeLabel("disk", "hdd"), requiring(corev1.NodeSelectorTerm{MatchExpressions: not("disk", "hdd")})},
		"name":          {func(*corev1.Node) {}, requiring(corev1.NodeSelectorTerm{MatchFields: not(metav1.ObjectNameField, "first")})},
		"taint": {fixture.Taint("reserved", corev1.TaintEffectNoSchedule), func(p *corev1.Pod) {
			p.Spec.TopologySpreadConstraints[0].NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
		}},
		"no hostname":     {func(n *corev1.Node) { delete(n.Labels, host) }, byHost(corev1.ScheduleAnyway)},
		"shared hostname": {fixture.NodeLabel(host, "used"), byHost(corev1.DoNotSchedule)},
	} {
		t.Run(name, func(t *testing.T) {
			c := resolve(t, `tuning: {parallelism: 1}`)
			fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
				h := &history{randomcluster.New(t, rand.New(rand.NewPCG(0, 0))), t}
				upstream, fast := differential.Start(ctx, t, h.History, c, plugins.BuiltIn, false), differential.Start(ctx, t, h.History, c, plugins.BuiltIn, true)
				ssd := fixture.NodeLabel("disk", "ssd")
				h.Put(fixture.Node("used", fixture.Zone("a"), ssd))
				h.Put(fixture.Node("first", fixture.Zone("b"), ssd, test.first))
				h.Put(fixture.Node("second", fixture.Zone("b"), ssd))
				h.Bind(h.pending(fixture.PodLabel("app", "web")), "used")

				pod := h.pending(fixture.PodLabel("app", "web"), func(p *corev1.Pod) {
					p.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
						MaxSkew: 1, TopologyKey: zone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: labels.Set{"app": "web"}},
					}}
				}, test.pod)
				want := upstream.Try(ctx, pod)
				if diff := differential.Diff(want, fast.Try(ctx, pod), true); diff != "" || want.Chosen != "second" {
					t.Errorf("upstream chose %q, want second; differences (-upstream +fast):\n%s", want.Chosen, diff)
				}
			})
		})
	}
}

// Two empty nodes are one class. A pod that is nominated for the first must not make it seem that no hostname is empty.
func TestHardSpreadOverHostnamesCountsMoreThanOneEmptyNode(t *testing.T) {
	c := resolve(t, `tuning: {parallelism: 1}`)
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		h := &history{randomcluster.New(t, rand.New(rand.NewPCG(0, 0))), t}
		upstream, fast := differential.Start(ctx, t, h.History, c, plugins.BuiltIn, false), differential.Start(ctx, t, h.History, c, plugins.BuiltIn, true)
		h.Put(fixture.Node("first"))
		h.Put(fixture.Node("second"))
		web := fixture.PodLabel("app", "web")
		h.pending(web, func(p *corev1.Pod) { p.Status.NominatedNodeName = "first" })

		pod := h.pending(web, spreadBy("web"), func(p *corev1.Pod) { p.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable = corev1.DoNotSchedule })
		want := upstream.Try(ctx, pod)
		if diff := differential.Diff(want, fast.Try(ctx, pod), true); diff != "" || want.Feasible != 1 {
			t.Errorf("upstream found %d feasible nodes, want 1; differences (-upstream +fast):\n%s", want.Feasible, diff)
		}
	})
}
