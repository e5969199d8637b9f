package profile

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestPluginOrderIsUpstreams(t *testing.T) {
	cases := readFile[[]struct {
		Name        string
		KubeVersion string
		Plugins     v1alpha1.Plugins
		Order       map[string][]string
		Differs     map[string][]string
	}](t, "testdata/plugin-order.yaml")

	for _, tc := range cases {
		t.Run(tc.KubeVersion+"/"+tc.Name, func(t *testing.T) {
			emulate(t, tc.KubeVersion)
			want := maps.Clone(cases[0].Order)
			maps.Copy(want, tc.Differs)
			maps.DeleteFunc(want, func(_ string, plugins []string) bool { return len(plugins) == 0 })

			resolved := mustResolve(t, &v1alpha1.SchedulerProfileSpec{Plugins: tc.Plugins})
			if diff := cmp.Diff(want, orderByPoint(&resolved.Plugins)); diff != "" {
				t.Errorf("order (-want +got):\n%s", diff)
			}
			if resolved.KubeVersion != tc.KubeVersion {
				t.Errorf("KubeVersion = %s", resolved.KubeVersion)
			}
		})
	}
}

func TestEnabledPluginsFollowTheDefaultsAsListed(t *testing.T) {
	for spec, want := range map[string][]string{
		"[{name: TargetLoadPacking}, {name: TaintToleration, weight: 3}]": {"DynamicResources:2", "TargetLoadPacking:1", "TaintToleration:3"},
		"[{name: TaintToleration, weight: 3}, {name: TargetLoadPacking}]": {"DynamicResources:2", "TaintToleration:3", "TargetLoadPacking:1"},
	} {
		resolved := mustResolve(t, parseSpec(t, "plugins: {multiPoint: {disabled: [{name: TaintToleration}], enabled: "+spec+"}}"))
		got := orderByPoint(&resolved.Plugins)[score]
		if diff := cmp.Diff(want, got[len(got)-len(want):]); diff != "" {
			t.Errorf("%s: the last scorers (-want +got):\n%s", spec, diff)
		}
	}
}

func TestSecondSchedulerSample(t *testing.T) {
	sample := readFile[v1alpha1.SchedulerProfile](t, "../../config/samples/second-scheduler.yaml")
	resolved := mustResolve(t, &sample.Spec)

	want := []string{
		"TaintToleration:3", "NodeAffinity:2", "VolumeBinding:1", "PodTopologySpread:2", "InterPodAffinity:2",
		"DynamicResources:2", "TargetLoadPacking:1",
	}
	if diff := cmp.Diff(want, orderByPoint(&resolved.Plugins)[score]); diff != "" {
		t.Errorf("score (-want +got):\n%s", diff)
	}
	if !resolved.runsAt(filter, resourcesFit) {
		t.Error("NodeResourcesFit no longer filters")
	}
	wantWarnings := []string{"RemovedPlugin spec.plugins.multiPoint.disabled[0].name"}
	if diff := cmp.Diff(wantWarnings, warningPlaces(resolved.Warnings)); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}

// A Kubernetes release that adds an extension point must not leave it out of the API in silence.
func TestEveryUpstreamPointIsKnown(t *testing.T) {
	var upstream, ours []string
	for field := range reflect.TypeFor[configv1.Plugins]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		upstream = append(upstream, name)
	}
	for name := range PluginSets(new(v1alpha1.Plugins)) {
		ours = append(ours, name)
	}
	slices.Sort(upstream)
	slices.Sort(ours)
	if diff := cmp.Diff(upstream, ours); diff != "" {
		t.Errorf("extension points (-upstream +ours):\n%s", diff)
	}
}
