package trim

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

func TestSharingChangesNoValue(t *testing.T) {
	// With few fields set, many pods are equal in some of the shared parts.
	filler := randfill.NewWithSeed(1).NilChance(0.7).NumElements(1, 1).Funcs(
		func(s *string, c randfill.Continue) { *s = []string{"", "", "", "a"}[c.Intn(4)] },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(2), resource.DecimalSI)
		},
		func(*metav1.Time, randfill.Continue) {})
	for range 500 {
		var pod corev1.Pod
		filler.Fill(&pod)
		want := pod.DeepCopy()
		if ShareWithReplicas(&pod); !equality.Semantic.DeepEqual(&pod, want) {
			t.Fatalf("the pod has changed (-before +after):\n%s", cmp.Diff(want, &pod))
		}
	}
}

func TestReplicasShareTheirContainersAndLabels(t *testing.T) {
	replica := func(name string) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "web"}}, Spec: corev1.PodSpec{
			NodeName: name, Containers: []corev1.Container{{Name: "app", Env: []corev1.EnvVar{{Name: name}}}},
			Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
		}}
		Trimmer{}.Pod(pod)
		ShareWithReplicas(pod)
		return pod
	}
	first, second := replica("first"), replica("second")
	if &first.Spec.Containers[0] != &second.Spec.Containers[0] {
		t.Error("the containers are not shared")
	}
	if reflect.ValueOf(first.Labels).Pointer() != reflect.ValueOf(second.Labels).Pointer() {
		t.Error("the labels are not shared")
	}
	if node, claim := second.Spec.NodeName, second.Spec.Volumes[0].PersistentVolumeClaim.ClaimName; node != "second" || claim != "second" {
		t.Errorf("the second replica has the node %q and the claim %q", node, claim)
	}
}
