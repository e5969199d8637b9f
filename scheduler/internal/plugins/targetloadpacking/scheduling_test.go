package targetloadpacking

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const withMaxUtilization = `{"prediction":"Declared","targetMemoryUtilization":0,"targetUtilization":50,"maxUtilization":60}`

func TestMain(m *testing.M) {
	// Schedulers listen for a signal, and the runtime's goroutine for that must not start inside a bubble.
	first := make(chan os.Signal, 1)
	signal.Notify(first, os.Interrupt)
	signal.Stop(first)
	// One of these sleeps from the real time of the last error until a bubble's, decades apart.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

func TestBurstFillsEachNodeToTheTarget(t *testing.T) {
	for name, adjust := range map[string]func(*config.Plugins){
		"at multiPoint": func(*config.Plugins) {},
		"at score only": func(p *config.Plugins) {
			p.MultiPoint.Enabled = p.MultiPoint.Enabled[:2]
			p.Score.Enabled = []config.Plugin{{Name: Name, Weight: 1}}
		},
		"without filter": func(p *config.Plugins) { p.Filter.Disabled = []config.Plugin{{Name: Name}} },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"hot": 55, "warm": 30, "cool": 10, "idle": 0})
				const pods = 7
				for i := range pods {
					r.create(podOf(fmt.Sprint(i), "400m"))
				}
				r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"targetUtilization":50}`, adjust)
				r.pass(time.Second)
				got := map[string]int{}
				for i := range pods {
					got[r.pod(fmt.Sprint(i)).Spec.NodeName]++
				}
				if diff := cmp.Diff(map[string]int{"warm": 2, "cool": 4, "idle": 1}, got); diff != "" {
					t.Errorf("pods by node (-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestPodOfAnotherSchedulerCountsUntilDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10})
		r.start(withMaxUtilization)
		r.create(podOf("theirs", "2").SchedulerName("other").Node("a"))
		r.create(podOf("ours", "400m"))
		r.wantOn("ours", "")
		r.must(r.client.CoreV1().Pods("default").Delete(t.Context(), "theirs", metav1.DeleteOptions{}))
		r.pass(3 * time.Second) // less than a refresh
		r.wantOn("ours", "a")
	})
}

func TestPodWhoseBindingFailedStopsCounting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10})
		var failed atomic.Bool
		r.client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.GetSubresource() == "binding" && !failed.Swap(true), nil, errors.New("refused")
		})
		r.start(withMaxUtilization)
		r.create(podOf("first", "2"))
		r.wantOn("first", "")
		r.create(podOf("second", "2"))
		r.wantOn("second", "a")
	})
}

func TestRestartCountsEachPodOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10, "b": 0})
		stop := r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"targetUtilization":50}`)
		r.create(podOf("old", "800m"))
		r.run("old")
		r.source.set(map[string]float64{"a": 30, "b": 0}, nil)
		r.pass(2 * time.Minute)
		stop()
		r.create(podOf("new", "400m").Node("a"))
		r.run("new")

		r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"targetUtilization":50}`)
		r.create(podOf("fits", "400m"))
		r.wantOn("fits", "a")
		r.create(podOf("overflows", "400m"))
		r.wantOn("overflows", "b")
	})
}

func TestFirstPodsWaitForTheFirstMeasurement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 90})
		r.source.delay = 5 * time.Second
		r.create(podOf("queued", "400m"))
		r.start(withMaxUtilization)
		r.pass(time.Second)
		r.wantOn("queued", "")
	})
}

func TestFailingSourceDoesNotStopTheStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 90})
		r.source.set(nil, errors.New("down"))
		r.start(withMaxUtilization)
		r.create(podOf("pod", "4"))
		r.wantOn("pod", "a")
	})
}

func TestSchedulingDoesNotWaitForAFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10, "b": 0})
		r.source.delay = 30 * time.Second // so that one is always under way
		r.start(withMaxUtilization)
		r.create(podOf("pod", "400m"))
		r.wantOn("pod", "a")
	})
}

func TestRejectedPodIsRetried(t *testing.T) {
	tests := map[string]struct {
		change func(*rig)
		within time.Duration
	}{
		"when load falls":                {func(r *rig) { r.source.set(map[string]float64{"a": 40}, nil) }, load.MaxInterval},
		"when its neighbour is measured": {func(r *rig) { r.run("neighbour") }, time.Minute + load.MaxInterval},
		"when metrics are lost":          {func(r *rig) { r.source.set(nil, errors.New("down")) }, load.DefaultMaxAge + load.MaxInterval},
		"when its limit is lowered": {func(r *rig) {
			pod := r.pod("pod")
			pod.Spec, pod.ResourceVersion = podOf("pod", "100m").Spec, "resized"
			r.must(r.client.Tracker().Update(corev1.SchemeGroupVersion.WithResource("pods"), pod, pod.Namespace))
		}, load.MaxInterval},
		"when a node is added": {func(r *rig) { r.must(r.client.Tracker().Add(nodeOf("b", "4"))) }, 2 * time.Second},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"a": 45})
				r.start(withMaxUtilization)
				r.create(podOf("neighbour", "400m"))
				r.create(podOf("pod", "400m"))
				r.wantOn("pod", "")
				const want = "1 node(s) would exceed maxUtilization (CPU)."
				if got := r.pod("pod").Status.Conditions[0].Message; !strings.Contains(got, want) || strings.Contains(got, "%") {
					t.Errorf("got message %q, want %q and no percent sign, which garbles the event", got, want)
				}
				test.change(r)
				r.pass(test.within + time.Second)
				if r.pod("pod").Spec.NodeName == "" {
					t.Error("the pod is still pending")
				}
			})
		})
	}
}

func TestNodesAreRejectedWithOneReasonForEachResource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 70, "b": 80, "c": 90, "d": 10})
		r.source.memory = map[string]float64{"c": 95, "d": 89}
		r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"maxUtilization":60,"maxMemoryUtilization":90}`)
		r.create(podOf("pod", "400m")) // Its memory is predicted at 2% of a node.
		const want = "2 node(s) would exceed maxMemoryUtilization, 3 node(s) would exceed maxUtilization (CPU)."
		if got := r.pod("pod").Status.Conditions[0].Message; !strings.Contains(got, want) {
			t.Errorf("got message %q, want %q", got, want)
		}
		r.source.change(func() { r.source.memory["d"] = 88 })
		r.pass(load.MaxInterval)
		r.wantOn("pod", "d")
	})
}

func TestMemoryIsUsedUntilMetricsMaxAgeWhileOnlyCPUIsRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10})
		r.source.memory = map[string]float64{"a": 97}
		r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"maxMemoryUtilization":90}`)
		r.source.change(func() { r.source.memory, r.source.err = nil, errors.New("timed out") })
		r.create(podOf("pod", "400m"))
		r.pass(load.DefaultMaxAge - time.Second)
		r.wantOn("pod", "")
		if got := r.state(); !got.Available || got.Message != "metrics for 1 of 1 nodes; no new memory metrics: timed out" {
			t.Errorf("got %+v", got)
		}
		r.pass(2 * load.MaxInterval)
		r.wantOn("pod", "a")
	})
}

func TestRejectedPodIsLeftAloneWhileItFitsOnNoNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 90})
		r.start(withMaxUtilization)
		r.create(podOf("pod", "400m"))
		r.source.set(map[string]float64{"a": 51}, nil)
		r.pass(time.Minute)
		if got := r.attemptsOf("pod"); got != 1 {
			t.Errorf("the pod was tried %d times, want once", got)
		}
	})
}

func TestHeadroomInAnotherPoolRetriesAPodOnlyOnce(t *testing.T) {
	// The limit is that of a pod which waits in the other pool.
	for name, limit := range map[string]string{"that pod is placed": "400m", "that pod is too large, and stays": "3"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"ours": 90, "theirs": 90})
				r.start(withMaxUtilization, func(p *config.Plugins) {
					p.MultiPoint.Enabled = append([]config.Plugin{{Name: names.NodeAffinity}}, p.MultiPoint.Enabled...)
				})
				pinned := func(name, limit, pool string) {
					r.create(podOf(name, limit).NodeSelector(map[string]string{corev1.LabelHostname: pool}))
				}
				pinned("pod", "400m", "ours")
				pinned("small", "400m", "theirs")
				pinned("other", limit, "theirs")
				r.source.set(map[string]float64{"ours": 90, "theirs": 10}, nil)
				r.pass(2 * load.MaxInterval)
				r.wantOn("small", "theirs")

				before := r.attemptsOf("pod")
				r.source.set(map[string]float64{"ours": 80, "theirs": 10}, nil)
				r.pass(time.Minute)
				if more := r.attemptsOf("pod") - before; more > 0 {
					t.Errorf("the pod was tried %d more times", more)
				}
				r.source.set(map[string]float64{"ours": 10, "theirs": 10}, nil)
				r.pass(load.MaxInterval)
				r.wantOn("pod", "ours")
			})
		})
	}
}

func TestLargerPodIsRetriedAfterASmallerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 90})
		r.start(withMaxUtilization)
		r.create(podOf("small", "400m"))
		r.create(podOf("large", "1200m"))
		r.source.set(map[string]float64{"a": 45}, nil)
		r.pass(load.MaxInterval)
		r.wantOn("small", "a")
		r.wantOn("large", "")
		r.source.set(map[string]float64{"a": 10}, nil)
		r.pass(load.MaxInterval)
		r.wantOn("large", "a")
	})
}
