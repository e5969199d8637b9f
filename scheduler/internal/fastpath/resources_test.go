package fastpath

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// randomAmounts are often missing, zero or equal to another's, which is where formulas go wrong.
func randomAmounts(random *rand.Rand, scale int64) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		amount := []int64{-1, 0, 1000, 2000, random.Int64N(1000 * scale), random.Int64N(1000 * scale)}[random.IntN(6)]
		if name == corev1.ResourceCPU && amount >= 0 {
			list[name] = *resource.NewMilliQuantity(amount, resource.DecimalSI)
		} else if amount >= 0 {
			list[name] = *resource.NewQuantity(amount<<20, resource.BinarySI)
		}
	}
	return list
}

func randomPod(random *rand.Rand) *corev1.Pod {
	container := func() corev1.Container {
		return corev1.Container{Resources: corev1.ResourceRequirements{Requests: randomAmounts(random, 1)}}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container(), container()}[random.IntN(2):]}}
	switch random.IntN(6) {
	case 0:
		pod.Spec.Overhead = randomAmounts(random, 1)
	case 1:
		pod.Spec.InitContainers = []corev1.Container{container(), container()}
		pod.Spec.InitContainers[random.IntN(2)].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	return pod
}

func randomNode(random *rand.Rand) *framework.NodeInfo {
	info, allocatable := framework.NewNodeInfo(), randomAmounts(random, 16)
	allocatable[corev1.ResourcePods] = *resource.NewQuantity(random.Int64N(8), resource.DecimalSI)
	info.SetNode(&corev1.Node{Status: corev1.NodeStatus{Allocatable: allocatable}})
	for range random.IntN(3) {
		info.AddPod(randomPod(random))
	}
	return info
}

func TestArithmeticIsUpstreams(t *testing.T) {
	handle, err := frameworkruntime.NewFramework(t.Context(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	weighted := func(cpu, memory int64) []config.ResourceSpec {
		return []config.ResourceSpec{{Name: "cpu", Weight: cpu}, {Name: "memory", Weight: memory}}
	}
	fit := func(strategy config.ScoringStrategyType, resources []config.ResourceSpec) runtime.Object {
		return &config.NodeResourcesFitArgs{ScoringStrategy: &config.ScoringStrategy{Type: strategy, Resources: resources}}
	}
	for _, test := range []struct {
		plugin string
		args   runtime.Object
	}{
		{names.NodeResourcesFit, fit(config.LeastAllocated, weighted(1, 1))},
		{names.NodeResourcesFit, fit(config.MostAllocated, weighted(3, 7))},
		{names.NodeResourcesBalancedAllocation, &config.NodeResourcesBalancedAllocationArgs{Resources: weighted(1, 1)}},
	} {
		upstream, err := plugins.NewInTreeRegistry()[test.plugin](t.Context(), test.args, handle)
		if err != nil {
			t.Fatal(err)
		}
		random, score, byShortfall := rand.New(rand.NewPCG(1, 1)), formulaFor(test.args), map[int32]string{}
		for range 5000 {
			pod, node, state := randomPod(random), randomNode(random), framework.NewCycleState()
			wanted, _ := requestsOf(pod)
			has := resourcesOf(node)
			if want, _ := upstream.(fwk.ScorePlugin).Score(t.Context(), state, pod, node); score(&has, wanted) != want {
				t.Fatalf("%s scores %d for %+v on %+v, but the formula %d", test.plugin, want, *wanted, has, score(&has, wanted))
			}
			if filter, ok := upstream.(fwk.FilterPlugin); ok {
				upstream.(fwk.PreFilterPlugin).PreFilter(t.Context(), state, pod, nil)
				status := filter.Filter(t.Context(), state, pod, node)
				result := fmt.Sprint(status.Code(), status.Message())
				if earlier, seen := byShortfall[has.shortfall(wanted)]; seen && earlier != result {
					t.Fatalf("%+v on %+v gives %q, and another node of its class %q", *wanted, has, result, earlier)
				}
				byShortfall[has.shortfall(wanted)] = result
			}
		}
	}
}
