package plugins_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// example is a plugin's testdata/conformance.yaml: a small cluster on which the plugin decides.
type example struct {
	Args  runtime.RawExtension `json:"args"`
	Nodes []*corev1.Node       `json:"nodes"`
	// Load has the measured CPU percentage of each node, for a plugin that reads it.
	Load    map[string]float64 `json:"load"`
	Running []*corev1.Pod      `json:"running"`
	Pending []*corev1.Pod      `json:"pending"`
	// Want has the node of each pending pod, or "" for a pod that stays Pending.
	Want map[string]string `json:"want"`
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

// schedule places the example's pending pods, and returns their attempts by name.
func (s subject) schedule(t *testing.T, c *config.KubeSchedulerConfiguration, readsLoad bool) map[string]dryrun.Attempt {
	t.Helper()
	opts := dryrun.Options{Config: c, Registry: plugin.NewRegistry(s.Declaration)}
	add := func(obj dryrun.Object) {
		legacyscheme.Scheme.Default(obj)
		obj.SetUID(types.UID(obj.GetName()))
		opts.Objects = append(opts.Objects, obj)
	}
	for _, node := range s.example.Nodes {
		add(node.DeepCopy())
	}
	var pending []*corev1.Pod
	for _, pod := range slices.Concat(s.example.Running, s.example.Pending) {
		pod = pod.DeepCopy()
		pod.Namespace, pod.Status.Phase = cmp.Or(pod.Namespace, corev1.NamespaceDefault), corev1.PodRunning
		if add(pod); pod.Spec.NodeName == "" {
			pod.Status.Phase, pending = corev1.PodPending, append(pending, pod)
		}
	}
	if now := time.Now(); readsLoad {
		opts.Load = &dryrun.Load{Nodes: map[string]dryrun.NodeSample{}, Time: now}
		for node, percent := range s.example.Load {
			opts.Load.Nodes[node] = dryrun.NodeSample{Percent: percent, Time: now, Since: now}
		}
	}
	sched, err := dryrun.Start(t.Context(), opts)
	must(t, err)
	attempts := map[string]dryrun.Attempt{}
	for _, pods := range sched.Queue(pending) {
		results, err := sched.Schedule(t.Context(), pods...)
		must(t, err)
		attempts[pods[0].Name] = results[0]
	}
	return attempts
}

func placements(attempts map[string]dryrun.Attempt) map[string]string {
	nodes := map[string]string{}
	for name, attempt := range attempts {
		nodes[name] = attempt.Node
	}
	return nodes
}

func anyAttempt(attempts map[string]dryrun.Attempt, is func(dryrun.Attempt) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(attempts)), is)
}
