package profile

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	intree "k8s.io/kubernetes/pkg/scheduler/framework/plugins"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// catalog knows which plugins exist and where each can run. It asks the real framework about
// the in-tree plugins, so it follows the Kubernetes version. It builds no other plugin.
type catalog struct {
	// defaults is the default scheduler's plugin order.
	defaults v1alpha1.EffectivePlugins
	// extensionPoints is by plugin name. It has a custom plugin only after probeCustom.
	extensionPoints map[string][]string
	// registered has every name, including those of in-tree plugins whose feature gates are off.
	registered sets.Set[string]
	// optional plugins are the built-in and custom ones. They run only when enabled.
	optional sets.Set[string]
	// unusable plugins cannot be built with this spec's arguments.
	unusable sets.Set[string]
}

func newCatalog(registry *Registry) (*catalog, error) {
	stock := Resolved{registry: registry}
	if err := stock.build(newDocument("catalog", DefaultNamespace)); err != nil {
		return nil, fmt.Errorf("listing the scheduler's plugins: %w", err)
	}
	c := &catalog{defaults: stock.Plugins, extensionPoints: map[string][]string{}, optional: sets.New(registry.Names()...), unusable: sets.New[string]()}
	c.registered = sets.KeySet(intree.NewInTreeRegistry()).Union(c.optional)
	for _, point := range Points(&c.defaults) {
		for _, p := range point.Plugins {
			c.extensionPoints[p.Name] = append(c.extensionPoints[p.Name], point.Name)
		}
	}
	for _, d := range registry.BuiltIn() {
		c.extensionPoints[d.Name] = d.ExtensionPoints
	}
	return c, nil
}

// points lists where a plugin can run: nowhere, if it is unknown or its feature gate is off.
func (c *catalog) points(plugin string) []string {
	return c.extensionPoints[plugin]
}

func (c *catalog) canRun(plugin, point string) bool {
	points := c.points(plugin)
	return slices.Contains(points, point) || (point == multiPoint && len(points) > 0)
}

// isWeighted says whether the framework reads the entry's weight.
func (c *catalog) isWeighted(e entry) bool {
	plugin := e.Name
	if _, isStrategy := strategyPlugins[plugin]; isStrategy {
		plugin = resourcesFit
	}
	return e.enabled && slices.ContainsFunc([]string{score, placementScore}, func(point string) bool {
		return e.covers(point) && c.canRun(plugin, point)
	})
}

// check reports the entries that the framework would refuse, or would silently ignore or misread.
func (c *catalog) check(spec *v1alpha1.SchedulerProfileSpec, found *findings) {
	type slot struct{ point, plugin string }
	taken := sets.New[slot]()
	for _, e := range entries(&spec.Plugins) {
		c.checkWeight(e, found)
		at := e.path.Child("name")
		switch {
		case isRemoved(e.Name), e.Name == everyPlugin && !e.enabled:
		case e.Name == everyPlugin:
			found.invalid(at, e.Name, "the wildcard is allowed only in a disabled list; name each plugin to enable")
		case !c.registered.Has(e.Name):
			found.fail(c.unknown(at, e.Name, spec))
		case !e.enabled, c.unusable.Has(e.Name) && len(c.points(e.Name)) == 0:
		case len(c.points(e.Name)) == 0:
			found.invalid(at, e.Name, "%s", whyGated(e.Name))
		case !c.canRun(e.Name, e.point):
			found.invalid(at, e.Name, "this plugin does not implement %s; enable it under multiPoint, or under %s", e.point, strings.Join(c.points(e.Name), ", "))
		case taken.Has(slot{e.point, e.Name}):
			found.invalid(at, e.Name, "this plugin is enabled twice under %s; remove one entry", e.point)
		default:
			taken.Insert(slot{e.point, e.Name})
		}
	}
}

func (c *catalog) checkWeight(e entry, found *findings) {
	switch at := e.path.Child("weight"); {
	case e.Weight == nil:
	case *e.Weight < 0:
		found.invalid(at, *e.Weight, "a negative weight would send pods to the nodes that %s scores lowest; use 1 or more", e.Name)
	case *e.Weight == 0 && c.isWeighted(e):
		found.invalid(at, *e.Weight, "the scheduler treats a weight of 0 as 1; to stop %s from scoring, list it under spec.plugins.score.disabled", e.Name)
	}
}

// AvailablePlugins is Options.AvailablePlugins for a binary without custom plugins.
func AvailablePlugins() ([]string, error) {
	return Options{}.AvailablePlugins()
}

// AvailablePlugins names the plugins that a profile can enable, in the Kubernetes version that this process behaves as.
func (o Options) AvailablePlugins() ([]string, error) {
	c, err := newCatalog(o.registry())
	if err != nil {
		return nil, err
	}
	return c.available(), nil
}

func (c *catalog) available() []string {
	return sets.List(sets.KeySet(c.extensionPoints).Union(c.optional))
}

// unknown reports a name in spec that no plugin has.
func (c *catalog) unknown(at *field.Path, name string, spec *v1alpha1.SchedulerProfileSpec) *field.Error {
	if plugin, ok := LookupThirdParty(name); ok {
		return field.Invalid(at, name, "Plimsoll does not include this plugin from "+plugin.Project+"; "+plugin.Instead)
	}
	if closest, ok := SuggestPlugin(name, spec, c.available()); ok {
		return field.Invalid(at, name, fmt.Sprintf("no such plugin; did you mean %q?", closest))
	}
	return field.Invalid(at, name, "no such plugin; use one of "+strings.Join(c.available(), ", "))
}

// usable returns plugins without the entries and weights that check reports, so that the framework can validate the rest.
func (c *catalog) usable(plugins v1alpha1.Plugins) v1alpha1.Plugins {
	for point, set := range pluginSets(&plugins) {
		seen := sets.New[string]()
		set.Enabled = slices.DeleteFunc(slices.Clone(set.Enabled), func(p v1alpha1.Plugin) bool {
			repeated := seen.Has(p.Name)
			seen.Insert(p.Name)
			return repeated || c.unusable.Has(p.Name) || !c.canRun(p.Name, point)
		})
		for i, p := range set.Enabled {
			if p.Weight != nil && *p.Weight < 0 {
				set.Enabled[i].Weight = nil
			}
		}
	}
	return plugins
}
