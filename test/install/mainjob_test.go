package install

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	// image is never pulled: the local cluster runs bin/plimsoll for any image of that name.
	repository = "registry.example.com/plimsoll"
	image      = repository + ":v1"
	nextImage  = repository + ":v2"

	sample     = "bin-packing"
	sampleFile = "config/samples/" + sample + ".yaml"
)

// expectMainJob checks that an installation refuses an invalid profile, runs the sample, and binds a pod and a gang with it.
func expectMainJob(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func() error { return local.Client.Create(ctx, invalidProfile(), client.DryRunAll) }).
		Should(MatchError(ContainSubstring(`did you mean "ImageLocality"`)))
	kubectl("apply", "--filename", sampleFile)
	awaitReady(ctx, sample)

	pod := fixture.Pod(metav1.NamespaceDefault, "job", sample)
	Expect(local.Client.Create(ctx, pod)).To(Succeed())
	awaitBound(ctx, pod)

	// The group gets its condition only if the scheduler may both read PodGroups and write their status.
	group := fixture.Gang(metav1.NamespaceDefault, "gang-"+rand.String(5), 2)
	Expect(local.Client.Create(ctx, group)).To(Succeed())
	var members []*corev1.Pod
	for i := range group.Spec.SchedulingPolicy.Gang.MinCount {
		members = append(members, fixture.Pod(group.Namespace, fmt.Sprint(group.Name, "-", i), sample, fixture.InGroup(group.Name)))
		Expect(local.Client.Create(ctx, members[i])).To(Succeed())
	}
	for _, member := range members {
		awaitBound(ctx, member)
	}
	kubectl("wait", "--namespace", group.Namespace, "podgroup/"+group.Name, "--for=condition=PodGroupInitiallyScheduled")
}

// expectBindingAfterReinstall checks that the sample's scheduler recovers from the loss of its service account.
func expectBindingAfterReinstall(ctx context.Context) {
	GinkgoHelper()
	pod := fixture.Pod(metav1.NamespaceDefault, "after-reinstall", sample)
	Expect(local.Client.Create(ctx, pod)).To(Succeed())
	awaitBound(ctx, pod)
	awaitReady(ctx, sample)
}

func invalidProfile() *v1alpha1.SchedulerProfile {
	profile := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "misspelt"}}
	profile.Spec.PluginConfig = []v1alpha1.PluginConfig{{Name: "ImageLocalty"}}
	return profile
}

func awaitReady(ctx context.Context, name string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		var profile v1alpha1.SchedulerProfile
		g.Expect(local.Client.Get(ctx, client.ObjectKey{Name: name}, &profile)).To(Succeed())
		g.Expect(meta.IsStatusConditionTrue(profile.Status.Conditions, v1alpha1.ConditionReady)).To(BeTrue(), "%+v", profile.Status.Conditions)
	}).Should(Succeed())
}

func awaitBound(ctx context.Context, pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(ctx, func() (string, error) {
		err := local.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		return pod.Spec.NodeName, err
	}).Should(Equal("worker"))
}

// awaitGuarded waits until the operator has found that bindings reach the guard.
func awaitGuarded() {
	GinkgoHelper()
	kubectl("wait", "schedulerprofile", sample, "--for=condition="+v1alpha1.ConditionBindingsGuarded, "--timeout=90s")
}

func awaitUninstalled() {
	GinkgoHelper()
	kubectl("wait", "schedulerprofile", sample, `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+v1alpha1.ReasonUninstalled, "--timeout=90s")
}

// awaitPodsOn waits until the operator's pod, the guard's two and the sample's two are the only ones, and run an image.
func awaitPodsOn(ctx context.Context, namespace, image string, pullSecrets ...corev1.LocalObjectReference) {
	GinkgoHelper()
	Eventually(ctx, podsIn).WithArguments(namespace).Should(And(HaveLen(5), HaveEach(And(
		HaveField("Spec.Containers", ConsistOf(HaveField("Image", image))),
		HaveField("Spec.ImagePullSecrets", ConsistOf(pullSecrets)),
		HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", true)))))))
	awaitReady(ctx, sample)
	awaitGuarded()
	expectConflictToBeRefused(ctx)
}

func podsIn(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := local.Client.List(ctx, &pods, client.InNamespace(namespace))
	return pods.Items, err
}

// clearInstallation removes an installation, whatever state it is in.
func clearInstallation(ctx context.Context, namespace string) {
	GinkgoHelper()
	if err := local.Client.DeleteAllOf(ctx, &v1alpha1.SchedulerProfile{}); !meta.IsNoMatchError(err) {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
	Expect(local.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0))).To(Succeed())
	kubectl("delete", "namespace", namespace, "--ignore-not-found", "--wait=false")
	// Without its service account, the operator cannot bring the guard back.
	kubectl("delete", "serviceaccounts,deployments", "--all", "--namespace", namespace)
	Eventually(ctx, podsIn).WithArguments(namespace).Should(BeEmpty())
	kubectl("delete", clusterScopedKinds, "--selector", ours)
}

const (
	clusterScopedKinds = "clusterroles,clusterrolebindings,flowschemas,priorityclasses,validatingwebhookconfigurations,mutatingadmissionpolicies,mutatingadmissionpolicybindings"
	ours               = "app.kubernetes.io/name=plimsoll"
)
