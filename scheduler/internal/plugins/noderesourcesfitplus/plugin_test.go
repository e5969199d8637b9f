package noderesourcesfitplus

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

const gpu = "nvidia.com/gpu"

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestScore(t *testing.T) {
	const mixed = `resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: {type: LeastAllocated, weight: 1}}`
	cpu, oneGPU := fixture.Request("cpu", "1"), fixture.Request(gpu, "1")
	sidecar := func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{*pod.Spec.Containers[0].DeepCopy()}
		pod.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	// The node has 10 CPUs and 8 GPUs, of which 2 CPUs and 5 GPUs are requested.
	node := framework.NewNodeInfo(fixture.Pod("default", "old", "", fixture.Request("cpu", "2"), fixture.Request(gpu, "5")))
	node.SetNode(fixture.Node("a", fixture.Capacity("cpu", "10"), fixture.Capacity(gpu, "8")))

	for name, test := range map[string]struct {
		args string
		pod  []fixture.PodOption
		want int64
	}{
		"each resource by its own strategy":            {mixed, []fixture.PodOption{cpu, oneGPU}, (2*75 + 70) / 3},
		"a resource that is not requested is left out": {mixed, []fixture.PodOption{cpu}, 70},
		"CPU counts even if it is not requested":       {mixed, []fixture.PodOption{oneGPU}, (2*75 + 79) / 3},
		"a sidecar's requests are added":               {mixed, []fixture.PodOption{cpu, oneGPU, sidecar}, (2*87 + 60) / 3},
		"no resource counts":                           {`resources: {nvidia.com/gpu: {type: LeastAllocated, weight: 1}}`, []fixture.PodOption{cpu}, 0},
		"the largest weight":                           {`resources: {cpu: {type: MostAllocated, weight: 2147483647}}`, []fixture.PodOption{cpu}, 30},
	} {
		t.Run(name, func(t *testing.T) {
			configuration, err := latest.Default()
			if err != nil {
				t.Fatal(err)
			}
			p := &configuration.Profiles[0]
			p.Plugins.Score = config.PluginSet{Disabled: []config.Plugin{{Name: "*"}}, Enabled: []config.Plugin{{Name: Name}}}
			p.Plugins.PreScore = p.Plugins.Score
			p.PluginConfig = append(p.PluginConfig, config.PluginConfig{Name: Name, Args: &runtime.Unknown{Raw: toJSON(t, test.args)}})
			sched, err := schedulertest.Start(t.Context(), assemble.New, fakeapi.New(), configuration, assemble.Options{Registry: plugin.NewRegistry(Declaration)})
			if err != nil {
				t.Fatal(err)
			}
			plugins, pod := sched.Profiles[p.SchedulerName], fixture.Pod("default", "new", "", test.pod...)
			withPreScore, withoutPreScore := framework.NewCycleState(), framework.NewCycleState()
			status := plugins.RunPreScorePlugins(t.Context(), withPreScore, pod, nil)
			if _, err := withPreScore.Read(stateKey); !status.IsSuccess() || err != nil {
				t.Fatalf("PreScore returned %v, and reading its state returned %v", status, err)
			}
			// The last call uses the state that the call before it saved.
			for _, state := range []*framework.CycleState{withPreScore, withoutPreScore, withoutPreScore} {
				scores, status := plugins.RunRawScorePlugins(t.Context(), state, pod, node)
				if !status.IsSuccess() || len(scores) != 1 || scores[0].Score != test.want {
					t.Errorf("got %v and status %v, want %d", scores, status, test.want)
				}
			}
		})
	}
}

func TestRefusedArgs(t *testing.T) {
	for _, test := range []struct{ args, field, says string }{
		{"", "args.resources", "list each resource to score"},
		{"resources: {}", "args.resources", "list each resource to score"},
		{"resources: [{name: cpu, weight: 1}]", "args.resources", "must not be a list; write a map"},
		{"resources: {cpu: MostAllocated}", "args.resources.cpu", "write a map"},
		{"resources: {cpu: {weight: 1}}", "args.resources.cpu.type", "use MostAllocated to pack"},
		{"resources: {cpu: {type: RequestedToCapacityRatio, weight: 1}}", "args.resources.cpu.type", `"MostAllocated", "LeastAllocated"`},
		{"resources: {cpu: {type: MostAllocated}}", "args.resources.cpu.weight", "use 1 or more"},
		{"resources: {cpu: {type: MostAllocated, weight: 0}}", "args.resources.cpu.weight", "to stop scoring the resource, remove it"},
		{"resources: {cpu: {type: MostAllocated, weight: 0.5}}", "args.resources.cpu.weight", "whole number"},
		{"resources: {gpu: {type: MostAllocated, weight: 1}}", "args.resources.gpu", "such as nvidia.com/gpu"},
		{"resources: {pods: {type: MostAllocated, weight: 1}}", "args.resources.pods", "no pod can request this resource"},
		{"{kind: Other, resources: {cpu: {type: MostAllocated, weight: 1}}}", "args.kind", "NodeResourcesFitPlusArgs"},
	} {
		config, errs := configure(toJSON(t, test.args), field.NewPath("args"))
		if config != nil || len(errs) != 1 || errs[0].Field != test.field || !strings.Contains(errs[0].Detail, test.says) {
			t.Errorf("%s: got %v, want one error at %s with %q", test.args, errs, test.field, test.says)
		}
	}
}
