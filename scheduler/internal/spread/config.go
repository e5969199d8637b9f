package spread

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// Setting is the pluginConfig entry that carries a profile's default constraints.
const Setting setting.Entry[Args] = "PlimsollSpreadDefaults"

// Args are the arguments of Setting. The zero value turns default spreading off.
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
	return append(entries, Setting.Render(a))
}

// profile is one scheduler profile's defaults, ready to be applied.
type profile struct {
	Args
	rules  []rule
	scorer *scorer
}

// newProfile checks a profile's defaults again, since a configuration file may be written by hand. It returns nil if there are none.
func newProfile(p *config.KubeSchedulerProfile) (*profile, error) {
	args, err := Setting.Read(p)
	if err != nil || !args.spreads() {
		return nil, err
	}
	at := field.NewPath("pluginConfig").Key(string(Setting)).Child("args", "defaultConstraints")
	if errs := Validate(args.DefaultConstraints, at); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if !slices.ContainsFunc(p.PluginConfig, turnsUpstreamDefaultsOff) {
		return nil, fmt.Errorf("pluginConfig %s replaces PodTopologySpread's own defaults; "+
			"enable PodTopologySpread with defaultingType: List and no defaultConstraints", Setting)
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
