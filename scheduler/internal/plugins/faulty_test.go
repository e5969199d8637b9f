package plugins_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

const tierKey, teamKey = "example.com/tier", "example.com/team"

// metadataScorer is the hardest kind of plugin for the fast path: it only scores, it normalizes, and it reads labels.
// It prefers the nodes that are labelled with the pod's tier, and those that run a pod of the pod's team or namespace.
type metadataScorer struct{ needsPreScore, readsPodAnnotations, readsNodeAnnotations bool }

type podTraits struct{ Tier, Team, Namespace string }

func (p podTraits) Clone() fwk.StateData { return p }

func (s metadataScorer) traitsOf(pod *corev1.Pod) podTraits {
	team := pod.Labels[teamKey]
	if s.readsPodAnnotations {
		team = pod.Annotations[teamKey]
	}
	return podTraits{Tier: pod.Labels[tierKey], Team: team, Namespace: pod.Namespace}
}

func (s metadataScorer) tierOf(node *corev1.Node) string {
	if s.readsNodeAnnotations {
		return node.Annotations[tierKey]
	}
	return node.Labels[tierKey]
}

func (metadataScorer) Name() string { return "MetadataScorer" }

func (s metadataScorer) PreScore(_ context.Context, state fwk.CycleState, pod *corev1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	state.Write(fwk.StateKey(s.Name()), s.traitsOf(pod))
	return nil
}

func (s metadataScorer) Score(_ context.Context, state fwk.CycleState, scheduled *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	saved, err := state.Read(fwk.StateKey(s.Name()))
	if err != nil && s.needsPreScore {
		return 0, fwk.AsStatus(err)
	} else if err != nil {
		saved = s.traitsOf(scheduled)
	}
	pod, score := saved.(podTraits), int64(0)
	if pod.Tier != "" && pod.Tier == s.tierOf(node.Node()) {
		score += 2
	}
	if pod.Team != "" && slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return s.traitsOf(p.GetPod()).Team == pod.Team }) {
		score += 4
	}
	if slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return p.GetPod().Namespace == pod.Namespace }) {
		score++
	}
	return score, nil
}

func (s metadataScorer) ScoreExtensions() fwk.ScoreExtensions { return s }

func (metadataScorer) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	return helper.DefaultNormalizeScore(fwk.MaxScore, false, scores)
}

// signing adds SignPod to a metadataScorer.
type signing struct {
	metadataScorer
	sign func(*corev1.Pod) podTraits
}

func (s signing) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: s.Name(), Value: s.sign(pod)}}, nil
}

func configureAs(instance fwk.Plugin) func([]byte, *field.Path) (*plugin.Config, field.ErrorList) {
	return func([]byte, *field.Path) (*plugin.Config, field.ErrorList) {
		return &plugin.Config{
			New:    func(context.Context, plugin.Handle) (fwk.Plugin, error) { return instance, nil },
			Inputs: plugin.Inputs{Workload: true, PodLabels: []string{tierKey, teamKey}},
		}, nil
	}
}

func metadataSubject(t *testing.T) subject {
	return subject{example: readExample(t, "testdata/metadata-scorer.yaml"), Declaration: &plugin.Declaration{
		Name:            metadataScorer{}.Name(),
		ExtensionPoints: []string{plugin.PreScore, plugin.Score},
		Configure:       configureAs(signing{sign: metadataScorer{}.traitsOf}),
	}}
}

func TestAScorePluginThatReadsMetadataConforms(t *testing.T) {
	runChecks(t, metadataSubject(t))
}

func TestAPluginWhoseExampleHasLoadMustSetUsage(t *testing.T) {
	s := metadataSubject(t)
	s.example.Load = map[string]float64{"gold": 50}
	if err := checkLoadMetrics(t, s); err == nil || !strings.Contains(err.Error(), "set Config.Usage") {
		t.Errorf("got %v, want an error about Config.Usage", err)
	}
}

func TestFaultyPluginsFail(t *testing.T) {
	type declaration = plugin.Declaration
	inConfig := func(change func(*plugin.Config)) func(*declaration) {
		return func(d *declaration) { d.Configure = metadataSubject(t).withConfig(change).Configure }
	}
	for name, test := range map[string]struct {
		fault       func(*declaration)
		check, says string
	}{
		"no usage generation":     {inConfig(func(c *plugin.Config) { c.Usage = &load.Subscription{} }), "fast path", "turns the fast path off"},
		"the namespace":           {inConfig(func(c *plugin.Config) { c.Inputs.Workload = false }), "fast path", "Inputs lacks something"},
		"a pod's label":           {inConfig(func(c *plugin.Config) { c.Inputs.PodLabels = nil }), "fast path", "Inputs lacks something"},
		"a pod's annotation":      {func(d *declaration) { d.Configure = configureAs(metadataScorer{readsPodAnnotations: true}) }, "fast path", "Inputs lacks something"},
		"a node's annotation":     {func(d *declaration) { d.Configure = configureAs(metadataScorer{readsNodeAnnotations: true}) }, "fast path", "Inputs lacks something"},
		"trimmed in a simulation": {func(d *declaration) { d.Configure = configureAs(metadataScorer{readsNodeAnnotations: true}) }, "simulate", "placed the example's pods otherwise"},
		"an extension point":      {func(d *declaration) { d.ExtensionPoints = d.ExtensionPoints[1:] }, "extension points", "implements [preScore score]"},
		"a dependency": {func(d *declaration) {
			d.Configure = configureAs(metadataScorer{needsPreScore: true})
		}, "dependencies", "without [preScore] the plugin fails pods"},
		"no SignPod": {func(d *declaration) { d.Configure = configureAs(metadataScorer{}) }, "pod signature", "implement SignPod"},
		"a partial signature": {func(d *declaration) {
			d.Configure = configureAs(signing{metadataScorer{readsPodAnnotations: true}, func(*corev1.Pod) podTraits { return podTraits{} }})
		}, "pod signature", "sign all that the plugin reads"},
		"an import that loses arguments": {func(d *declaration) {
			d.ImportArgs = func(args plugin.RawArgs, _ plugin.Importer) { clear(args) }
		}, "import", "ImportArgs changes arguments"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := checks[test.check](t, metadataSubject(t).with(test.fault)); err == nil || !strings.Contains(err.Error(), test.says) {
				t.Errorf("the %s check returned %v, want an error with %q", test.check, err, test.says)
			}
		})
	}
}
