package profile

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

var testNow = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestNodeChangesArePaced(t *testing.T) {
	resolved, errs := profile.Resolve("packer", &v1alpha1.SchedulerProfileSpec{}, profile.Options{Namespace: "plimsoll-system"})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	tracker := newNodeTracker(30 * time.Second)
	var view nodeView
	for _, step := range []struct {
		second, nodes int
		want          string
	}{
		{0, 100, "100, due in 0s"},
		{1, 5000, "5000, due in 0s"}, // The first change shows at once.
		{2, 4000, "5000, due in 29s"},
		{30, 1000, "5000, due in 1s"},
		{31, 1000, "1000, due in 0s"},
		{70, 1000, "1000, due in 0s"}, // A change that does not show holds up no other.
		{71, 50, "50, due in 0s"},
	} {
		for i := range 5000 {
			if node := (&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)}}); i < step.nodes {
				_ = tracker.store.Add(node)
			} else {
				_ = tracker.store.Delete(node)
			}
		}
		tracker.changes.Add(1)
		due := tracker.refresh(&view, resolved, testNow.Add(time.Duration(step.second)*time.Second))
		if got := fmt.Sprintf("%d, due in %v", view.findings.Total, due); got != step.want {
			t.Errorf("second %d: %s, want %s", step.second, got, step.want)
		}
	}
}

func TestHeartbeatIsNoChange(t *testing.T) {
	cached := func(version, zone string, heartbeat time.Time) *corev1.Node {
		return trimCachedNode(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "n1", ResourceVersion: version, Labels: map[string]string{"zone": zone}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, LastHeartbeatTime: metav1.NewTime(heartbeat)}}},
		})
	}
	before := cached("1", "a", testNow)
	if before.ResourceVersion != "1" {
		t.Error("the informer needs the resource version")
	}
	if nodeChanged(before, cached("2", "a", testNow.Add(time.Minute))) {
		t.Error("a heartbeat counts as a change")
	}
	if !nodeChanged(before, cached("2", "b", testNow)) {
		t.Error("a new label does not count as a change")
	}
}
