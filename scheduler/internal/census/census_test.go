package census

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCount(t *testing.T) {
	var nodes []*corev1.Node
	for _, name := range []string{"a", "b", "daemons-only", "emptying", "empty"} {
		nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	var pods []*corev1.Pod
	add := func(kind, owner, scheduler string, on ...string) {
		for _, node := range on {
			pods = append(pods, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, Name: owner, Controller: new(true)}}},
				Spec:       corev1.PodSpec{SchedulerName: scheduler, NodeName: node},
			})
		}
	}
	add("StatefulSet", "stacked", "packer", "a", "a", "")
	add("StatefulSet", "spread", "packer", "b", "a", "a")
	add("StatefulSet", "single", "other", "b", "deleted-node")
	add("DaemonSet", "agent", "other", "a", "daemons-only")
	add("StatefulSet", "leaving", "other", "emptying")
	pods[len(pods)-1].DeletionTimestamp = new(metav1.Now())

	want := counts{nodesInUse: 2, singleNodeWorkloads: 1, pods: 6, podsByScheduler: map[string]int32{"packer": 5, "other": 1}}
	if diff := cmp.Diff(want, count(nodes, pods), cmp.AllowUnexported(counts{})); diff != "" {
		t.Errorf("counts (-want +got):\n%s", diff)
	}
}
