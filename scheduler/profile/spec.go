package profile

import "plimsoll.dev/plimsoll/api/v1alpha1"

// Spec returns a copy of the spec as the user wrote it.
func (r *Resolved) Spec() *v1alpha1.SchedulerProfileSpec {
	return r.spec.DeepCopy()
}

// SpecWithKubernetesDefaults returns a copy of the spec that names Kubernetes' own default for each of r.Defaults.
func (r *Resolved) SpecWithKubernetesDefaults() *v1alpha1.SchedulerProfileSpec {
	return r.explicit.DeepCopy()
}
