package preemption

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/internal/nomination"
)

func TestForeignNominationCountsUntilItsHoldEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, victim := newNominator(isOther), preempted(podOf("own", "victim"))
		for _, pod := range []*corev1.Pod{podOf("other", "foreign"), podOf("own", "queued")} {
			pod.Spec.NodeName, pod.Spec.Priority, pod.Status.NominatedNodeName = "", new(int32(10)), "node"
			n.update(pod)
		}
		n.update(victim)
		n.remove(victim)
		if got := n.podsFor("node"); len(got) != 1 || got[0].GetPod().Name != "foreign" {
			t.Errorf("got %v, want only the foreign pod; the queue reports this scheduler's own", got)
		}
		if ended := n.endedHolds(); len(ended) > 0 {
			t.Errorf("the hold ended early: %v", ended)
		}

		time.Sleep(nomination.HoldPeriod)
		if got := n.podsFor("node"); len(got) > 0 {
			t.Errorf("got %v after the hold", got)
		}
		if ended := n.endedHolds(); len(ended) != 1 || ended[0].Spec.NodeName != "node" {
			t.Errorf("got the ended holds %v, want the foreign pod's on its node", ended)
		}
	})
}
