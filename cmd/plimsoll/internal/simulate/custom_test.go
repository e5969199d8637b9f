package simulate

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fixture"
)

// latecomer takes the newest pod first, and keeps off nodes that have an annotated pod.
type latecomer struct{}

func (latecomer) Name() string { return "Latecomer" }

func (latecomer) Less(a, b fwk.QueuedEntityInfo) bool {
	return a.GetTimestamp().After(b.GetTimestamp())
}

func (latecomer) Filter(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return len(p.GetPod().Annotations) > 0 }) {
		return fwk.NewStatus(fwk.Unschedulable, "taken")
	}
	return nil
}

func TestCustomPluginsRunOnWholeObjects(t *testing.T) {
	registry, err := profile.BuiltInRegistry().WithCustom("Latecomer", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return latecomer{}, nil })
	if err != nil {
		t.Fatal(err)
	}
	var spec v1alpha1.SchedulerProfileSpec
	spec.Plugins.MultiPoint.Enabled = []v1alpha1.Plugin{{Name: "Latecomer"}}
	spec.Plugins.QueueSort.Disabled = []v1alpha1.Plugin{{Name: queuesort.Name}}
	resolved, errs := profile.Resolve("test", &spec, profile.Options{Registry: registry})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	occupant := fixture.Pod("default", "occupant", "test", fixture.OnNode("taken"))
	occupant.Annotations = map[string]string{"example.com/alone": "true"}
	cluster := snapshot.New(registry)
	for _, obj := range []snapshot.Object{fixture.Node("taken"), fixture.Node("free"), occupant} {
		cluster.Add(obj)
	}

	result, err := Run(t.Context(), Input{Profile: resolved, Snapshot: cluster, Objects: parse(t, []string{pod("name: first", "3", ""), pod("name: last", "3", "")})})
	if err != nil {
		t.Fatal(err)
	}
	if pods := result.Profile.Pods; pods[0].Pending == nil || pods[1].Node != "free" {
		t.Errorf("got %+v, want the last pod on the free node and the first Pending", pods)
	}
}
