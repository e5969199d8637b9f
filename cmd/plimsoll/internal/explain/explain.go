// Package explain shows a profile's plugin order, and how it differs from the default scheduler's.
package explain

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Explanation is explain's JSON output for one profile. Fields may be added, but never changed.
type Explanation struct {
	Name             string                    `json:"name"`
	KubeVersion      string                    `json:"kubeVersion"`
	FeatureGates     featuregates.Gates        `json:"featureGates,omitempty"`
	Revision         string                    `json:"revision"`
	EffectivePlugins v1alpha1.EffectivePlugins `json:"effectivePlugins"`
	Changes          []Change                  `json:"changes"`
	Defaults         []v1alpha1.Default        `json:"defaults"`
	Warnings         []v1alpha1.Warning        `json:"warnings"`
	// Nodes and Conditions are known only to a cluster.
	Nodes      *v1alpha1.NodeCounts `json:"nodes,omitempty"`
	Conditions []metav1.Condition   `json:"conditions,omitempty"`

	// Spec is nil if a cluster does not say which one runs.
	Spec *v1alpha1.SchedulerProfileSpec `json:"-"`
}

// FromResolved explains what a profile would run.
func FromResolved(p *v1alpha1.SchedulerProfile, r *profile.Resolved) (*Explanation, error) {
	return withChanges(&Explanation{
		Name: p.Name, KubeVersion: r.KubeVersion, FeatureGates: r.FeatureGates, Revision: r.Revision, EffectivePlugins: r.Plugins,
		Defaults: r.Defaults, Warnings: r.Warnings, Spec: &p.Spec,
	})
}

func withChanges(e *Explanation) (*Explanation, error) {
	defaults, errs := profile.Resolve("defaults", &v1alpha1.SchedulerProfileSpec{}, profile.Options{})
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	e.Changes = diffPlugins(&defaults.Plugins, &e.EffectivePlugins)
	// Neither is ever null in JSON.
	e.Defaults, e.Warnings = append([]v1alpha1.Default{}, e.Defaults...), append([]v1alpha1.Warning{}, e.Warnings...)
	return e, nil
}
