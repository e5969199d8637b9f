package plugins_test

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// leastLoaded is a second load plugin. It rejects nodes above 80%, and prefers idle ones.
type leastLoaded struct {
	latest atomic.Pointer[load.Snapshot]
}

var leastLoadedDeclaration = &plugin.Declaration{
	Name:            "LeastLoaded",
	ExtensionPoints: []string{plugin.Filter, plugin.Score},
	Configure: func([]byte, *field.Path) (*plugin.Config, field.ErrorList) {
		args := &load.Subscription{}
		return &plugin.Config{Usage: args, New: func(_ context.Context, handle plugin.Handle) (fwk.Plugin, error) {
			p := &leastLoaded{}
			p.latest.Store(&load.Snapshot{})
			handle.Usage.Subscribe(handle, args, p.latest.Store)
			return p, nil
		}}, nil
	},
}

func (*leastLoaded) Name() string                         { return "LeastLoaded" }
func (*leastLoaded) ScoreExtensions() fwk.ScoreExtensions { return nil }
func (p *leastLoaded) UsageGeneration() int64             { return p.latest.Load().Generation }

func (p *leastLoaded) Filter(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if p.latest.Load().Samples[node.Node().Name].Percent > 80 {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "too busy")
	}
	return nil
}

func (p *leastLoaded) Score(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	return 100 - int64(p.latest.Load().Samples[node.Node().Name].Percent), nil
}

func TestAllPluginsTogetherWithASecondLoadPlugin(t *testing.T) {
	subjects := []subject{metadataSubject(t), {Declaration: leastLoadedDeclaration}}
	for _, d := range plugins.BuiltIn.BuiltIn() {
		subjects = append(subjects, newSubject(t, d))
	}

	var (
		spec         v1alpha1.SchedulerProfileSpec
		declarations []*plugin.Declaration
		examples     randomcluster.Examples
	)
	for _, s := range subjects {
		own := s.spec()
		spec.Plugins.MultiPoint.Enabled = append(spec.Plugins.MultiPoint.Enabled, own.Plugins.MultiPoint.Enabled...)
		spec.PluginConfig = append(spec.PluginConfig, own.PluginConfig...)
		declarations = append(declarations, s.Declaration)
		examples.Pods, examples.Nodes = append(examples.Pods, s.example.Pending...), append(examples.Nodes, s.example.Nodes...)
	}
	resolved, errs := profile.Resolve(differential.ProfileName, &spec, profile.Options{Registry: plugin.NewRegistry(declarations...)})
	must(t, errs.ToAggregate())

	fallbacks, rejecters := differential.FastPathCounter("fallbacks_total", "unknown_plugin"), sets.New[string]()
	difference := differential.Comparison{
		Config: resolved.Effective, Registry: resolved.Registry(), Nodes: 14, Steps: 250, Random: rand.New(rand.NewPCG(0, 0)), Examples: examples, Rejecters: rejecters,
	}.Run(t)
	if difference != "" {
		t.Error(difference)
	}
	if fallbacks() > 0 || !rejecters.Has(leastLoadedDeclaration.Name) {
		t.Errorf("%v cycles took the upstream path, and the plugins that rejected nodes are %v", fallbacks(), sets.List(rejecters))
	}
}
