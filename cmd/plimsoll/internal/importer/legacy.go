package importer

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const leastAllocated = "NodeResourcesLeastAllocated"

var (
	// resourceScorers were plugins of their own up to v1beta1.
	resourceScorers = []string{leastAllocated, "NodeResourcesMostAllocated", "RequestedToCapacityRatio"}
	// selectorSpreaders are the two names of the plugin that spread pods by default before PodTopologySpread did.
	selectorSpreaders = []string{"DefaultPodTopologySpread", "SelectorSpread"}
)

// convertOldPoints handles the extension points that have been added, removed or renamed.
func (c *conversion) convertOldPoints() {
	plugins := &c.spec.Plugins
	if c.format == formatV1alpha1 && len(plugins.PostFilter.Enabled)+len(plugins.PostFilter.Disabled) > 0 {
		plugins.PreScore.Enabled = append(plugins.PreScore.Enabled, plugins.PostFilter.Enabled...)
		plugins.PreScore.Disabled = append(plugins.PreScore.Disabled, plugins.PostFilter.Disabled...)
		plugins.PostFilter = v1alpha1.PluginSet{}
		c.note(c.at("plugins.postFilter"), "moved to preScore, which is what v1alpha1's postFilter is called now")
	}

	if c.format <= formatV1beta2 && len(plugins.MultiPoint.Enabled)+len(plugins.MultiPoint.Disabled) > 0 {
		c.note(c.at("plugins.multiPoint"), "takes effect now; the scheduler did not act on it before v1beta3")
	}

	unreserve := c.source.Plugins.Unreserve
	if len(unreserve.Enabled)+len(unreserve.Disabled) > 0 {
		c.note(c.at("plugins.unreserve"), "merged into reserve; a reserve plugin now always implements Unreserve too")
	}
	for _, entry := range unreserve.Enabled {
		if !has(plugins.Reserve.Enabled, entry.Name) {
			plugins.Reserve.Enabled = append(plugins.Reserve.Enabled, entry)
		}
	}
}

// convertOldSettings handles the top-level settings that have since moved into plugins.
func (c *conversion) convertOldSettings() {
	if c.DisablePreemption {
		everywhere := &c.spec.Plugins.MultiPoint
		everywhere.Disabled = append(everywhere.Disabled, v1alpha1.Plugin{Name: names.DefaultPreemption})
		c.note("disablePreemption", "translated; the plugin %s is disabled", names.DefaultPreemption)
	}
	if c.BindTimeoutSeconds != nil {
		c.moveToArgument("bindTimeoutSeconds", names.VolumeBinding, "bindTimeoutSeconds", *c.BindTimeoutSeconds)
	}
	if c.HardPodAffinitySymmetricWeight != nil {
		c.moveToArgument("hardPodAffinitySymmetricWeight", names.InterPodAffinity, "hardPodAffinityWeight", *c.HardPodAffinitySymmetricWeight)
	}
	if c.AlgorithmSource == nil {
		return
	}
	switch provider := c.AlgorithmSource.Provider; provider {
	case "", configv1.SchedulerDefaultProviderName:
		c.note("algorithmSource", "dropped; a profile starts from the default plugins, as DefaultProvider did")
	case "ClusterAutoscalerProvider":
		c.moveToArgument("algorithmSource.provider", names.NodeResourcesFit, "scoringStrategy", configv1.ScoringStrategy{Type: configv1.MostAllocated})
	default:
		c.fail("algorithmSource.provider", "Kubernetes never had a provider %q; write a SchedulerProfile with the plugins that do the same", provider)
	}
}

// convertOldScorers deals with the entries that meant something else in their
// version than they would in a profile. profile.Translate does the rest.
func (c *conversion) convertOldScorers() {
	c.convertSelectorSpread()
	scoring := &c.spec.Plugins.Score
	if c.format >= formatV1beta2 || has(scoring.Enabled, names.NodeResourcesFit) {
		return
	}
	c.dropDisabled(func(point, name string) string {
		if point != "score" || name != names.NodeResourcesFit {
			return ""
		}
		return "in this version NodeResourcesFit did not score by default, so this entry did nothing"
	})
	if has(scoring.Enabled, resourceScorers[1:]...) && !has(scoring.Disabled, leastAllocated, everyPlugin) {
		c.note(c.at("plugins.score"), "%s scored as well in this version, as a default plugin; it no longer does, because %s has only one scoring strategy", leastAllocated, names.NodeResourcesFit)
	} else if c.arguments(names.NodeResourcesFit)["scoringStrategy"] != nil && c.AlgorithmSource == nil && !has(scoring.Enabled, resourceScorers...) {
		c.note(c.configOrigin(names.NodeResourcesFit, ".args.scoringStrategy"), "takes effect now; in this version %s scored only if it was enabled", names.NodeResourcesFit)
	}
}

// convertSelectorSpread keeps default spreading on or off, where the old plugin was all that decided it.
func (c *conversion) convertSelectorSpread() {
	plugins := &c.spec.Plugins
	if c.format == formatV1 {
		return
	}
	oldIsOff := has(plugins.Score.Disabled, selectorSpreaders...) || has(plugins.Score.Disabled, everyPlugin) && has(plugins.Score.Enabled, names.PodTopologySpread)
	if c.format <= formatV1alpha2 && oldIsOff && !c.enables(selectorSpreaders...) && c.spreadFrom == "" {
		c.spec.TopologySpread = &v1alpha1.TopologySpread{DefaultConstraints: []corev1.TopologySpreadConstraint{}}
		c.note(c.at("plugins.score.disabled"), "the default spreading stays off, through an empty spec.topologySpread.defaultConstraints")
	}
	if !has(plugins.Score.Enabled, selectorSpreaders...) && !has(plugins.MultiPoint.Enabled, selectorSpreaders...) {
		c.noteLostSpreading()
		return
	}
	// Where it stood in for PodTopologySpread, dropping it would leave nothing to spread pods.
	for point, set := range profile.PluginSets(plugins) {
		i := slices.IndexFunc(set.Enabled, func(p v1alpha1.Plugin) bool { return slices.Contains(selectorSpreaders, p.Name) })
		if i >= 0 && has(set.Disabled, names.PodTopologySpread, everyPlugin) && !has(set.Enabled, names.PodTopologySpread) {
			c.note(c.pluginOrigin(point, "enabled", set.Enabled[i].Name), "replaced by %s, whose built-in default constraints spread pods now", names.PodTopologySpread)
			set.Enabled[i].Name = names.PodTopologySpread
		}
	}
}

// noteLostSpreading covers the versions in which turning PodTopologySpread off left the old plugin to spread pods.
func (c *conversion) noteLostSpreading() {
	scoring := &c.spec.Plugins.Score
	if c.format > formatV1beta1 || !has(scoring.Disabled, names.PodTopologySpread) || has(scoring.Enabled, names.PodTopologySpread) ||
		has(scoring.Disabled, selectorSpreaders...) || has(scoring.Disabled, everyPlugin) {
		return
	}
	c.note(c.pluginOrigin("score", "disabled", names.PodTopologySpread), "this now turns off the default spreading of replicas too; "+
		"another plugin did that up to Kubernetes 1.19, and has been removed; "+
		"to keep spreading replicas, remove this entry from the profile; pods' own ScheduleAnyway constraints then apply as well")
}

// noteNewDefaults names the default weights that have risen since the original's
// version. The profile takes today's, as an upgraded scheduler would.
func (c *conversion) noteNewDefaults(order *v1alpha1.EffectivePlugins) {
	if c.format >= formatV1beta3 {
		return
	}
	hadWeightOne := []string{names.TaintToleration, names.NodeAffinity, names.InterPodAffinity}
	if c.format <= formatV1alpha2 {
		hadWeightOne = append(hadWeightOne, names.PodTopologySpread)
	}
	var risen []string
	for _, scorer := range order.Score {
		if slices.Contains(hadWeightOne, scorer.Name) && scorer.Weight != 1 && !has(c.spec.Plugins.Score.Enabled, scorer.Name) && !has(c.spec.Plugins.MultiPoint.Enabled, scorer.Name) {
			risen = append(risen, fmt.Sprintf("%s has %d", scorer.Name, scorer.Weight))
		}
	}
	if len(risen) > 0 {
		c.note("apiVersion", "the current default weights apply: %s; in this version each had weight 1; to keep the old weights, list these plugins under spec.plugins.score.enabled with weight: 1", strings.Join(risen, ", "))
	}
	if c.format <= formatV1beta1 && !has(c.source.Plugins.Score.Disabled, "NodePreferAvoidPods", everyPlugin) {
		c.note("apiVersion", "Kubernetes removed NodePreferAvoidPods, a default plugin of this version; if nodes have the annotation scheduler.alpha.kubernetes.io/preferAvoidPods, give them a PreferNoSchedule taint")
	}
}
