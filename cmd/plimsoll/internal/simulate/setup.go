package simulate

import (
	"maps"
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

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
	if in.Baseline != nil {
		return []setup{own, p.profileSetup(in.Baseline, in.Baseline.Effective.Profiles[0].SchedulerName+" (baseline)", "the baseline")}, nil
	}
	defaults, err := latest.Default()
	if err != nil {
		return nil, err
	}
	return []setup{own, {config: defaults, registry: own.registry, label: defaults.Profiles[0].SchedulerName}}, nil
}

func (p *plan) profileSetup(resolved *profile.Resolved, label, role string) setup {
	sources := resolved.LoadSources()
	s := setup{config: resolved.Effective, registry: resolved.Registry(), label: label, loadPlugins: slices.Sorted(maps.Keys(sources)), readsPodMetrics: resolved.UsesPodMetrics()}
	if n := len(s.config.Extenders); n > 0 {
		p.notes.addf(NoteExtenders, "No extender was called, and %s has %d: the running scheduler may refuse or prefer other nodes.", role, n)
	}
	if len(sources) == 0 || len(p.load.Remaining) == 0 {
		return s
	}
	if p.repack != nil && !s.readsPodMetrics {
		p.notes.addf(NoteLoad, "%s counted each pod at what its spec declares, as it does when all are restarted at once. "+
			"Pods that are replaced slowly are measured in between, and may then land differently.", label)
	}
	for _, source := range sources {
		if !dryrun.IsMetricsAPI(source) {
			p.notes.addf(NoteLoad, "The load is from metrics.k8s.io, not from the source that %s names, which was not called.", role)
		}
	}
	return s
}
