package hook_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

func offering(hooks hook.Hooks) hook.Feature {
	return func(context.Context, *hook.Scheduler) (hook.Hooks, error) { return hooks, nil }
}

// choose returns the node that a scheduler with these features chooses for a pod of 2 CPUs.
// The pod is nominated to "large", also fits on "medium", and does not fit on "small".
func choose(t *testing.T, features ...hook.Feature) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pod := fixture.Pod("shop", "new", corev1.DefaultSchedulerName, fixture.Request("cpu", "2"))
	pod.UID, pod.Status.NominatedNodeName = "new", "large"
	client := fakeapi.New(pod, fixture.Node("small", fixture.Capacity("cpu", "1")), fixture.Node("medium"), fixture.Node("large", fixture.Capacity("cpu", "64")))
	build := func(ctx context.Context, client kubernetes.Interface, c *config.KubeSchedulerConfiguration, opts assemble.Options) (*assemble.Scheduler, error) {
		s, err := assemble.NewUpstream(ctx, client, c, opts)
		must(err)
		return s, s.Install(ctx, features...)
	}
	configuration, err := latest.Default()
	must(err)
	s, err := schedulertest.Start(t.Context(), build, client, configuration, assemble.Options{Registry: plugin.NewRegistry()})
	must(err)
	queued, err := s.Queued(pod)
	must(err)
	result, err := s.Choose(framework.NewCycleState(), queued)
	must(err)
	return result.SuggestedHost
}

func TestEarlierFeaturesEncloseLaterOnes(t *testing.T) {
	var calls []string
	tracing := func(name string) hook.Feature {
		return offering(hook.Hooks{Choose: func(ctx context.Context, c hook.Cycle, next hook.ChooseFunc) (hook.Result, error) {
			calls = append(calls, "enter "+name)
			defer func() { calls = append(calls, "leave "+name) }()
			return next(ctx, c)
		}})
	}
	choose(t, tracing("first"), offering(hook.Hooks{}), tracing("second"))
	if want := []string{"enter first", "enter second", "leave second", "leave first"}; !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}
}

func TestASearchCanBeRepeatedWithOtherCandidates(t *testing.T) {
	narrowing := offering(hook.Hooks{Choose: func(ctx context.Context, c hook.Cycle, next hook.ChooseFunc) (hook.Result, error) {
		c.Candidates = func(node fwk.NodeInfo) bool { return node.Node().Name == "small" }
		result, err := next(ctx, c)
		if _, unfit := errors.AsType[*framework.FitError](err); !unfit || c.Batchable() {
			t.Errorf("got node %q and error %v; batchable: %t; want no fit and no batching", result.SuggestedHost, err, c.Batchable())
		}
		c.Candidates = func(node fwk.NodeInfo) bool { return node.Node().Name != "large" }
		return next(ctx, c)
	}})
	for name, features := range map[string][]hook.Feature{"upstream path": {narrowing}, "fast path": {narrowing, new(fastpath.FastPath).Hooks}} {
		if got := choose(t, features...); got != "medium" {
			t.Errorf("%s: chose %q, want medium", name, got)
		}
	}
}
