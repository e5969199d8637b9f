package nomination

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func at(second int) time.Time { return time.Unix(int64(1000+second), 0) }

func TestHolds(t *testing.T) {
	type event struct {
		second  int
		pod     Pod
		deleted bool
	}
	preemptor := Pod{UID: "preemptor", Priority: 10, NominatedNode: "node"}
	victim := Pod{UID: "victim", Node: "node", GraceEnd: at(60), Preempted: true}
	unmarked := Pod{UID: "unmarked", Node: "node", GraceEnd: at(60)}
	inGroup := func(uid types.UID, group, node string) Pod {
		return Pod{UID: uid, Priority: 10, NominatedNode: node, Group: group}
	}
	distant := Pod{UID: "distant", Node: "other", GraceEnd: at(60), Preempted: true}
	held := []Hold{{"preemptor", true}}
	claimant := Pod{UID: "claimant", Priority: 10, NominatedNode: "node", HasClaims: true}

	for name, test := range map[string]struct {
		events []event
		second int
		want   []Hold
	}{
		"no victim":                                           {[]event{{0, preemptor, false}}, 0, nil},
		"a victim that is terminating":                        {[]event{{0, preemptor, false}, {0, victim, false}}, 59, held},
		"just after the victim's exit":                        {[]event{{0, preemptor, false}, {0, victim, false}, {5, victim, true}}, 19, held},
		"long after the victim's exit":                        {[]event{{0, preemptor, false}, {0, victim, false}, {5, victim, true}}, 20, nil},
		"a victim that never exits":                           {[]event{{0, preemptor, false}, {0, victim, false}}, 75, nil},
		"a victim that exits late":                            {[]event{{0, preemptor, false}, {0, victim, false}, {100, victim, true}}, 101, held},
		"a victim that exits before the nomination is stored": {[]event{{0, victim, true}, {1, preemptor, false}}, 2, held},
		"a second preemption on the same node":                {[]event{{0, preemptor, false}, {40, victim, false}}, 41, held},
		"a pod that was terminating already":                  {[]event{{0, unmarked, false}, {30, preemptor, false}, {50, unmarked, true}}, 51, held},
		"a pod that is deleted much later":                    {[]event{{0, preemptor, false}, {30, preemptor, false}, {40, unmarked, false}}, 41, nil},
		"a terminating pod of equal priority": {
			[]event{{0, preemptor, false}, {0, Pod{UID: "equal", Priority: 10, Node: "node", GraceEnd: at(60), Preempted: true}, false}}, 1, nil},
		"a victim on another node": {
			[]event{{0, preemptor, false}, {0, Pod{UID: "victim", Node: "other", GraceEnd: at(60), Preempted: true}, false}}, 1, nil},
		"a preemptor that is bound":   {[]event{{0, preemptor, false}, {0, victim, false}, {1, Pod{UID: "preemptor", Node: "node"}, false}}, 2, nil},
		"a preemptor that is deleted": {[]event{{0, preemptor, false}, {0, victim, false}, {1, preemptor, true}}, 2, nil},
		"a nomination that has moved": {
			[]event{{0, preemptor, false}, {0, victim, false}, {1, Pod{UID: "preemptor", Priority: 10, NominatedNode: "other"}, false}}, 2, nil},
		"the victim of a later preemptor": {
			[]event{{0, preemptor, false}, {40, Pod{UID: "later", Priority: 5, NominatedNode: "node"}, false}, {40, victim, false}},
			41, []Hold{{"later", true}}},
		"a victim of the same group on another node": {
			[]event{{0, inGroup("preemptor", "a", "node"), false}, {0, inGroup("peer", "a", "other"), false}, {0, distant, false}}, 59, held},
		"long after the exit of a group's last victim": {
			[]event{{0, inGroup("preemptor", "a", "node"), false}, {0, inGroup("peer", "a", "other"), false}, {5, distant, true}}, 20, nil},
		"a victim of another group": {
			[]event{{0, inGroup("preemptor", "a", "node"), false}, {0, inGroup("peer", "b", "other"), false}, {0, distant, false}}, 1, nil},
		"two preemptors": {
			[]event{{0, preemptor, false}, {0, victim, false}, {1, Pod{UID: "later", Priority: 10, NominatedNode: "node"}, false}, {2, preemptor, false}},
			3, []Hold{{"preemptor", true}, {"later", true}}},
		"a pod that waits for its claims":           {[]event{{0, claimant, false}}, 599, []Hold{{"claimant", false}}},
		"claims that the scheduler has given up on": {[]event{{0, claimant, false}}, 600, nil},
		"a preemptor with claims":                   {[]event{{0, claimant, false}, {0, victim, false}}, 1, []Hold{{"claimant", true}}},
	} {
		t.Run(name, func(t *testing.T) {
			tracker := NewTracker()
			for _, e := range test.events {
				if e.deleted {
					tracker.Delete(e.pod, at(e.second))
				} else {
					tracker.Update(e.pod, at(e.second))
				}
				tracker.Prune(at(e.second))
			}
			if got := tracker.Holds("node", at(test.second)); !slices.Equal(got, test.want) {
				t.Errorf("holds are %v, want %v", got, test.want)
			}

			for _, e := range test.events {
				tracker.Delete(e.pod, at(200))
			}
			tracker.Prune(at(200).Add(HoldPeriod))
			if len(tracker.nominations)+len(tracker.nominated)+len(tracker.terminations)+len(tracker.victims) > 0 {
				t.Errorf("with every pod gone, the tracker still has %+v", tracker)
			}
		})
	}
}

func TestOnlyAWaitingPodIsNominated(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{NominatedNodeName: "node"}}
	if got := PodOf(pod).NominatedNode; got != "node" {
		t.Errorf("a waiting pod is nominated to %q, want node", got)
	}
	// Before Kubernetes 1.35, binding a pod does not clear its nomination.
	bound, deleted := pod.DeepCopy(), pod.DeepCopy()
	bound.Spec.NodeName, deleted.DeletionTimestamp = "node", new(metav1.Now())
	if PodOf(bound).NominatedNode != "" || PodOf(deleted).NominatedNode != "" {
		t.Errorf("want no nomination in %+v and %+v", PodOf(bound), PodOf(deleted))
	}
}

func TestVictimsAreRememberedUntilThePreemptorIsBound(t *testing.T) {
	tracker, preemptor := NewTracker(), Pod{UID: "preemptor", Priority: 10, NominatedNode: "node"}
	replacement := Pod{UID: "replacement", Controller: "web"}
	tracker.Delete(Pod{UID: "victim", Controller: "web", Node: "node", GraceEnd: at(1), Preempted: true}, at(0))
	tracker.Update(preemptor, at(1))
	tracker.Prune(at(100))
	preemptor.NominatedNode = "other"
	tracker.Update(preemptor, at(100))
	if !tracker.ReplacesVictim(replacement) || tracker.ReplacesVictim(Pod{UID: "unrelated", Controller: "db"}) {
		t.Errorf("the victims are %v, want web alone", tracker.victims)
	}
	tracker.Update(Pod{UID: "preemptor", Node: "other"}, at(101))
	if tracker.ReplacesVictim(replacement) {
		t.Error("the victims of a bound preemptor are still remembered")
	}
}
