package guard

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/internal/nomination"
	"plimsoll.dev/plimsoll/test/fixture"
)

// These tests run on synctest's clock, so their durations are exact and take no time.

func neverBound(*cachedPod) bool { return false }

func TestReservationLastsUntilItsBindingIsKnownToHaveFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts, first, second := accountsWith(), bindingOf(newPod("first", cpu("3"))), bindingOf(newPod("second", cpu("3")))
		second.dryRun = true
		expectReason(t, accounts.admit(second), reasonNoConflict)
		expectReason(t, accounts.admit(first), reasonNoConflict)
		expectReason(t, accounts.admit(first), reasonNoConflict)
		const want = "node node has insufficient cpu; the scheduler will try again"
		if got := accounts.admit(second); got.admitted || got.message != want {
			t.Errorf("the decision is %+v, want a refusal with %q", got, want)
		}

		time.Sleep(31 * time.Second) // Another webhook may hold the binding for 30 s.
		accounts.expire(neverBound)
		expectReason(t, accounts.admit(second), reasonResources)

		time.Sleep(2 * maxRefusalPeriod)
		accounts.expire(func(*cachedPod) bool { return true })
		expectReason(t, accounts.admit(second), reasonResources)

		time.Sleep(reservationTTL)
		accounts.expire(neverBound)
		expectReason(t, accounts.admit(second), reasonNoConflict)
	})
}

// retryUntilAdmitted repeats a binding with kube-scheduler's backoff, and returns how long that took.
func retryUntilAdmitted(accounts *nodeAccounts, b binding, beforeEach func()) (decision, time.Duration) {
	start := time.Now()
	for backoff := time.Second; ; backoff = min(2*backoff, 10*time.Second) {
		beforeEach()
		if result := accounts.admit(b); result.admitted || time.Since(start) > 10*time.Minute {
			return result, time.Since(start)
		}
		time.Sleep(backoff)
	}
}

func TestSchedulerThatKeepsChoosingAFullNode(t *testing.T) {
	unschedulable := func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
	}
	for name, test := range map[string]struct {
		// age is how long the node has been full at the first attempt.
		age time.Duration
		// churns replaces the pod that fills the node before each attempt.
		churns bool
		// givesUp has the scheduler find the pod unschedulable between attempts.
		givesUp bool
		want    time.Duration // Zero is never.
	}{
		"on a node that has long been full":  {age: time.Hour, want: 15 * time.Second},
		"on a node that has just filled":     {want: 25 * time.Second},
		"on a node whose pods keep changing": {churns: true, want: 75 * time.Second},
		"is not one that keeps losing races": {churns: true, givesUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				filler := newPod("filler", cpu("4"), onNode)
				accounts := accountsWith(filler)
				time.Sleep(test.age)
				result, took := retryUntilAdmitted(accounts, bindingOf(newPod("pod", cpu("1"))), func() {
					if test.churns {
						accounts.remove(newCachedPod(filler))
						filler = newPod(fmt.Sprint("filler-", time.Now().Unix()), cpu("4"), onNode)
					}
					accounts.update(newCachedPod(filler))
					if test.givesUp {
						accounts.update(newCachedPod(newPod("pod", cpu("1"), unschedulable)))
					}
				})
				if test.want == 0 {
					expectReason(t, result, reasonResources)
				} else if expectReason(t, result, reasonSchedulerDisagrees); took != test.want {
					t.Errorf("admitted after %v, want %v", took, test.want)
				}
			})
		})
	}
}

func TestBindingThatWaitedInItsSchedulerIsNotInsistence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts, pod := accountsWith(newPod("filler", cpu("4"), onNode)), bindingOf(newPod("pod", cpu("1")))
		expectReason(t, accounts.admit(pod), reasonResources)
		time.Sleep(2 * maxRefusalPeriod)
		expectReason(t, accounts.admit(pod), reasonResources)
	})
}

func TestPodThatHasJustGrownIsANewConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts := accountsWith(newPod("resized", cpu("1"), onNode))
		time.Sleep(time.Hour)
		accounts.update(newCachedPod(newPod("resized", cpu("4"), onNode)))
		if _, took := retryUntilAdmitted(accounts, bindingOf(newPod("pod", cpu("1"))), func() {}); took != 25*time.Second {
			t.Errorf("admitted after %v, want the 25s of a node that has just filled", took)
		}
	})
}

func TestAPreemptorsHold(t *testing.T) {
	for name, test := range map[string]struct {
		pod  *corev1.Pod
		want reason
	}{
		"is not for a pod of lower priority":      {newPod("pod", cpu("2")), reasonNominatedPod},
		"is not for a pod of equal priority":      {newPod("pod", cpu("2"), priority(10)), reasonNominatedPod},
		"is not for a pod that is nominated next": {newPod("pod", cpu("2"), priority(10), nominated), reasonNominatedPod},
		"is for a pod of higher priority":         {newPod("pod", cpu("2"), priority(11)), reasonNoConflict},
		"leaves the rest of the node to others":   {newPod("pod", cpu("1")), reasonNoConflict},
	} {
		t.Run(name, func(t *testing.T) {
			accounts := accountsWith(newPod("preemptor", cpu("3"), priority(10), nominated), newPod("victim", cpu("2"), onNode, preempted), test.pod)
			expectReason(t, accounts.admit(bindingOf(test.pod)), test.want)
		})
	}
}

func TestFirstOfTwoEqualPreemptorsIsAdmitted(t *testing.T) {
	victim, first := newPod("victim", cpu("4"), onNode, preempted), newPod("first", cpu("3"), priority(10), nominated)
	accounts := accountsWith(victim, first, newPod("second", cpu("3"), priority(10), nominated))
	accounts.remove(newCachedPod(victim))
	expectReason(t, accounts.admit(bindingOf(first)), reasonNoConflict)
}

func TestAdmittedPreemptorIsCountedOnce(t *testing.T) {
	victim, preemptor := newPod("victim", cpu("4"), onNode, preempted), newPod("preemptor", cpu("3"), priority(10), nominated)
	accounts := accountsWith(victim, preemptor)
	accounts.remove(newCachedPod(victim))
	expectReason(t, accounts.admit(bindingOf(preemptor)), reasonNoConflict)
	expectReason(t, accounts.admit(bindingOf(newPod("small", cpu("1")))), reasonNoConflict)
}

func TestHoldGivesWay(t *testing.T) {
	for name, test := range map[string]struct {
		holder, victim []fixture.PodOption
		pod            *corev1.Pod
		want           time.Duration // Zero is never.
	}{
		"to an unrelated pod":                  {victim: []fixture.PodOption{ownedBy("web")}, pod: newPod("pod", cpu("2"), ownedBy("db")), want: 25 * time.Second},
		"as soon if the preemptor has a claim": {holder: []fixture.PodOption{withClaim}, victim: []fixture.PodOption{}, pod: newPod("pod", cpu("2")), want: 25 * time.Second},
		"later if it is for a volume":          {holder: []fixture.PodOption{withClaim}, pod: newPod("pod", cpu("2")), want: 65 * time.Second},
		"never to a victim's replacement":      {victim: []fixture.PodOption{ownedBy("web")}, pod: newPod("pod", cpu("2"), ownedBy("web"))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				accounts := accountsWith(newPod("holder", append(test.holder, cpu("4"), priority(10), nominated)...))
				if test.victim != nil {
					accounts.update(newCachedPod(newPod("victim", append(test.victim, cpu("2"), onNode, preempted)...)))
				}
				result, took := retryUntilAdmitted(accounts, bindingOf(test.pod), func() { accounts.expire(neverBound) })
				if test.want == 0 {
					expectReason(t, result, reasonNominatedPod)
				} else if expectReason(t, result, reasonWaitedTooLong); took != test.want {
					t.Errorf("admitted after %v, want %v", took, test.want)
				}
			})
		})
	}
}

func TestWaitingForOneHoldDoesNotBreakAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		preemptor, pod := newPod("preemptor", cpu("4"), priority(10), nominated), bindingOf(newPod("pod", cpu("2"), ownedBy("web")))
		accounts := accountsWith(preemptor, newPod("victim", cpu("2"), onNode, preempted, ownedBy("web")))
		retryUntilAdmitted(accounts, pod, func() {})
		accounts.remove(newCachedPod(preemptor))
		accounts.update(newCachedPod(newPod("claimant", cpu("4"), nominated, withClaim)))
		expectReason(t, accounts.admit(pod), reasonNominatedPod)
	})
}

func TestHoldOfADeadSchedulerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		victim, pod := newPod("victim", cpu("2"), onNode, preempted), bindingOf(newPod("pod", cpu("2")))
		accounts := accountsWith(victim, newPod("preemptor", cpu("4"), priority(10), nominated))
		accounts.remove(newCachedPod(victim))
		expectReason(t, accounts.admit(pod), reasonNominatedPod)
		time.Sleep(nomination.HoldPeriod)
		expectReason(t, accounts.admit(pod), reasonNoConflict)
	})
}

func TestBoundPodsHostPortIsNeverGivenAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The node is full too, and the guard does give in on that.
		accounts := accountsWith(newPod("user", cpu("4"), fixture.HostPort(80), onNode))
		result, _ := retryUntilAdmitted(accounts, bindingOf(newPod("pod", cpu("1"), fixture.HostPort(80))), func() {})
		if expectReason(t, result, reasonHostPort); len(result.portUsers) != 1 || result.portUsers[0].Name != "user" {
			t.Errorf("the port's users are %v, want the pod named user", result.portUsers)
		}
	})
}
