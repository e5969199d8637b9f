package targetloadpacking

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func job(name string) historyKey {
	return historyKey{Kind: "CronJob", Name: name}
}

func using(name string, amount float64) *observedPod {
	return &observedPod{Pod: &corev1.Pod{}, keys: historyKeys{narrow: job(name)}, used: load.Amounts{amount, amount}, sampled: true}
}

func TestPeakAgesOnlyWhileTheWorkloadRuns(t *testing.T) {
	h, start := history{}, time.Unix(0, 0)
	expectAt := func(elapsed time.Duration, name string, want load.Amounts) {
		t.Helper()
		if got := h.peaks()[job(name)].average; got != want {
			t.Fatalf("after %v, the peak of %s is %v, want %v", elapsed, name, got, want)
		}
	}
	h.record([]*observedPod{using("service", 900), using("nightly", 900)}, start)
	for elapsed := time.Minute; elapsed <= historyTTL; elapsed += time.Minute {
		h.record([]*observedPod{using("service", 100)}, start.Add(elapsed))
		expectAt(elapsed, "nightly", load.Amounts{900, 900})
		switch {
		case elapsed < 70*time.Minute:
			expectAt(elapsed, "service", load.Amounts{900, 900})
		case elapsed < 28*time.Hour:
			expectAt(elapsed, "service", load.Amounts{load.CPU: 100, load.Memory: 900})
		default:
			expectAt(elapsed, "service", load.Amounts{100, 100})
		}
	}
	h.record(nil, start.Add(historyTTL+time.Minute))
	if len(h) != 1 || h[job("service")] == nil {
		t.Errorf("the history is %v, want only service", h)
	}
}

func TestHistoryDropsTheWorkloadsThatRanLeastRecently(t *testing.T) {
	h, start := history{}, time.Unix(0, 0)
	h.record([]*observedPod{using("old", 1)}, start)
	var pods []*observedPod
	for i := range maxWorkloads {
		pods = append(pods, using(fmt.Sprint(i), 1))
	}
	h.record(pods, start.Add(time.Minute))
	if len(h) != maxWorkloads || h[job("old")] != nil {
		t.Errorf("the history has %d workloads, want %d and not the old one", len(h), maxWorkloads)
	}
}

func TestHistoryOfAOneOffIsDroppedSoon(t *testing.T) {
	h, start := history{}, time.Unix(0, 0)
	bare := using("", 1)
	bare.keys.narrow = historyKey{Name: "uid"}
	build := using("", 1)
	build.keys.narrow = historyKey{Kind: "Job", Name: "build-x7k2p"}
	h.record([]*observedPod{bare, build, using("nightly", 1)}, start)
	h.record(nil, start.Add(time.Hour))
	if len(h) != 1 || h[job("nightly")] == nil {
		t.Errorf("the history is %v, want only nightly", h)
	}
}

func TestKeyOf(t *testing.T) {
	owned := func(kind, name string) *st.PodWrapper {
		return st.MakePod().Namespace("shop").UID("uid").OwnerReference(name, schema.GroupVersionKind{Kind: kind})
	}
	for pod, want := range map[*st.PodWrapper]historyKey{
		owned("ReplicaSet", "my-web-5d4f").Label(appsv1.DefaultDeploymentUniqueLabelKey, "5d4f"): {"shop", "Deployment", "my-web"},
		owned("ReplicaSet", "my-web-5d4f").Label("rollouts-pod-template-hash", "5d4f"):           {"shop", "Rollout", "my-web"},

		owned("ReplicaSet", "my-web"):     {"shop", "ReplicaSet", "my-web"},
		owned("Job", "backup-29970720"):   {"shop", "CronJob", "backup"},
		owned("Job", "backup-2"):          {"shop", "Job", "backup-2"},
		owned("StatefulSet", "db"):        {"shop", "StatefulSet", "db"},
		owned("Pod", "driver"):            {"shop", "Pod", "driver"},
		owned("Node", "node-1"):           {Name: "uid"},
		st.MakePod().Name("p").UID("uid"): {Name: "uid"},
	} {
		if got := keyOf(pod.Obj()); got != want {
			t.Errorf("%v: got %v, want %v", pod.OwnerReferences, got, want)
		}
	}
}

func TestTerminatingPodIsNoPeak(t *testing.T) {
	h, pod := history{}, using("service", 900)
	pod.DeletionTimestamp = &metav1.Time{}
	if h.record([]*observedPod{pod}, time.Unix(0, 0)); len(h) > 0 {
		t.Errorf("the history is %v", h)
	}
}
