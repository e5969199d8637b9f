package importer

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/strictjson"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// dropNulls removes the keys that have no value, at any depth of maps. They mean the same as absent keys.
func dropNulls(args profile.RawArgs) {
	for name, raw := range args {
		var inner profile.RawArgs
		if string(raw) == "null" {
			delete(args, name)
		} else if json.Unmarshal(raw, &inner) == nil {
			dropNulls(inner)
			args.Set(name, inner)
		}
	}
}

// encode is for this package's own values, all of which have a JSON form.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

func (c *conversion) indexOfConfig(pluginName string) int {
	return slices.IndexFunc(c.spec.PluginConfig, func(entry v1alpha1.PluginConfig) bool { return entry.Name == pluginName })
}

// arguments returns a copy of a plugin's arguments, empty if it has none.
func (c *conversion) arguments(pluginName string) profile.RawArgs {
	args := profile.RawArgs{}
	if i := c.indexOfConfig(pluginName); i >= 0 && hasValue(c.spec.PluginConfig[i].Args.Raw) {
		if raw := c.spec.PluginConfig[i].Args.Raw; json.Unmarshal(raw, &args) != nil {
			c.fail(c.configOrigin(pluginName, ".args"), `must be a map; write each argument as "key: value"`)
		}
	}
	return args
}

// setArguments replaces a plugin's arguments. With none, it removes the entry.
func (c *conversion) setArguments(pluginName string, args profile.RawArgs) {
	i := c.indexOfConfig(pluginName)
	if i < 0 {
		i, c.spec.PluginConfig = len(c.spec.PluginConfig), append(c.spec.PluginConfig, v1alpha1.PluginConfig{Name: pluginName})
	}
	c.spec.PluginConfig[i].Args.Raw = encode(args)
	if len(args) == 0 {
		c.spec.PluginConfig = slices.Delete(c.spec.PluginConfig, i, i+1)
	}
}

// moveToArgument makes the top-level setting at path a plugin's argument, unless the plugin has that already.
func (c *conversion) moveToArgument(path, pluginName, name string, value any) {
	args := c.arguments(pluginName)
	if args[name] != nil {
		c.note(path, "dropped; %s already has the argument %s, which is kept", pluginName, name)
		return
	}
	args.Set(name, value)
	c.setArguments(pluginName, args)
	c.note(path, "translated to %s's argument %s: %s", pluginName, name, args[name])
}

func (c *conversion) convertArguments() {
	inTree := plugins.NewInTreeRegistry()
	c.dropConfigs(func(entry v1alpha1.PluginConfig) string {
		if inTree[entry.Name] == nil || scheme.Scheme.Recognizes(configv1.SchemeGroupVersion.WithKind(entry.Name+"Args")) {
			return ""
		}
		return entry.Name + " takes no arguments, so this entry did nothing"
	})

	seen := map[string]bool{}
	for _, entry := range slices.Clone(c.spec.PluginConfig) {
		if seen[entry.Name] {
			c.fail(c.configOrigin(entry.Name, ".name"), "%q is configured twice; merge the entries", entry.Name)
			return
		}
		seen[entry.Name] = true
		args := c.arguments(entry.Name)
		dropNulls(args)
		if kind := args.Text("kind"); kind == entry.Name+"Args" || kind == "" && strings.HasPrefix(args.Text("apiVersion"), configGroup) {
			delete(args, "kind")
			delete(args, "apiVersion")
			c.note(c.at("pluginConfig"), "the apiVersion and kind of arguments are dropped; a plugin's name implies them")
		}
		if d := c.registry.Lookup(entry.Name); d != nil && d.ImportArgs != nil {
			d.ImportArgs(args, argsImporter{c, c.configOrigin(entry.Name, ".args.")})
		}
		c.setArguments(entry.Name, args)
	}
	c.convertSpreadDefaults()
	c.spec.Tuning.FastPath = c.convertToggle(profile.FastPathEntry, "fastPath")
	c.spec.Tuning.RecordPlacements = c.convertToggle(profile.RecordPlacementsEntry, "recordPlacements")
	if c.decodeArguments(profile.RebalancingEntry, &c.spec.Rebalancing) {
		c.setArguments(profile.RebalancingEntry, nil)
		c.note(c.configOrigin(profile.RebalancingEntry, ".args"), "moved to spec.rebalancing")
	}
}

// argsImporter implements plugin.Importer for one pluginConfig entry.
type argsImporter struct {
	conversion *conversion
	// prefix is the path of the entry's arguments in the original, with a final dot.
	prefix string
}

func (i argsImporter) Note(path, format string, args ...any) {
	i.conversion.note(i.prefix+path, format, args...)
}

func (i argsImporter) NoteAddress(path, address string) {
	i.conversion.noteAddress(i.prefix+path, address)
}

func (i argsImporter) NewSecret(path, purpose, key, content string) *v1alpha1.SecretKeyReference {
	return i.conversion.newSecret(i.prefix+path, purpose, key, content)
}

// convertToggle reads an entry by which a configuration that Plimsoll rendered turns a feature on or off.
func (c *conversion) convertToggle(entry, field string) (enabled *bool) {
	var args profile.ToggleArgs
	if c.decodeArguments(entry, &args) {
		c.setArguments(entry, nil)
		c.note(c.configOrigin(entry, ".args"), "moved to spec.tuning.%s", field)
	}
	return args.Enabled
}

// convertSpreadDefaults moves a list of default constraints to spec.topologySpread, unless a soft one would be scored differently there.
func (c *conversion) convertSpreadDefaults() {
	var upstream configv1.PodTopologySpreadArgs
	if !c.decodeArguments(names.PodTopologySpread, &upstream) {
		return
	}
	// Up to v1beta1, listing constraints was enough.
	isList := upstream.DefaultingType == configv1.ListDefaulting || upstream.DefaultingType == "" && c.format <= formatV1beta1 && len(upstream.DefaultConstraints) > 0
	if !isList {
		return
	}
	defaults, change := profile.SpreadArgs{DefaultConstraints: upstream.DefaultConstraints, UpstreamScoring: true}, ""
	c.spreadFrom = names.PodTopologySpread
	switch {
	case slices.ContainsFunc(defaults.DefaultConstraints, func(c corev1.TopologySpreadConstraint) bool { return len(c.MatchLabelKeys) > 0 }):
		change = "; the default constraints now apply to the pods of Jobs too; matchLabelKeys had no effect before, and takes effect now"
	case len(defaults.DefaultConstraints) > 0:
		change = "; the default constraints now apply to the pods of Jobs too"
	case c.indexOfConfig(profile.SpreadEntry) >= 0:
		// This is how a configuration that Plimsoll rendered carries them.
		c.spreadFrom, defaults = profile.SpreadEntry, profile.SpreadArgs{}
		c.decodeArguments(profile.SpreadEntry, &defaults)
		c.setArguments(profile.SpreadEntry, nil)
	default:
		change = "; the empty list turns off the default constraints"
	}

	at, args := c.configOrigin(c.spreadFrom, ".args"), profile.RawArgs{}
	isSoft := func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.ScheduleAnyway }
	switch {
	case defaults.KeepReplicasApart:
		c.keepsReplicasApart = true
		c.note(at, "dropped; keeping replicas apart is the default of a profile that packs")
	case defaults.UpstreamScoring && slices.ContainsFunc(defaults.DefaultConstraints, isSoft):
		args.Set("defaultingType", configv1.ListDefaulting)
		args.Set("defaultConstraints", defaults.DefaultConstraints)
		c.note(at, "kept with defaultingType: List, where other scorers can outweigh a soft constraint; move the list to spec.topologySpread to hold each maxSkew%s", change)
	default:
		c.spec.TopologySpread = &v1alpha1.TopologySpread{DefaultConstraints: append([]corev1.TopologySpreadConstraint{}, defaults.DefaultConstraints...)}
		c.note(at, "moved to spec.topologySpread%s", change)
	}
	c.setArguments(names.PodTopologySpread, args)
}

// decodeArguments reports whether the plugin has arguments, and they were decoded without errors.
func (c *conversion) decodeArguments(pluginName string, into any) bool {
	i := c.indexOfConfig(pluginName)
	if i < 0 {
		return false
	}
	errs := strictjson.Decode(c.spec.PluginConfig[i].Args.Raw, into, field.NewPath("spec", "pluginConfig").Index(i).Child("args"))
	c.failAll(errs)
	return len(errs) == 0
}
