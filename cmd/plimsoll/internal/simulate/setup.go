package simulate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// setup is what sets one scheduler apart.
type setup struct {
	// config has one profile.
	config   *config.KubeSchedulerConfiguration
	registry *profile.Registry
	// label names the scheduler in notes.
	label string

	// isBaseline is true for the scheduler that the profile is compared with. The default scheduler never rebalances.
	isBaseline, rebalances bool

	// loadPlugins name the plugins that read load metrics.
	loadPlugins     []string
	readsPodMetrics bool
}

func (s setup) name() string { return s.config.Profiles[0].SchedulerName }

// setups returns the profile's scheduler, and the one to compare it with.
func (p *plan) setups(in *Input) ([]setup, error) {
	if !in.Profile.UsesLoadMetrics() {
		p.noteUnusableLoad()
	}
	own := p.profileSetup(in.Profile, in.schedulerName(), "the profile")
	var err error
	other := setup{registry: own.registry, label: corev1.DefaultSchedulerName}
	if in.Baseline != nil {
		other = p.profileSetup(in.Baseline, in.Baseline.Effective.Profiles[0].SchedulerName+" (baseline)", "the baseline")
	} else {
		other.config, err = latest.Default()
	}
	other.isBaseline = true
	return []setup{own, other}, err
}

func (p *plan) profileSetup(resolved *profile.Resolved, label, role string) setup {
	if spec := resolved.Spec().DeepCopy(); p.repack != nil && spec.Rebalancing == nil {
		spec.Rebalancing = &v1alpha1.Rebalancing{}
		if rebalancing, errs := profile.Resolve(resolved.Effective.Profiles[0].SchedulerName, spec, profile.Options{Registry: resolved.Registry()}); len(errs) > 0 {
			p.notes.addf(NoteRebalancing, "No pod was moved, because %s cannot rebalance: %s.", role, errs[0].Detail)
		} else {
			resolved = rebalancing
			p.notes.addf(NoteRebalancing, `There is no spec.rebalancing in %s, so it would move no pod. The estimate is for "rebalancing: {}".`, role)
		}
	}
	sources := resolved.LoadSources()
	s := setup{
		config: resolved.Effective, registry: resolved.Registry(), label: label, rebalances: p.repack != nil,
		loadPlugins: slices.Sorted(maps.Keys(sources)), readsPodMetrics: resolved.UsesPodMetrics(),
	}
	if n := len(s.config.Extenders); n > 0 {
		p.notes.addf(NoteExtenders, "No extender was called, and %s has %d: the running scheduler may refuse or prefer other nodes.", role, n)
	}
	for _, source := range sources {
		if len(p.load.Remaining) > 0 && !dryrun.IsMetricsAPI(source) {
			p.notes.addf(NoteLoad, "The load is from metrics.k8s.io, not from the source that %s names, which was not called.", role)
		}
	}
	return s
}
