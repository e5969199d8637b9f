package fastpath_test

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
)

var seeds = flag.Uint64("seeds", 3, "how many random histories to run for each profile")

const steps = 250

// A scenario is a profile and the size of its cluster.
type scenario struct {
	spec  string
	nodes int
	// steps, if set, replaces the usual number.
	steps int
	// upstreamSpread, if set, replaces PodTopologySpread's arguments, as only a file written by hand can.
	upstreamSpread *config.PodTopologySpreadArgs
}

var scenarios = map[string]scenario{
	"default":    {spec: `{}`, nodes: 14},
	"every node": {spec: `{percentageOfNodesToScore: 100}`, nodes: 14, steps: 100},
	"sampled":    {spec: `{tuning: {parallelism: 1}, percentageOfNodesToScore: 10}`, nodes: 150, steps: 60},
	"spread defaults": {nodes: 14, spec: `
topologySpread:
  defaultConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
  - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
  - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [track]}`},
	"upstream's spread defaults": {spec: `{}`, nodes: 14, upstreamSpread: &config.PodTopologySpreadArgs{
		DefaultingType: config.ListDefaulting,
		DefaultConstraints: []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: zone, WhenUnsatisfiable: "DoNotSchedule"},
			{MaxSkew: 1, TopologyKey: "disk", WhenUnsatisfiable: "ScheduleAnyway"},
		},
	}},
	"load, batched": {nodes: 14, spec: `
plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 4}]}}
pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 60, maxUtilization: 95}}]
topologySpread: {defaultConstraints: []}
tuning: {parallelism: 1}`},
	"packing, with replicas apart": {spec: `plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}`, nodes: 14},
	"sampled, with a soft default": {nodes: 150, steps: 60, spec: `
topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]}
tuning: {parallelism: 1}`},
	"reordered, packing devices": {nodes: 14, spec: `
plugins:
  filter: {enabled: [{name: InterPodAffinity}, {name: NodeResourcesFit}, {name: PodTopologySpread}]}
  score: {disabled: [{name: TaintToleration}], enabled: [{name: ImageLocality, weight: 9}]}
pluginConfig:
- name: NodeResourcesFit
  args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}, {name: example.com/gpu, weight: 5}]}}
- name: NodeAffinity
  args:
    addedAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 5, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}`},
}

// compare takes an upstream scheduler and one on the fast path through one history. It returns
// their first difference, if any, and adds the plugins that rejected a node to rejecters.
func compare(t *testing.T, s scenario, seed uint64, beforeCycle func(*differential.Scheduler, []fwk.NodeInfo), rejecters sets.Set[string]) string {
	t.Helper()
	c := resolve(t, s.spec)
	for i, entry := range c.Profiles[0].PluginConfig {
		if entry.Name == names.PodTopologySpread && s.upstreamSpread != nil {
			c.Profiles[0].PluginConfig[i].Args = s.upstreamSpread
		}
	}
	return differential.Comparison{
		Config: c, Registry: plugins.BuiltIn, Nodes: s.nodes, Steps: cmp.Or(s.steps, steps),
		Random: rand.New(rand.NewPCG(seed, uint64(len(s.spec)))), BeforeCycle: beforeCycle, Rejecters: rejecters,
	}.Run(t)
}

func TestDecisionsAreUpstreamsWhenTheCachesOverflow(t *testing.T) {
	shrink := func(s *differential.Scheduler, _ []fwk.NodeInfo) {
		s.FastPath.Internals(profileName).LimitCaches(3 << 10)
	}
	if difference := compare(t, scenarios["default"], 0, shrink, nil); difference != "" {
		t.Fatal(difference)
	}
}

func TestDecisionsAreUpstreams(t *testing.T) {
	rejecters := sets.New[string]()
	for name, s := range scenarios {
		for seed := range *seeds {
			if difference := compare(t, s, seed, nil, rejecters); difference != "" {
				t.Fatalf("%s, seed %d: %s", name, seed, difference)
			}
		}
	}
	// NodeName is left out: it rejects only pods that are bound already.
	unused := sets.New(names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts, names.NodeResourcesFit,
		names.VolumeRestrictions, names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone, names.PodTopologySpread,
		names.InterPodAffinity, names.DynamicResources, names.NodeDeclaredFeatures, "TargetLoadPacking").Difference(rejecters)
	if len(unused) > 0 {
		t.Errorf("no history made %v reject a node", sets.List(unused))
	}
}
