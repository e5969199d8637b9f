package profile

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"
	intree "k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// Catalog knows which plugins exist and where each can run. It asks the real framework about
// the in-tree plugins, so it follows the Kubernetes version. It builds no other plugin.
type Catalog struct {
	// defaults is the default scheduler's plugin order.
	defaults v1alpha1.EffectivePlugins
	// extensionPoints is by plugin name. It has a custom plugin only after probeCustom.
	extensionPoints map[string][]string
	// registered has every name, including those of in-tree plugins whose feature gates are off.
	registered sets.Set[string]
	// optional plugins are the built-in and custom ones. They run only when enabled.
	optional sets.Set[string]
}

// NewCatalog returns the catalog of a binary that has the registry's plugins.
func NewCatalog(registry *Registry) (*Catalog, error) {
	upstream := Resolved{registry: registry}
	if err := upstream.build(render("catalog", DefaultNamespace, &draft{})); err != nil {
		return nil, fmt.Errorf("listing the scheduler's plugins: %w", err)
	}
	c := &Catalog{defaults: upstream.Plugins, extensionPoints: map[string][]string{}, optional: sets.New(registry.Names()...)}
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

// Has reports whether a plugin has this name, whether or not its feature gate is on.
func (c *Catalog) Has(plugin string) bool {
	return c.registered.Has(plugin)
}

// points lists where a plugin can run: nowhere, if it is unknown or its feature gate is off.
func (c *Catalog) points(plugin string) []string {
	return c.extensionPoints[plugin]
}

func (c *Catalog) canRun(plugin, point string) bool {
	points := c.points(plugin)
	return slices.Contains(points, point) || (point == multiPoint && len(points) > 0)
}

// isWeighted says whether the framework reads the entry's weight.
func (c *Catalog) isWeighted(e entry) bool {
	plugin := e.Name
	if _, isStrategy := strategyPlugins[plugin]; isStrategy {
		plugin = resourcesFit
	}
	return e.enabled && slices.ContainsFunc([]string{score, placementScore}, func(point string) bool {
		return e.covers(point) && c.canRun(plugin, point)
	})
}

func (c *Catalog) available() []string {
	return sets.List(sets.KeySet(c.extensionPoints).Union(c.optional))
}

// gateByPlugin has the in-tree plugins that run only if a feature gate is on.
var gateByPlugin = map[string]featuregate.Feature{
	names.DeferredPodScheduling:      features.InPlacePodVerticalScalingSchedulerPreemption,
	names.DynamicResources:           features.DynamicResourceAllocation,
	names.GangScheduling:             features.GenericWorkload,
	names.NodeDeclaredFeatures:       features.NodeDeclaredFeatures,
	names.PodGroupPodsCount:          features.TopologyAwareWorkloadScheduling,
	names.TopologyPlacementGenerator: features.TopologyAwareWorkloadScheduling,
}

// whyGated gives the cause and the fix for an entry that enables a plugin whose feature gate is off.
func whyGated(plugin string) string {
	gate := gateByPlugin[plugin]
	fix := fmt.Sprintf("remove this entry, or pass --feature-gates=%s=true to the operator and to the plimsoll command", gate)
	switch {
	case !featuregates.Exists(gate):
		fix = "remove this entry, or upgrade the cluster"
	case gate == features.GenericWorkload:
		fix = "to turn the gate on, start API servers of 1.37 or later with --feature-gates=GenericWorkload=true and " +
			"--runtime-config=scheduling.k8s.io/v1beta1=true; the operator detects this, and a plimsoll command that reads no cluster needs the same --feature-gates; " +
			"the plugin then runs by default, so you can remove this entry"
	}
	return fmt.Sprintf("this plugin's feature gate is off in Kubernetes %s; %s", kubeversion.Current(), fix)
}

// WithoutGatedPlugins returns a copy of spec that neither enables nor configures the plugins whose feature gates are off.
func WithoutGatedPlugins(spec *v1alpha1.SchedulerProfileSpec) *v1alpha1.SchedulerProfileSpec {
	isGated := func(plugin string) bool {
		gate, hasGate := gateByPlugin[plugin]
		return hasGate && (!featuregates.Exists(gate) || !featuregates.Enabled(gate))
	}
	spec = spec.DeepCopy()
	for _, set := range PluginSets(&spec.Plugins) {
		set.Enabled = slices.DeleteFunc(set.Enabled, func(p v1alpha1.Plugin) bool { return isGated(p.Name) })
	}
	spec.PluginConfig = slices.DeleteFunc(spec.PluginConfig, func(c v1alpha1.PluginConfig) bool { return isGated(c.Name) })
	return spec
}
