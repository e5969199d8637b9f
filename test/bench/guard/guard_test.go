package guard

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/guard"
)

const seeds = 5

// BenchmarkGuardOvercommit sends bursts to the default scheduler and two packing profiles, on nodes that can take 450 pods.
// It fails if a running guard lets the kubelet reject a pod, or leaves a binding unchecked.
func BenchmarkGuardOvercommit(b *testing.B) {
	cluster := startRig(b, 45)
	rejectedInAll := map[string]int{} // By the guard's state.
	measure := func(state string, safe bool, beside func(rig) (await func())) {
		for _, pods := range []int{390, 600} {
			b.Run(fmt.Sprintf("guard=%s/pods=%d", state, pods), func(b *testing.B) {
				r := cluster.in(b)
				var rejections []int
				total, uncheckedBefore := time.Duration(0), r.failedOpen()
				for seed := range seeds * b.N {
					await := beside(r)
					rejected, took := r.burst(pods, seed)
					await()
					rejections, total = append(rejections, rejected), total+took
					rejectedInAll[state] += rejected
				}
				unchecked := r.failedOpen() - uncheckedBefore
				if safe && (slices.Max(rejections) > 0 || unchecked > 0) {
					b.Errorf("the kubelet rejected %v pods, and %v bindings were not checked", rejections, unchecked)
				}
				b.ReportMetric(float64(slices.Min(rejections)), "fewest-rejected")
				b.ReportMetric(float64(slices.Max(rejections)), "most-rejected")
				if safe {
					b.ReportMetric(unchecked, "unchecked")
				}
				b.ReportMetric(total.Seconds()/float64(seeds*b.N), "s/burst")
			})
		}
	}
	nothing := func(rig) func() { return func() {} }

	measure("on", true, nothing)
	measure("rolling", true, func(r rig) func() {
		r.kubectl("rollout", "restart", "deployment", guard.Name)
		return func() {
			r.kubectl("rollout", "status", "deployment", guard.Name)
			r.Eventually(r.guardPods, timeout, poll).Should(HaveLen(2))
		}
	})
	thaw := cluster.freeze(cluster.guardPods()...)
	cluster.awaitGuarded(metav1.ConditionFalse)
	measure("silent", false, nothing)
	thaw()
	cluster.turnGuardOff()
	measure("off", false, nothing)
	// The margin is for the luck of the races.
	if silent, off := rejectedInAll["silent"], rejectedInAll["off"]; off > 0 && silent > off*3/2 {
		b.Errorf("the kubelet rejected %d pods with a silent guard, and %d with none", silent, off)
	}
}

// BenchmarkGuardRecovery reports the longest time from a fault until its remedy.
func BenchmarkGuardRecovery(b *testing.B) {
	cluster := startRig(b, 45)
	isStandby := func(pod corev1.Pod) bool { return pod.Labels[guard.LeaderLabel] != "true" }
	for _, fault := range []struct {
		name   string
		frozen func([]corev1.Pod) []corev1.Pod
		remedy func(rig)
		target time.Duration
	}{
		{"leader-lost", func(pods []corev1.Pod) []corev1.Pod { return slices.DeleteFunc(pods, isStandby) },
			func(r rig) { r.Expect(r.Await(r.ctx, "the standby", r.CheckGuard)).To(Succeed()) }, 20 * time.Second},
		{"all-silent", slices.Clone[[]corev1.Pod], func(r rig) { r.awaitGuarded(metav1.ConditionFalse) }, 15 * time.Second},
	} {
		b.Run(fault.name, func(b *testing.B) {
			r, longest := cluster.in(b), time.Duration(0)
			for range 3 * b.N {
				r.awaitGuarded(metav1.ConditionTrue)
				r.burst(300, 0) // It leaves the API server with many connections to the leader.
				thaw, start := r.freeze(fault.frozen(r.guardPods())...), time.Now()
				fault.remedy(r)
				longest = max(longest, time.Since(start))
				thaw()
			}
			b.ReportMetric(longest.Seconds(), "s")
			if longest > fault.target {
				b.Errorf("it took %v; the target is %v", longest, fault.target)
			}
		})
	}
}
