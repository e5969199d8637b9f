package apply

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestCheckOwner(t *testing.T) {
	sp, want := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "packer", UID: "packer-uid"}}, objectsOf(t, "{}", "").Deployment
	owned := func(change func(*metav1.OwnerReference)) []metav1.OwnerReference {
		ref := want.OwnerReferences[0]
		change(&ref)
		return []metav1.OwnerReference{ref}
	}
	for name, tc := range map[string]struct {
		have   metav1.ObjectMeta
		reason string
	}{
		"absent":               {},
		"ours":                 {have: metav1.ObjectMeta{UID: "x", OwnerReferences: want.OwnerReferences}},
		"our labels, no owner": {metav1.ObjectMeta{UID: "x", Labels: want.Labels}, v1alpha1.ReasonNameConflict},
		"another controller's": {
			metav1.ObjectMeta{UID: "x", OwnerReferences: owned(func(r *metav1.OwnerReference) { r.UID, r.APIVersion = "y", "example.com/v1" })},
			v1alpha1.ReasonNameConflict,
		},
		"a deleted namesake's": {
			metav1.ObjectMeta{UID: "x", OwnerReferences: owned(func(r *metav1.OwnerReference) { r.UID = "y" })},
			v1alpha1.ReasonRollingOut,
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := checkOwner(sp, want, &metav1.PartialObjectMetadata{ObjectMeta: tc.have})
			if tc.reason == "" {
				must(t, err)
				return
			}
			got, _ := errors.AsType[BlockedError](err)
			wantText(t, got.Reason, tc.reason)
			wantText(t, got.Message, "Deployment plimsoll-system/scheduler-packer")
		})
	}
}
