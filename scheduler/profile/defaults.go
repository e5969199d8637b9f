package profile

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// The defaults of spec.tuning. kube-scheduler's 50 requests a second would cap a scheduler at about as many pods.
const (
	DefaultQPS   = 500
	DefaultBurst = 1000

	defaultParallelism           = 16
	defaultInitialBackoffSeconds = 1
	defaultMaxBackoffSeconds     = 10
)

// applyDefaults chooses the defaults that depend on what else the spec says.
func (r *resolver) applyDefaults(d *draft) {
	// This ignores the feature gates, so that a plugin order that was checked without a cluster holds in every cluster.
	if ImpliesNoGroupPreemption(&d.Plugins) {
		d.Plugins.PodGroupPostFilter.Disabled = append(d.Plugins.PodGroupPostFilter.Disabled, v1alpha1.Plugin{Name: names.DefaultPreemption})
	}
	// Only a framework can tell which plugins score, and so whether the profile packs. The build phase reports an error.
	if r.build(render(r.name, r.namespace, d)) != nil {
		return
	}
	r.defaultGoals(d)
	if r.packer() != "" {
		r.defaultForPacking(d, r.packer())
	}
}

// ImpliesNoGroupPreemption reports whether plugins disable DefaultPreemption at postFilter, and say nothing of it at podGroupPostFilter.
// kube-scheduler would let pod groups preempt. Resolve does not, because whoever turns preemption off expects no evictions.
func ImpliesNoGroupPreemption(plugins *v1alpha1.Plugins) bool {
	enables := func(set v1alpha1.PluginSet) bool { return indexOfPlugin(set.Enabled, names.DefaultPreemption) >= 0 }
	disables := func(set v1alpha1.PluginSet) bool {
		return indexOfPlugin(set.Disabled, names.DefaultPreemption) >= 0 || indexOfPlugin(set.Disabled, everyPlugin) >= 0
	}
	return disables(plugins.PostFilter) && !enables(plugins.PostFilter) && !disables(plugins.PodGroupPostFilter) && !enables(plugins.PodGroupPostFilter)
}

// opposingScorers are kube-scheduler's default scorers that work against packing, unless they are configured.
var opposingScorers = []struct{ name, effect string }{
	{resourcesFit, "prefers empty nodes"},
	{names.NodeResourcesBalancedAllocation, "can prefer an emptier node for its ratio of CPU to memory"},
	{names.ImageLocality, "prefers the nodes that have the pod's images, however empty or busy"},
}

// defaultForPacking replaces Kubernetes' defaults, which are tuned to spread. packer is the plugin that packs.
func (r *resolver) defaultForPacking(d *draft, packer string) {
	chose := func(at *field.Path, format string, args ...any) {
		r.Defaults = append(r.Defaults, v1alpha1.Default{Field: at.String(), Message: fmt.Sprintf(format, args...)})
	}

	if d.PercentageOfNodesToScore == nil {
		d.PercentageOfNodesToScore, r.explicit.PercentageOfNodesToScore = new(int32(100)), new(int32(0))
		chose(percentagePath, "every node is scored, because a sample can miss the nodes that %s is filling; for Kubernetes' default, set this field to 0", packer)
	}

	for _, scorer := range opposingScorers {
		if !r.runsAt(score, scorer.name) || mentionsScorer(&d.SchedulerProfileSpec, scorer.name) {
			continue
		}
		set, filter := &d.Plugins.MultiPoint, ""
		if scorer.name == resourcesFit {
			set, filter = &d.Plugins.Score, " (its filter stays)"
		}
		set.Disabled = append(set.Disabled, v1alpha1.Plugin{Name: scorer.name})
		// Under multiPoint, a default plugin keeps its place in the order.
		weight, explicit := weightOf(&r.Plugins, scorer.name), &r.explicit.Plugins.MultiPoint
		explicit.Enabled = append(explicit.Enabled, v1alpha1.Plugin{Name: scorer.name, Weight: &weight})
		chose(pluginsPath.Child(score), "%s does not score%s, because it %s; for Kubernetes' default, add {name: %[1]s, weight: %[4]d} to spec.plugins.multiPoint.enabled",
			scorer.name, filter, scorer.effect, weight)
	}

	if d.TopologySpread == nil && rawArgs(r.spec.PluginConfig, names.PodTopologySpread) == nil && r.runsAt(score, names.PodTopologySpread) {
		d.spread = &spread.Args{KeepReplicasApart: true}
		r.explicit.PluginConfig = slices.DeleteFunc(r.explicit.PluginConfig, func(c v1alpha1.PluginConfig) bool { return c.Name == names.PodTopologySpread })
		r.explicit.PluginConfig = append(r.explicit.PluginConfig,
			v1alpha1.PluginConfig{Name: names.PodTopologySpread, Args: runtime.RawExtension{Raw: []byte(`{"defaultingType":"System"}`)}})
		fix := "add {name: PodTopologySpread, args: {defaultingType: System}} to spec.pluginConfig"
		if indexOfConfig(r.spec.PluginConfig, names.PodTopologySpread) >= 0 {
			fix = "set " + r.configPath(names.PodTopologySpread).Child("args").String() + " to {defaultingType: System}"
		}
		chose(spreadPath, "a controller's long-running pods stay even over zones, and a node holds at most a quarter of them, rounded up; "+
			"neither rule leaves a pod Pending; for Kubernetes' default, %s", fix)
	}
}

// mentionsScorer reports whether the spec enables a default plugin's scoring, or gives arguments for it.
func mentionsScorer(spec *v1alpha1.SchedulerProfileSpec, name string) bool {
	if slices.ContainsFunc(entries(&spec.Plugins), func(e entry) bool { return e.enabled && e.Name == name && (e.covers(score) || e.point == preScore) }) {
		return true
	}
	if name == resourcesFit {
		// Its other arguments are for its filter.
		return hasField(rawArgs(spec.PluginConfig, name), []string{"scoringStrategy"})
	}
	return rawArgs(spec.PluginConfig, name) != nil
}
