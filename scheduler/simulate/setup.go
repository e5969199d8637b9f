package simulate

import (
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// setup is what sets one scheduler apart.
type setup struct {
	// config has one profile.
	config *config.KubeSchedulerConfiguration
	// label names the scheduler in notes.
	label string

	// loadSources has the plugins that read load metrics. Without any, feed is nil.
	loadSources     map[string]load.Source
	feed            *loadFeed
	readsPodMetrics bool
	// replaced are the pods that the scheduler sees only while it starts.
	replaced []replacedPod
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
	return []setup{own, {config: defaults, label: defaults.Profiles[0].SchedulerName}}, nil
}

func (p *plan) profileSetup(resolved *profile.Resolved, label, role string) setup {
	s := setup{config: resolved.Effective.DeepCopy(), label: label, loadSources: resolved.LoadSources(), readsPodMetrics: resolved.UsesPodMetrics()}

	// The scheduler takes from its extenders which resources not to count. It is
	// given nothing else of them, and so cannot call one.
	extenders := s.config.Extenders
	for i, e := range extenders {
		extenders[i] = config.Extender{ManagedResources: e.ManagedResources}
	}
	if len(extenders) > 0 {
		p.notes.addf(NoteExtenders, "No extender was called, and %s has %d: the running scheduler "+
			"may refuse or prefer other nodes.", role, len(extenders))
	}

	if len(s.loadSources) == 0 {
		return s
	}
	first := *p.load.measured
	if s.readsPodMetrics {
		s.replaced, first.pods = p.replaced, withRenamed(first.pods, p.replaced)
	} else {
		first.samples = p.load.remaining
	}
	s.feed = newLoadFeed(&first)
	if p.repack != nil && !s.readsPodMetrics && len(first.samples) > 0 {
		p.notes.addf(NoteLoad, "%s counted each pod at what its spec declares, as it does when all are restarted at once. "+
			"Pods that are replaced slowly are measured in between, and may then land differently.", label)
	}
	for _, source := range s.loadSources {
		if _, isMetricsAPI := source.(load.MetricsAPI); len(first.samples) > 0 && !isMetricsAPI {
			p.notes.addf(NoteLoad, "The load is from metrics.k8s.io, not from the source that %s names, which was not called.", role)
		}
	}
	return s
}
