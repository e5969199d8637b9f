package routing

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

const unrouted = corev1.DefaultSchedulerName

func TestNothingIsRoutedBeforeKubernetesHasPolicies(t *testing.T) {
	g := NewWithT(t)
	g.Expect(kubeversion.Emulate(version.MajorMinor(1, 35))).To(Succeed())
	t.Cleanup(func() { g.Expect(kubeversion.Emulate(kubeversion.Embedded())).To(Succeed()) })
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	router, err := New(t.Context(), &rest.Config{Host: server.URL}, informers.NewSharedInformerFactory(fake.NewClientset(), 0))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(router.SchedulerName(t.Context(), fixture.Pod("team", "pod", "packer"))).To(Equal("packer"))
	g.Expect(router.SchedulerName(t.Context(), fixture.Pod("team", "pod", ""))).To(Equal(unrouted))
}

// No operator runs here, so the test decides whether the profile is Ready.
func TestRouterAgreesWithTheAPIServerOnACluster(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	local, err := cluster.Start(ctx, cluster.Options{SkipInstall: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(local.Stop)
	kubectl := func(args ...string) {
		t.Helper()
		g.Expect(local.Kubectl(args...)).Error().NotTo(HaveOccurred())
	}
	config := filepath.Join(local.Root, "config")
	kubectl("apply", "--server-side", "--kustomize", filepath.Join(config, "crd"))
	kubectl("apply", "--filename", filepath.Join(config, "rbac", "scheduler_role.yaml"))
	kubectl("create", "clusterrolebinding", "router", "--clusterrole=plimsoll-scheduler", "--user=router")
	for name, labels := range map[string]map[string]string{"plain": nil, "labelled": {v1alpha1.ProfileLabel: "chosen"}, "blank": {v1alpha1.ProfileLabel: ""}} {
		g.Expect(local.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})).To(Succeed())
	}

	asScheduler, shared := rest.CopyConfig(local.Config), informers.NewSharedInformerFactory(local.Clientset, 0)
	asScheduler.Impersonate.UserName = "router"
	router, err := New(ctx, asScheduler, shared)
	g.Expect(err).NotTo(HaveOccurred())
	shared.StartWithContext(ctx)
	expect := func(want, namespace string, options ...fixture.PodOption) {
		t.Helper()
		g.Eventually(func(g Gomega) {
			pod := fixture.Pod(namespace, "pod", "", options...)
			created := pod.DeepCopy()
			g.Expect(local.Client.Create(ctx, created, client.DryRunAll)).To(Succeed())
			g.Expect(created.Spec.SchedulerName).To(Equal(want), "by the API server")
			pod.Spec.Priority = created.Spec.Priority
			g.Expect(router.SchedulerName(ctx, pod)).To(Equal(want), "by the router")
		}, 2*time.Minute, 100*time.Millisecond).Should(Succeed())
	}
	setReady := func(status metav1.ConditionStatus) {
		kubectl("patch", "schedulerprofile", "packer", "--subresource=status", "--type=merge", fmt.Sprintf(
			`--patch={"status": {"conditions": [{"type": "Ready", "status": %q, "reason": "Test", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`, status))
	}

	t.Log("without the component")
	expect(unrouted, "labelled")

	t.Log("with the component as it is shipped")
	kubectl("apply", "--kustomize", filepath.Join(config, "components", "routing"))
	expect("chosen", "labelled")
	expect(unrouted, "plain")

	t.Log("with a default profile that is Ready")
	kubectl("patch", "mutatingadmissionpolicybinding", "plimsoll-routing-default", "--type=json",
		`--patch=[{"op": "add", "path": "/spec/paramRef", "value": {"name": "packer", "parameterNotFoundAction": "Allow"}}]`)
	g.Expect(local.Client.Create(ctx, &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "packer"}})).To(Succeed())
	setReady(metav1.ConditionTrue)
	expect("packer", "plain")
	expect("chosen", "labelled")
	for _, namespace := range []string{"blank", metav1.NamespaceSystem, cluster.Namespace} {
		expect(unrouted, namespace)
	}
	expect("other", "plain", func(pod *corev1.Pod) { pod.Spec.SchedulerName = "other" })
	for _, excluded := range []fixture.PodOption{
		func(pod *corev1.Pod) { pod.Spec.PriorityClassName = "system-cluster-critical" },
		func(pod *corev1.Pod) { pod.Labels = map[string]string{"plimsoll.dev/routing": "disabled"} },
		func(pod *corev1.Pod) { pod.Labels = map[string]string{"app.kubernetes.io/name": "plimsoll"} },
		func(pod *corev1.Pod) { pod.Spec.NodeName = "node" },
		func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", UID: "1"}}
		},
	} {
		expect(unrouted, "plain", excluded)
	}

	t.Log("while it is not Ready, and once it is gone")
	setReady(metav1.ConditionFalse)
	expect(unrouted, "plain")
	setReady(metav1.ConditionTrue)
	expect("packer", "plain")
	kubectl("delete", "schedulerprofile", "packer")
	expect(unrouted, "plain")

	t.Log("with a policy that a user has patched")
	kubectl("patch", "mutatingadmissionpolicy", "plimsoll-routing", "--type=json",
		`--patch=[{"op": "replace", "path": "/spec/matchConditions/0/expression", "value": "object.spec.schedulerName == 'other'"}]`)
	expect("chosen", "labelled", func(pod *corev1.Pod) { pod.Spec.SchedulerName = "other" })
	expect(unrouted, "labelled")
}
