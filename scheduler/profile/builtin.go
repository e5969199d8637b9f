package profile

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// configureBuiltIn parses the arguments of each built-in plugin that the spec enables or configures.
// It marks a plugin with invalid arguments as unusable, so that the framework can still validate the rest.
func (r *Resolved) configureBuiltIn(plugins *catalog, found *findings) {
	r.builtIn = map[string]*plugin.Config{}
	for _, d := range r.registry.BuiltIn() {
		enabledAt := whereEnabled(&r.spec.Plugins, d.Name)
		raw := rawArgs(r.spec.PluginConfig, d.Name)
		if enabledAt == nil && raw == nil {
			continue
		}
		at := field.NewPath("args")
		hasEntry := indexOfConfig(r.spec.PluginConfig, d.Name) >= 0
		if hasEntry {
			at = r.configPath(d.Name).Child("args")
		}
		config, errs := d.Configure(raw, at)
		if len(errs) == 0 {
			r.builtIn[d.Name] = config
			continue
		}
		plugins.unusable.Insert(d.Name)
		for _, err := range errs {
			if !hasEntry {
				err = field.Invalid(enabledAt.Child("name"), d.Name, "this plugin needs an entry under spec.pluginConfig with "+err.Field+"; "+err.Detail)
			}
			found.fail(err)
		}
	}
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

func (r *Resolved) runsAtFunc(name string) plugin.RunsAt {
	points := pointsOf(&r.Plugins, name)
	return func(point string) bool { return slices.Contains(points, point) }
}

// validateBuiltIn lets each built-in plugin check the extension points at which it runs.
func (r *Resolved) validateBuiltIn(found *findings) {
	for name, config := range r.runningBuiltIn() {
		if config.Validate != nil {
			found.fail(config.Validate(r.runsAtFunc(name))...)
		}
	}
}

// whyNoEffect returns "" unless name is a built-in plugin that does nothing where it runs.
func (r *Resolved) whyNoEffect(name string) string {
	if config := r.builtIn[name]; config != nil && config.NoEffect != nil {
		return config.NoEffect(r.runsAtFunc(name))
	}
	return ""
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
