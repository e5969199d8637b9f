package targetloadpacking

import (
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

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
		m := &observedModel{peaks: map[historyKey]peak{
			keyOf(test.pod): {average: load.Amounts{100, 100 * mebibyte}, startup: test.startup, requests: podRequests(test.pod), established: true},
		}}
		if got, want := m.predict(test.pod).describe(true), "TargetLoadPacking predicts that this pod uses "+test.want; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRequestThatIsRaisedToMatchUsageIsNotScaled(t *testing.T) {
	m := &observedModel{peaks: map[historyKey]peak{{"default", "Deployment", "web"}: {average: load.Amounts{1000}, requests: load.Amounts{100}, established: true}}}
	if got := m.predict(replica("new", "v2", "1200m", "").Obj()).Amounts[load.CPU]; got != 1200 {
		t.Errorf("got %vm, want the new request of 1200m", got)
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
	of := keysOf(pod)
	for own, want := range map[float64]float64{50: 100, 900: 900} {
		m := &observedModel{peaks: map[historyKey]peak{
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
