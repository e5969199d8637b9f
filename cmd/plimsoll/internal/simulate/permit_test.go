package simulate

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// pairs permits pods two at a time, and never one named "banned".
type pairs struct {
	handle  fwk.Handle
	waiting *corev1.Pod
}

func (*pairs) Name() string { return "Pairs" }

func (p *pairs) Permit(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, _ string) (*fwk.Status, time.Duration) {
	switch {
	case pod.Name == "banned":
		return fwk.NewStatus(fwk.Unschedulable, "banned"), 0
	case p.waiting == nil:
		p.waiting = pod
		return fwk.NewStatus(fwk.Wait), time.Nanosecond
	}
	p.handle.GetWaitingPod(p.waiting.UID).Allow(p.Name())
	p.waiting = nil
	return nil, 0
}

func TestPermitPluginsHoldPodsBack(t *testing.T) {
	registry, err := profile.BuiltInRegistry().WithCustom("Pairs", func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		return &pairs{handle: handle}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	var spec v1alpha1.SchedulerProfileSpec
	spec.Plugins.Permit.Enabled = []v1alpha1.Plugin{{Name: "Pairs"}}
	resolved, errs := profile.Resolve("trial", &spec, profile.Options{Registry: registry})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	cluster := snapshot.New(registry)
	for _, obj := range decode(t, []string{node("a", "za"), running("on-a", "a", "1")}) {
		cluster.Add(obj)
	}
	workloads := parse(t, []string{pod("name: banned", "1", ""), deployment("w", 3, "1", "")})
	result, err := Run(t.Context(), Input{Profile: resolved, Snapshot: cluster, Objects: workloads, Why: "w-2"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the pods", results(result.Profile), "banned=Unschedulable w-0=a w-1=a w-2=Unschedulable")
	expect(t, "the count", result.Profile.Placed, 2)
	expect(t, "the node's requests", result.Profile.Nodes[0].MilliCPU.After, 3000)
	expect(t, "the reason", result.Profile.Why.Pod.Pending, &Pending{PendingUnschedulable, "still waiting at permit for Pairs"})
	expectNotes(t, result, "Permit: Deployment/w: A permit plugin of trial had not allowed")
}
