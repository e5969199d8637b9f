package profile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// validatePlugins validates spec.plugins, and the arguments of the built-in and custom plugins.
func (r *resolver) validatePlugins(d *draft) {
	r.probeCustom()
	r.validateEntries()
	r.configureBuiltIn()
	for point, set := range PluginSets(&d.Plugins) {
		seen := sets.New[string]()
		set.Enabled = slices.DeleteFunc(set.Enabled, func(p v1alpha1.Plugin) bool {
			repeated := seen.Has(p.Name)
			seen.Insert(p.Name)
			return repeated || r.unusable.Has(p.Name) || !r.catalog.canRun(p.Name, point)
		})
		for i, p := range set.Enabled {
			if p.Weight != nil && *p.Weight < 0 {
				set.Enabled[i].Weight = nil
			}
		}
	}
}

// validateEntries reports the entries that the framework would refuse, or would silently ignore or misread.
func (r *resolver) validateEntries() {
	type slot struct{ point, plugin string }
	taken := sets.New[slot]()
	for _, e := range entries(&r.spec.Plugins) {
		r.validateWeight(e)
		at := e.path.Child("name")
		switch {
		case isRemoved(e.Name), e.Name == everyPlugin && !e.enabled:
		case e.Name == everyPlugin:
			r.invalid(at, e.Name, "the wildcard is allowed only in a disabled list; name each plugin to enable")
		case !r.catalog.Has(e.Name):
			r.fail(r.catalog.unknown(at, e.Name, r.spec))
		case !e.enabled, r.unusable.Has(e.Name) && len(r.catalog.points(e.Name)) == 0:
		case len(r.catalog.points(e.Name)) == 0:
			r.invalid(at, e.Name, "%s", whyGated(e.Name))
		case !r.catalog.canRun(e.Name, e.point):
			r.invalid(at, e.Name, "this plugin does not implement %s; enable it under multiPoint, or under %s", e.point, strings.Join(r.catalog.points(e.Name), ", "))
		case taken.Has(slot{e.point, e.Name}):
			r.invalid(at, e.Name, "this plugin is enabled twice under %s; remove one entry", e.point)
		default:
			taken.Insert(slot{e.point, e.Name})
		}
	}
}

func (r *resolver) validateWeight(e entry) {
	switch at := e.path.Child("weight"); {
	case e.Weight == nil:
	case *e.Weight < 0:
		r.invalid(at, *e.Weight, "a negative weight would send pods to the nodes that %s scores lowest; use 1 or more", e.Name)
	case *e.Weight == 0 && r.catalog.isWeighted(e):
		r.invalid(at, *e.Weight, "the scheduler treats a weight of 0 as 1; to stop %s from scoring, list it under spec.plugins.score.disabled", e.Name)
	}
}

// configureBuiltIn parses the arguments of each built-in plugin that the spec enables or configures.
// It marks a plugin with invalid arguments as unusable, so that the framework can still validate the rest.
func (r *resolver) configureBuiltIn() {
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
		r.unusable.Insert(d.Name)
		for _, err := range errs {
			if !hasEntry {
				err = field.Invalid(enabledAt.Child("name"), d.Name, "this plugin needs an entry under spec.pluginConfig with "+err.Field+"; "+err.Detail)
			}
			r.fail(err)
		}
	}
}

// probeCustom adds the extension points of the custom plugins that the spec enables to the catalog.
// A custom plugin declares nothing, so it has to be built. The others are left alone: their factories may be slow, or fail.
func (r *resolver) probeCustom() {
	for _, name := range r.registry.Names() {
		enabledAt := whereEnabled(&r.spec.Plugins, name)
		if enabledAt == nil || !r.registry.IsCustom(name) {
			continue
		}
		// Trying without arguments first lets invalid ones be reported with the spec's other errors.
		points, err := probe(r.registry, name, nil)
		raw := rawArgs(r.spec.PluginConfig, name)
		if err != nil && raw != nil {
			points, err = probe(r.registry, name, raw)
		}
		if err == nil {
			r.catalog.extensionPoints[name] = points
			continue
		}
		r.unusable.Insert(name)
		if cause, _ := factoryError(err, name); raw != nil {
			r.invalid(r.configPath(name).Child("args"), field.OmitValueType{}, "%s", cause)
		} else {
			r.invalid(enabledAt.Child("name"), name, "this plugin cannot start without arguments: %s; add arguments under spec.pluginConfig, or remove this entry", cause)
		}
	}
}

// probe builds a framework with the plugin enabled everywhere, and returns where the plugin runs.
func probe(registry *Registry, name string, args []byte) ([]string, error) {
	doc := render("probe", DefaultNamespace, &draft{})
	profile := &doc.Profiles[0]
	profile.Plugins.MultiPoint.Enabled = []v1alpha1.Plugin{{Name: name}}
	if args != nil {
		profile.PluginConfig = []configv1.PluginConfig{{Name: name, Args: runtime.RawExtension{Raw: args}}}
	}
	built := &Resolved{registry: registry}
	// Exactly one plugin must sort the queue, so the first build fails for a plugin that cannot.
	profile.Plugins.QueueSort = onlyPlugin(name)
	if built.build(doc) != nil {
		profile.Plugins.QueueSort = onlyPlugin(names.PrioritySort)
		if err := built.build(doc); err != nil {
			return nil, err
		}
	}
	return pointsOf(&built.Plugins, name), nil
}

func onlyPlugin(name string) v1alpha1.PluginSet {
	return v1alpha1.PluginSet{Disabled: []v1alpha1.Plugin{{Name: everyPlugin}}, Enabled: []v1alpha1.Plugin{{Name: name}}}
}
