// Package setting carries Plimsoll's own settings in a KubeSchedulerConfiguration, which has no fields for them.
//
// Each setting is a pluginConfig entry that no plugin reads, so the plugin order stays upstream's.
// Without its entry a feature has its default, so a new feature changes no profile's revision.
package setting

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"sigs.k8s.io/yaml"
)

// Entry is the name of a setting whose arguments are a T. The name must start with "Plimsoll".
type Entry[T any] string

// Toggle is the arguments of a setting that turns a feature on or off.
type Toggle struct {
	// Enabled is absent for the feature's default.
	Enabled *bool `json:"enabled,omitempty"`
}

// FastPath is the entry for spec.tuning.fastPath. It turns off both the fast path and the trimming of cached objects.
const FastPath Entry[Toggle] = "PlimsollFastPath"

// IsEntry reports whether a pluginConfig entry with this name is a setting.
func IsEntry(name string) bool {
	return strings.HasPrefix(name, "Plimsoll")
}

// Render returns the entry with the given arguments, which must have a JSON form.
func (e Entry[T]) Render(args T) configv1.PluginConfig {
	raw, _ := json.Marshal(args)
	return configv1.PluginConfig{Name: string(e), Args: runtime.RawExtension{Raw: raw}}
}

// Read returns the entry's arguments, or the zero T if the profile lacks the entry.
// It decodes strictly, because a configuration file may be written by hand.
func (e Entry[T]) Read(profile *config.KubeSchedulerProfile) (args T, err error) {
	for _, entry := range profile.PluginConfig {
		if entry.Name != string(e) {
			continue
		}
		encoded, ok := entry.Args.(*runtime.Unknown)
		if !ok {
			return args, fmt.Errorf("pluginConfig %s has no args; add them, or remove the entry", e)
		}
		if err := yaml.UnmarshalStrict(encoded.Raw, &args); err != nil {
			return args, fmt.Errorf("pluginConfig %s: %w", e, err)
		}
	}
	return args, nil
}
