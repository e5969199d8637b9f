package controllers

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/internal/strictjson"
)

// GuardMode says when the binding guard runs.
type GuardMode string

// The modes of the binding guard.
const (
	// GuardAuto runs the guard while any profile exists.
	GuardAuto   GuardMode = "Auto"
	GuardAlways GuardMode = "Always"
	GuardNever  GuardMode = "Never"
)

// Validate refuses a mode that does not exist.
func (m GuardMode) Validate() error {
	if !slices.Contains([]GuardMode{GuardAuto, GuardAlways, GuardNever}, m) {
		return fmt.Errorf("no mode %q; use %s, %s or %s", m, GuardAuto, GuardAlways, GuardNever)
	}
	return nil
}

// GuardSettings configure the binding guard's pods. They have the fields of a profile's spec.deployment, and a few more.
type GuardSettings struct {
	v1alpha1.Deployment `json:",inline"`

	HostNetwork bool            `json:"hostNetwork"`
	Ports       GuardPorts      `json:"ports"`
	ExtraArgs   []string        `json:"extraArgs"`
	ExtraEnv    []corev1.EnvVar `json:"extraEnv"`
}

// GuardPorts are those that the guard's pods listen on.
type GuardPorts struct {
	Webhook int32 `json:"webhook"`
	Metrics int32 `json:"metrics"`
	Health  int32 `json:"health"`
}

// guardOptions are an installation's choices for the guard.
type guardOptions struct {
	mode     GuardMode
	settings GuardSettings
	// externalCert leaves the certificate to another issuer.
	externalCert bool
}

// ParseGuardSettings reads and validates YAML or JSON. Empty text gives the defaults.
func ParseGuardSettings(text string) (GuardSettings, error) {
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return GuardSettings{}, fmt.Errorf(`%w; write YAML or JSON, such as {"hostNetwork": true}`, err)
	}
	settings, at := GuardSettings{Ports: GuardPorts{Webhook: 9443, Metrics: 8443, Health: 8081}}, field.NewPath("bindingGuard")
	undecoded := strictjson.Decode(encoded, &settings, at)
	return settings, strictjson.Merge(undecoded, settings.validate(at)).ToAggregate()
}

func (s *GuardSettings) validate(at *field.Path) field.ErrorList {
	errs := schedulerpod.Validate(&s.Deployment, at)
	if replicas := ptr.Deref(s.Replicas, defaultReplicas); replicas < 1 {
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
func (s *GuardSettings) withDefaults(defaults schedulerpod.Defaults) *v1alpha1.Deployment {
	if len(s.NodeSelector) > 0 {
		defaults.NodeSelector = nil
	}
	return defaults.Apply(&s.Deployment)
}
