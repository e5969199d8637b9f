// Package admission measures what the component spread-admission adds to the creation of a pod.
package admission

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// BenchmarkSpreadAdmission creates pods one after another, as dry runs, which leaves out etcd and the schedulers.
// Every profile asks for its defaults at admission. A pod of another scheduler passes through the policy too, since routing could yet claim it.
func BenchmarkSpreadAdmission(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	local, err := cluster.Start(ctx, cluster.Options{PretendSchedulers: true})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(local.Stop)

	constraintsOf := func(scheduler string) ([]corev1.TopologySpreadConstraint, error) {
		pod := fixture.Pod(metav1.NamespaceDefault, "web", scheduler, fixture.PodLabel("pod-template-hash", "abc"), fixture.Request("cpu", "100m"))
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web-abc", UID: "1", Controller: new(true)}}
		pod, err := local.Clientset.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return pod.Spec.TopologySpreadConstraints, err
	}
	measure := func(name, scheduler string, constraints int) {
		g.Eventually(constraintsOf, 2*time.Minute).WithArguments(scheduler).Should(HaveLen(constraints))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got, err := constraintsOf(scheduler); err != nil || len(got) != constraints {
					b.Fatalf("got %v and the error %v, want %d constraints", got, err, constraints)
				}
			}
		})
	}

	measure("policy=none", corev1.DefaultSchedulerName, 0)
	g.Expect(local.Kubectl("apply", "--kustomize", "config/components/spread-admission")).Error().NotTo(HaveOccurred())
	created := 0
	for _, profiles := range []int{1, 10} {
		for ; created < profiles; created++ {
			profile := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("zones-", created)}}
			profile.Spec.TopologySpread = &v1alpha1.TopologySpread{ApplyAt: v1alpha1.ApplyAtAdmission, DefaultConstraints: []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule},
			}}
			g.Expect(local.Client.Create(ctx, profile)).To(Succeed())
			g.Eventually(constraintsOf, 2*time.Minute, 100*time.Millisecond).WithArguments(profile.Name).Should(HaveLen(1))
		}
		measure(fmt.Sprintf("profiles=%d/pod=written", profiles), "zones-0", 1)
		measure(fmt.Sprintf("profiles=%d/pod=other", profiles), corev1.DefaultSchedulerName, 0)
	}
}
