package profile

import (
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// TestWhatIsAcceptedSchedules feeds Resolve seeded random specs, most of them faulty.
func TestWhatIsAcceptedSchedules(t *testing.T) {
	const specs, leastAccepted = 1000, 100
	extender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") }))
	defer extender.Close()
	generator := specGenerator{
		Rand:     rand.New(rand.NewPCG(1, 2)),
		extender: extender.URL,
		plugins: slices.Concat(sets.List(sets.KeySet(plugins.NewInTreeRegistry()).Insert(BuiltInRegistry().Names()...)), slices.Sorted(maps.Keys(strategyPlugins)),
			[]string{"TargetLoadPacking", "NodeResourcesFit", "EBSLimits", "NodeLabel", "Nonesuch", "*", ""}),
	}

	var trials errgroup.Group
	trials.SetLimit(32)
	accepted := 0
	for range specs {
		spec := generator.spec()
		text, _ := yaml.Marshal(spec)
		resolved, errs := Resolve("test", spec, Options{})
		for _, err := range errs {
			if !strings.HasPrefix(err.Field, "spec.") {
				t.Errorf("an error with no place: %v, for\n%s", err, text)
			}
		}
		if resolved == nil {
			continue
		}
		accepted++
		trials.Go(func() error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			trial, err := startTrial(ctx, resolved)
			if err == nil {
				err = trial.schedule(ctx, trialPod("plain", "10m"))
			}
			if err != nil {
				t.Errorf("accepted, but %v:\n%s", err, text)
			}
			return nil
		})
	}
	_ = trials.Wait()
	if accepted < leastAccepted || accepted > specs-leastAccepted {
		t.Errorf("%d of %d specs were accepted; the generator no longer tests both outcomes", accepted, specs)
	}
}

type specGenerator struct {
	*rand.Rand
	plugins  []string
	extender string
}

func pick[T any](g specGenerator, choices ...T) T {
	return choices[g.IntN(len(choices))]
}

func (g specGenerator) spec() *v1alpha1.SchedulerProfileSpec {
	spec := &v1alpha1.SchedulerProfileSpec{
		PercentageOfNodesToScore: pick(g, nil, new(pick[int32](g, 0, 0, 1, 50, 100, 1<<31-1, -1))),
		Tuning:                   v1alpha1.Tuning{Parallelism: g.number(), PodMaxBackoffSeconds: g.number()},
	}
	lists := maps.Collect(PluginSets(&spec.Plugins))
	points := append(slices.Sorted(maps.Keys(lists)), multiPoint, multiPoint, multiPoint, score, score, score, filter)
	for range g.IntN(5) {
		set := lists[pick(g, points...)]
		list := pick(g, &set.Enabled, &set.Disabled, &set.Disabled)
		*list = append(*list, v1alpha1.Plugin{Name: pick(g, g.plugins...), Weight: g.number()})
	}
	for range g.IntN(3) {
		spec.PluginConfig = append(spec.PluginConfig, g.pluginConfig())
	}
	if g.IntN(4) == 0 {
		spec.TopologySpread = &v1alpha1.TopologySpread{DefaultConstraints: []corev1.TopologySpreadConstraint{{
			MaxSkew:           pick[int32](g, 1, 1, 5, 0),
			TopologyKey:       pick(g, corev1.LabelTopologyZone, corev1.LabelHostname, corev1.LabelHostname, "not a key"),
			WhenUnsatisfiable: pick(g, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			MinDomains:        g.number(),
			MatchLabelKeys:    pick(g, nil, []string{"app"}),
		}}}
	}
	if g.IntN(6) == 0 {
		spec.Extenders = []v1alpha1.Extender{{
			URLPrefix: pick(g, g.extender, g.extender, "::"), PrioritizeVerb: "score", Weight: pick[int32](g, 1, 1<<31-1, 0),
			ManagedResources: pick(g, nil, []v1alpha1.ExtenderManagedResource{{Name: "example.com/a", IgnoredByScheduler: true}}),
		}}
	}
	return spec
}

func (g specGenerator) number() *int32 {
	if g.IntN(4) > 0 {
		return nil
	}
	return new(pick[int32](g, 1, 2, 7, 100, 1000, 0, -1))
}

// pluginConfig mostly pairs a plugin with arguments of its own, sound or not, and sometimes with another's.
func (g specGenerator) pluginConfig() v1alpha1.PluginConfig {
	samples := [][2]string{
		{"NodeResourcesFit", `{"scoringStrategy": {"type": "MostAllocated", "resources": [{"name": "example.com/a"}]}}`},
		{"NodeResourcesFit", `{"scoringStrategy": {"type": "RequestedToCapacityRatio", "requestedToCapacityRatio": {"shape": [{"utilization": 9, "score": 9}]}}}`},
		{"NodeResourcesFit", `{"scoringStrategy": {"type": "RequestedToCapacityRatio"}}`},
		{"NodeResourcesFit", `{"ignoredResources": ["example.com/a"], "scoringStrategy": null}`},
		{"NodeResourcesBalancedAllocation", `{"resources": [{"name": "cpu"}]}`},
		{"NodeResourcesMostAllocated", `{"resources": [{"name": "cpu", "weight": 2}]}`},
		{"RequestedToCapacityRatio", `{"shape": [{"utilization": 0, "score": 0}]}`},
		{"NodeAffinity", `{"addedAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": []}}}`},
		{"NodeAffinity", `{"addedAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": -5, "preference": {"matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]}}]}}`},
		{"NodeAffinity", `{"addedAffinity": {}}`},
		{"PodTopologySpread", `{"defaultingType": "List"}`},
		{"InterPodAffinity", `{"hardPodAffinityWeight": 0}`},
		{"DefaultPreemption", `{"minCandidateNodesAbsolute": 0}`},
		{"DynamicResources", `{"filterTimeout": "0s"}`},
		{"VolumeBinding", `{"bindTimeoutSeconds": 1, "shape": []}`},
		{"TargetLoadPacking", `{"targetUtilization": 1, "maxUtilization": 1}`},
		{"TargetLoadPacking", `{"targetUtilization": 99, "defaultRequests": {"cpu": "0"}}`},
		{"NodeResourcesFitPlus", `{"resources": {"example.com/a": {"type": "MostAllocated", "weight": 2}}}`},
		{"ScarceResourceAvoidance", `{"resources": ["example.com/a"]}`},
		{"ImageLocality", `null`},
		{"ImageLocality", `[1, "two"]`},
	}
	sample := pick(g, samples...)
	name := pick(g, sample[0], sample[0], sample[0], sample[0], pick(g, g.plugins...))
	return v1alpha1.PluginConfig{Name: name, Args: runtime.RawExtension{Raw: []byte(sample[1])}}
}
