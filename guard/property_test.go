package guard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/test/fixture"
)

// world is an API server whose watch events and admitted requests arrive late, and in any order
// across objects. Schedulers choose nodes and devices at random, so most of their choices conflict.
type world struct {
	*rand.Rand
	t       *testing.T
	nodes   []*corev1.Node
	pods    map[string]*corev1.Pod
	claims  map[string]*cachedClaim
	version int

	// events are the undelivered ones of each object.
	events map[string][]func()
	// inFlight are the admitted requests that have not been stored or failed yet.
	inFlight []inFlight

	nodeAccounts   *nodeAccounts
	deviceAccounts *deviceAccounts
	outcomes       map[reason]int
}

type inFlight struct {
	since time.Time
	store func()
}

func pick[T any](w *world, items ...T) T { return items[w.IntN(len(items))] }

func pickKey[T any](w *world, items map[string]T) (string, bool) {
	if len(items) == 0 {
		return "", false
	}
	return pick(w, slices.Sorted(maps.Keys(items))...), true
}

func (w *world) nextVersion() string {
	w.version++
	return strconv.Itoa(w.version)
}

func (w *world) setPod(pod *corev1.Pod) {
	w.pods[pod.Name] = pod
	w.events[pod.Name] = append(w.events[pod.Name], func() { w.nodeAccounts.update(newCachedPod(pod)) })
}

func (w *world) randomPod() *corev1.Pod {
	return newPod("pod-"+w.nextVersion(), cpu(pick(w, "500m", "1", "3")), fixture.Request("memory", pick(w, "1Gi", "7Gi")),
		pick(w, fixture.HostPort(80), fixture.Request("example.com/gpu", "1"), fixture.PodLabel("app", "web"), fixture.AntiAffinity("app", "web")))
}

func (w *world) createPod() { w.setPod(w.randomPod()) }

// touchPod is any update that leaves the pod where it is.
func (w *world) touchPod() {
	if name, found := pickKey(w, w.pods); found {
		w.setPod(w.pods[name])
	}
}

// preempt nominates a pending pod to a bound pod's node, and makes the bound pod its victim.
func (w *world) preempt() {
	name, found := pickKey(w, w.pods)
	if !found || w.pods[name].Spec.NodeName == "" {
		return
	}
	victim, preemptor := w.pods[name].DeepCopy(), w.randomPod()
	preempted(victim)
	victim.DeletionTimestamp.Time = time.Now().Add(30 * time.Second)
	preemptor.Spec.Priority, preemptor.Status.NominatedNodeName = new(int32(10)), victim.Spec.NodeName
	w.setPod(victim)
	w.setPod(preemptor)
}

func (w *world) deletePod() {
	if name, found := pickKey(w, w.pods); found {
		pod := w.pods[name]
		delete(w.pods, name)
		w.events[name] = append(w.events[name], func() { w.nodeAccounts.remove(newCachedPod(pod)) })
	}
}

func (w *world) requestBinding() {
	name, found := pickKey(w, w.pods)
	if !found {
		return
	}
	node := pick(w, w.nodes...)
	// The pod may be bound already: the guard's cache need not show that.
	pod := w.pods[name].DeepCopy()
	pod.Spec.NodeName = ""
	b := binding{pod: newCachedPod(pod), node: newCachedNode(node), dryRun: w.IntN(10) == 0}
	result := w.nodeAccounts.admit(b)
	w.outcomes[result.reason]++
	// The guard gives in to a scheduler that keeps choosing a full node, so that request fails here.
	if result.admitted && !b.dryRun && result.reason != reasonSchedulerDisagrees {
		w.inFlight = append(w.inFlight, inFlight{time.Now(), func() {
			if stored := w.pods[name]; stored == nil || stored.Spec.NodeName != "" {
				return
			}
			if !w.fits(pod, node) {
				w.t.Fatalf("%s was bound to %s, where it does not fit", name, node.Name)
			}
			bound := pod.DeepCopy()
			bound.Spec.NodeName = node.Name
			w.setPod(bound)
		}})
	}
}

// fits is the kubelet's own check of the stored pods, and the one anti-affinity rule that these pods have.
func (w *world) fits(pod *corev1.Pod, node *corev1.Node) bool {
	info := framework.NewNodeInfo()
	info.SetNode(node)
	for _, other := range w.pods {
		if other.Spec.NodeName != node.Name {
			continue
		}
		if pod.Spec.Affinity != nil && other.Labels["app"] == "web" || other.Spec.Affinity != nil && pod.Labels["app"] == "web" {
			return false
		}
		info.AddPod(other)
	}
	return len(scheduler.AdmissionCheck(pod, info, false)) == 0
}

func (w *world) setClaim(claim *cachedClaim) {
	stored := *claim
	stored.ResourceVersion = w.nextVersion()
	w.claims[claim.Name] = &stored
	w.events[claim.Name] = append(w.events[claim.Name], func() { w.deviceAccounts.update(&stored) })
}

// resetClaim creates or deallocates one of a few claims.
func (w *world) resetClaim() {
	w.setClaim(newCachedClaim(newClaim(fmt.Sprint("claim-", w.IntN(4)), "")))
}

func (w *world) requestAllocation() {
	name, found := pickKey(w, w.claims)
	if !found || len(w.claims[name].devices) > 0 {
		return
	}
	claim := newCachedClaim(newClaim(name, w.claims[name].ResourceVersion, device(pick(w, "gpu-0", "gpu-1"))))
	result := w.deviceAccounts.admit(allocation{claim: claim})
	w.outcomes[result.reason]++
	// A claim whose allocations have failed for a minute gets no reservation by design, so its request fails here too.
	if result.reason == reasonNoConflict {
		w.inFlight = append(w.inFlight, inFlight{time.Now(), func() {
			if w.claims[name].ResourceVersion != claim.ResourceVersion {
				return
			}
			if !w.isFree(claim.devices) {
				w.t.Fatalf("%s was allocated %v, which another claim holds", name, claim.devices)
			}
			w.setClaim(claim)
		}})
	}
}

func (w *world) isFree(devices []allocatedDevice) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(w.claims)), func(c *cachedClaim) bool { return slices.Equal(c.devices, devices) })
}

// finishRequest stores one of the admitted requests, or fails it.
func (w *world) finishRequest() {
	if len(w.inFlight) == 0 {
		return
	}
	i := w.IntN(len(w.inFlight))
	if w.IntN(5) > 0 {
		w.inFlight[i].store()
	}
	w.inFlight = slices.Delete(w.inFlight, i, i+1)
}

func (w *world) deliverEvent() {
	name, found := pickKey(w, w.events)
	if !found {
		return
	}
	w.events[name][0]()
	if w.events[name] = w.events[name][1:]; len(w.events[name]) == 0 {
		delete(w.events, name)
	}
}

// passTime also fails the requests that have taken too long for the guard's guarantee.
func (w *world) passTime() {
	time.Sleep(time.Duration(w.IntN(4000)) * time.Millisecond)
	w.inFlight = slices.DeleteFunc(w.inFlight, func(r inFlight) bool { return time.Since(r.since) >= reservationTTL })
	w.nodeAccounts.expire(func(pod *cachedPod) bool {
		return w.pods[pod.Name] != nil && w.pods[pod.Name].Spec.NodeName == pod.scheduling.Node
	})
	w.deviceAccounts.reserved.expire(time.Now(), func(claim *cachedClaim) bool { return slices.Equal(w.claims[claim.Name].devices, claim.devices) })
}

// settle lets the guard catch up.
func (w *world) settle() {
	for len(w.events) > 0 {
		w.deliverEvent()
	}
	time.Sleep(refusalsTTL + time.Second)
	w.passTime()
}

// expectExactAccounts checks that a guard which has caught up refuses nothing that fits, and admits nothing else.
func (w *world) expectExactAccounts() {
	for range 20 {
		pod, node := w.randomPod(), pick(w, w.nodes...)
		if got := w.nodeAccounts.admit(binding{pod: newCachedPod(pod), node: newCachedNode(node), dryRun: true}); got.admitted != w.fits(pod, node) {
			w.t.Fatalf("the decision on %+v for %s is %+v", pod.Spec, node.Name, got)
		}
		claim := newCachedClaim(newClaim("new", "1", device(pick(w, "gpu-0", "gpu-1"))))
		if got := w.deviceAccounts.admit(allocation{claim: claim, dryRun: true}); got.admitted != w.isFree(claim.devices) {
			w.t.Fatalf("the decision on %v is %+v", claim.devices, got)
		}
	}
}

func (w *world) expectNoLeak() {
	for len(w.pods) > 0 {
		w.deletePod()
	}
	w.settle()
	for _, claim := range w.claims {
		w.deviceAccounts.remove(claim)
	}
	n, d := w.nodeAccounts, w.deviceAccounts
	if len(n.bound)+len(n.nominated)+len(d.attempts)+len(n.refusals)+len(n.refusedForHold)+len(n.reserved.byUID)+len(d.allocated)+len(d.holders)+len(d.reserved.byUID) > 0 {
		w.t.Fatalf("with everything deleted, the accounts are %+v and %+v", n, d)
	}
}

// Repeat one seed with -run 'DelayedEvents/seed=17$'.
func TestAccountsUnderDelayedEvents(t *testing.T) {
	const seeds = 60
	outcomes, ran := map[reason]int{}, 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			ran++
			synctest.Test(t, func(t *testing.T) {
				w := &world{
					Rand: rand.New(rand.NewPCG(seed, 0)), t: t, outcomes: outcomes,
					pods: map[string]*corev1.Pod{}, claims: map[string]*cachedClaim{}, events: map[string][]func(){},
					nodeAccounts: newNodeAccounts(labelledByName), deviceAccounts: newDeviceAccounts(),
				}
				for i := range 3 {
					w.nodes = append(w.nodes, fixture.Node(fmt.Sprint("node-", i), fixture.Capacity("pods", "3"), fixture.Capacity("example.com/gpu", "1")))
				}
				steps := []func(){
					w.createPod, w.createPod, w.preempt, w.touchPod, w.deletePod, w.requestBinding, w.requestBinding, w.requestBinding,
					w.resetClaim, w.requestAllocation, w.requestAllocation, w.finishRequest, w.finishRequest, w.passTime,
				}
				// From a watch that shows nothing to one that keeps up.
				steps = append(steps, slices.Repeat([]func(){w.deliverEvent}, int(seed%10))...)
				for range 3 {
					for range 400 {
						pick(w, steps...)()
					}
					w.settle()
					w.expectExactAccounts()
				}
				w.expectNoLeak()
			})
		})
	}
	for _, want := range []reason{reasonNoConflict, reasonResources, reasonHostPort, reasonAntiAffinity, reasonNominatedPod, reasonDevice} {
		if ran == seeds && outcomes[want] == 0 {
			t.Errorf("no decision had the reason %s", want)
		}
	}
}
