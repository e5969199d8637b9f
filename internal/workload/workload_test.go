package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOf(t *testing.T) {
	for _, test := range []struct {
		kind, owner, hashLabel, want string
		belongsToNode                bool
	}{
		{want: "Pod shop/pod"},
		{kind: "Node", owner: "node-1", want: "Pod shop/pod", belongsToNode: true},
		{kind: "DaemonSet", owner: "agent", want: "DaemonSet shop/agent", belongsToNode: true},
		{kind: "ReplicaSet", owner: "web-5d8f", hashLabel: "pod-template-hash", want: "Deployment shop/web"},
		{kind: "ReplicaSet", owner: "web-5d8f", hashLabel: RolloutHashLabel, want: "Rollout shop/web"},
		{kind: "ReplicaSet", owner: "web-blue", hashLabel: "pod-template-hash", want: "ReplicaSet shop/web-blue"},
		{kind: "Job", owner: "report-29980800", want: "CronJob shop/report"},
		{kind: "Job", owner: "migrate-2", want: "Job shop/migrate-2"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pod", Labels: map[string]string{test.hashLabel: "5d8f"}}}
		if test.kind != "" {
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: test.kind, Name: test.owner, Controller: new(true)}}
		}
		if got := Of(pod).String(); got != test.want || BelongsToNode(pod) != test.belongsToNode {
			t.Errorf("%+v: got %s, and BelongsToNode is %t", test, got, BelongsToNode(pod))
		}
	}
}
