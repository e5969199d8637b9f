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

// opposingScorers are kube-scheduler's default scorers that work against packing, unless they are configured.
var opposingScorers = []struct{ name, effect string }{
	{resourcesFit, "prefers empty nodes"},
	{names.NodeResourcesBalancedAllocation, "can prefer an emptier node for its ratio of CPU to memory"},
	{names.ImageLocality, "prefers the nodes that have the pod's images, however empty or busy"},
}

// defaultForPacking changes what spec does not mention, if the profile packs: Kubernetes' defaults are tuned to spread.
// spec has been translated, and doc has been built from it. It reports whether doc has changed.
func (r *Resolved) defaultForPacking(spec *v1alpha1.SchedulerProfileSpec, doc *document) bool {
	packer, profile := r.packer(), &doc.Profiles[0]
	if packer == "" {
		return false
	}
	chose := func(at *field.Path, format string, args ...any) {
		r.Defaults = append(r.Defaults, v1alpha1.Default{Field: at.String(), Message: fmt.Sprintf(format, args...)})
	}

	if spec.PercentageOfNodesToScore == nil {
		doc.PercentageOfNodesToScore, r.explicit.PercentageOfNodesToScore = 100, new(int32(0))
		chose(percentagePath, "every node is scored, because a sample can miss the nodes that %s is filling; for Kubernetes' default, set this field to 0", packer)
	}

	for _, scorer := range opposingScorers {
		if !r.runsAt(score, scorer.name) || mentionsScorer(spec, scorer.name) {
			continue
		}
		set, filter := &profile.Plugins.MultiPoint, ""
		if scorer.name == resourcesFit {
			set, filter = &profile.Plugins.Score, " (its filter stays)"
		}
		set.Disabled = append(set.Disabled, v1alpha1.Plugin{Name: scorer.name})
		// Under multiPoint, a default plugin keeps its place in the order.
		weight, explicit := weightOf(&r.Plugins, scorer.name), &r.explicit.Plugins.MultiPoint
		explicit.Enabled = append(explicit.Enabled, v1alpha1.Plugin{Name: scorer.name, Weight: &weight})
		chose(pluginsPath.Child(score), "%s does not score%s, because it %s; for Kubernetes' default, add {name: %[1]s, weight: %[4]d} to spec.plugins.multiPoint.enabled",
			scorer.name, filter, scorer.effect, weight)
	}

	if spec.TopologySpread == nil && rawArgs(spec.PluginConfig, names.PodTopologySpread) == nil && r.runsAt(score, names.PodTopologySpread) {
		profile.PluginConfig = append(profile.PluginConfig, spread.Args{KeepReplicasApart: true}.PluginConfig()...)
		r.explicit.PluginConfig = slices.DeleteFunc(r.explicit.PluginConfig, func(c v1alpha1.PluginConfig) bool { return c.Name == names.PodTopologySpread })
		r.explicit.PluginConfig = append(r.explicit.PluginConfig,
			v1alpha1.PluginConfig{Name: names.PodTopologySpread, Args: runtime.RawExtension{Raw: []byte(`{"defaultingType":"System"}`)}})
		fix := "add {name: PodTopologySpread, args: {defaultingType: System}} to spec.pluginConfig"
		if indexOfConfig(r.spec.PluginConfig, names.PodTopologySpread) >= 0 {
			fix = "set " + r.configPath(names.PodTopologySpread).Child("args").String() + " to {defaultingType: System}"
		}
		chose(spreadPath, "the pods of a ReplicaSet, StatefulSet or ReplicationController stay even over zones, and a node holds at most a quarter of them, rounded up; "+
			"neither rule leaves a pod Pending; for Kubernetes' default, %s", fix)
	}
	return len(r.Defaults) > 0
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
