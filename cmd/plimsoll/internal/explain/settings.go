package explain

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// settingRows names what decides where pods land besides the plugins and their weights.
func settingRows(spec *v1alpha1.SchedulerProfileSpec) [][]printer.Text {
	if spec == nil {
		return nil
	}
	spec, _, _ = profile.Translate(spec) // A removed plugin's name can set the strategy.
	var rows [][]printer.Text
	add := func(label, format string, args ...any) {
		rows = append(rows, []printer.Text{printer.Plain.Of("  " + label), printer.Plain.Of(fmt.Sprintf(format, args...))})
	}
	for _, entry := range spec.PluginConfig {
		if names := argumentNames(entry.Args.Raw); names != "" {
			add("Arguments", "%s: %s", entry.Name, names)
		}
	}
	if spread := spec.TopologySpread; spread != nil {
		if len(spread.DefaultConstraints) == 0 {
			add("Spread defaults", "none")
		}
		for _, c := range spread.DefaultConstraints {
			add("Spread default", "%s, maxSkew %d, %s", c.TopologyKey, c.MaxSkew, c.WhenUnsatisfiable)
		}
		if spread.AppliesAtAdmission() {
			add("Spread defaults", "written on pods at admission")
		}
	}
	if percentage := spec.PercentageOfNodesToScore; ptr.Deref(percentage, 0) > 0 {
		add("Nodes to score", "%d%%", min(*percentage, 100))
	} else if percentage != nil {
		add("Nodes to score", "a sample that depends on the cluster's size")
	}
	if rebalancing := spec.Rebalancing; rebalancing != nil {
		goals := "every goal that the plugins support"
		if len(rebalancing.Goals) > 0 {
			goals = strings.Trim(fmt.Sprint(rebalancing.Goals), "[]")
		}
		if rebalancing.DryRun {
			goals += ", as a dry run"
		}
		add("Rebalancing", "%s", goals)
	}
	for _, extender := range spec.Extenders {
		if extender.PrioritizeVerb != "" {
			add("Extender", "%s, which scores with weight %d", extender.URLPrefix, extender.Weight)
		} else {
			add("Extender", "%s", extender.URLPrefix)
		}
	}
	return rows
}

// argumentNames gives no values other than scoring strategies: an added plugin's may be secret.
func argumentNames(raw []byte) string {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(raw, &args) // The profile is valid, so they are a map or absent.
	delete(args, "apiVersion")
	delete(args, "kind")
	names := slices.Sorted(maps.Keys(args))
	var strategy configv1.ScoringStrategy
	if json.Unmarshal(args["scoringStrategy"], &strategy) == nil && strategy.Type != "" {
		names[slices.Index(names, "scoringStrategy")] += " " + string(strategy.Type)
	}
	if strategies := resourceStrategies(args["resources"]); strategies != "" {
		names[slices.Index(names, "resources")] += " (" + strategies + ")"
	}
	return strings.Join(names, ", ")
}

// resourceStrategies describes an argument of the form {NAME: {type: MostAllocated}}. It returns "" for any other form.
func resourceStrategies(raw []byte) string {
	var resources map[string]configv1.ScoringStrategy
	if json.Unmarshal(raw, &resources) != nil {
		return ""
	}
	var described []string
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		strategy := resources[name].Type
		if strategy != configv1.MostAllocated && strategy != configv1.LeastAllocated {
			return ""
		}
		described = append(described, name+" "+string(strategy))
	}
	return strings.Join(described, ", ")
}
