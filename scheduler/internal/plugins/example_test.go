package plugins_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/scheduler/simulate"
)

// example is a plugin's testdata/conformance.yaml: a small cluster on which the plugin decides.
type example struct {
	Args  runtime.RawExtension `json:"args"`
	Nodes []*corev1.Node       `json:"nodes"`
	// Load has the measured CPU percentage of each node, for a plugin that reads it.
	Load    measuredLoad  `json:"load"`
	Running []*corev1.Pod `json:"running"`
	Pending []*corev1.Pod `json:"pending"`
	// Want has the node of each pending pod, or "" for a pod that stays Pending.
	Want map[string]string `json:"want"`
}

type measuredLoad map[string]float64

func (l measuredLoad) Fetch(context.Context, []*corev1.Node) (map[string]load.Sample, error) {
	now, samples := time.Now(), map[string]load.Sample{}
	for node, percent := range l {
		samples[node] = load.Sample{Percent: percent, Time: now, Since: now}
	}
	return samples, nil
}

// subject is a plugin under test.
type subject struct {
	*plugin.Declaration
	example example
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSubject reads the example from the folder that has the plugin's name in lower case.
func newSubject(t *testing.T, d *plugin.Declaration) subject {
	t.Helper()
	return subject{d, readExample(t, filepath.Join(strings.ToLower(d.Name), "testdata", "conformance.yaml"))}
}

func readExample(t *testing.T, path string) (e example) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &e))
	return e
}

// spec enables the plugin everywhere, beside the default plugins.
func (s subject) spec() *v1alpha1.SchedulerProfileSpec {
	spec := &v1alpha1.SchedulerProfileSpec{}
	spec.Plugins.MultiPoint.Enabled = []v1alpha1.Plugin{{Name: s.Name}}
	if s.example.Args.Raw != nil {
		spec.PluginConfig = []v1alpha1.PluginConfig{{Name: s.Name, Args: s.example.Args}}
	}
	return spec
}

// soleScorerSpec also disables every other score plugin.
func (s subject) soleScorerSpec() *v1alpha1.SchedulerProfileSpec {
	spec := s.spec()
	if slices.Contains(s.ExtensionPoints, plugin.Score) {
		spec.Plugins.Score = v1alpha1.PluginSet{Disabled: []v1alpha1.Plugin{{Name: "*"}}, Enabled: []v1alpha1.Plugin{{Name: s.Name}}}
	}
	return spec
}

// batchableSpec is one with which upstream signs and batches pods, and breaks ties alike in two schedulers.
func (s subject) batchableSpec() *v1alpha1.SchedulerProfileSpec {
	spec := s.spec()
	spec.TopologySpread = &v1alpha1.TopologySpread{DefaultConstraints: []corev1.TopologySpreadConstraint{}}
	spec.Tuning.Parallelism = new(int32(1))
	return spec
}

func (s subject) resolve(spec *v1alpha1.SchedulerProfileSpec) (*profile.Resolved, error) {
	resolved, errs := profile.Resolve(differential.ProfileName, spec, profile.Options{Registry: plugin.NewRegistry(s.Declaration)})
	return resolved, errs.ToAggregate()
}

// simulate places the example's pending pods.
func (s subject) simulate(t *testing.T, resolved *profile.Resolved) *simulate.Result {
	t.Helper()
	in := simulate.Input{Profile: resolved, Cluster: &simulate.Cluster{Registry: resolved.Registry()}}
	for _, node := range s.example.Nodes {
		in.Cluster.Add(node.DeepCopy())
	}
	for _, pod := range s.example.Running {
		in.Cluster.Add(pod.DeepCopy())
	}
	in.Cluster.Measure(t.Context(), s.example.Load)
	for _, pod := range s.example.Pending {
		in.Objects = append(in.Objects, pod)
	}
	result, err := simulate.Run(t.Context(), in)
	must(t, err)
	return result
}

func placements(outcome simulate.Outcome) map[string]string {
	nodes := map[string]string{}
	for _, pod := range outcome.Pods {
		nodes[pod.Name] = pod.Node
	}
	return nodes
}
