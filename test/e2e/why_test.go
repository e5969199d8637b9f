package e2e

import (
	"context"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("The placement record", func() {
	It("is stored with the binding, cannot be brought along, and is explained by plimsoll why", func(ctx context.Context) {
		oneReplica := v1alpha1.Deployment{Replicas: new(int32(1))}
		submitProfile(ctx, "unrecorded", v1alpha1.SchedulerProfileSpec{Deployment: oneReplica, Tuning: v1alpha1.Tuning{RecordPlacements: new(false)}})
		submitProfile(ctx, "recorded", v1alpha1.SchedulerProfileSpec{Deployment: oneReplica})
		submitProfile(ctx, "detailed", v1alpha1.SchedulerProfileSpec{Deployment: oneReplica, Tuning: v1alpha1.Tuning{RecordPlacements: new(true)}})
		addNodes(ctx, fixture.Node("plain"), fixture.Node("avoided", fixture.Taint("avoid", corev1.TaintEffectPreferNoSchedule)))
		namespace := newNamespace(ctx)
		kubectl("create", "role", "get-pods", "--namespace", namespace, "--verb=get", "--resource=pods")
		kubectl("create", "rolebinding", "get-pods", "--namespace", namespace, "--role=get-pods", "--user=developer")
		revision := awaitReady(ctx, "recorded").Status.Revision

		why := func(args ...string) (string, error) {
			output, err := exec.CommandContext(ctx, local.Program("plimsoll"), append([]string{"why", "--kubeconfig", local.Kubeconfig, "-n", namespace}, args...)...).CombinedOutput()
			GinkgoWriter.Printf("%s\n", output)
			return string(output), err
		}
		placed := func(name, scheduler string, options ...fixture.PodOption) *corev1.Pod {
			GinkgoHelper()
			pod := fixture.Pod(namespace, name, scheduler, options...)
			place(ctx, pod)
			Expect(local.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
			return pod
		}

		By("explaining a bound pod to a user who can only get pods")
		web := placed("web", "recorded")
		Expect(placementOf(web)).To(HaveField("Revision", revision))
		Eventually(ctx, why).WithArguments("web", "--as=developer").Should(And(
			ContainSubstring("is on node plain"), ContainSubstring("TaintToleration decided"), MatchRegexp(`(?m)^TaintToleration +\+300$`)))
		Expect(web.Annotations[placement.Annotation]).To(HaveSuffix(`"node":"plain","differences":{"TaintToleration":300}}`))
		Expect(web.Annotations[placement.Annotation]).NotTo(ContainSubstring("avoided"))

		By("naming the runner-up and its scores only if the profile asks for full records")
		placed("full", "detailed")
		Expect(why("full")).To(And(MatchRegexp(`PLUGIN +plain +avoided +DIFFERENCE`), MatchRegexp(`TaintToleration +300 +0 +\+300`)))

		By("replacing or removing a copied record")
		copied := func(pod *corev1.Pod) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, placement.Annotation, web.Annotations[placement.Annotation])
		}
		Expect(placementOf(placed("copy", "recorded", copied, fixture.NodeSelector(corev1.LabelHostname, "avoided")))).To(HaveField("Method", placement.OnlyFeasible))
		Expect(why("copy")).To(MatchRegexp(`Rejected by +NodeAffinity \(1 node\)`))
		Expect(placed("quiet", "unrecorded", copied).Annotations).NotTo(HaveKey(placement.Annotation))
		Expect(why("quiet")).To(ContainSubstring("sets spec.tuning.recordPlacements to false"))
		placed("pinned", "recorded", copied, fixture.OnNode("plain"))
		Expect(why("pinned")).To(And(ContainSubstring("created with spec.nodeName"), ContainSubstring("written for another pod"), Not(ContainSubstring("PLUGIN"))))

		By("explaining Pending pods")
		huge := fixture.Pod(namespace, "huge", "recorded", fixture.Request("cpu", "64"))
		create(ctx, huge, fixture.Pod(namespace, "misspelt", "recordd"))
		awaitUnschedulable(ctx, huge)
		Expect(why("huge")).To(And(ContainSubstring("Insufficient cpu"), MatchRegexp(`Profile +Ready`), MatchRegexp(`Nearest fit +(plain|avoided), which has only cpu 4 free`)))
		Eventually(ctx, why).WithArguments("huge", "-o", "json").Should(ContainSubstring(`"reason": "FailedScheduling"`))
		Expect(why("huge", "--as=developer")).To(And(ContainSubstring("Insufficient cpu"), ContainSubstring(`cannot get resource "schedulerprofiles"`)))
		Expect(why("misspelt")).To(ContainSubstring(`no SchedulerProfile is named "recordd"; did you mean "recorded"?`))
	})
})

// placementOf returns a bound pod's record, which must agree with the pod.
func placementOf(pod *corev1.Pod) *placement.Record {
	GinkgoHelper()
	record, err := placement.Decode(pod.Annotations[placement.Annotation])
	Expect(err).NotTo(HaveOccurred(), "the record of %s", pod.Name)
	Expect(record).To(And(HaveField("PodUID", pod.UID), HaveField("Node", pod.Spec.NodeName), HaveField("Profile", pod.Spec.SchedulerName)))
	return record
}
