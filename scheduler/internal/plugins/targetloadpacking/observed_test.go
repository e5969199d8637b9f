package targetloadpacking

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

func TestObservedPrediction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		for name, test := range map[string]struct {
			pod  *st.PodWrapper
			want float64
		}{
			"another replica is the average":      {replica("new", "v1", "1", "4"), 400},
			"so is one of the next revision":      {replica("new", "v2", "1", ""), 400},
			"and one that requests less":          {replica("new", "v2", "100m", ""), 400},
			"twice the request is twice the peak": {replica("new", "v2", "2", ""), 800},
			"a limit caps the peak":               {replica("new", "v2", "100m", "250m"), 250},
			"another namespace has no history":    {replica("new", "v1", "1", "4").Namespace("other"), 1500},
			"a limit caps the request's multiple": {sized("bare", "1", "1200m"), 1200},
		} {
			t.Log(name)
			r.wantPrediction(test.pod, test.want)
		}
		const want = "TargetLoadPacking predicts that this pod uses 400m CPU and 400Mi of memory, from the recent peak of Deployment web"
		if got := r.plugin.current.Load().predict(replica("new", "v1", "1", "").Obj()).describe(true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestEventSaysWhenStartupRaisedThePrediction(t *testing.T) {
	const basis = "from the recent peak of Deployment web"
	const raised = basis + "; the prediction was raised to its init containers' requests, or to the memory that its workload has needed to start"
	plain := replica("new", "v1", "100m", "").Obj()
	withInit := replica("new", "v1", "100m", "").InitReq(map[corev1.ResourceName]string{corev1.ResourceCPU: "2"}).Obj()
	for name, test := range map[string]struct {
		pod     *corev1.Pod
		startup load.Amounts
		want    string
	}{
		"start-up CPU is not part of it": {plain, load.Amounts{load.CPU: 2000}, "100m CPU and 100Mi of memory, " + basis},
		"start-up memory":                {plain, load.Amounts{load.Memory: 900 * mebibyte}, "100m CPU and 900Mi of memory, " + raised},
		"an init container":              {withInit, load.Amounts{}, "2000m CPU and 100Mi of memory, " + raised},
	} {
		m := &observedModel{peaks: map[workload]peak{
			workloadOf(test.pod): {average: load.Amounts{100, 100 * mebibyte}, startup: test.startup, requests: podRequests(test.pod), established: true},
		}}
		if got, want := m.predict(test.pod).describe(true), "TargetLoadPacking predicts that this pod uses "+test.want; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRequestThatIsRaisedToMatchUsageIsNotScaled(t *testing.T) {
	m := &observedModel{peaks: map[workload]peak{{"default", "Deployment", "web"}: {average: load.Amounts{1000}, requests: load.Amounts{100}, established: true}}}
	if got := m.predict(replica("new", "v2", "1200m", "").Obj()).Amounts[load.CPU]; got != 1200 {
		t.Errorf("got %vm, want the new request of 1200m", got)
	}
}

func TestObservedPacksByUsageAndNotByLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		// The node a is at 1100m, because web-1 uses more than the mean. The target is 2000m.
		for i, node := range []string{"a", "a", "b"} {
			name := fmt.Sprint("new-", i)
			r.create(replica(name, "v2", "1", "4"))
			r.wantOn(name, node)
		}
	})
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

func TestStartupPeakLimitsThePodsThatStartOnOneNode(t *testing.T) {
	for name, test := range map[string]struct {
		startup float64
		want    []string
	}{
		"a moderate peak":                         {1000, []string{"a", "a", "b", "b"}},
		"a peak above the target and the maximum": {3900, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"a": 10, "b": 1})
				r.source.pods = map[string]float64{"web-0": test.startup}
				r.start(`{"targetUtilization":70,"maxUtilization":90,"targetMemoryUtilization":0}`)
				r.create(replica("web-0", "v1", "100m", "").Node("a"))
				r.run("web-0")
				r.pass(20 * time.Second)
				r.measure(10, map[string]float64{"web-0": 60})
				r.pass(establishedAfter)
				for i, node := range test.want {
					name := fmt.Sprint("new-", i)
					r.create(replica(name, "v1", "100m", ""))
					r.wantOn(name, node)
				}
			})
		})
	}
}

func TestShortHistoryOnlyRaisesAPrediction(t *testing.T) {
	for used, want := range map[float64]float64{15: 750, 900: 900} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, map[string]float64{"a": 25})
			r.source.pods = map[string]float64{"web-0": used}
			r.start(observed)
			r.create(replica("web-0", "v1", "500m", "").Node("a"))
			r.run("web-0")
			r.pass(establishedAfter - time.Minute)
			r.wantPrediction(replica("new", "v1", "500m", ""), want)
			r.pass(2 * time.Minute)
			r.wantPrediction(replica("new", "v1", "500m", ""), used)
		})
	}
}

func TestOneOffPodsLearnFromSimilarOnes(t *testing.T) {
	for name, owned := range map[string]func(name, request string) *st.PodWrapper{
		"bare pods": func(name, request string) *st.PodWrapper { return sized(name, request, "") },
		"custom resources": func(name, request string) *st.PodWrapper {
			return sized(name, request, "").OwnerReference(name, schema.GroupVersionKind{Kind: "EphemeralRunner"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"a": 40})
				r.source.pods = map[string]float64{"first": 1400}
				r.start(observed)
				r.create(owned("first", "200m").Node("a"))
				r.run("first")
				r.pass(3 * time.Minute)
				r.remove("first")
				r.pass(2 * oneOffTTL)
				r.wantPrediction(owned("second", "200m"), 1400)
				r.wantPrediction(owned("larger", "400m"), 600)
				r.wantPrediction(owned("second", "200m").Namespace("other"), 300)
			})
		})
	}
}

func TestNewJobsOwnSamplesRaiseWhatSimilarPodsUsed(t *testing.T) {
	pod := sized("worker", "200m", "").OwnerReference("build-x7k2p", schema.GroupVersionKind{Kind: "Job"}).Obj()
	of := workloadsOf(pod)
	for own, want := range map[float64]float64{50: 100, 900: 900} {
		m := &observedModel{peaks: map[workload]peak{
			of.narrow: {average: load.Amounts{own}},
			of.wide:   {average: load.Amounts{100}, requests: podRequests(pod), established: true},
		}}
		if got := m.predict(pod).Amounts[load.CPU]; got != want {
			t.Errorf("after samples of %vm, got %vm, want %vm", own, got, want)
		}
	}
}

func TestStatefulSetPodsArePredictedOneByOne(t *testing.T) {
	member := func(name string) *st.PodWrapper {
		return sized(name, "500m", "").Label(appsv1.StatefulSetPodNameLabel, name).OwnerReference("db", appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 80})
		r.source.pods = map[string]float64{"db-0": 3000, "db-1": 150}
		r.start(observed)
		for name := range r.source.pods {
			r.create(member(name).Node("a"))
			r.run(name)
		}
		r.pass(establishedAfter + time.Minute)
		r.wantPrediction(member("db-0"), 3000)
		r.wantPrediction(member("db-1"), 150)
		r.wantPrediction(member("db-2"), 3000)
	})
}

func TestNewPodMayBeTheBusyOneOfAWorkloadWhosePodsDiffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 80})
		r.source.pods = map[string]float64{"leader": 2900, "follower-0": 50, "follower-1": 50}
		r.start(observed)
		for name := range r.source.pods {
			r.create(replica(name, "v1", "100m", "").Node("a"))
			r.run(name)
		}
		r.pass(establishedAfter + time.Minute)
		r.wantPrediction(replica("new", "v2", "100m", ""), 2900)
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

func TestRejectedPodIsRetriedWhenItsWorkloadGetsAHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10})
		r.source.pods = map[string]float64{"web-0": 400}
		r.start(`{"prediction":"Observed","maxUtilization":60}`)
		for _, name := range []string{"web-0", "web-1"} {
			r.create(replica(name, "v1", "1", ""))
		}
		r.run("web-0")
		r.pass(time.Minute)
		r.wantOn("web-1", "")
		r.pass(establishedAfter)
		r.wantOn("web-1", "a")
	})
}

func TestTerminatingPodIsNoPeak(t *testing.T) {
	h, pod := history{}, using("service", 900)
	pod.DeletionTimestamp = &metav1.Time{}
	if h.record([]observedPod{pod}, time.Unix(0, 0)); len(h) > 0 {
		t.Errorf("the history is %v", h)
	}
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
		if got := hasStartedBy(&test.pod, since); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestObservedPodsAreSignedByWorkloadAndResources(t *testing.T) {
	p := pluginWith(t, observed)
	executor := func(driver string) *st.PodWrapper {
		return sized("executor", "1", "").OwnerReference(driver, corev1.SchemeGroupVersion.WithKind("Pod"))
	}
	for name, test := range map[string]struct {
		a, b  *st.PodWrapper
		equal bool
	}{
		"two revisions":     {replica("a", "v1", "1", ""), replica("b", "v2", "1", ""), true},
		"two bare pods":     {sized("a", "1", ""), sized("b", "1", ""), true},
		"two namespaces":    {replica("a", "v1", "1", ""), replica("a", "v1", "1", "").Namespace("other"), false},
		"two limits":        {replica("a", "v1", "1", "2"), replica("a", "v1", "1", "3"), false},
		"two pods' workers": {executor("first"), executor("second"), false},
	} {
		if got := p.signature(test.a.Obj()) == p.signature(test.b.Obj()); got != test.equal {
			t.Errorf("%s: the signatures are equal: %t", name, got)
		}
	}
}
