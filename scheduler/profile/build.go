package profile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	configvalidation "k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	intree "k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// build takes doc through the steps that the scheduler will: decode, validate, build the framework.
func (r *Resolved) build(doc *document) error {
	text, err := yaml.Marshal(doc)
	if err != nil || bytes.Equal(text, r.Config) { // r.Config has been built already.
		return err
	}
	decoded, gvk, err := scheme.Codecs.UniversalDecoder().Decode(text, nil, nil)
	if err != nil {
		return err
	}
	effective, ok := decoded.(*config.KubeSchedulerConfiguration)
	if !ok {
		return fmt.Errorf("the configuration was read as a %s", gvk.Kind)
	}
	effective.APIVersion = gvk.GroupVersion().String() // Decoding clears it, and validation reads it.
	if err := configvalidation.ValidateKubeSchedulerConfiguration(effective); err != nil {
		return err
	}
	order, err := pluginOrder(r.registry, effective.Profiles[0].DeepCopy())
	if err == nil {
		r.Config, r.Effective, r.Plugins = text, effective, order
	}
	return err
}

// pluginOrder builds the real framework, against an empty cluster, and asks it.
func pluginOrder(registry *Registry, profile *config.KubeSchedulerProfile) (v1alpha1.EffectivePlugins, error) {
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	defer cancel()

	// The framework registers metric series by scheduler name, for the life of the process.
	metrics.Register()
	profile.SchedulerName = "trial"

	factories, _ := registry.Factories(load.Options{})
	maps.Copy(factories, intree.NewInTreeRegistry())
	client, snapshot := fake.NewSimpleClientset(), cache.NewEmptySnapshot()
	var podGroups fwk.PodGroupManager
	if featuregates.Enabled(features.GenericWorkload) {
		podGroups = cache.New(ctx, nil, true, featuregates.Enabled(features.CompositePodGroup))
	}
	built, err := frameworkruntime.NewFramework(ctx, factories, profile,
		frameworkruntime.WithClientSet(client),
		frameworkruntime.WithInformerFactory(informers.NewSharedInformerFactory(client, 0)),
		frameworkruntime.WithSnapshotSharedLister(snapshot),
		frameworkruntime.WithMutableSnapshotLister(snapshot),
		frameworkruntime.WithPodGroupManager(podGroups),
	)
	if err != nil {
		return v1alpha1.EffectivePlugins{}, err
	}
	var order v1alpha1.EffectivePlugins
	for _, p := range align(new(v1alpha1.Plugins), built.ListPlugins(), &order) {
		for _, plugin := range p.framework.Enabled {
			*p.status = append(*p.status, v1alpha1.EffectivePlugin{Name: plugin.Name, Weight: plugin.Weight})
		}
	}
	cancel()
	frameworkruntime.WaitForShutdown(built)
	return order, built.Close()
}

// explainBuildError adds the place and the fix, which the framework's plain errors lack.
func (r *resolver) explainBuildError(err error) *field.Error {
	if strings.Contains(err.Error(), "queue sort plugin required") && !strings.HasSuffix(err.Error(), "got 0") {
		return field.Forbidden(pluginsPath.Child(queueSort), "only one plugin can sort the queue; list the other plugins, including PrioritySort, under spec.plugins.queueSort.disabled")
	}
	for _, essential := range []struct{ says, point, plugin string }{
		{"queue sort plugin required", queueSort, names.PrioritySort},
		{"bind plugin is needed", bind, names.DefaultBinder},
	} {
		if strings.Contains(err.Error(), essential.says) {
			return field.Forbidden(r.disabledBy(essential.point, essential.plugin), fmt.Sprintf(
				"the scheduler cannot start without a %s plugin, and none is enabled; keep %s enabled", essential.point, essential.plugin))
		}
	}
	for i, entry := range r.spec.PluginConfig {
		if cause, refused := factoryError(err, entry.Name); refused {
			return field.Invalid(pluginConfigPath.Index(i).Child("args"), field.OmitValueType{}, cause)
		}
	}
	return field.Invalid(specPath, field.OmitValueType{}, "the scheduler would not start: "+err.Error())
}

// factoryError returns what the plugin's factory said. If err has another cause, it returns all of err and false.
func factoryError(err error, plugin string) (string, bool) {
	return strings.CutPrefix(err.Error(), fmt.Sprintf("initializing plugin %q: ", plugin))
}
