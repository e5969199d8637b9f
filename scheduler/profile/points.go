package profile

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// The extension points that rules refer to, by their field names.
const (
	multiPoint         = "multiPoint"
	preEnqueue         = "preEnqueue"
	queueSort          = "queueSort"
	preFilter          = plugin.PreFilter
	filter             = plugin.Filter
	postFilter         = "postFilter"
	preScore           = plugin.PreScore
	score              = plugin.Score
	reserve            = "reserve"
	preBind            = "preBind"
	bind               = "bind"
	placementScore     = "placementScore"
	podGroupPostFilter = "podGroupPostFilter"
)

// everyPlugin, in a disabled list, stands for all the defaults.
const everyPlugin = "*"

// Point is an extension point and the plugins that run there.
type Point struct {
	// Name is the point's field name, such as "preFilter".
	Name    string
	Plugins []v1alpha1.EffectivePlugin
}

// Points lists every extension point, empty ones too, in the order in which a pod passes them.
func Points(order *v1alpha1.EffectivePlugins) []Point {
	var points []Point
	for _, p := range align(new(v1alpha1.Plugins), new(config.Plugins), order) {
		points = append(points, Point{Name: p.name, Plugins: *p.status})
	}
	return points
}

// alignedPoint is one extension point in each of the three types that have a field for it.
type alignedPoint struct {
	name      string
	spec      *v1alpha1.PluginSet
	framework *config.PluginSet
	status    *[]v1alpha1.EffectivePlugin
}

func align(spec *v1alpha1.Plugins, framework *config.Plugins, status *v1alpha1.EffectivePlugins) []alignedPoint {
	return []alignedPoint{
		{preEnqueue, &spec.PreEnqueue, &framework.PreEnqueue, &status.PreEnqueue},
		{queueSort, &spec.QueueSort, &framework.QueueSort, &status.QueueSort},
		{preFilter, &spec.PreFilter, &framework.PreFilter, &status.PreFilter},
		{filter, &spec.Filter, &framework.Filter, &status.Filter},
		{postFilter, &spec.PostFilter, &framework.PostFilter, &status.PostFilter},
		{preScore, &spec.PreScore, &framework.PreScore, &status.PreScore},
		{score, &spec.Score, &framework.Score, &status.Score},
		{reserve, &spec.Reserve, &framework.Reserve, &status.Reserve},
		{"permit", &spec.Permit, &framework.Permit, &status.Permit},
		{preBind, &spec.PreBind, &framework.PreBind, &status.PreBind},
		{bind, &spec.Bind, &framework.Bind, &status.Bind},
		{"postBind", &spec.PostBind, &framework.PostBind, &status.PostBind},
		{"placementGenerate", &spec.PlacementGenerate, &framework.PlacementGenerate, &status.PlacementGenerate},
		{placementScore, &spec.PlacementScore, &framework.PlacementScore, &status.PlacementScore},
		{podGroupPostFilter, &spec.PodGroupPostFilter, &framework.PodGroupPostFilter, &status.PodGroupPostFilter},
	}
}

// PluginSets yields a spec's lists by point name, multiPoint first.
func PluginSets(plugins *v1alpha1.Plugins) iter.Seq2[string, *v1alpha1.PluginSet] {
	return func(yield func(string, *v1alpha1.PluginSet) bool) {
		if !yield(multiPoint, &plugins.MultiPoint) {
			return
		}
		for _, p := range align(plugins, new(config.Plugins), new(v1alpha1.EffectivePlugins)) {
			if !yield(p.name, p.spec) {
				return
			}
		}
	}
}

// entry is one item of an enabled or disabled list.
type entry struct {
	v1alpha1.Plugin
	point   string
	enabled bool
	path    *field.Path
}

// entries lists every item of a spec's plugin lists, multiPoint's first.
func entries(plugins *v1alpha1.Plugins) []entry {
	var all []entry
	for point, set := range PluginSets(plugins) {
		for i, plugin := range set.Enabled {
			all = append(all, entry{plugin, point, true, pluginsPath.Child(point, "enabled").Index(i)})
		}
		for i, plugin := range set.Disabled {
			all = append(all, entry{plugin, point, false, pluginsPath.Child(point, "disabled").Index(i)})
		}
	}
	return all
}

// whereEnabled returns the first entry that enables the plugin, or nil.
func whereEnabled(plugins *v1alpha1.Plugins, name string) *field.Path {
	for _, e := range entries(plugins) {
		if e.enabled && e.Name == name {
			return e.path
		}
	}
	return nil
}

// covers reports whether the entry applies at the given extension point.
func (e entry) covers(point string) bool {
	return e.point == point || e.point == multiPoint
}

// weightOf returns a plugin's weight at score, or 0 if it does not score.
func weightOf(order *v1alpha1.EffectivePlugins, plugin string) int32 {
	if i := slices.IndexFunc(order.Score, func(e v1alpha1.EffectivePlugin) bool { return e.Name == plugin }); i >= 0 {
		return order.Score[i].Weight
	}
	return 0
}

// pointsOf lists the points at which an order has the plugin.
func pointsOf(order *v1alpha1.EffectivePlugins, plugin string) []string {
	var points []string
	for _, p := range Points(order) {
		if slices.ContainsFunc(p.Plugins, func(e v1alpha1.EffectivePlugin) bool { return e.Name == plugin }) {
			points = append(points, p.Name)
		}
	}
	return points
}

func indexOfPlugin(plugins []v1alpha1.Plugin, name string) int {
	return slices.IndexFunc(plugins, func(p v1alpha1.Plugin) bool { return p.Name == name })
}

func indexOfConfig(configs []v1alpha1.PluginConfig, plugin string) int {
	return slices.IndexFunc(configs, func(c v1alpha1.PluginConfig) bool { return c.Name == plugin })
}

// rawArgs returns a plugin's arguments as JSON, or nil if it has none.
func rawArgs(configs []v1alpha1.PluginConfig, plugin string) []byte {
	if i := indexOfConfig(configs, plugin); i >= 0 && hasArgs(configs[i].Args) {
		return configs[i].Args.Raw
	}
	return nil
}

func hasArgs(args runtime.RawExtension) bool {
	return !slices.Contains([]string{"", "null", "{}"}, string(bytes.TrimSpace(args.Raw)))
}

func hasField(object json.RawMessage, path []string) bool {
	if len(path) == 0 {
		return object != nil
	}
	var fields map[string]json.RawMessage
	return json.Unmarshal(object, &fields) == nil && hasField(fields[path[0]], path[1:])
}
