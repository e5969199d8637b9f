package e2e

import (
	"context"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/podstream"
)

// How long pods wait in each case is the benchmark's to measure; here, all are bound, and once.
var _ = Describe("A stream of pods", Ordered, func() {
	const name = "steady"
	var stream *podstream.Stream

	BeforeAll(func(ctx context.Context) {
		applyProfile(ctx, name, v1alpha1.SchedulerProfileSpec{})
		stream = streamPods(ctx, name)
	})

	It("outlives a frozen API server, and so does the leader", func(ctx context.Context) {
		leader := leaderPod(ctx, name)
		pid, err := local.PodPID(leader)
		Expect(err).NotTo(HaveOccurred())
		Expect(local.FreezeAPIServer()).To(Succeed())
		DeferCleanup(local.ThawAPIServer)
		// Past the lease and the deadline for renewing it, at which kube-scheduler exits.
		Consistently(func() (int, error) { return local.PodPID(leader) }, 40*time.Second).Should(Equal(pid))
		Expect(local.PodLog(leader)).To(ContainSubstring("Failed to renew lease"))

		Expect(local.ThawAPIServer()).To(Succeed())
		expectBinding(ctx, stream)
		awaitReady(ctx, name)
	})

	DescribeTable("outlives a leader that gets", func(ctx context.Context, signal syscall.Signal) {
		awaitReady(ctx, name)
		before := leaseHolder(ctx, name)
		Expect(local.SignalPod(leaderPod(ctx, name), signal)).To(Succeed())
		Eventually(ctx, leaseHolder).WithArguments(name).ShouldNot(BeElementOf("", before))
		expectBinding(ctx, stream)
		awaitReady(ctx, name)
	},
		Entry("SIGTERM", syscall.SIGTERM),
		Entry("SIGKILL", syscall.SIGKILL))
})

var _ = Describe("A leader that cannot renew its lease", func() {
	It("holds back the bindings that it has queued, until it can", func(ctx context.Context) {
		// At this rate, the last binding is due well after the deadline for renewing.
		const name, replicas = "queued", 100
		addLikeNodes(ctx, name, 1)
		applyProfileYAML(ctx, manifestOf(name, `{deployment: {replicas: 1}, tuning: {qps: 3, burst: 3}}`))
		namespace, leader := newNamespace(ctx), leaderPod(ctx, name)
		bound := func() (int, error) {
			pods, err := listPods(ctx, namespace)
			return len(slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" })), err
		}
		allow := func(verbs string) {
			kubectlSystem("patch", "role", "plimsoll-scheduler", "--type=json", `--patch=[{"op": "replace", "path": "/rules/0/verbs", "value": `+verbs+`}]`)
		}
		create(ctx, fixture.Deployment(namespace, "web", name, replicas))
		Eventually(ctx, bound).Should(BeNumerically(">", 0))
		Expect(local.PodLog(leader)).NotTo(ContainSubstring("Failed to renew lease"))
		allow(`["get"]`)
		DeferCleanup(allow, `["get", "update"]`)

		Eventually(ctx, local.PodLog).WithArguments(leader).Should(ContainSubstring("Failed to renew lease"))
		atPause, err := bound()
		Expect(atPause, err).To(BeNumerically("<", replicas-12), "bindings are still queued")
		Consistently(ctx, bound, 4*time.Second).Should(BeNumerically("<=", atPause+4), "a few may have been on their way; unhindered, it binds 12")

		allow(`["get", "update"]`)
		Eventually(ctx, bound).Should(BeNumerically(">", atPause+4))
	})
})

var _ = Describe("A leader that was frozen", func() {
	It("exits without sending the bindings that it had queued", func(ctx context.Context) {
		const name = "frozen"
		addLikeNodes(ctx, name, 1)
		applyProfileYAML(ctx, manifestOf(name, `{tuning: {qps: 3, burst: 3}}`))
		namespace, leader := newNamespace(ctx), leaderPod(ctx, name)
		var sent atomic.Int64
		intercept(ctx, bindings, []string{namespace}, func(_ context.Context, request admission.Request) {
			if slices.Contains(request.UserInfo.Extra[serviceaccount.PodNameKey], leader.Name) {
				sent.Add(1)
			}
		})
		create(ctx, fixture.Deployment(namespace, "web", name, 100))
		Eventually(ctx, sent.Load).Should(BeNumerically(">", 6))

		holder := leaseHolder(ctx, name)
		Expect(local.SignalPod(leader, syscall.SIGSTOP)).To(Succeed())
		Eventually(ctx, leaseHolder).WithArguments(name).ShouldNot(Equal(holder))
		beforeWaking := sent.Load()
		Expect(local.SignalPod(leader, syscall.SIGCONT)).To(Succeed())

		Eventually(ctx, func() int32 { return fetched(ctx, leader).Status.ContainerStatuses[0].RestartCount }).Should(BeEquivalentTo(1))
		Expect(local.PodLog(leader)).To(MatchRegexp(`lost the lease: scheduler-frozen-\S+ holds it`))
		Expect(sent.Load()).To(BeNumerically("<=", beforeWaking+1), "one request can have been frozen between its check and the network")
	})
})

func leaseHolder(ctx context.Context, name string) string {
	GinkgoHelper()
	var lease coordinationv1.Lease
	Expect(local.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: profile.ObjectName(name)}, &lease)).To(Succeed())
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}
