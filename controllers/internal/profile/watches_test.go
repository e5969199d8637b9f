package profile

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

func TestConcernedProfile(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	for _, tc := range []struct {
		obj  client.Object
		want string
	}{
		{&coordinationv1.Lease{ObjectMeta: named("scheduler-bin-packing")}, "bin-packing"},
		{&coordinationv1.Lease{ObjectMeta: named("plimsoll-operator")}, ""},
		{&corev1.ConfigMap{ObjectMeta: named("scheduler-bin-packing-7c9f4d21")}, "bin-packing"},
		{&corev1.ConfigMap{ObjectMeta: named("scheduler-notes")}, ""},
		{&corev1.ConfigMap{ObjectMeta: named("kube-root-ca.crt")}, ""},
		{&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "scheduler-bin-pac4x7zq", Labels: map[string]string{v1alpha1.ProfileLabel: "bin-packing"}}}, "bin-packing"},
	} {
		var got string
		for _, request := range concernedProfile(t.Context(), tc.obj) {
			got += request.Name
		}
		if got != tc.want {
			t.Errorf("%T %s concerns %q, want %q", tc.obj, tc.obj.GetName(), got, tc.want)
		}
	}
}

func TestOnlyTimelyRenewalsAreIgnored(t *testing.T) {
	before := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.ProfileLabel: "packer"}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("a_1"), RenewTime: new(metav1.NewMicroTime(testNow)), LeaseDurationSeconds: new(int32(15))},
	}
	for name, tc := range map[string]struct {
		after   time.Duration
		edit    func(*coordinationv1.Lease)
		ignored bool
	}{
		"renewal":        {time.Second, func(*coordinationv1.Lease) {}, true},
		"new binding":    {time.Second, func(l *coordinationv1.Lease) { leaseannotation.SetLastBindTime(l, new(metav1.Now())) }, true},
		"late renewal":   {time.Minute, func(*coordinationv1.Lease) {}, false},
		"new holder":     {time.Second, func(l *coordinationv1.Lease) { l.Spec.HolderIdentity = new("b_1") }, false},
		"new annotation": {time.Second, func(l *coordinationv1.Lease) { l.Annotations = map[string]string{"team": "x"} }, false},
		"hand edit":      {time.Second, func(l *coordinationv1.Lease) { l.Labels = nil }, false},
	} {
		now, after := testNow.Add(tc.after), before.DeepCopy()
		after.ResourceVersion, after.Spec.RenewTime = "2", new(metav1.NewMicroTime(now))
		after.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "plimsoll", Time: new(metav1.NewTime(now))}}
		tc.edit(after)
		if got := isTimelyRenewal(before, after, now); got != tc.ignored {
			t.Errorf("%s: ignored = %t, want %t", name, got, tc.ignored)
		}
	}
}
