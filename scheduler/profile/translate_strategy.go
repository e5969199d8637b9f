package profile

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	configvalidation "k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/strictjson"
)

const resourcesFit = names.NodeResourcesFit

// strategyPlugins were scorers of their own once. Each is a scoring strategy of NodeResourcesFit today.
var strategyPlugins = map[string]configv1.ScoringStrategyType{
	"NodeResourcesLeastAllocated": configv1.LeastAllocated,
	"NodeResourcesMostAllocated":  configv1.MostAllocated,
	"RequestedToCapacityRatio":    configv1.RequestedToCapacityRatio,
}

// StrategyOf returns the scoring strategy of NodeResourcesFit that replaced a removed plugin, or "".
func StrategyOf(plugin string) configv1.ScoringStrategyType {
	return strategyPlugins[plugin]
}

// strategyPluginArgs are the arguments that those plugins took.
type strategyPluginArgs struct {
	metav1.TypeMeta `json:",inline"`

	Resources []configv1.ResourceSpec          `json:"resources,omitempty"`
	Shape     []configv1.UtilizationShapePoint `json:"shape,omitempty"`
}

// strategyTranslation moves what a spec says of the strategyPlugins over to NodeResourcesFit.
type strategyTranslation struct {
	spec  *v1alpha1.SchedulerProfileSpec
	found *findings
	// strategy starts as NodeResourcesFit's own arguments have it. Its Type is empty until something chooses one.
	strategy configv1.ScoringStrategy
	changed  bool
}

// translateStrategies edits spec in place. It leaves the old entries where they are, or
// renames them, so that paths stay true; the caller removes what is left of them.
func translateStrategies(spec *v1alpha1.SchedulerProfileSpec, found *findings) {
	var fit configv1.NodeResourcesFitArgs
	fitIndex, readable := indexOfConfig(spec.PluginConfig, resourcesFit), true
	if fitIndex >= 0 && hasArgs(spec.PluginConfig[fitIndex].Args) {
		// Errors in them are reported with those of all other arguments.
		readable = len(strictjson.Decode(spec.PluginConfig[fitIndex].Args.Raw, &fit, pluginConfigPath)) == 0
	}
	t, errorsBefore := strategyTranslation{spec: spec, found: found}, len(found.errors)
	if fit.ScoringStrategy != nil {
		t.strategy = *fit.ScoringStrategy
	}

	old := slices.DeleteFunc(entries(&spec.Plugins), func(e entry) bool { return strategyPlugins[e.Name] == "" })
	for _, e := range old {
		if e.enabled {
			t.enable(e)
		}
	}
	for _, e := range old {
		if !e.enabled {
			t.disable(e, slices.ContainsFunc(old, func(other entry) bool { return other.enabled }))
		}
	}
	for i, entry := range spec.PluginConfig {
		if strategyPlugins[entry.Name] != "" {
			t.configure(entry, pluginConfigPath.Index(i))
		}
	}
	// Half a translation would be reported again, at a path that the spec does not have.
	if t.changed && readable && len(found.errors) == errorsBefore {
		t.strategy.Type = t.chosen()
		fit.ScoringStrategy = &t.strategy
		raw, _ := json.Marshal(fit) // Every field has a JSON form.
		if fitIndex < 0 {
			fitIndex, spec.PluginConfig = len(spec.PluginConfig), append(spec.PluginConfig, v1alpha1.PluginConfig{Name: resourcesFit})
		}
		spec.PluginConfig[fitIndex].Args.Raw = raw
	}
}

func (t *strategyTranslation) chosen() configv1.ScoringStrategyType {
	return cmp.Or(t.strategy.Type, configv1.LeastAllocated)
}

func (t *strategyTranslation) ignore(at *field.Path, name string) {
	t.found.rewrote(at, "dropped; it changes nothing, because NodeResourcesFit's strategy is "+string(t.chosen()),
		"Kubernetes removed %s, and this entry changes nothing, because NodeResourcesFit's strategy is %s; remove this entry", name, t.chosen())
}

func (t *strategyTranslation) enable(e entry) {
	at, strategy := e.path.Child("name"), strategyPlugins[e.Name]
	if !e.covers(score) {
		t.found.invalid(at, e.Name, "this was only a score plugin; enable it under score or multiPoint")
		return
	}
	if t.strategy.Type != "" && t.strategy.Type != strategy {
		t.found.invalid(at, e.Name, "this plugin is now a scoring strategy of NodeResourcesFit, and the spec also chooses %s; keep only one strategy", t.strategy.Type)
		return
	}
	configured := slices.ContainsFunc(t.spec.PluginConfig, func(c v1alpha1.PluginConfig) bool { return c.Name == e.Name && hasArgs(c.Args) })
	if strategy == configv1.RequestedToCapacityRatio && t.strategy.RequestedToCapacityRatio == nil && !configured {
		t.found.invalid(at, e.Name, "this plugin needs a shape; add the argument shape under spec.pluginConfig")
		return
	}
	t.strategy.Type, t.changed = strategy, true
	t.found.rewrote(at, "replaced by NodeResourcesFit, with scoringStrategy.type "+string(strategy),
		"Kubernetes removed %s, so NodeResourcesFit scores with the %s strategy in its place; enable NodeResourcesFit instead, and set its scoringStrategy.type", e.Name, strategy)

	list := t.spec.Plugins.Score.Enabled
	if e.point == multiPoint {
		list = t.spec.Plugins.MultiPoint.Enabled
	}
	switch fit := indexOfPlugin(list, resourcesFit); {
	case fit < 0:
		list[indexOfPlugin(list, e.Name)].Name = resourcesFit
	case list[fit].Weight == nil:
		list[fit].Weight = e.Weight
	case e.Weight != nil && *e.Weight != *list[fit].Weight:
		t.found.invalid(e.path.Child("weight"), *e.Weight, "%s is part of NodeResourcesFit now, which has weight %d here; keep one weight", e.Name, *list[fit].Weight)
	}
}

func (t *strategyTranslation) disable(e entry, replaced bool) {
	at, scoring := e.path.Child("name"), &t.spec.Plugins.Score
	if !e.covers(score) || replaced || strategyPlugins[e.Name] != t.chosen() || indexOfPlugin(scoring.Enabled, resourcesFit) >= 0 {
		t.ignore(at, e.Name)
		return
	}
	t.found.rewrote(at, "replaced by NodeResourcesFit under score.disabled, which keeps its filter",
		"Kubernetes removed %s, so this entry turns off NodeResourcesFit's scoring and keeps its filter; list NodeResourcesFit under spec.plugins.score.disabled instead", e.Name)
	if indexOfPlugin(scoring.Disabled, resourcesFit) < 0 {
		scoring.Disabled = append(scoring.Disabled, v1alpha1.Plugin{Name: resourcesFit})
	}
}

func (t *strategyTranslation) configure(entry v1alpha1.PluginConfig, at *field.Path) {
	if strategyPlugins[entry.Name] != t.chosen() || !hasArgs(entry.Args) {
		t.ignore(at.Child("name"), entry.Name)
		return
	}
	var args strategyPluginArgs
	if errs := strictjson.Decode(entry.Args.Raw, &args, at.Child("args")); len(errs) > 0 {
		t.found.fail(errs...)
		return
	}
	if len(t.strategy.Resources) > 0 || t.strategy.RequestedToCapacityRatio != nil {
		t.found.forbidden(at, "%s is now NodeResourcesFit's scoringStrategy, which the spec also configures; move these arguments to that scoringStrategy", entry.Name)
		return
	}
	strategy := configv1.ScoringStrategy{Type: t.chosen(), Resources: args.Resources}
	if len(args.Shape) > 0 {
		strategy.RequestedToCapacityRatio = &configv1.RequestedToCapacityRatioParam{Shape: args.Shape}
	}
	if errs := checkOldArgs(strategy, at.Child("args")); len(errs) > 0 {
		t.found.fail(errs...)
		return
	}
	t.strategy, t.changed = strategy, true
	t.found.rewrote(at.Child("name"), "moved to NodeResourcesFit's scoringStrategy",
		"Kubernetes removed %s, so its arguments go to NodeResourcesFit; move them to NodeResourcesFit's scoringStrategy", entry.Name)
}

// checkOldArgs validates a strategy as upstream will, but reports at the paths that the old arguments have.
func checkOldArgs(strategy configv1.ScoringStrategy, at *field.Path) field.ErrorList {
	var args config.NodeResourcesFitArgs
	versioned := &configv1.NodeResourcesFitArgs{ScoringStrategy: strategy.DeepCopy()}
	scheme.Scheme.Default(versioned)
	if err := scheme.Scheme.Convert(versioned, &args, nil); err != nil {
		return fieldErrors(err, at)
	}
	errs := fieldErrors(configvalidation.ValidateNodeResourcesFitArgs(at, &args), at)
	for _, err := range errs {
		err.Field = strings.NewReplacer(".scoringStrategy", "", ".requestedToCapacityRatio.shape", ".shape", ".requestedToCapacityRatio", ".shape").Replace(err.Field)
	}
	return errs
}
