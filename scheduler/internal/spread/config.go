package spread

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"sigs.k8s.io/yaml"
)

// ConfigName names the pluginConfig entry that carries a profile's default
// constraints. No plugin has this name, so the plugin order stays upstream's.
const ConfigName = "PlimsollSpreadDefaults"

// Args are the arguments of the ConfigName entry. The zero value turns default spreading off.
type Args struct {
	DefaultConstraints []corev1.TopologySpreadConstraint `json:"defaultConstraints,omitempty"`
	// UpstreamScoring leaves the soft DefaultConstraints to PodTopologySpread's score, which other scorers can outweigh.
	UpstreamScoring bool `json:"upstreamScoring,omitempty"`
	// KeepReplicasApart is the default of a profile that packs: see replicas.go. It is for pods that get no DefaultConstraints.
	KeepReplicasApart bool `json:"keepReplicasApart,omitempty"`
}

func (a Args) spreads() bool {
	return len(a.DefaultConstraints) > 0 || a.KeepReplicasApart
}

// PluginConfig returns the pluginConfig entries that make these a profile's only defaults.
func (a Args) PluginConfig() []configv1.PluginConfig {
	entries := []configv1.PluginConfig{{
		Name: names.PodTopologySpread,
		Args: runtime.RawExtension{Raw: []byte(`{"defaultingType":"List"}`)},
	}}
	if !a.spreads() {
		return entries
	}
	raw, _ := json.Marshal(a) // Every field has a JSON form.
	return append(entries, configv1.PluginConfig{Name: ConfigName, Args: runtime.RawExtension{Raw: raw}})
}

// ArgsOf reads back what PluginConfig put in a profile.
func ArgsOf(p *config.KubeSchedulerProfile) (args Args, err error) {
	i := slices.IndexFunc(p.PluginConfig, func(c config.PluginConfig) bool { return c.Name == ConfigName })
	if i < 0 {
		return args, nil
	}
	encoded, ok := p.PluginConfig[i].Args.(*runtime.Unknown)
	if !ok {
		return args, fmt.Errorf("pluginConfig %s has no args; give it defaultConstraints, or remove it", ConfigName)
	}
	if err := yaml.UnmarshalStrict(encoded.Raw, &args); err != nil {
		return args, fmt.Errorf("pluginConfig %s: %w", ConfigName, err)
	}
	return args, nil
}

// profile is one scheduler profile's defaults, ready to be applied.
type profile struct {
	Args
	rules  []rule
	scorer *scorer
}

// newProfile checks a profile's defaults again, since a configuration file may be written by hand. It returns nil if there are none.
func newProfile(p *config.KubeSchedulerProfile) (*profile, error) {
	args, err := ArgsOf(p)
	if err != nil || !args.spreads() {
		return nil, err
	}
	at := field.NewPath("pluginConfig").Key(ConfigName).Child("args", "defaultConstraints")
	if errs := Validate(args.DefaultConstraints, at); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if !slices.ContainsFunc(p.PluginConfig, turnsUpstreamDefaultsOff) {
		return nil, errors.New("pluginConfig " + ConfigName + " replaces PodTopologySpread's own defaults; " +
			"enable PodTopologySpread with defaultingType: List and no defaultConstraints")
	}
	rules := make([]rule, len(args.DefaultConstraints))
	for i, c := range args.DefaultConstraints {
		// A drained zone would otherwise count as the emptiest, and every other zone as skewed.
		if isSoft(c) && !args.UpstreamScoring && c.NodeTaintsPolicy == nil {
			c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
		}
		if rules[i], err = newRule(c); err != nil {
			return nil, fmt.Errorf("%s: %w", at.Index(i), err)
		}
	}
	return &profile{Args: args, rules: rules}, nil
}

func turnsUpstreamDefaultsOff(c config.PluginConfig) bool {
	upstream, ok := c.Args.(*config.PodTopologySpreadArgs)
	return ok && upstream.DefaultingType == config.ListDefaulting && len(upstream.DefaultConstraints) == 0
}

func isSoft(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable == corev1.ScheduleAnyway
}
