// Package toggle turns a feature of Plimsoll's scheduler on or off from its KubeSchedulerConfiguration.
package toggle

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// Name names a pluginConfig entry that no plugin reads, so the plugin order stays upstream's.
// Without the entry a feature has its default, so a new feature changes no profile's revision.
type Name string

// Args are the arguments of such an entry.
type Args struct {
	// Enabled is absent for the feature's default.
	Enabled *bool `json:"enabled,omitempty"`
}

// Entry returns the entry that turns the feature on or off.
func (n Name) Entry(enabled bool) configv1.PluginConfig {
	return configv1.PluginConfig{Name: string(n), Args: runtime.RawExtension{Raw: fmt.Appendf(nil, `{"enabled":%t}`, enabled)}}
}

// Off returns the entry that turns the feature off.
func (n Name) Off() configv1.PluginConfig { return n.Entry(false) }

// IsOn reports whether the profile leaves the feature on.
func (n Name) IsOn(profile *config.KubeSchedulerProfile) (bool, error) {
	enabled, err := n.Enabled(profile)
	return err == nil && ptr.Deref(enabled, true), err
}

// Enabled returns what the profile's entry says, or nil if the profile leaves the feature at its default.
func (n Name) Enabled(profile *config.KubeSchedulerProfile) (*bool, error) {
	var args Args
	for _, entry := range profile.PluginConfig {
		if encoded, ok := entry.Args.(*runtime.Unknown); ok && entry.Name == string(n) {
			if err := yaml.UnmarshalStrict(encoded.Raw, &args); err != nil {
				return nil, fmt.Errorf("pluginConfig %s takes only enabled: true or false: %w", n, err)
			}
		}
	}
	return args.Enabled, nil
}
