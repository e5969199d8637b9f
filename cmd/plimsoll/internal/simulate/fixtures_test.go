package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// packing is the spec of a profile that fills one node before the next.
const packing = mostAllocated + "topologySpread: {defaultConstraints: []}\n"

// scenario is a simulation's input, with each object as YAML.
type scenario struct {
	// spec is that of the profile "trial".
	spec      string
	cluster   []string
	workloads []string
	repack    *RepackOptions
	lose      string
	why       string
	seed      uint64
}

func resolve(t *testing.T, text string, registry *profile.Registry) *profile.Resolved {
	t.Helper()
	var spec v1alpha1.SchedulerProfileSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	resolved, errs := profile.Resolve("trial", &spec, profile.Options{Registry: registry})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return resolved
}

func (s scenario) input(t *testing.T) Input {
	t.Helper()
	cluster := snapshot.New(profile.BuiltInRegistry())
	for _, obj := range decode(t, s.cluster) {
		cluster.Add(obj)
	}
	var lose labels.Selector
	if s.lose != "" {
		var err error
		if lose, err = labels.Parse(s.lose); err != nil {
			t.Fatal(err)
		}
	}
	return Input{Lose: lose, Profile: resolve(t, s.spec, nil), Snapshot: cluster, Repack: s.repack, Objects: parse(t, s.workloads), Why: s.why, Seed: s.seed}
}

func (s scenario) run(t *testing.T) *Result {
	t.Helper()
	result, err := Run(t.Context(), s.input(t))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func parse(t *testing.T, documents []string) (sources []*manifest.Object) {
	t.Helper()
	for source, err := range manifest.Parse("test.yaml", []byte("---\n"+strings.Join(documents, "\n---\n"))) {
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	return sources
}

func decode(t *testing.T, documents []string) []snapshot.Object {
	t.Helper()
	var objects []snapshot.Object
	for _, source := range parse(t, documents) {
		obj := snapshot.NewObject(source)
		if err := source.DecodeStrict(obj).Err(); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, obj)
	}
	return objects
}

// node has 4 CPUs.
func node(name, zone string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node,
  metadata: {name: %[1]s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: %[2]s}},
  status: {capacity: {cpu: "4", memory: 16Gi, pods: "110"}}}`, name, zone)
}

// threeNodes are a, b and c, each in a zone of its own and with 2, 1 and 0.5 CPUs taken.
func threeNodes(more ...string) []string {
	return append([]string{
		node("a", "za"), node("b", "zb"), node("c", "zc"),
		running("on-a", "a", "2"), running("on-b", "b", "1"), running("on-c", "c", "500m"),
	}, more...)
}

func manyNodes(n int) []string {
	var nodes []string
	for i := range n {
		nodes = append(nodes, node(fmt.Sprintf("n%03d", i), fmt.Sprint("z", i%3)))
	}
	return nodes
}

func running(name, nodeName, cpu string) string {
	return pod("name: "+name+", namespace: kube-system", cpu, "nodeName: "+nodeName)
}

// podSpec takes further fields in flow style.
func podSpec(cpu, fields string) string {
	if !strings.Contains(fields, "schedulerName") {
		fields = "schedulerName: trial, " + fields
	}
	return fmt.Sprintf(`{containers: [{name: main, image: main, resources: {requests: {cpu: %q, memory: 1Mi}}}], %s}`, cpu, fields)
}

func pod(metadata, cpu, fields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {%s}, spec: %s}`, metadata, podSpec(cpu, fields))
}

// controllerOf returns a controller whose pods have the label app=name.
func controllerOf(kind, name, fields, spec string) string {
	version, selector := "apps/v1", "selector: {matchLabels: {app: "+name+"}}, "
	if kind == "Job" {
		version, selector = "batch/v1", ""
	}
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s},
  spec: {%stemplate: {metadata: {labels: {app: %[3]s}}, spec: %[5]s}, %s}}`, version, kind, name, selector, spec, fields)
}

func deployment(name string, replicas int, cpu, fields string) string {
	return controllerOf("Deployment", name, fmt.Sprint("replicas: ", replicas), podSpec(cpu, fields))
}

// results gives each pod as "name=node" or "name=Reason".
func results(o Outcome) string {
	var all []string
	for _, pod := range o.Pods {
		where := pod.Node
		if pod.Pending != nil {
			where = string(pod.Pending.Reason)
		}
		all = append(all, pod.Name+"="+where)
	}
	return strings.Join(all, " ")
}

// perZone gives the number of pods in each zone, the largest first.
func perZone(o Outcome) []int {
	var counts []int
	for _, zone := range o.Zones {
		counts = append(counts, zone.Pods)
	}
	slices.SortFunc(counts, func(a, b int) int { return cmp.Compare(b, a) })
	return counts
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectNotes wants one note for each "Reason: part of Workloads: Message", in order,
// besides the one that every result ends with.
func expectNotes(t *testing.T, result *Result, want ...string) {
	t.Helper()
	want = append(want, "Assumptions: Never modelled")
	if !slices.EqualFunc(result.Notes, want, func(note Note, want string) bool {
		reason, part, _ := strings.Cut(want, ": ")
		return string(note.Reason) == reason && strings.Contains(strings.Join(note.Workloads, ", ")+": "+note.Message, part)
	}) {
		t.Errorf("got the notes\n%+v\nwant\n%q", result.Notes, want)
	}
}
