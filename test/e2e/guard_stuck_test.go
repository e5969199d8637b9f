package e2e

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

// scenario has a namespace and a node of its own, with 4 CPUs.
type scenario struct{ namespace, node string }

func newScenario(ctx context.Context, name string) scenario {
	GinkgoHelper()
	return scenario{newNamespace(ctx), addLikeNodes(ctx, name, 1)[0]}
}

// createPod creates a pod that can run only on the scenario's node.
func (s scenario) createPod(ctx context.Context, name, scheduler, cpus string, options ...fixture.PodOption) {
	GinkgoHelper()
	options = append(options, fixture.Request("cpu", cpus), fixture.NodeSelector(corev1.LabelHostname, s.node))
	Expect(local.Client.Create(ctx, fixture.Pod(s.namespace, name, scheduler, options...))).To(Succeed())
}

// runFiller returns once a pod named filler runs.
func (s scenario) runFiller(ctx context.Context, cpus string, options ...fixture.PodOption) {
	GinkgoHelper()
	s.createPod(ctx, "filler", corev1.DefaultSchedulerName, cpus, options...)
	Expect(awaitAdmission(ctx, s.namespace, 1)).To(BeEmpty())
}

func (s scenario) patch(pod, subresource, patch string) {
	GinkgoHelper()
	kubectl("patch", "pod", pod, "--namespace", s.namespace, "--subresource", subresource, "--patch", patch)
}

func (s scenario) awaitPod(ctx context.Context) {
	GinkgoHelper()
	awaitBound(ctx, s.namespace, 1, client.MatchingFields{"metadata.name": "pod"})
}

func (s scenario) failures(ctx context.Context) ([]string, error) {
	return eventMessages(ctx, s.namespace, "FailedScheduling")
}

func stuckPodSpecs() {
	var unfiltered, failed scenario
	var slow slowPreemption
	// stale has one scenario where the guard holds the pod back, and one where the pod's own scheduler does.
	stale := map[string]scenario{}

	// These wait for the guard's time limits, so they start together.
	BeforeAll(func(ctx context.Context) {
		submitYAML(manifestOf("unfiltered", `{deployment: {replicas: 1}, plugins: {filter: {disabled: [{name: NodeResourcesFit}]}}}`))
		unfiltered = newScenario(ctx, "unfiltered")
		unfiltered.runFiller(ctx, "4")
		unfiltered.createPod(ctx, "pod", "unfiltered", "1")

		failed = newScenario(ctx, "failed")
		failed.createPod(ctx, "gated", packer, "4", func(pod *corev1.Pod) {
			pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
		})
		Expect(bind(ctx, failed.namespace, "gated", failed.node)).To(MatchError(ContainSubstring("has non-empty .spec.schedulingGates")))
		failed.createPod(ctx, "pod", corev1.DefaultSchedulerName, "4")

		slow = startSlowPreemption(ctx)

		for _, scheduler := range []string{corev1.DefaultSchedulerName, packer} {
			s := newScenario(ctx, "stale-"+scheduler)
			s.runFiller(ctx, "4", fixture.TerminatesIn(time.Second))
			s.createPod(ctx, "preemptor", "dead-scheduler", "4", highPriority(ctx, s.namespace))
			s.patch("preemptor", "status", fmt.Sprintf(`{"status": {"nominatedNodeName": %q}}`, s.node))
			kubectl("delete", "pod", "filler", "--namespace", s.namespace)
			s.createPod(ctx, "pod", scheduler, "4")
			stale[scheduler] = s
		}
	})

	It("for a resource that an extender manages", func(ctx context.Context) {
		s, extender := newScenario(ctx, "extended"), newRecordingExtender()
		extender.only = s.node
		server := httptest.NewServer(extender)
		DeferCleanup(server.Close)
		applyProfileYAML(ctx, manifestOf("licensed", fmt.Sprintf(`{deployment: {replicas: 1}, extenders: [{urlPrefix: %q, filterVerb: filter, `+
			`nodeCacheCapable: true, managedResources: [{name: example.com/licence, ignoredByScheduler: true}]}]}`, server.URL)))
		s.createPod(ctx, "pod", "licensed", "1", fixture.Limit("example.com/licence", "1"))
		Expect(awaitAdmission(ctx, s.namespace, 1)).To(BeEmpty())
		Expect(s.failures(ctx)).To(BeEmpty())
	})

	// kubeletHas is the status of a filler that the kubelet has given some CPUs.
	kubeletHas := func(cpus, conditions string) string {
		return fmt.Sprintf(`{"status": {"conditions": [%s], "containerStatuses": [{"name": "app", "image": "app", "ready": true,
			"state": {"running": {}}, "allocatedResources": {"cpu": %q}, "resources": {"requests": {"cpu": %[2]q}}}]}}`, conditions, cpus)
	}
	resizeTo := func(cpus string) string {
		return fmt.Sprintf(`{"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": %q}}}]}}`, cpus)
	}
	DescribeTable("behind a pod that", func(ctx context.Context, from, to, lastStatus string) {
		s := newScenario(ctx, "freed")
		s.runFiller(ctx, from)
		s.patch("filler", "status", kubeletHas(from, ""))
		s.patch("filler", "resize", resizeTo(to))
		s.createPod(ctx, "pod", packer, "3")
		Eventually(ctx, s.failures).Should(ContainElement(ContainSubstring("1 Insufficient cpu")))
		s.patch("filler", "status", lastStatus)
		s.awaitPod(ctx)
	},
		Entry("has finished", "4", "4", `{"status": {"phase": "Succeeded"}}`),
		Entry("has shrunk in place", "4", "1", kubeletHas("1", "")),
		Entry("cannot grow in place", "1", "4", kubeletHas("1", `{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}`)))

	It("behind a pod's overhead, which counts once; but a resize counts as soon as it is stored", func(ctx context.Context) {
		s := newScenario(ctx, "overhead")
		create(ctx, &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Handler: "sandbox",
			Overhead: &nodev1.Overhead{PodFixed: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}}})
		s.runFiller(ctx, "1", func(pod *corev1.Pod) { pod.Spec.RuntimeClassName = &s.namespace })
		s.patch("filler", "status", kubeletHas("1", ""))
		s.patch("filler", "status", `{"status": {"allocatedResources": {"cpu": "2"}, "resources": {"requests": {"cpu": "2"}}}}`)
		s.createPod(ctx, "pod", "no-scheduler", "2")
		Consistently(ctx, fullNode{s}.tryBinding).WithTimeout(time.Second).Should(Succeed())
		s.patch("filler", "resize", resizeTo("2"))
		Eventually(ctx, fullNode{s}.tryBinding).Should(beRefusedForCPU)
	})

	It("behind a preemptor whose victim does not exit, unless it is the victim's replacement", func(ctx context.Context) {
		slow.expectOnlyTheOtherPodToBeAdmitted(ctx)
	})

	It("behind a binding that was admitted and then failed", func(ctx context.Context) {
		failed.awaitPod(ctx)
		Expect(failed.failures(ctx)).To(ContainElement(ContainSubstring("denied the request: node failed-1 has insufficient cpu")))
	})

	DescribeTable("behind the nomination of a dead scheduler", func(ctx context.Context, scheduler, failure string) {
		stale[scheduler].awaitPod(ctx)
		Expect(stale[scheduler].failures(ctx)).To(ContainElement(ContainSubstring(failure)))
	},
		Entry("for the default scheduler", corev1.DefaultSchedulerName, "has resources reserved for a nominated pod"),
		Entry("for a profile", packer, "1 Insufficient cpu"))

	It("for a profile whose resource filter is disabled", func(ctx context.Context) {
		Expect(awaitAdmission(ctx, unfiltered.namespace, 2)).To(ConsistOf("OutOfcpu"))
		// Had the guard miscounted in any spec so far, it would have had to give in there too.
		Expect(guardCount(ctx, "plimsoll_guard_admitted_total", "SchedulerInsisted")).To(BeEquivalentTo(1))
	})
}
