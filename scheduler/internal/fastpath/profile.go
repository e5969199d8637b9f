package fastpath

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// profile is what the fast path keeps for one scheduler profile. Scheduling cycles run one at a time.
type profile struct {
	// disabled is why every pod of the profile takes the upstream path, if so. Only metrics is set then.
	disabled reason
	metrics  *profileMetrics

	// indexed is a second framework with the profile's filter and score plugins.
	// Its PodTopologySpread and InterPodAffinity use the pod index.
	indexed framework.Framework
	filters []*filterPlugin
	scorers []*scorePlugin
	// bindsVolumes is true if VolumeBinding runs, and so watches claims and volumes.
	bindsVolumes bool

	nodes   *nodeTable
	results *columnCache[resultKey, *results]

	// These fields carry only their arrays from one cycle to the next. Collecting them as garbage would cost more than a cycle does.
	taintClasses, spreadClasses classes
	imageMatches, selected      matchingNodes
	shortfalls                  []int32
	rejected                    []verdict
	totals                      []int64
	named                       fwk.NodeScoreList
	ranking                     []fwk.NodePluginScores
	raw                         []fwk.PluginScore
}

type filterPlugin struct {
	fwk.FilterPlugin
	*traits
	calls   *callMetrics
	divided classes
}

type scorePlugin struct {
	fwk.ScorePlugin
	*traits
	calls   *callMetrics
	divided classes
	weight  int64

	// scores are those of the last ranking: by class if classes is set, and otherwise in the order of the feasible nodes.
	classes *classes
	scores  []int64
}

func newProfile(ctx context.Context, f framework.Framework, cfg *config.KubeSchedulerProfile, builtIn map[string]plugin.Instance, nodes *nodeTable) (*profile, error) {
	p := &profile{metrics: newProfileMetrics(cfg.SchedulerName)}
	listed := f.ListPlugins()
	unknown := slices.DeleteFunc(hook.PluginNames(f), func(name string) bool { return traitsOf(name, builtIn).scope != scopeUnknown })
	switch {
	case len(f.Extenders()) > 0:
		p.disabled = reasonExtender
	case len(unknown) > 0:
		p.disabled = reasonUnknownPlugin
	}
	if p.disabled != "" {
		klog.FromContext(ctx).Info("The fast path is off", "profile", cfg.SchedulerName, "reason", p.disabled, "unknownPlugins", unknown)
		return p, nil
	}

	loaded, err := loadPlugins(ctx, f, cfg, builtIn, nodes)
	if err != nil {
		return nil, err
	}
	const recorderBuffer = 1000
	recorder := metrics.NewMetricsAsyncRecorder(recorderBuffer, time.Second, ctx.Done())
	if p.indexed, err = newIndexedFramework(ctx, f, loaded, recorder); err != nil {
		return nil, err
	}
	// The framework has checked that each plugin implements its extension points.
	for _, entry := range listed.Filter.Enabled {
		l, calls := loaded[entry.Name], newCallMetrics(recorder, cfg.SchedulerName, entry.Name, metrics.Filter)
		p.filters = append(p.filters, &filterPlugin{FilterPlugin: l.Plugin.(fwk.FilterPlugin), traits: &l.traits, calls: calls})
	}
	for _, entry := range listed.Score.Enabled {
		l, calls := loaded[entry.Name], newCallMetrics(recorder, cfg.SchedulerName, entry.Name, metrics.Score)
		p.scorers = append(p.scorers, &scorePlugin{ScorePlugin: l.Plugin.(fwk.ScorePlugin), traits: &l.traits, calls: calls, weight: int64(entry.Weight)})
	}
	p.nodes, p.results, p.bindsVolumes = nodes, newColumnCache[resultKey, *results](maxResultBytes), loaded[names.VolumeBinding] != nil
	return p, nil
}

// loadPlugins returns f's filter and score plugins by name.
func loadPlugins(ctx context.Context, f framework.Framework, cfg *config.KubeSchedulerProfile, builtIn map[string]plugin.Instance, nodes *nodeTable) (map[string]*loadedPlugin, error) {
	args := map[string]runtime.Object{}
	for _, entry := range cfg.PluginConfig {
		args[entry.Name] = entry.Args
	}
	listed, loaded := f.ListPlugins(), map[string]*loadedPlugin{}
	for _, name := range (&config.Plugins{PreFilter: listed.PreFilter, Filter: listed.Filter, PreScore: listed.PreScore, Score: listed.Score}).Names() {
		l := &loadedPlugin{builtIn[name].Plugin, traitsOf(name, builtIn)}
		if l.Plugin == nil {
			var err error
			if l.Plugin, err = instanceOf(ctx, name, args[name], f, nodes); err != nil {
				return nil, fmt.Errorf("building %s: %w", name, err)
			}
		}
		if indexed, ok := l.Plugin.(interface{ classes() *topologyClasses }); ok {
			l.topology = indexed.classes()
		}
		l.formula, loaded[name] = formulaFor(args[name]), l
	}
	return loaded, nil
}

// newIndexedFramework builds a framework from the loaded plugins, in f's order and with f's weights.
func newIndexedFramework(ctx context.Context, f framework.Framework, loaded map[string]*loadedPlugin, recorder *metrics.MetricAsyncRecorder) (framework.Framework, error) {
	registry := plugins.NewInTreeRegistry()
	for name, l := range loaded {
		registry[name] = func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return l.Plugin, nil }
	}
	listed := f.ListPlugins()
	cfg := &config.KubeSchedulerProfile{SchedulerName: f.ProfileName(), Plugins: &config.Plugins{
		PreFilter: listed.PreFilter, Filter: listed.Filter, PreScore: listed.PreScore, Score: listed.Score,
		// Every framework must have these two. They are never called.
		QueueSort: config.PluginSet{Enabled: []config.Plugin{{Name: names.PrioritySort}}},
		Bind:      config.PluginSet{Enabled: []config.Plugin{{Name: names.DefaultBinder}}},
	}}
	return frameworkruntime.NewFramework(ctx, registry, cfg,
		frameworkruntime.WithSnapshotSharedLister(f.SnapshotSharedLister()),
		frameworkruntime.WithMetricsRecorder(recorder),
		frameworkruntime.WithParallelism(1),
		frameworkruntime.WithLogger(logr.Discard())) // It would log a second, shorter list of the profile's plugins.
}
