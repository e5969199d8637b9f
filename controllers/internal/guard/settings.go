package guard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
)

// Mode says when the binding guard runs.
type Mode string

// The modes of the binding guard.
const (
	// Auto runs the guard while any profile exists.
	Auto   Mode = "Auto"
	Always Mode = "Always"
	Never  Mode = "Never"
)

// Validate refuses a mode that does not exist.
func (m Mode) Validate() error {
	if !slices.Contains([]Mode{Auto, Always, Never}, m) {
		return fmt.Errorf("no mode %q; use %s, %s or %s", m, Auto, Always, Never)
	}
	return nil
}

// Settings configure the binding guard's pods. They have the fields of a profile's spec.deployment, and a few more.
type Settings struct {
	v1alpha1.Deployment `json:",inline"`

	HostNetwork bool            `json:"hostNetwork"`
	Ports       Ports           `json:"ports"`
	ExtraArgs   []string        `json:"extraArgs"`
	ExtraEnv    []corev1.EnvVar `json:"extraEnv"`
}

// Ports are those that the guard's pods listen on.
type Ports struct {
	Webhook int32 `json:"webhook"`
	Metrics int32 `json:"metrics"`
	Health  int32 `json:"health"`
}

// Options are an installation's choices for the guard.
type Options struct {
	Mode     Mode
	Settings Settings
	// ExternalCert leaves the certificate to another issuer.
	ExternalCert bool
}

// ParseSettings reads and validates YAML or JSON. Empty text gives the defaults.
func ParseSettings(text string) (Settings, error) {
	defaults := Settings{Ports: Ports{Webhook: 9443, Metrics: 8443, Health: 8081}}
	return schedulerpod.Parse(text, defaults, "bindingGuard", `{"hostNetwork": true}`, (*Settings).validate)
}

func (s *Settings) validate(at *field.Path) field.ErrorList {
	errs := schedulerpod.Validate(&s.Deployment, at)
	if replicas := ptr.Deref(s.Replicas, 1); replicas < 1 {
		errs = append(errs, field.Invalid(at.Child("replicas"), replicas, "use 1 or more; to turn the guard off, set its mode to Never"))
	}
	names, ports := []string{"webhook", "metrics", "health"}, []int32{s.Ports.Webhook, s.Ports.Metrics, s.Ports.Health}
	for i, port := range ports {
		for _, problem := range validation.IsValidPortNum(int(port)) {
			errs = append(errs, field.Invalid(at.Child("ports", names[i]), port, problem))
		}
		if first := slices.Index(ports, port); first < i {
			errs = append(errs, field.Invalid(at.Child("ports", names[i]), port, "this is the "+names[first]+" port too; choose another"))
		}
	}
	return errs
}

// withDefaults lets the guard run where schedulers do, and under the same policies.
// Its own node selector replaces theirs, because both together may select no node.
func (s *Settings) withDefaults(defaults schedulerpod.Defaults) *v1alpha1.Deployment {
	if len(s.NodeSelector) > 0 {
		defaults.NodeSelector = nil
	}
	return defaults.Apply(&s.Deployment)
}
