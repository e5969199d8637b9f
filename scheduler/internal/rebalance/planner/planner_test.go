package planner_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/apis/scheduling"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/test/fixture"
)

// drainCase changes a cluster in which web-0 can move from the node source to the node busy. The node spare is empty.
type drainCase struct {
	*testCluster
	source, busy *corev1.Node
	pod          *corev1.Pod
	set          *appsv1.ReplicaSet
	// input changes the planner's input.
	input func(*planner.Input)
}

func annotate(key, value string) func(*drainCase) {
	return func(c *drainCase) { metav1.SetMetaDataAnnotation(&c.pod.ObjectMeta, key, value) }
}

func annotateNode(key, value string) func(*drainCase) {
	return func(c *drainCase) { metav1.SetMetaDataAnnotation(&c.source.ObjectMeta, key, value) }
}

func withVolume(source corev1.VolumeSource, more ...func(*drainCase)) func(*drainCase) {
	return func(c *drainCase) {
		c.pod.Spec.Volumes = []corev1.Volume{{Name: "cache", VolumeSource: source}}
		for _, change := range more {
			change(c)
		}
	}
}

func withBudgets(allowed ...int32) func(*drainCase) {
	return func(c *drainCase) {
		c.input = func(in *planner.Input) {
			for _, count := range allowed {
				in.Budgets = append(in.Budgets, &policyv1.PodDisruptionBudget{
					ObjectMeta: metav1.ObjectMeta{Namespace: c.pod.Namespace},
					Spec:       policyv1.PodDisruptionBudgetSpec{Selector: c.set.Spec.Selector}, Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: count},
				})
			}
		}
	}
}

func withUnschedulable(cpu string) func(*drainCase) {
	return func(c *drainCase) {
		c.input = func(in *planner.Input) {
			in.Unschedulable = []*corev1.Pod{fixture.Pod("default", "large", corev1.DefaultSchedulerName, fixture.Request(corev1.ResourceCPU, cpu))}
		}
	}
}

func TestDrain(t *testing.T) {
	const moved, leftAlone v1alpha1.BlockedReason = "moved", ""
	const autoscaler = "cluster-autoscaler.kubernetes.io/"
	emptyDir := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	selectsWeb := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{fixture.AppLabel: "web"}}}

	for name, test := range map[string]struct {
		change func(*drainCase)
		want   v1alpha1.BlockedReason
	}{
		"plain": {func(*drainCase) {}, moved},

		"Karpenter's mark":         {annotate("karpenter.sh/do-not-disrupt", "true"), v1alpha1.BlockedByDoNotEvict},
		"Karpenter's duration":     {annotate("karpenter.sh/do-not-disrupt", "30m"), v1alpha1.BlockedByDoNotEvict},
		"Karpenter's mark is off":  {annotate("karpenter.sh/do-not-disrupt", "false"), moved},
		"not safe to evict":        {annotate(autoscaler+"safe-to-evict", "false"), v1alpha1.BlockedByDoNotEvict},
		"the descheduler's mark":   {annotate("descheduler.alpha.kubernetes.io/prefer-no-eviction", ""), v1alpha1.BlockedByDoNotEvict},
		"CAST AI's mark":           {annotate("autoscaling.cast.ai/removal-disabled", "true"), v1alpha1.BlockedByDoNotEvict},
		"Karpenter's node mark":    {annotateNode("karpenter.sh/do-not-disrupt", "true"), v1alpha1.BlockedByDoNotEvict},
		"scale-down is disabled":   {annotateNode(autoscaler+"scale-down-disabled", "true"), v1alpha1.BlockedByDoNotEvict},
		"CAST AI's label on nodes": {func(c *drainCase) { c.source.Labels["autoscaling.cast.ai/removal-disabled"] = "true" }, v1alpha1.BlockedByDoNotEvict},
		"system-critical":          {func(c *drainCase) { c.pod.Spec.Priority = new(scheduling.SystemCriticalPriority) }, v1alpha1.BlockedByDoNotEvict},

		"emptyDir":           {withVolume(emptyDir), v1alpha1.BlockedByPinned},
		"hostPath":           {withVolume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}), v1alpha1.BlockedByPinned},
		"emptyDir in memory": {withVolume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}), moved},
		"safe to evict":      {withVolume(emptyDir, annotate(autoscaler+"safe-to-evict", "true")), moved},
		"a listed volume":    {withVolume(emptyDir, annotate(autoscaler+"safe-to-evict-local-volumes", "logs, cache")), moved},
		"an unlisted volume": {withVolume(emptyDir, annotate(autoscaler+"safe-to-evict-local-volumes", "logs")), v1alpha1.BlockedByPinned},
		"a device":           {func(c *drainCase) { fixture.Limit("example.com/gpu", "1")(c.pod) }, v1alpha1.BlockedByPinned},
		"a gang":             {func(c *drainCase) { fixture.InGroup("gang")(c.pod) }, v1alpha1.BlockedByPinned},
		"a Volcano gang":     {annotate("scheduling.k8s.io/group-name", "gang"), v1alpha1.BlockedByPinned},
		"no controller":      {func(c *drainCase) { c.pod.OwnerReferences = nil }, v1alpha1.BlockedByPinned},
		"another API's kind": {func(c *drainCase) { c.pod.OwnerReferences[0].APIVersion = "example.com/v1" }, v1alpha1.BlockedByPinned},
		"a template's node":  {func(c *drainCase) { c.set.Spec.Template.Spec.NodeName = "source" }, v1alpha1.BlockedByPinned},
		"a template selector": {func(c *drainCase) {
			c.set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "source"}
		}, v1alpha1.BlockedByPinned},

		"another scheduler":           {func(c *drainCase) { c.set.Spec.Template.Spec.SchedulerName = "" }, v1alpha1.BlockedByOtherScheduler},
		"placed by another scheduler": {func(c *drainCase) { c.pod.Spec.SchedulerName = corev1.DefaultSchedulerName }, moved},
		"last replica": {func(c *drainCase) {
			c.pods[1].OwnerReferences, c.set.Spec.Replicas, c.set.Status = nil, new(int32(1)), appsv1.ReplicaSetStatus{Replicas: 1, AvailableReplicas: 1}
		}, v1alpha1.BlockedByLastReplica},
		"evictLastReplica": {func(c *drainCase) {
			c.pods[1].OwnerReferences, c.set.Spec.Replicas, c.set.Status = nil, new(int32(1)), appsv1.ReplicaSetStatus{Replicas: 1, AvailableReplicas: 1}
			c.input = func(in *planner.Input) { in.EvictLastReplica = true }
		}, moved},

		"a budget allows one":    {withBudgets(1), moved},
		"a budget allows none":   {withBudgets(0), v1alpha1.BlockedByDisruptionBudget},
		"two budgets":            {withBudgets(1, 1), v1alpha1.BlockedByDisruptionBudget},
		"a replica is not Ready": {func(c *drainCase) { c.set.Status.AvailableReplicas = 1 }, v1alpha1.BlockedByDisruptionBudget},
		"the status is behind":   {func(c *drainCase) { c.pods[1].DeletionTimestamp = new(metav1.Now()) }, v1alpha1.BlockedByDisruptionBudget},
		"a rollout": {func(c *drainCase) {
			c.set.OwnerReferences = []metav1.OwnerReference{{Kind: "Deployment", UID: "web", Controller: new(true)}}
			next := c.set.DeepCopy()
			next.Name, next.Status = "web-next", appsv1.ReplicaSetStatus{}
			c.replicaSets = append(c.replicaSets, next)
		}, v1alpha1.BlockedByDisruptionBudget},

		"only an empty node has the resources": {func(c *drainCase) { fixture.Request(corev1.ResourceCPU, "2")(c.pod) }, v1alpha1.BlockedByRequests},
		"resized below its template": {func(c *drainCase) {
			c.set.Spec.Template.Spec.Containers[0].Resources = corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}}
		}, v1alpha1.BlockedByRequests},
		"a Pending pod would fit on the node": {withUnschedulable("3900m"), v1alpha1.BlockedByRequests},
		"a Pending pod fits on no node":       {withUnschedulable("5"), moved},
		"pods have just been scaled in": {func(c *drainCase) {
			c.input = func(in *planner.Input) { in.PeakRequests = load.Amounts{load.CPU: 4500} }
		}, v1alpha1.BlockedByRequests},

		"required anti-affinity": {func(c *drainCase) { fixture.AntiAffinity(fixture.AppLabel, "web")(c.pod) }, v1alpha1.BlockedBySpread},
		"anti-affinity with its terminating self": {func(c *drainCase) {
			fixture.Zone("a")(c.source)
			fixture.Zone("a")(c.busy)
			fixture.PodLabel("role", "primary")(c.pod)
			fixture.AntiAffinity("role", "primary")(c.pod)
			c.pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey = corev1.LabelTopologyZone
		}, v1alpha1.BlockedBySpread},
		"preferred anti-affinity": {func(c *drainCase) {
			c.pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: selectsWeb}},
			}}
		}, v1alpha1.BlockedBySpread},
		"its own soft spread constraint": {func(c *drainCase) {
			c.pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: selectsWeb.LabelSelector},
			}
		}, v1alpha1.BlockedBySpread},
		"another pod's required affinity": {func(c *drainCase) {
			c.pods[2].Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{selectsWeb}}}
		}, v1alpha1.BlockedByPinned},
		"a PreferNoSchedule taint": {func(c *drainCase) { fixture.Taint("spot", corev1.TaintEffectPreferNoSchedule)(c.busy) }, v1alpha1.BlockedByPinned},

		"the node is cordoned":      {func(c *drainCase) { fixture.Cordoned()(c.source) }, leftAlone},
		"the node is being removed": {func(c *drainCase) { fixture.Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule)(c.source) }, leftAlone},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, c := NewWithT(t), &drainCase{testCluster: &testCluster{}, input: func(*planner.Input) {}}
			c.source, c.busy = c.addNode("source"), c.addNode("busy")
			c.addNode("spare")
			c.set = c.addWorkload("web", "500m", []string{"source", "busy"})
			c.addWorkload("only", "2", []string{"busy"}).Spec.Template.Spec.SchedulerName = "other"
			c.pod = c.pods[0]
			test.change(c)
			view, in, s := c.start(t, withoutSpreading)
			c.input(&in)

			result, err := view.Plan(s.Ctx, in)
			g.Expect(err).NotTo(HaveOccurred())
			blockers := result.Unplanned[planner.Subject{Goal: v1alpha1.GoalUnderused, Name: "source"}]
			switch test.want {
			case moved:
				g.Expect(describe(result.Plans)).To(ConsistOf("Underused web-0 source>busy"))
			case leftAlone:
				g.Expect(result.Plans).To(BeEmpty())
				g.Expect(blockers).To(BeEmpty())
			default:
				g.Expect(result.Plans).To(BeEmpty())
				g.Expect(blockers).To(ConsistOf(HaveField("Reason", test.want)))
			}
		})
	}
}

func TestAMoveFindsAPreferredNodeOutsideTheSample(t *testing.T) {
	g, c := NewWithT(t), &testCluster{}
	var others []string
	for i := range 1000 {
		others = append(others, c.addNode(fmt.Sprintf("other-%03d", i)).Name)
	}
	c.addWorkload("pinned", "1", others).Spec.Template.Spec.SchedulerName = "other"
	prefersPool := func(pod *corev1.Pod) {
		inPool := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "pool", Operator: corev1.NodeSelectorOpExists}}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: inPool}},
		}}
	}
	for _, name := range []string{"web", "api", "db"} {
		c.addWorkload(name, "100m", []string{"x1", "x2"}, prefersPool)
	}
	c.addNode("x1", fixture.NodeLabel("pool", "x"))
	c.addNode("x2", fixture.NodeLabel("pool", "x"))
	view, in, s := c.start(t, withoutSpreading)

	result, err := view.Plan(s.Ctx, in)
	g.Expect(describe(result.Plans), err).To(And(HaveLen(3), HaveEach(MatchRegexp(`x.>x.$`))))
}

func TestGoals(t *testing.T) {
	zones := func(c *testCluster) {
		for _, name := range []string{"a1", "b1", "b2", "c1", "c2"} {
			c.addNode(name, fixture.Zone(name[:1]))
		}
	}
	const zoneDefault = `{topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}, rebalancing: {}}`

	for name, test := range map[string]struct {
		spec  string
		build func(*testCluster)
		// want are patterns.
		want []string
	}{
		"scale-in has emptied a zone": {zoneDefault, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "100m", []string{"b1", "b2", "c1", "c2"})
		}, []string{"Skewed web-. ..>a1"}},
		"a skew within maxSkew": {zoneDefault, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "100m", []string{"a1", "b1", "b2", "c1", "c2"})
		}, nil},
		"the emptiest zone is full": {zoneDefault, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "100m", []string{"b1", "b2", "c1", "c2"})
			c.addWorkload("large", "4", []string{"a1"})
		}, nil},
		"a packing profile's default": {byRequests, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "100m", []string{"b1", "b1", "c1"})
		}, []string{"Skewed web-. b1>a1"}},
		"the last node of a zone stays": {byRequests, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "100m", []string{"a1", "b1", "c1"})
			c.addWorkload("api", "200m", []string{"a1", "b2", "c1"})
		}, []string{"Underused web-1 b1>b2"}},
		"the smallest pod that relieves a node": {byLoad, func(c *testCluster) {
			zones(c)
			c.addWorkload("large", "2", []string{"a1", "b1"})
			c.addWorkload("enough", "1", []string{"a1", "c1"})
			c.addWorkload("small", "400m", []string{"a1", "b1"})
			c.addWorkload("only", "1500m", []string{"c1"})
		}, []string{"Overloaded enough-0 a1>.2"}},
		"less than 10 points above the target": {byLoad, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "1500m", []string{"a1", "a1"})
		}, nil},
		"no node is taken past the target": {byLoad, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "1500m", []string{"a1", "b1"})
		}, nil},
		"up to the target": {byLoad, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "1", []string{"a1", "b1"})
		}, []string{"Underused web-0 a1>b1"}},
		"no metrics for one of two nodes": {byLoad, func(c *testCluster) {
			zones(c)
			c.addWorkload("web", "1", []string{"a1", "b1"})
			c.unmeasured = "b1"
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, c := NewWithT(t), &testCluster{}
			test.build(c)
			view, in, s := c.start(t, test.spec)
			result, err := view.Plan(s.Ctx, in)
			g.Expect(err).NotTo(HaveOccurred())
			moves := describe(result.Plans)
			g.Expect(moves).To(HaveLen(len(test.want)))
			for i, want := range test.want {
				g.Expect(moves[i]).To(MatchRegexp(want))
			}
		})
	}
}

func TestAPostponedPodDoesNotKeepItsNodeOverloaded(t *testing.T) {
	g, c := NewWithT(t), &testCluster{}
	c.addNode("hot")
	c.addNode("spare")
	c.addWorkload("young", "900m", []string{"hot", "hot"})
	c.addWorkload("old", "800m", []string{"hot", "hot"})
	view, in, s := c.start(t, byLoad)
	in.Postpone = func(pod *corev1.Pod) bool { return pod.Labels[fixture.AppLabel] == "old" }
	result, err := view.Plan(s.Ctx, in)
	g.Expect(describe(result.Plans), err).To(ConsistOf("Overloaded young-0 hot>spare"))
}

func TestAPassEndsAtItsEffortAndTheNextGoesOn(t *testing.T) {
	g, c := NewWithT(t), &testCluster{}
	for _, name := range []string{"a", "b", "c"} {
		c.addNode(name)
	}
	c.addWorkload("apart", "100m", []string{"a", "b"}, fixture.AntiAffinity(fixture.AppLabel, "apart"), fixture.NodeSelector(corev1.LabelOSStable, "linux"))
	c.addWorkload("web", "1", []string{"b", "c"})
	c.nodes[2].Labels[corev1.LabelOSStable] = "windows"
	view, in, s := c.start(t, withoutSpreading)
	in.Goals, in.MaxEffort = []v1alpha1.RebalancingGoal{v1alpha1.GoalUnderused}, 1

	first, err := view.Plan(s.Ctx, in)
	g.Expect(first, err).To(And(HaveField("Complete", false), HaveField("Plans", BeEmpty()), HaveField("Unplanned", HaveLen(1))))
	in.Skipped = sets.KeySet(first.Unplanned)
	second, err := view.Plan(s.Ctx, in)
	g.Expect(describe(second.Plans), err).To(ConsistOf(HavePrefix("Underused web-1 c>")))
}
