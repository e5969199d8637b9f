package guard

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	bindingguard "plimsoll.dev/plimsoll/guard"
)

func TestReadyReplicasTakeTurnsWhileNoneIsReached(t *testing.T) {
	pod := func(name string, ready corev1.ConditionStatus) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: podLabels()},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: bindingguard.Name}, Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a")}}
	api := fake.NewClientBuilder().WithObjects(lease, pod("a", "True"), pod("b", "False"), pod("c", "True"), pod("d", "True")).Build()
	r := &Reconciler{deployer: deployer{install: &objects.Installation{Namespace: "system"}, client: api, live: api}, failingSince: time.Now()}
	for _, step := range []struct {
		second int
		want   string
	}{{19, "a"}, {20, "c"}, {39, "c"}, {40, "d"}, {60, "a"}} {
		must(t, r.replaceUnreachableLeader(t.Context(), r.failingSince.Add(time.Duration(step.second)*time.Second)))
		must(t, api.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
		if got := *lease.Spec.HolderIdentity; got != step.want {
			t.Errorf("after %d s the holder is %s, want %s", step.second, got, step.want)
		}
	}
}
