package e2e

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// An extender is sent the nodes that the search found, in the order in which it found them.
var _ = Describe("The search for a pod's node", func() {
	var (
		extender *recordingExtender
		spec     v1alpha1.SchedulerProfileSpec
	)
	BeforeEach(func() {
		extender = newRecordingExtender()
		server := httptest.NewServer(extender)
		DeferCleanup(server.Close)
		spec = v1alpha1.SchedulerProfileSpec{
			Deployment: v1alpha1.Deployment{Replicas: new(int32(1))},
			Tuning:     v1alpha1.Tuning{Parallelism: new(int32(1))},
			Extenders:  []v1alpha1.Extender{{URLPrefix: server.URL, FilterVerb: "filter", NodeCacheCapable: true}},
		}
	})
	search := func(ctx context.Context, pod *corev1.Pod) []string {
		GinkgoHelper()
		place(ctx, pod)
		return extender.nodesOffered(pod)
	}

	It("covers a small cluster whole, zone by zone in turn", func(ctx context.Context) {
		spec.PercentageOfNodesToScore = new(int32(10))
		profile, namespace := applyProfile(ctx, "small", spec), newNamespace(ctx)
		// The search follows the order in which the scheduler learnt of the nodes. Of those that exist when it starts, that is any.
		for i, zone := range []string{"a", "a", "a", "a", "b", "b"} {
			addNodes(ctx, fixture.Node(fmt.Sprint("node-", i+1), fixture.Zone(zone)))
		}
		place(ctx, fixture.Pod(namespace, "on-the-last", profile.Name, fixture.NodeSelector(corev1.LabelHostname, "node-6")))

		Expect(search(ctx, fixture.Pod(namespace, "pod", profile.Name))).To(
			Equal([]string{"node-1", "node-5", "node-2", "node-6", "node-3", "node-4"}))
		awaitNodeCounts(ctx, profile.Name, 6+cluster.SystemNodes, 6+cluster.SystemNodes)
	})

	It("stops at status.nodes.maxScored on 300 nodes, and resumes where it stopped", func(ctx context.Context) {
		addLikeNodes(ctx, "many", 300-cluster.SystemNodes)
		namespace := newNamespace(ctx)
		fitsEverywhere := func(pod *corev1.Pod) {
			pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}

		wantScored := map[int32]int{0: 144, 50: 150, 100: 300, 150: 300}
		for percentage := range wantScored {
			spec.PercentageOfNodesToScore = &percentage
			submitProfile(ctx, fmt.Sprint("percent-", percentage), spec)
		}
		for percentage, want := range wantScored {
			name := awaitReady(ctx, fmt.Sprint("percent-", percentage)).Name
			awaitNodeCounts(ctx, name, 300, want)
			first := search(ctx, fixture.Pod(namespace, name+"-first", name, fitsEverywhere))
			second := search(ctx, fixture.Pod(namespace, name+"-second", name, fitsEverywhere))
			Expect(first).To(HaveLen(want), name)
			Expect(second).To(HaveLen(want), name)

			seen := slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, second))))
			Expect(seen).To(HaveLen(min(2*want, 300)), "nodes that %s saw in two searches", name)
		}
	})
})

func awaitNodeCounts(ctx context.Context, name string, total, maxScored int) {
	GinkgoHelper()
	Eventually(ctx, func() *v1alpha1.NodeCounts { return awaitReady(ctx, name).Status.Nodes }).Should(
		HaveValue(And(HaveField("Total", BeEquivalentTo(total)), HaveField("MaxScored", BeEquivalentTo(maxScored)))))
}
