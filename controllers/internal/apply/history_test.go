package apply

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

// A replica that has just lost its Lease can still apply an older state. It is the same field manager, so the applied fields stay the same.
func TestAnotherReplicasApplyDisturbsAWrite(t *testing.T) {
	ours := entry(objects.OperatorName, "Apply", `{"f:spec":{"f:replicas":{}}}`)
	ours.Time = new(metav1.Unix(100, 0))
	history := writeHistory{written: managed(ours)}
	if !history.isUndisturbed(managed(ours, entry("kubectl", "Update", `{"f:metadata":{"f:labels":{"f:team":{}}}}`))) {
		t.Error("someone else's label counts as a change of the applied fields")
	}
	ours.Time = new(metav1.Unix(120, 0))
	if history.isUndisturbed(managed(ours)) {
		t.Error("a later apply by the same field manager goes unnoticed")
	}
}

func TestWritesDuringAConflict(t *testing.T) {
	want := objectsOf(t, "{}", "").Deployment
	admitted := managed(entry(objects.OperatorName, "Apply", `{"f:spec":{"f:replicas":{},"f:selector":{}}}`))
	changed := managed(entry(objects.OperatorName, "Apply", `{"f:spec":{"f:selector":{}}}`), entry("autoscaler", "Update", `{"f:spec":{"f:replicas":{}}}`))

	// undo has another writer undo each write after a pause, and returns the number of writes in five minutes.
	undo := func(h *writeHistory, pause time.Duration) (writes int) {
		for now := testNow; now.Before(testNow.Add(5 * time.Minute)); now = now.Add(pause) {
			had := h.conflict
			if h.allowWrite(changed, now) {
				h.noteWrite("1", admitted, now)
				h.noteUnchanged("1", now)
				writes++
			}
			if had != nil && h.conflict == nil {
				t.Error("a retry ends the conflict before its write has lasted")
			}
		}
		return writes
	}
	slow, fast := writeHistory{want: want}, writeHistory{want: want}
	if writes := undo(&slow, time.Minute); writes != 5 || slow.conflict != nil {
		t.Errorf("an edit each minute: %d writes, conflict %v; want each undone", writes, slow.conflict)
	}
	if writes := undo(&fast, time.Second); writes != maxRepeatedWrites+9 || fast.conflict == nil {
		t.Fatalf("an edit each second: %d writes, conflict %v", writes, fast.conflict)
	}
	wantText(t, fast.conflict.Error(), "keeps changing spec.replicas of Deployment plimsoll-system/scheduler-packer")
	if fast.noteUnchanged("2", fast.writtenAt.Add(conflictSettleTime)); fast.conflict != nil {
		t.Error("the conflict outlasts its cause")
	}
}

func TestCacheThatLagsAWriteIsNotUsed(t *testing.T) {
	h := writeHistory{version: "100"}
	for cached, want := range map[string]bool{"99": true, "100": false, "101": false} {
		if got := h.isAheadOf(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{ResourceVersion: cached}}); got != want {
			t.Errorf("ahead of version %s = %t, want %t", cached, got, want)
		}
	}
}
