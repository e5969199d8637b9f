package guard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/test/fixture"
)

// stalledGuard is a guard whose watches show nothing after the first list. No real API server does that on request.
type stalledGuard struct {
	*webhooks
	t      *testing.T
	client *fake.Clientset
	// No watch of pods can be opened while down is true.
	down     atomic.Bool
	podWatch atomic.Pointer[watch.FakeWatcher]
}

func newStalledGuard(t *testing.T, objects ...runtime.Object) *stalledGuard {
	t.Helper()
	g := &stalledGuard{t: t, client: fake.NewSimpleClientset(objects...)}
	g.client.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		stalled := watch.NewFake()
		if action.GetResource().Resource != "pods" {
			return true, stalled, nil
		}
		g.podWatch.Store(stalled)
		if g.down.Load() {
			return true, nil, syscall.ECONNREFUSED
		}
		return true, stalled, nil
	})
	leader := newLeadership(g.client, "system", "guard")
	leader.labelled.Insert("guard")
	view, err := newView(g.client, leader)
	must(t, err)
	t.Cleanup(view.ports.queue.ShutDown)
	g.webhooks = &webhooks{view, leader, newMetrics(prometheus.NewRegistry())}
	return g
}

func startStalledGuard(t *testing.T, objects ...runtime.Object) *stalledGuard {
	t.Helper()
	g := newStalledGuard(t, objects...)
	go func() { _ = g.view.Start(t.Context()) }()
	synctest.Wait()
	return g
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (g *stalledGuard) add(objects ...runtime.Object) {
	for _, object := range objects {
		must(g.t, g.client.Tracker().Add(object))
	}
}

func (g *stalledGuard) deletePod(name string) {
	must(g.t, g.client.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("pods"), "team", name))
}

// expect sends a request, and checks the HTTP status that the API server would give its client.
func (g *stalledGuard) expect(want int32, handle func(context.Context, admission.Request) admission.Response, old, object runtime.Object) {
	g.t.Helper()
	raw := func(object runtime.Object) runtime.RawExtension {
		encoded, err := json.Marshal(object)
		must(g.t, err)
		return runtime.RawExtension{Raw: encoded}
	}
	response := handle(g.t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Namespace: "team", OldObject: raw(old), Object: raw(object)}})
	if response.Result.Code != want || response.Allowed != (want == http.StatusOK) {
		g.t.Fatalf("the response is %+v, want status %d", response.Result, want)
	}
}

func (g *stalledGuard) expectBinding(pod *corev1.Pod, want int32) {
	g.t.Helper()
	g.expect(want, g.handleBinding, nil, &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Name: testNode.Name}})
}

func (g *stalledGuard) expectAllocation(claim *resourcev1.ResourceClaim, want int32) {
	g.t.Helper()
	g.expect(want, g.handleAllocation, newClaim(claim.Name, claim.ResourceVersion), claim)
}

func TestGuardFetchesWhatItsWatchHasNotShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := startStalledGuard(t, newPod("recreated"))
		first, recreated := newPod("first", cpu("3")), newPod("recreated", cpu("3"))
		recreated.UID = "another"
		g.deletePod(recreated.Name)
		g.add(testNode, first, recreated)
		g.expectBinding(first, http.StatusOK)
		g.expectBinding(recreated, http.StatusConflict)
	})
}

func TestReservationExpiresOnlyIfThePodIsNotOnTheNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failed, stored, last := newPod("failed", cpu("3")), newPod("stored", cpu("3")), newPod("last", cpu("3"))
		g := startStalledGuard(t, testNode, failed, stored, last)
		g.expectBinding(failed, http.StatusOK)
		time.Sleep(2 * reservationTTL)

		g.expectBinding(stored, http.StatusOK)
		g.deletePod(stored.Name)
		g.add(newPod("stored", cpu("3"), onNode))
		time.Sleep(10 * reservationTTL)
		g.expectBinding(last, http.StatusConflict)

		g.deletePod(stored.Name)
		g.add(newPod("stored", cpu("3"), onNode, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }))
		time.Sleep(2 * reservationTTL)
		g.expectBinding(last, http.StatusOK)
	})
}

func TestConflictIsConfirmedWithTheAPIServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second, third := newPod("first", cpu("2")), newPod("second", cpu("1")), newPod("third", cpu("1"))
		g := startStalledGuard(t, testNode, newPod("exits", cpu("2"), onNode), newPod("shrinks", cpu("2"), onNode), first, second, third)
		g.expectBinding(first, http.StatusConflict)

		g.deletePod("exits")
		g.expectBinding(first, http.StatusOK)
		g.expectBinding(second, http.StatusConflict)

		g.deletePod("shrinks")
		g.add(newPod("shrinks", cpu("1"), onNode))
		g.expectBinding(second, http.StatusOK)
		g.expectBinding(third, http.StatusConflict)
	})
}

func TestGuardDoesNotRefuseWhileItsWatchIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pod := newPod("pod", cpu("1"))
		g := startStalledGuard(t, testNode, newPod("filler", cpu("4"), onNode), pod)
		time.Sleep(time.Minute)
		g.down.Store(true)
		g.podWatch.Load().Stop()
		time.Sleep(5 * time.Minute)
		g.expectBinding(pod, http.StatusOK)
		g.expectProbe(probeFailed + "its cache of pods is behind")

		g.down.Store(false)
		time.Sleep(2 * reconnectPeriod)
		g.expectBinding(pod, http.StatusConflict)
		g.expectProbe(probePassed)
	})
}

func TestOnlyTheLeaderDecides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fits, huge := newPod("fits"), newPod("huge", cpu("64"))
		g := startStalledGuard(t, testNode, fits, huge)
		label := func(name, value string) {
			g.leader.observe(newCachedPod(fixture.Pod("system", name, "", fixture.PodLabel(LeaderLabel, value))), true)
		}
		g.leader.observe(newCachedPod(newPod("in-another-namespace", fixture.PodLabel(LeaderLabel, "true"))), true)
		g.expectBinding(fits, http.StatusOK)

		label("next", "true")
		g.expectBinding(fits, http.StatusConflict)
		label("guard", "false")
		g.expectBinding(fits, http.StatusConflict)

		time.Sleep(maxHandover)
		g.expectBinding(huge, http.StatusOK)
		g.expectProbe(probeFailed + errNotLeader.Error())
	})
}

func TestConflictThatCannotBeConfirmedIsRefusedUntilTheSchedulerDisagrees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pod := newPod("pod", cpu("4"), priority(10))
		g := startStalledGuard(t, testNode, newPod("filler", cpu("4"), onNode), pod)
		time.Sleep(time.Hour)
		g.client.PrependReactor("*", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("no answer") })
		g.expectBinding(pod, http.StatusConflict)
		time.Sleep(maxSchedulerLag)
		g.expectBinding(pod, http.StatusOK)
	})
}

func TestGuardAdmitsWhatItCannotCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		huge, holder := newPod("huge", cpu("64")), newClaim("holder", "1", device("gpu-0"))
		unsynced := newStalledGuard(t, testNode, huge, holder)
		unsynced.expectBinding(huge, http.StatusOK)
		unsynced.expectAllocation(newClaim("first", "1", device("gpu-1")), http.StatusOK)
		unsynced.expectAllocation(newClaim("second", "1", device("gpu-1")), http.StatusOK)

		g := startStalledGuard(t, testNode)
		g.add(huge)
		g.expectBinding(huge, http.StatusConflict)
		g.expectBinding(newPod("missing", cpu("64")), http.StatusOK)
		g.client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("no answer") })
		g.expectBinding(huge, http.StatusOK)
	})
}

func TestAllocations(t *testing.T) {
	exclusive, shared, admin := device("gpu-0"), device("gpu-0"), device("gpu-0")
	shared.ShareID, admin.AdminAccess = new(types.UID("share")), new(true)
	otherPool := device("gpu-0")
	otherPool.Pool = "other"
	for name, test := range map[string]struct {
		held, wanted resourcev1.DeviceRequestAllocationResult
		want         int32
	}{
		"an exclusive device twice":           {exclusive, exclusive, http.StatusForbidden},
		"all of a device that is shared":      {shared, exclusive, http.StatusForbidden},
		"a share of an exclusive device":      {exclusive, shared, http.StatusForbidden},
		"two shares":                          {shared, shared, http.StatusOK},
		"admin access to an exclusive device": {exclusive, admin, http.StatusOK},
		"a device that has admin access":      {admin, exclusive, http.StatusOK},
		"a device of another pool":            {exclusive, otherPool, http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				holder, claim := newClaim("holder", "1", test.held), newClaim("claim", "1", device("gpu-7"), test.wanted)
				startStalledGuard(t, holder).expectAllocation(claim, test.want)

				reserving := startStalledGuard(t)
				reserving.expectAllocation(holder, http.StatusOK)
				reserving.expectAllocation(claim, test.want)
			})
		})
	}
}

func TestDeviceIsFreeOnceTheAPIServerSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := startStalledGuard(t, newClaim("holder", "1", device("gpu-0")))
		failed, last := newClaim("failed", "1", device("gpu-0")), newClaim("last", "1", device("gpu-0"))
		must(t, g.client.Tracker().Update(resourcev1.SchemeGroupVersion.WithResource("resourceclaims"), newClaim("holder", "2"), "team"))
		g.expectAllocation(failed, http.StatusOK)
		g.expectAllocation(last, http.StatusForbidden)
		time.Sleep(2 * reservationTTL)
		g.expectAllocation(last, http.StatusOK)
	})
}

func TestAllocationThatKeepsFailingGivesItsDeviceUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := startStalledGuard(t)
		failing, other := newClaim("failing", "1", device("gpu-0")), newClaim("other", "1", device("gpu-0"))
		for start := time.Now(); time.Since(start) < maxRefusalPeriod+2*reservationTTL; time.Sleep(5 * time.Second) {
			g.expectAllocation(failing, http.StatusOK)
			if time.Since(start) < maxRefusalPeriod {
				g.expectAllocation(other, http.StatusForbidden)
			}
		}
		g.expectAllocation(other, http.StatusOK)
	})
}

func TestHolderThatCannotBeReadIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := startStalledGuard(t, newClaim("holder", "1", device("gpu-0")))
		g.client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("no answer") })
		_, err := g.view.reviewAllocation(t.Context(), newClaim("claim", "1"), newClaim("claim", "1", device("gpu-0")), false)
		if want := "reading the claim that holds the device: no answer"; err == nil || err.Error() != want {
			t.Errorf("got error %v, want %q", err, want)
		}
	})
}

func (g *stalledGuard) expectProbe(want string) {
	g.t.Helper()
	request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Name: probePod, DryRun: new(true)}}
	if got := g.handleBinding(g.t.Context(), request).Warnings; !slices.Equal(got, []string{want}) {
		g.t.Errorf("the probe gets %q, want %q", got, want)
	}
}

func TestProbePassesOnlyIfBindingsAreChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newStalledGuard(t).expectProbe(probeFailed + "its caches have not synced")
		g := startStalledGuard(t)
		g.expectProbe(probePassed)
		g.client.PrependReactor("get", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewUnauthorized("the token is void")
		})
		g.expectProbe(probeFailed + "reading a pod: the token is void")
	})
}
