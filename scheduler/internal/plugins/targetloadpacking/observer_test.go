package targetloadpacking

import (
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const observed = `{"prediction":"Observed","targetUtilization":50}`

// replica is a pod of a revision of the Deployment web. An empty limit is none.
func replica(name, revision, request, limit string) *st.PodWrapper {
	return sized(name, request, limit).Label(appsv1.DefaultDeploymentUniqueLabelKey, revision).
		OwnerReference("web-"+revision, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
}

// startObserving has web run on the node a for long enough to have a history. Its two pods request 1 core each, and
// use 300m and 500m. The node's daemons use 200m.
func startObserving(t *testing.T) *rig {
	r := newRig(t, map[string]float64{"a": 25, "b": 0})
	r.start(observed)
	for _, name := range []string{"web-0", "web-1"} {
		r.create(replica(name, "v1", "1", "").Node("a"))
		r.run(name)
	}
	r.pass(2 * time.Minute)
	r.measure(25, map[string]float64{"web-0": 300, "web-1": 500})
	r.pass(establishedAfter)
	return r
}

func (r *rig) measure(node float64, pods map[string]float64) {
	r.source.change(func() { r.source.loads["a"], r.source.pods = node, pods })
}

func (r *rig) remove(name string) {
	r.must(r.client.CoreV1().Pods("default").Delete(r.t.Context(), name, metav1.DeleteOptions{}))
	r.pass(10 * time.Millisecond)
}

func (r *rig) wantPrediction(pod *st.PodWrapper, want float64) {
	r.t.Helper()
	if got := r.plugin.current.Load().predict(pod.Obj()); got.Amounts[load.CPU] != want {
		r.t.Errorf("%s, want %vm", got.describe(false), want)
	}
}

// wantUsageOfA checks the millicores that the plugin expects on the node a, with the pods that it has now.
func (r *rig) wantUsageOfA(want float64) {
	r.t.Helper()
	pods, err := r.client.CoreV1().Pods("default").List(r.t.Context(), metav1.ListOptions{})
	r.must(err)
	node := framework.NewNodeInfo()
	node.SetNode(nodeOf("a", "4"))
	for i := range pods.Items {
		node.AddPod(&pods.Items[i])
	}
	if got := r.plugin.current.Load().loadOf(framework.NewCycleState(), node).used[load.CPU]; math.Abs(got-want) > 1e-6 {
		r.t.Errorf("the node is expected to use %vm, want %vm", got, want)
	}
}

func TestPodThatHasLeftStopsCountingAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		r.wantUsageOfA(200 + 400 + 500)
		r.remove("web-1")
		r.wantUsageOfA(200 + 400)

		// The node's samples still include the pod, and the pods' do not.
		r.measure(25, map[string]float64{"web-0": 300})
		r.pass(30 * time.Second)
		r.wantUsageOfA(200 + 400)

		// A sample that began after the pod left is as high, so something else uses that CPU.
		r.pass(time.Minute)
		r.wantUsageOfA(700 + 400)
	})
}

func TestStartingPodCountsOnceAndAddsOnlyToTheStartupPeak(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		r.create(replica("new", "v2", "1", "").Node("a"))
		r.run("new")
		// The node's sample shows the pod before the pod has a sample of its own.
		r.measure(35, map[string]float64{"web-0": 300, "web-1": 500})
		r.pass(20 * time.Second)
		r.wantUsageOfA(200 + 400 + 500 + 400)

		r.measure(75, map[string]float64{"web-0": 300, "web-1": 500, "new": 2000})
		r.pass(20 * time.Second)
		r.wantUsageOfA(200 + 400 + 500 + 2000)
		if got := r.plugin.current.Load().predict(replica("next", "v2", "1", "").Obj()); got.Amounts[load.CPU] != 400 || got.startupCPU != 2000 {
			t.Errorf("got %+v, want 400m, and 2000m while it starts", got)
		}

		r.measure(35, map[string]float64{"web-0": 300, "web-1": 500, "new": 400})
		r.pass(2 * time.Minute)
		r.wantUsageOfA(200 + 400 + 500 + 400)

		// Hours later, the next pod counts at that peak until it has started too.
		r.pass(2 * time.Hour)
		r.create(replica("next", "v2", "1", "").Node("a"))
		r.wantUsageOfA(200 + 400 + 500 + 400 + 2000)
	})
}

func TestNodeWhoseMetricsStopKeepsItsLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		r.measure(95, map[string]float64{"web-0": 300, "web-1": 500})
		r.pass(time.Minute)
		r.source.change(func() { r.source.loads, r.source.pods = map[string]float64{"b": 60}, nil })
		r.pass(4 * load.DefaultMaxAge)
		r.wantUsageOfA(3000 + 400 + 400)
		r.create(sized("probe", "100m", ""))
		r.wantOn("probe", "b")
	})
}

func TestWithoutPodMetricsANodeIsAtLeastItsSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		r.measure(90, nil)
		r.pass(time.Minute)
		r.wantUsageOfA(3600)
		r.wantPrediction(replica("new", "v1", "1", ""), 400)

		r.measure(5, nil)
		r.pass(time.Minute)
		r.wantUsageOfA(400 + 400)
	})
}

func TestWithoutPodMetricsOrHistoryANodeIsItsSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 3})
		r.start(observed)
		r.create(sized("daemon", "1", "").Node("a"))
		r.run("daemon")
		r.pass(2 * time.Minute)
		r.wantUsageOfA(1500)
		r.pass(2 * time.Minute)
		r.wantUsageOfA(120)

		r.source.set(nil, errors.New("down"))
		r.pass(2 * load.DefaultMaxAge)
		r.wantUsageOfA(120)
		r.create(sized("later", "1", "").Node("a"))
		r.run("later")
		r.pass(5 * time.Minute)
		r.wantUsageOfA(120 + 1000)
	})
}

func TestImplausibleSampleIsNoPeak(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		r.measure(25, map[string]float64{"web-0": 300, "web-1": 500_000})
		r.pass(time.Minute)
		r.wantPrediction(replica("new", "v1", "1", ""), 400)
	})
}

func TestWhichPodsHaveStarted(t *testing.T) {
	since := time.Unix(1000, 0)
	container := func(ready bool, age time.Duration) []corev1.ContainerStatus {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since.Add(-age))}
		return []corev1.ContainerStatus{{Ready: ready, RestartCount: 1, State: corev1.ContainerState{Running: running}}}
	}
	for name, test := range map[string]struct {
		pod  corev1.Pod
		want bool
	}{
		"ready for a while": {corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: container(true, warmUpTime)}}, true},
		"just restarted":    {corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: container(true, time.Second)}}, false},
		"not ready":         {corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: container(false, time.Hour)}}, false},
	} {
		if got := newObservedPod(&test.pod, specPredictor{}).hasStartedBy(since); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
