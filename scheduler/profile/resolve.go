// Package profile turns a SchedulerProfile's spec into a validated scheduler
// configuration, its plugin order and its warnings. It needs no cluster.
package profile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/recorder"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// DefaultNamespace is where the operator and its schedulers are installed by default.
const DefaultNamespace = "plimsoll-system"

// Options describe the installation that a profile is resolved for.
type Options struct {
	// Namespace holds the scheduler's Lease. Empty means DefaultNamespace.
	Namespace string
	// Registry has the binary's plugins. Nil means BuiltInRegistry.
	Registry *Registry
}

// Resolved is a valid profile, ready to run.
type Resolved struct {
	// Config is the KubeSchedulerConfiguration, as YAML.
	Config []byte
	// Effective is Config as the scheduler reads it, with every default filled in.
	Effective *config.KubeSchedulerConfiguration
	// KubeVersion is the Kubernetes version that the scheduler behaves as.
	KubeVersion string
	// FeatureGates are the scheduler's gates that differ from KubeVersion's defaults.
	FeatureGates map[string]bool
	// Revision changes whenever Config, KubeVersion or FeatureGates does.
	Revision string
	// Plugins is the order in which the framework calls the plugins.
	Plugins v1alpha1.EffectivePlugins
	// Defaults are the settings that were chosen because the profile packs.
	Defaults []v1alpha1.Default
	// Warnings are those that follow from the spec alone.
	Warnings []v1alpha1.Warning
	// Secrets must be mounted for Config to work. They are sorted and unique.
	Secrets []v1alpha1.SecretKeyReference

	// spec is as the user wrote it, so that messages can point into it.
	spec *v1alpha1.SchedulerProfileSpec
	// explicit is spec with Kubernetes' defaults written out in place of Defaults.
	explicit *v1alpha1.SchedulerProfileSpec
	// spread is nil unless the spec lists the default constraints.
	spread *spreadDefaults
	// builtIn has the built-in plugins that the spec enables or configures, by name.
	builtIn  map[string]*plugin.Config
	registry *Registry
}

// Resolve validates a profile for the Kubernetes version and the feature gates of this process.
// It returns every error it can find, each with its path in the profile as written.
// It does not change spec, reaches no network and leaves nothing running.
func Resolve(name string, spec *v1alpha1.SchedulerProfileSpec, opts Options) (*Resolved, field.ErrorList) {
	plugins, err := newCatalog(opts.registry())
	if err != nil {
		return nil, field.ErrorList{field.InternalError(specPath, err)}
	}
	var found findings
	if checkSpecSize(spec, &found); len(found.errors) > 0 {
		return nil, found.errors
	}
	r := &Resolved{spec: spec.DeepCopy(), explicit: spec.DeepCopy(), registry: opts.registry(), KubeVersion: kubeversion.Current().String(), FeatureGates: featuregates.Current()}

	// Each step reports what is wrong with its part and passes on the rest, so
	// that one mistake does not hide the next.
	checkName(name, &found)
	checkDeployment(&spec.Deployment, &found)
	doc := newDocument(cmp.Or(name, "unnamed"), cmp.Or(opts.Namespace, DefaultNamespace))
	doc.setTuning(&spec.Tuning, &found)
	doc.setPercentage(ptr.Deref(spec.PercentageOfNodesToScore, 0), &found)
	doc.Extenders = r.resolveExtenders(&found)
	current := translate(spec, &found)
	r.probeCustom(plugins, &found)
	plugins.check(spec, &found)
	r.configureBuiltIn(plugins, &found)
	defaultGroupPreemption(&current.Plugins)
	doc.Profiles[0].Plugins = plugins.usable(current.Plugins)
	doc.Profiles[0].PluginConfig = r.resolveArgs(current.PluginConfig, plugins, &found)
	if !ptr.Deref(spec.Tuning.FastPath, true) {
		doc.Profiles[0].PluginConfig = append(doc.Profiles[0].PluginConfig, setting.FastPath.Render(setting.Toggle{Enabled: new(false)}))
	}
	if record := spec.Tuning.RecordPlacements; record != nil {
		doc.Profiles[0].PluginConfig = append(doc.Profiles[0].PluginConfig, recorder.Setting.Render(setting.Toggle{Enabled: record}))
	}

	// Only the framework can tell which plugins score, and so whether the profile packs.
	if err = r.build(doc); err == nil && r.defaultForPacking(current, doc) {
		err = r.build(doc)
	}
	if err != nil {
		return nil, append(found.errors, r.explainBuildError(err))
	}
	r.checkDependencies(&found)
	r.validateBuiltIn(&found)
	r.checkSpreadRuns(&found)
	if len(found.errors) > 0 {
		return nil, found.errors
	}

	r.warnOfDisabledFilters(plugins, &found)
	r.warnOfDisabledGangs(plugins, &found)
	r.warnOfLostWeights(plugins, &found)
	r.warnOfUnusedSettings(plugins, &found)
	r.warnOfHardSpread(&found)
	r.warnOfWeakPacking(&found)
	r.warnOfLoopbackAddresses(&found)
	for _, config := range r.runningBuiltIn() {
		found.warnings = append(found.warnings, config.Warnings...)
	}
	r.Warnings = found.warnings
	r.Revision = Revision(r.KubeVersion, r.FeatureGates, r.Config)
	r.completeSecrets()
	return r, nil
}

// Resolve is the function Resolve for a whole SchedulerProfile.
func (o Options) Resolve(p *v1alpha1.SchedulerProfile) (*Resolved, field.ErrorList) {
	return Resolve(p.Name, &p.Spec, o)
}

// completeSecrets adds the built-in plugins' Secrets to the extenders'.
func (r *Resolved) completeSecrets() {
	for _, config := range r.runningBuiltIn() {
		r.Secrets = append(r.Secrets, config.Secrets...)
	}
	slices.SortFunc(r.Secrets, func(a, b v1alpha1.SecretKeyReference) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	})
	r.Secrets = slices.Compact(r.Secrets)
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

func checkName(name string, found *findings) {
	at := field.NewPath("metadata", "name")
	switch {
	case name == "":
		found.fail(field.Required(at, "give the name that pods will use as their schedulerName"))
	case name == corev1.DefaultSchedulerName:
		found.invalid(at, name, "a scheduler with this name would compete with the cluster's own scheduler for every pod; choose another name")
	case len(name) > validation.LabelValueMaxLength:
		found.invalid(at, name, "the name is used as a label value; shorten it to %d characters or fewer", validation.LabelValueMaxLength)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		found.invalid(at, name, "use lower-case letters, digits, '-' and '.', with a letter or digit at each end")
	}
}
