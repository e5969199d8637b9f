package profile

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Resolved is a valid profile, ready to run.
type Resolved struct {
	// Config is the KubeSchedulerConfiguration, as YAML.
	Config []byte
	// Effective is Config as the scheduler reads it, with every default filled in.
	Effective *config.KubeSchedulerConfiguration
	// KubeVersion is the Kubernetes version that the scheduler behaves as.
	KubeVersion string
	// FeatureGates are the scheduler's gates that differ from KubeVersion's defaults.
	FeatureGates map[string]bool
	// Revision changes whenever Config, KubeVersion or FeatureGates does.
	Revision string
	// Plugins is the order in which the framework calls the plugins.
	Plugins v1alpha1.EffectivePlugins
	// Defaults are the settings that were chosen because the profile packs.
	Defaults []v1alpha1.Default
	// Warnings are those that follow from the spec alone.
	Warnings []v1alpha1.Warning
	// Secrets must be mounted for Config to work. They are sorted and unique.
	Secrets []v1alpha1.SecretKeyReference

	// spec is as the user wrote it, so that messages can point into it.
	spec *v1alpha1.SchedulerProfileSpec
	// explicit is spec with Kubernetes' defaults written out in place of Defaults.
	explicit *v1alpha1.SchedulerProfileSpec
	// spread is empty unless the spec lists the default constraints.
	spread spreadDefaults
	// builtIn has the built-in plugins that the spec enables or configures, by name.
	builtIn  map[string]*plugin.Config
	registry *Registry
}

// spreadDefaults are the constraints that replace the built-in ones, and where the spec lists them.
type spreadDefaults struct {
	constraints []corev1.TopologySpreadConstraint
	path        *field.Path
}

// Spec returns a copy of the spec as the user wrote it.
func (r *Resolved) Spec() *v1alpha1.SchedulerProfileSpec {
	return r.spec.DeepCopy()
}

// SpecWithKubernetesDefaults returns a copy of the spec that names Kubernetes' own default for each of r.Defaults.
func (r *Resolved) SpecWithKubernetesDefaults() *v1alpha1.SchedulerProfileSpec {
	return r.explicit.DeepCopy()
}

// Registry returns the registry that the profile was resolved with.
func (r *Resolved) Registry() *Registry {
	return r.registry
}

// LoadSources returns the source of each plugin that reads load metrics, by plugin name. The sources have no credentials.
func (r *Resolved) LoadSources() map[string]load.Source {
	sources := map[string]load.Source{}
	for name, config := range r.runningBuiltIn() {
		if config.Usage != nil {
			sources[name] = config.Usage.Source(nil, "")
		}
	}
	return sources
}

// UsesPodMetrics says whether the scheduler reads pods' usage from its load source.
func (r *Resolved) UsesPodMetrics() bool {
	for _, config := range r.runningBuiltIn() {
		if config.Usage != nil && config.Usage.Pods {
			return true
		}
	}
	return false
}

// UsesLoadMetrics says whether the scheduler reads a load source.
func (r *Resolved) UsesLoadMetrics() bool {
	return len(r.LoadSources()) > 0
}

// secrets returns the Secrets of the extenders and of the load sources, sorted and unique.
func (r *Resolved) secrets() []v1alpha1.SecretKeyReference {
	var secrets []v1alpha1.SecretKeyReference
	for _, extender := range r.spec.Extenders {
		tls := extender.TLSConfig
		secrets = append(secrets, secretfile.List(tls.CASecretRef, tls.CertSecretRef, tls.KeySecretRef)...)
	}
	for _, config := range r.runningBuiltIn() {
		if config.Usage != nil {
			secrets = append(secrets, config.Usage.SecretRefs()...)
		}
	}
	slices.SortFunc(secrets, func(a, b v1alpha1.SecretKeyReference) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	})
	return slices.Compact(secrets)
}

func (r *Resolved) runs(plugin string) bool {
	return len(pointsOf(&r.Plugins, plugin)) > 0
}

func (r *Resolved) runsAt(point, plugin string) bool {
	return slices.Contains(pointsOf(&r.Plugins, plugin), point)
}

// disabledBy returns the place in the spec that keeps a plugin from running at a point:
// the narrowest entry that disables it, or else the list that lacks it.
func (r *Resolved) disabledBy(point, plugin string) *field.Path {
	for _, e := range slices.Backward(entries(&r.spec.Plugins)) {
		if !e.enabled && e.covers(point) && (e.Name == plugin || e.Name == everyPlugin) {
			return e.path
		}
	}
	return pluginsPath.Child(point, "enabled")
}

// hiddenHardConstraints returns the places of the defaults that can leave a pod Pending without being stored on it, and the fix.
func (r *Resolved) hiddenHardConstraints() (places []*field.Path, fix string) {
	for i, constraint := range r.spread.constraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule && !r.spec.TopologySpread.AppliesAtAdmission() {
			places = append(places, r.spread.path.Index(i).Child("whenUnsatisfiable"))
		}
	}
	if r.spec.TopologySpread == nil {
		return places, "move the constraints to spec.topologySpread and set applyAt: Admission there, or use ScheduleAnyway"
	}
	return places, "set spec.topologySpread.applyAt: Admission, or use ScheduleAnyway"
}

// runningBuiltIn yields the name and configuration of each built-in plugin that runs at some extension point.
func (r *Resolved) runningBuiltIn() iter.Seq2[string, *plugin.Config] {
	return func(yield func(string, *plugin.Config) bool) {
		for _, d := range r.registry.BuiltIn() {
			if r.runs(d.Name) && !yield(d.Name, r.builtIn[d.Name]) {
				return
			}
		}
	}
}

// configPath returns the pluginConfig entry that a plugin's arguments come from.
func (r *Resolved) configPath(plugin string) *field.Path {
	if i := indexOfConfig(r.spec.PluginConfig, plugin); i >= 0 {
		return pluginConfigPath.Index(i)
	}
	return pluginConfigPath
}

// argsOf returns the defaulted arguments of the in-tree plugin that takes a T, or nil if it is off.
func argsOf[T any](r *Resolved) *T {
	for _, entry := range r.Effective.Profiles[0].PluginConfig {
		if args, ok := any(entry.Args).(*T); ok {
			return args
		}
	}
	return nil
}
