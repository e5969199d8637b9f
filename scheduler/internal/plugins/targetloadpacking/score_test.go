package targetloadpacking

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const cpuOnly = `{"prediction":"Declared","targetMemoryUtilization":0}`

// pluginWith returns a plugin that has no samples yet.
func pluginWith(t testing.TB, rawArgs string) *packer {
	t.Helper()
	args, errs := ParseArgs([]byte(rawArgs), field.NewPath("args"))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	p, snapshot := &packer{args: args}, &load.Snapshot{Samples: map[string]load.Sample{}}
	p.current.Store(&estimates{args: args, snapshot: snapshot, model: declaredModel{args.spec, snapshot}})
	return p
}

func requesting(cpu string) *corev1.Pod {
	return st.MakePod().Req(map[corev1.ResourceName]string{corev1.ResourceCPU: cpu}).Obj()
}

// candidate is a node for scoresOf. It has 4 cores and 10000Mi unless it says otherwise.
type candidate struct {
	cpu, memory       float64
	cores             string
	allocatableMemory string
	unmeasured        bool
	pods              []*corev1.Pod
}

var (
	// These pods are part of their node's sample.
	resident   = []*corev1.Pod{podOf("resident", "8").Phase(corev1.PodRunning).Obj()}
	incidental = []*corev1.Pod{
		podOf("daemon", "1").Phase(corev1.PodRunning).OwnerReference("agent", appsv1.SchemeGroupVersion.WithKind("DaemonSet")).Obj(),
		podOf("static", "1").Phase(corev1.PodRunning).OwnerReference("node", corev1.SchemeGroupVersion.WithKind("Node")).Obj(),
		podOf("terminating", "1").Phase(corev1.PodRunning).Terminating().Obj(),
		podOf("finished", "1").Phase(corev1.PodSucceeded).Obj(),
	}
	// tenth adds 10% to a node's CPU and to its memory.
	tenth = st.MakePod().Lim(map[corev1.ResourceName]string{corev1.ResourceCPU: "400m", corev1.ResourceMemory: "1000Mi"}).Obj()
)

func scoresOf(t *testing.T, args string, pod *corev1.Pod, nodes ...candidate) (scores []int64) {
	t.Helper()
	p, list := pluginWith(t, args), make(fwk.NodeScoreList, len(nodes))
	for i, c := range nodes {
		node, info := nodeOf(fmt.Sprint(i), cmp.Or(c.cores, "4")), framework.NewNodeInfo(c.pods...)
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
		node.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse(cmp.Or(c.allocatableMemory, "10000Mi"))
		info.SetNode(node)
		if !c.unmeasured {
			p.current.Load().snapshot.Samples[node.Name] = load.Sample{Percent: c.cpu, MemoryPercent: &c.memory, Since: time.Now()}
		}
		list[i].Score, _ = p.Score(t.Context(), framework.NewCycleState(), pod, info)
	}
	if status := p.NormalizeScore(t.Context(), nil, pod, list); !status.IsSuccess() {
		t.Fatal(status)
	}
	for _, node := range list {
		scores = append(scores, node.Score)
	}
	return scores
}

func TestRanking(t *testing.T) {
	for name, bestFirst := range map[string][]candidate{
		"the bands": {
			{cpu: 1, pods: resident}, {cpu: 30}, {unmeasured: true, pods: []*corev1.Pod{requesting("100m")}}, {unmeasured: true}, {cpu: 41, pods: resident},
		},
		"the resource that is nearer to its target counts": {{cpu: 1, memory: 64, pods: resident}, {cpu: 35, memory: 1, pods: resident}, {cpu: 20, memory: 40, pods: resident}},
		"a node's size does not count":                     {{cpu: 12, cores: "64", pods: resident}, {cpu: 10, cores: "2", pods: resident}, {cpu: 20, cores: "2"}},
		"a tiny difference counts":                         {{cpu: 0.02, cores: "64", pods: resident}, {cpu: 0.01, cores: "64", pods: resident}},
		"only some pods keep a node in use":                {{cpu: 1, pods: resident}, {cpu: 30, pods: incidental}, {cpu: 20}},
		"exactly at the target, in thirds":                 {{cpu: 100.0 / 3, cores: "2400m"}, {cpu: 0}},
		"a pod that the sample does not show counts":       {{cpu: 5}, {cpu: 20, pods: []*corev1.Pod{podOf("unseen", "1").Obj()}}},
		"the target stops at the allocatable memory":       {{memory: 50, allocatableMemory: "6000Mi"}, {memory: 5}, {memory: 51, allocatableMemory: "6000Mi", pods: resident}},
		"a node that is small for the pod's memory":        {{cpu: 1}, {cpu: 30, allocatableMemory: "1900Mi", pods: resident}, {cpu: 1, allocatableMemory: "1900Mi"}, {unmeasured: true}},
		"over a target, the nearest to full is last":       {{cpu: 45, memory: 69}, {cpu: 60}, {memory: 75}, {cpu: 95}, {cores: "0"}},
		"without metrics, requests count": {
			{unmeasured: true, pods: []*corev1.Pod{requesting("1")}}, {unmeasured: true, pods: []*corev1.Pod{requesting("500m")}},
			{cpu: 45}, {unmeasured: true, pods: []*corev1.Pod{requesting("3")}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			scores := scoresOf(t, `{"prediction":"Declared","targetUtilization":50}`, tenth, bestFirst...)
			for i, score := range scores {
				if score < 0 || score > 100 || i > 0 && score >= scores[i-1] {
					t.Fatalf("the scores are %v, want them to fall, within 100 and 0", scores)
				}
			}
		})
	}
}

func TestLimitThatOverflowsMillicoresIsOverTheTarget(t *testing.T) {
	if got := scoresOf(t, cpuOnly, podOf("pod", "9E").Obj(), candidate{}); got[0] != scoreRanges[overTarget].highest {
		t.Errorf("got the score %v", got)
	}
}

func TestLikeNodesRankAsInSchedulerPlugins(t *testing.T) {
	for _, target := range []float64{20, 40, 70, 99} {
		theirs := func(load float64) float64 {
			if load += 10; load > target {
				return target * (100 - load) / (100 - target)
			}
			return target + (100-target)*load/target
		}
		args := fmt.Sprintf(`{"prediction":"Declared","targetUtilization":%v,"targetMemoryUtilization":0}`, target)
		for a := 0.5; a < 90; a += 3 {
			for b := 0.75; b < 90; b += 3 {
				ours := scoresOf(t, args, tenth, candidate{cpu: a, memory: 99, pods: resident}, candidate{cpu: b, pods: resident})
				if cmp.Compare(ours[0], ours[1]) != cmp.Compare(theirs(a), theirs(b)) {
					t.Fatalf("with a target of %v, nodes at %v%% and %v%% score %v", target, a, b, ours)
				}
			}
		}
	}
}

func TestPodsAreSignedByPrediction(t *testing.T) {
	p := pluginWith(t, cpuOnly)
	limited, _ := p.SignPod(t.Context(), podOf("a", "600m").Obj())
	same, _ := p.SignPod(t.Context(), requesting("400m"))
	other, status := p.SignPod(t.Context(), requesting("600m"))
	if !status.IsSuccess() || !slices.Equal(limited, same) || slices.Equal(limited, other) {
		t.Errorf("got %v, %v and %v with status %v; want only the first two equal", limited, same, other, status)
	}
}
