// Package faults measures how long pods wait when a scheduler or the API server fails.
package faults

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/podstream"
)

const (
	podInterval = 100 * time.Millisecond
	freeze      = 40 * time.Second
)

// BenchmarkBindingGap puts Plimsoll and kube-scheduler, two replicas each, through
// each fault at the same moment, while each is sent ten pods a second. It reports the
// longest time without a binding over all rounds; for the freeze, from the API server's return.
func BenchmarkBindingGap(b *testing.B) {
	r := startRig(b)
	for _, fault := range []struct {
		name   string
		rounds int
		inject func(context.Context)
	}{
		{"rollout", 5, func(ctx context.Context) { r.each(ctx, r.roll) }},
		{"SIGTERM", 5, func(ctx context.Context) { r.each(ctx, r.deleteLeader) }},
		{"SIGKILL", 3, func(ctx context.Context) { r.each(ctx, r.killLeader) }},
		{"operator-SIGKILL-in-rollout", 2, r.killOperatorInRollout},
		{"API-server-frozen", 1, r.freezeAPIServer},
	} {
		b.Run(fault.name, func(b *testing.B) {
			r.Gomega = NewWithT(b)
			longest := map[string]time.Duration{}
			for range fault.rounds * b.N {
				for scheduler, gap := range r.measure(b.Context(), fault.inject) {
					longest[scheduler] = max(longest[scheduler], gap)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(longest[plimsoll].Seconds(), "plimsoll-s")
			b.ReportMetric(longest[upstream].Seconds(), "upstream-s")
			b.ReportMetric(float64(longest[plimsoll])/float64(longest[upstream]), "ratio")
		})
	}
}

// measure returns each scheduler's longest gap, from before a fault until both have recovered.
func (r *rig) measure(ctx context.Context, inject func(context.Context)) map[string]time.Duration {
	streams := map[string]*podstream.Stream{}
	r.each(ctx, func(ctx context.Context, scheduler string) {
		stream, err := podstream.Start(ctx, r.cluster.Clientset, corev1.NamespaceDefault, scheduler, podInterval)
		r.Expect(err).NotTo(HaveOccurred())
		streams[scheduler] = stream
	})
	awaitBindings := func(_ context.Context, scheduler string) {
		r.Eventually(streams[scheduler].Bound, timeout, poll).Should(BeNumerically(">", streams[scheduler].Bound()+5))
	}
	r.each(ctx, awaitBindings)
	r.thawed = time.Time{}
	inject(ctx)
	r.each(ctx, r.awaitSettled)
	r.each(ctx, awaitBindings)

	gaps := map[string]time.Duration{}
	for scheduler, stream := range streams {
		result, err := stream.Stop(ctx)
		r.Expect(err).NotTo(HaveOccurred())
		gaps[scheduler] = result.LongestGap
		if !r.thawed.IsZero() {
			gaps[scheduler] = longestGapSince(r.thawed, result.BoundAt)
		}
	}
	r.Expect(r.cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(corev1.NamespaceDefault), client.GracePeriodSeconds(0))).To(Succeed())
	return gaps
}

// longestGapSince does not stop at the first binding, which may have been sent before the freeze.
func longestGapSince(last time.Time, bindings []time.Time) time.Duration {
	var longest time.Duration
	for _, at := range bindings {
		if at.After(last) {
			longest, last = max(longest, at.Sub(last)), at
		}
	}
	return longest
}

func (r *rig) roll(ctx context.Context, scheduler string) {
	generation := r.deployment(ctx, scheduler).Generation
	if scheduler == plimsoll {
		r.kubectl("patch", "schedulerprofile", plimsoll, "--type=merge", fmt.Sprintf(`--patch={"spec":{"tuning":{"burst":%d}}}`, 2000+generation))
	} else {
		r.kubectl("rollout", "restart", "--namespace", cluster.Namespace, "deployment/"+r.deployment(ctx, scheduler).Name)
	}
	r.Eventually(r.deployment, timeout, poll).WithArguments(ctx, scheduler).Should(HaveField("Generation", BeNumerically(">", generation)))
}

func (r *rig) deleteLeader(ctx context.Context, scheduler string) {
	r.Expect(r.cluster.Client.Delete(ctx, r.leader(ctx, scheduler))).To(Succeed())
}

func (r *rig) killLeader(ctx context.Context, scheduler string) {
	r.Expect(r.cluster.SignalPod(r.leader(ctx, scheduler), syscall.SIGKILL)).To(Succeed())
}

// killOperatorInRollout is a plain rollout for upstream, which has no operator.
func (r *rig) killOperatorInRollout(ctx context.Context) {
	r.each(ctx, r.roll)
	var pods corev1.PodList
	r.Expect(r.cluster.Client.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{"app.kubernetes.io/component": "operator"})).To(Succeed())
	r.Expect(pods.Items).To(HaveLen(1))
	r.Expect(r.cluster.SignalPod(&pods.Items[0], syscall.SIGKILL)).To(Succeed())
}

func (r *rig) freezeAPIServer(context.Context) {
	r.Expect(r.cluster.FreezeAPIServer()).To(Succeed())
	time.Sleep(freeze)
	r.thawed = time.Now()
	r.Expect(r.cluster.ThawAPIServer()).To(Succeed())
}
