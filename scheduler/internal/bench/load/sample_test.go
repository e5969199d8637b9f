package load_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestSampleHoldsTheTargetAgainstALargeImage(t *testing.T) {
	const image = "shop.example/large:1"
	// Eight nodes have the image and are over the target. Two are empty.
	nodes, used := workloads{nodes: 10}.newNodes(), map[*node]load.Amounts{}
	for i, node := range nodes {
		used[node] = load.Amounts{}
		if i < 8 {
			node.Status.Images = []corev1.ContainerImage{{Names: []string{image}, SizeBytes: gibibyte}}
			used[node] = load.Amounts{load.CPU: node.capacity[load.CPU] * (targets[load.CPU] + 5) / 100}
		}
	}
	ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), klog.Logger{}))
	defer cancel()
	placer := newPlacer(ctx, t, observed, nodes, measurement{nodes: used}, workloads{}.random(0))

	web := &workload{name: "web", requests: load.Amounts{load.CPU: 250}, limits: load.Amounts{load.CPU: 500}}
	pod := web.pod(change{}, 0, 0)
	pod.Spec.Containers[0].Image = image
	if node := placer.choose(t, pod); node != nodes[8].Name && node != nodes[9].Name {
		t.Errorf("the pod went to %q, want an empty node", node)
	}
}
