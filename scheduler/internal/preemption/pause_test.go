package preemption

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
)

func podOf(scheduler, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)},
		Spec:       corev1.PodSpec{SchedulerName: scheduler, NodeName: "node"},
	}
}

func preempted(pod *corev1.Pod) *corev1.Pod {
	pod.DeletionTimestamp = new(metav1.Now())
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler}}
	return pod
}

func nodeWith(pods ...*corev1.Pod) fwk.NodeInfoLister {
	return cache.NewSnapshot(pods, []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "node"}}}).NodeInfos()
}

// preemptOnce has a pod preempt on a node with a victim and a bystander, and then find the given pods beside the bystander.
func preemptOnce(t *testing.T, p *pauses, pod *corev1.Pod, after ...*corev1.Pod) (message string, began bool) {
	t.Helper()
	bystander := podOf("other", "bystander")
	node, err := nodeWith(bystander, podOf("other", "victim")).Get("node")
	if err != nil {
		t.Fatal(err)
	}
	p.recordPreemption(pod, node)
	nodes := nodeWith(append(after, bystander)...)
	message, began = p.check(pod, nodes)
	// A pod is tried many times between two preemptions.
	if again, beganAgain := p.check(pod, nodes); again != message || beganAgain {
		t.Errorf("a second check gives %q, %v; want %q, false", again, beganAgain, message)
	}
	return message, began
}

func isOther(pod *corev1.Pod) bool { return pod.Spec.SchedulerName == "other" }

func TestPreemptionPausesAfterTwoLossesAndThenResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, pod := newPauses(isOther), podOf("own", "preemptor")
		if message, _ := preemptOnce(t, p, pod, podOf("other", "replacement")); message != "" {
			t.Errorf("paused after one loss: %s", message)
		}
		message, began := preemptOnce(t, p, pod, podOf("other", "replacement"))
		if !began || !strings.Contains(message, "paused for 5 minutes") || !strings.Contains(message, "BindingsGuarded") {
			t.Errorf("after two losses: %q, %v; want a pause that names the guard", message, began)
		}

		time.Sleep(pauseDuration - time.Second)
		if resumed := p.expire(); len(resumed) > 0 {
			t.Errorf("resumed early: %v", resumed)
		}
		time.Sleep(time.Second)
		if resumed := p.expire(); resumed["preemptor"] != pod {
			t.Errorf("resumed %v, want the preemptor", resumed)
		}
		if message, _ := p.check(pod, nodeWith()); message != "" {
			t.Errorf("still paused: %s", message)
		}
	})
}

func TestWhatIsNoLoss(t *testing.T) {
	important := podOf("other", "new")
	important.Spec.Priority = new(int32(1))
	for name, after := range map[string][]*corev1.Pod{
		"the resources went to a pod of higher priority": {important},
		"the resources went to this scheduler's own pod": {podOf("own", "new")},
		"a victim is still terminating":                  {podOf("other", "new"), preempted(podOf("other", "victim"))},
		"no pod has arrived":                             nil,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPauses(isOther)
			for range 2 * maxLosses {
				if message, _ := preemptOnce(t, p, podOf("own", "preemptor"), after...); message != "" {
					t.Fatal(message)
				}
			}
		})
	}
}

func TestRepeatedReportOfOnePreemptionHidesNoLoss(t *testing.T) {
	p, pod := newPauses(isOther), podOf("own", "preemptor")
	var message string
	for range maxLosses {
		for _, nodes := range []fwk.NodeInfoLister{
			nodeWith(podOf("other", "victim")),
			nodeWith(preempted(podOf("other", "victim")), podOf("other", "replacement")),
		} {
			node, err := nodes.Get("node")
			if err != nil {
				t.Fatal(err)
			}
			p.recordPreemption(pod, node)
		}
		message, _ = p.check(pod, nodeWith(podOf("other", "replacement")))
	}
	if message == "" {
		t.Error("not paused after two losses")
	}
}
