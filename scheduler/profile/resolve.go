// Package profile turns a SchedulerProfile's spec into a validated scheduler
// configuration, its plugin order and its warnings. It needs no cluster.
package profile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
)

// DefaultNamespace is where the operator and its schedulers are installed by default.
const DefaultNamespace = "plimsoll-system"

// Registry has the plugins that a binary adds to kube-scheduler's. Its WithCustom method adds one more.
// Give the same Registry to the operator, the scheduler and the commands, so that they agree on which profiles are valid.
type Registry = plugin.Registry

// BuiltInRegistry returns Plimsoll's own plugins. A nil *Registry in any options means this one.
func BuiltInRegistry() *Registry {
	return plugins.BuiltIn
}

// Options describe the installation that a profile is resolved for.
type Options struct {
	// Namespace holds the scheduler's Lease. Empty means DefaultNamespace.
	Namespace string
	// Registry has the binary's plugins. Nil means BuiltInRegistry.
	Registry *Registry
}

// resolver is the state of one call of Resolve.
type resolver struct {
	*Resolved
	findings
	name, namespace string
	catalog         *Catalog
	// unusable plugins cannot be built with this spec's arguments.
	unusable sets.Set[string]
}

// Resolve validates a profile for the Kubernetes version and the feature gates of this process.
// It returns every error it can find, each with its path in the profile as written.
// It does not change spec, reaches no network and leaves nothing running.
//
// Each phase is in the file of its name.
func Resolve(name string, spec *v1alpha1.SchedulerProfileSpec, opts Options) (*Resolved, field.ErrorList) {
	r, failure := newResolver(name, spec, opts)
	if failure != nil {
		return nil, field.ErrorList{failure}
	}

	// 1. Translate the names of the plugins that Kubernetes has removed.
	d := &draft{SchedulerProfileSpec: *translate(spec, &r.findings)}

	// 2. Validate each field, and leave out what is invalid, so that one mistake does not hide the next.
	r.validate(d)

	// 3. Choose defaults for what the spec does not mention.
	r.applyDefaults(d)

	// 4. Render the KubeSchedulerConfiguration.
	doc := render(r.name, r.namespace, d)

	// 5. Build the real framework from it, and read the plugin order.
	if err := r.build(doc); err != nil {
		return nil, append(r.errors, r.explainBuildError(err))
	}

	// 6. Check that the plugins, in that order, do what the spec says.
	if r.check(); len(r.errors) > 0 {
		return nil, r.errors
	}

	r.Warnings, r.Secrets = r.warnings, r.secrets()
	r.Revision = Revision(r.KubeVersion, r.FeatureGates, r.Config)
	return r.Resolved, nil
}

func newResolver(name string, spec *v1alpha1.SchedulerProfileSpec, opts Options) (*resolver, *field.Error) {
	if err := validateSize(spec); err != nil {
		return nil, err
	}
	registry := cmp.Or(opts.Registry, BuiltInRegistry())
	catalog, err := NewCatalog(registry)
	if err != nil {
		return nil, field.InternalError(specPath, err)
	}
	resolved := &Resolved{
		KubeVersion: kubeversion.Current().String(), FeatureGates: featuregates.Current(),
		spec: spec.DeepCopy(), explicit: spec.DeepCopy(), builtIn: map[string]*plugin.Config{}, registry: registry,
	}
	return &resolver{Resolved: resolved, name: name, namespace: cmp.Or(opts.Namespace, DefaultNamespace), catalog: catalog, unusable: sets.New[string]()}, nil
}

// Resolve is the function Resolve for a whole SchedulerProfile.
func (o Options) Resolve(p *v1alpha1.SchedulerProfile) (*Resolved, field.ErrorList) {
	return Resolve(p.Name, &p.Spec, o)
}

// ObjectName returns the name of a profile's Deployment and Lease.
func ObjectName(profile string) string {
	return "scheduler-" + profile
}

// Revision identifies a configuration file, as run with a Kubernetes version and the gates that differ from its defaults.
func Revision(kubeVersion string, gates map[string]bool, config []byte) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s%s\n%s", kubeVersion, featuregates.Gates(gates), config))
	return hex.EncodeToString(sum[:4])
}
