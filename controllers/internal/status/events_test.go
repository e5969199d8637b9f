package status

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestEventsOfTheBindingGuard(t *testing.T) {
	withReason := func(reason string) *v1alpha1.SchedulerProfileStatus {
		if reason == "" {
			return &v1alpha1.SchedulerProfileStatus{}
		}
		return &v1alpha1.SchedulerProfileStatus{Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionBindingsGuarded, Status: conditionStatus(reason == v1alpha1.ReasonGuardActive), Reason: reason},
		}}
	}
	for _, test := range []struct{ before, after, want string }{
		{"", v1alpha1.ReasonGuardNotInstalled, ""},
		{"", v1alpha1.ReasonGuardActive, "Normal GuardActive"},
		{v1alpha1.ReasonGuardActive, v1alpha1.ReasonGuardActive, ""},
		{v1alpha1.ReasonGuardActive, v1alpha1.ReasonGuardUnavailable, "Warning GuardUnavailable"},
		{v1alpha1.ReasonGuardActive, v1alpha1.ReasonGuardNotInstalled, "Warning GuardNotInstalled"},
	} {
		var got string
		for _, e := range statusEvents(withReason(test.before), withReason(test.after)) {
			got += e.kind + " " + e.reason
		}
		if got != test.want {
			t.Errorf("from %q to %q the events are %q, want %q", test.before, test.after, got, test.want)
		}
	}
}
