// Package plan decides what should run for a stored SchedulerProfile, for the reconciler and the webhook alike.
package plan

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/clusterversion"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Planner makes plans for one installation on one cluster.
type Planner struct {
	Install *objects.Installation
	Cluster clusterversion.Info
	// Registry has the binary's plugins.
	Registry *profile.Registry
}

// Plan is what should run for one generation of a profile.
type Plan struct {
	Cluster clusterversion.Info
	// Account is the UID of the schedulers' service account. It is empty if there is none.
	Account types.UID
	// Errs are the errors in the profile's spec.
	Errs field.ErrorList
	// Spec is the profile's spec or, while that has errors, the last valid one.
	Spec *v1alpha1.SchedulerProfileSpec
	// Resolved is nil if Spec is, or if this binary no longer accepts it.
	Resolved *profile.Resolved
	// Objects is nil if whatever runs is to be left alone.
	Objects *objects.Set
}

// Plan falls back on the last valid spec if the profile's own has errors. undecodable are the errors of Decode.
func (planner Planner) Plan(sp *v1alpha1.SchedulerProfile, undecodable field.ErrorList, account types.UID) *Plan {
	p := &Plan{Cluster: planner.Cluster, Account: account, Spec: &sp.Spec, Errs: undecodable}
	if len(p.Errs) == 0 {
		p.Resolved, p.Errs = planner.Resolve(sp.Name, p.Spec)
	}
	if len(p.Errs) > 0 {
		p.Spec, p.Resolved = sp.Status.LastValidSpec, nil
		if p.Spec != nil {
			// A scheduler that kept a gate whose API has gone could never start again.
			if resolved, errs := planner.Resolve(sp.Name, profile.WithoutGatedPlugins(p.Spec)); len(errs) == 0 {
				p.Resolved = resolved
			}
		}
	}
	if p.Resolved != nil && p.Cluster.Supported() {
		p.Objects = planner.Install.ForProfile(sp, &p.Spec.Deployment, p.Resolved, account)
	}
	return p
}

// Resolve validates a spec.
func (planner Planner) Resolve(name string, spec *v1alpha1.SchedulerProfileSpec) (*profile.Resolved, field.ErrorList) {
	return profile.Resolve(name, spec, profile.Options{Namespace: planner.Install.Namespace, Registry: planner.Registry})
}
