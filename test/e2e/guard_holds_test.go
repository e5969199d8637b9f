package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

func guardedVolumeSpecs() {
	DescribeTable("a pod keeps its node while its volume is provisioned", func(ctx context.Context, scheduler, otherScheduler, othersFailure string) {
		s, size := newScenario(ctx, "volume"), corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		class := &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Provisioner: "example.com/slow", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class.Name, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Resources: corev1.VolumeResourceRequirements{Requests: size},
		}}
		create(ctx, class, claim)
		s.createPod(ctx, "pod", scheduler, "3", func(pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
			}}}
		})
		Eventually(ctx, func() map[string]string { return fetched(ctx, claim).Annotations }).Should(ContainElement(s.node))

		s.createPod(ctx, "other", otherScheduler, "3")
		Eventually(ctx, s.failures).Should(ContainElement(ContainSubstring(othersFailure)))

		By("provisioning the volume")
		create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: corev1.PersistentVolumeSpec{
			StorageClassName: class.Name, AccessModes: claim.Spec.AccessModes, Capacity: size,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "slow.example.com", VolumeHandle: "data"}},
		}})
		s.awaitPod(ctx)
		Expect(awaitAdmission(ctx, s.namespace, 1)).To(BeEmpty())
	},
		Entry("against the default scheduler", packer, corev1.DefaultSchedulerName, "has resources reserved for a nominated pod"),
		Entry("against a profile", corev1.DefaultSchedulerName, packer, "1 Insufficient cpu"))
}

// slowPreemption is a profile's preemption of a pod that does not exit. The victim and the other pods have the default scheduler.
type slowPreemption struct{ scenario }

func startSlowPreemption(ctx context.Context) slowPreemption {
	GinkgoHelper()
	s := newScenario(ctx, "slow")
	create(ctx, fixture.Deployment(s.namespace, "victim", corev1.DefaultSchedulerName, 1,
		fixture.Request("cpu", "1"), fixture.NodeSelector(corev1.LabelHostname, s.node), fixture.TerminatesIn(time.Hour)))
	Expect(awaitAdmission(ctx, s.namespace, 1)).To(BeEmpty())
	s.createPod(ctx, "preemptor", packer, "4", highPriority(ctx, s.namespace))
	// The replacement waits from before the other pod does.
	Eventually(ctx, s.failures).Should(ContainElement(ContainSubstring("has resources reserved for a nominated pod")))
	s.createPod(ctx, "pod", corev1.DefaultSchedulerName, "1")
	return slowPreemption{s}
}

func (s slowPreemption) expectOnlyTheOtherPodToBeAdmitted(ctx context.Context) {
	GinkgoHelper()
	s.awaitPod(ctx)
	victims := awaitBound(ctx, s.namespace, 1, ofApp("victim"), client.MatchingFields{"spec.nodeName": s.node})
	Expect(victims[0].DeletionTimestamp).NotTo(BeNil(), "the victim is still terminating, and its replacement is not bound")

	kubectl("delete", "pod", victims[0].Name, "--namespace", s.namespace, "--force")
	awaitBound(ctx, s.namespace, 1, client.MatchingFields{"metadata.name": "preemptor"})
	expectEvictions(ctx, s.namespace, 2)
}
