package importer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// upstreamOrder is what kube-scheduler's own decoder, registry and framework make of a configuration.
func upstreamOrder(t *testing.T, text string) (*config.Plugins, error) {
	var decoded config.KubeSchedulerConfiguration
	if err := runtime.DecodeInto(scheme.Codecs.UniversalDecoder(), []byte(text), &decoded); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), logr.Discard()))
	defer cancel()
	metrics.Register()
	client := fake.NewClientset()
	built, err := frameworkruntime.NewFramework(ctx, plugins.NewInTreeRegistry(), &decoded.Profiles[0],
		frameworkruntime.WithClientSet(client),
		frameworkruntime.WithInformerFactory(informers.NewSharedInformerFactory(client, 0)),
		frameworkruntime.WithSnapshotSharedLister(cache.NewEmptySnapshot()))
	if err != nil {
		return nil, err
	}
	return built.ListPlugins(), nil
}

func render(t *testing.T, p *v1alpha1.SchedulerProfile) string {
	t.Helper()
	resolved, errs := profile.Resolve(p.Name, &p.Spec, profile.Options{})
	if len(errs) > 0 {
		t.Fatal(errs.ToAggregate())
	}
	return string(resolved.Config)
}

// checkKeepsOrder imports a configuration with one profile. It reports whether both upstream and the import took it.
func checkKeepsOrder(t *testing.T, text string) bool {
	t.Helper()
	want, err := upstreamOrder(t, text)
	result := importText(t, text, "a")
	if err != nil || len(result.Errors) > 0 {
		return false
	}
	got, err := upstreamOrder(t, render(t, result.Profiles[0]))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%s\nchanged by the import: %v (-original +rendered):\n%s", text, err, diff)
	}
	return true
}

func TestV1KeepsUpstreamOrder(t *testing.T) {
	klog.SetLogger(logr.Discard())
	scorers := []string{"TaintToleration", "NodeAffinity", "NodeResourcesFit", "ImageLocality", "NodeResourcesBalancedAllocation", "InterPodAffinity"}
	filters := []string{"NodeName", "NodePorts", "NodeAffinity", "VolumeZone", "NodeResourcesFit"}
	ignored := []string{"NodeResourcesLeastAllocated", "NodeResourcesMostAllocated", "EBSLimits", "SelectorSpread", "Coscheduling"}
	random := rand.New(rand.NewPCG(1, 2))
	some := func(names []string) (list []v1alpha1.Plugin) {
		for _, i := range random.Perm(len(names))[:random.IntN(3)] {
			weights := []*int32{nil, new(int32(0)), new(int32(1)), new(int32(7))}
			list = append(list, v1alpha1.Plugin{Name: names[i], Weight: weights[random.IntN(len(weights))]})
		}
		return list
	}

	const trials = 200
	compared := 0
	for range trials {
		changes := v1alpha1.Plugins{
			MultiPoint: v1alpha1.PluginSet{Enabled: some(scorers), Disabled: append(some(scorers), some(ignored)...)},
			Filter:     v1alpha1.PluginSet{Enabled: some(filters), Disabled: append(some(filters), some(ignored)...)},
			Score:      v1alpha1.PluginSet{Enabled: some(scorers), Disabled: append(some(append(scorers, "*")), some(ignored)...)},
		}
		// A profile that packs has other defaults, which the import must undo.
		strategy := []string{"LeastAllocated", "MostAllocated"}[random.IntN(2)]
		if checkKeepsOrder(t, header("v1")+fmt.Sprintf("profiles: [{plugins: %s, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: %s}}}]}]\n", encode(changes), strategy)) {
			compared++
		}
	}
	// The rest run an extension point without the one that it needs, which the import refuses.
	if compared < trials*3/4 {
		t.Errorf("only %d of %d configurations were imported", compared, trials)
	}
}

func TestV1KeepsGroupPreemption(t *testing.T) {
	for _, others := range []string{
		"",
		"multiPoint: {disabled: [{name: DefaultPreemption}]}",
		"multiPoint: {disabled: [{name: DynamicResources}], enabled: [{name: DynamicResources}]}",
		"podGroupPostFilter: {disabled: [{name: DefaultPreemption}]}",
		"podGroupPostFilter: {disabled: [{name: DynamicResources}], enabled: [{name: DynamicResources}]}",
		"podGroupPostFilter: {enabled: [{name: DefaultPreemption}]}",
	} {
		for _, disabled := range []string{"DefaultPreemption", "*"} {
			text := header("v1") + fmt.Sprintf("profiles: [{plugins: {postFilter: {disabled: [{name: %q}]}, %s}}]\n", disabled, others)
			if !checkKeepsOrder(t, text) {
				t.Errorf("%s\nwas refused: %v", text, importText(t, text, "a").Errors.Err())
			}
		}
	}
}

func TestUpstreamDefaultsWrittenOut(t *testing.T) {
	defaults, err := latest.Default()
	if err != nil {
		t.Fatal(err)
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeYAML)
	text, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, configv1.SchemeGroupVersion), defaults)
	if err != nil {
		t.Fatal(err)
	}
	if !checkKeepsOrder(t, string(text)) {
		t.Errorf("what --write-config-to prints was refused: %v", importText(t, string(text), "a").Errors.Err())
	}
}

func TestRenderedConfigurationsImportBack(t *testing.T) {
	samples, err := filepath.Glob("../../../../config/samples/*.yaml")
	if err != nil || len(samples) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	texts := map[string]string{"extenders": `{kind: SchedulerProfile, metadata: {name: a}, spec: {tuning: {qps: 9, fastPath: false, recordPlacements: false}, extenders: [{urlPrefix: "https://a.example",
		prioritizeVerb: p, weight: 2, enableHTTPS: true, tlsConfig: {caSecretRef: {name: scheduler-ca, key: ca.pem}}}]}}`}
	texts["watcher"] = `{kind: SchedulerProfile, metadata: {name: a}, spec: {plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}},
		pluginConfig: [{name: TargetLoadPacking, args: {watcherAddress: "https://a.example", metricProvider: {insecureSkipVerify: true}}}]}}`
	texts["full records"] = `{kind: SchedulerProfile, metadata: {name: a}, spec: {tuning: {recordPlacements: true}}}`
	texts["no preemption"] = `{kind: SchedulerProfile, metadata: {name: a}, spec: {plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}}}`
	texts["list"] = `{kind: SchedulerProfile, metadata: {name: a}, spec: {pluginConfig: [{name: PodTopologySpread,
		args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {a: b}}}]}}]}}`
	for _, d := range profile.BuiltInRegistry().BuiltIn() {
		var example struct{ Args runtime.RawExtension }
		if err := yaml.Unmarshal(read(t, "../../../../scheduler/internal/plugins/"+strings.ToLower(d.Name)+"/testdata/conformance.yaml"), &example); err != nil {
			t.Fatal(err)
		}
		texts[d.Name] = `{kind: SchedulerProfile, metadata: {name: a}, spec: {plugins: {multiPoint: {enabled: [{name: ` + d.Name + `}]}},
			pluginConfig: [{name: ` + d.Name + `, args: ` + string(encode(example.Args)) + `}]}}`
	}
	for _, sample := range samples {
		texts[sample] = string(read(t, sample))
	}
	for name, text := range texts {
		var original v1alpha1.SchedulerProfile
		if err := yaml.Unmarshal([]byte(text), &original); err != nil {
			t.Fatal(err)
		}
		if original.Kind != v1alpha1.Kind {
			continue
		}
		want := render(t, &original)
		result := importText(t, want, "")
		if len(result.Errors) > 0 {
			t.Errorf("%s: %v", name, result.Errors.Err())
		} else if diff := cmp.Diff(want, render(t, result.Profiles[0])); diff != "" {
			t.Errorf("%s (-rendered +imported and rendered):\n%s", name, diff)
		}
	}
}
