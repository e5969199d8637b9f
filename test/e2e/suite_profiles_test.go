package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/test/cluster"
)

// applyProfile is submitProfile and then awaitReady.
func applyProfile(ctx context.Context, name string, spec v1alpha1.SchedulerProfileSpec) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	submitProfile(ctx, name, spec)
	return awaitReady(ctx, name)
}

// applyProfileYAML is submitYAML and then awaitReady, for a manifest with one profile.
func applyProfileYAML(ctx context.Context, manifest string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	names := submitYAML(manifest)
	Expect(names).To(HaveLen(1))
	return awaitReady(ctx, names[0])
}

// applySample is applyProfileYAML for a file in config/samples, such as "zone-spread.yaml".
func applySample(ctx context.Context, file string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	manifest, err := os.ReadFile(filepath.Join(local.Root, "config", "samples", file))
	Expect(err).NotTo(HaveOccurred())
	return applyProfileYAML(ctx, string(manifest))
}

// submitProfile creates a profile, which is deleted after the spec, or replaces its spec.
func submitProfile(ctx context.Context, name string, spec v1alpha1.SchedulerProfileSpec) {
	GinkgoHelper()
	object := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	result, err := controllerutil.CreateOrPatch(ctx, local.Client, object, func() error {
		object.Spec = spec
		return nil
	})
	if result == controllerutil.OperationResultCreated {
		DeferCleanup(deleteProfile, name)
	}
	Expect(err).NotTo(HaveOccurred())
}

var appliedProfile = regexp.MustCompile(`(?m)^schedulerprofile\.plimsoll\.dev/(\S+) (\w+)$`)

// submitYAML runs kubectl apply, and returns the names of the profiles. New ones are deleted after the spec.
func submitYAML(manifest string) (names []string) {
	GinkgoHelper()
	cmd := local.KubectlCommand("apply", "--filename", "-")
	cmd.Stdin = strings.NewReader(manifest)
	output, err := cmd.CombinedOutput()
	for _, match := range appliedProfile.FindAllStringSubmatch(string(output), -1) {
		names = append(names, match[1])
		if match[2] == "created" {
			DeferCleanup(deleteProfile, match[1])
		}
	}
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return names
}

// deleteProfile waits until the profile's name can be used again.
func deleteProfile(ctx context.Context, name string) {
	GinkgoHelper()
	object := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	Expect(client.IgnoreNotFound(local.Client.Delete(ctx, object))).To(Succeed())
	for _, kind := range []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "DeploymentList"},
		{Group: "coordination.k8s.io", Version: "v1", Kind: "LeaseList"},
		{Group: "policy", Version: "v1", Kind: "PodDisruptionBudgetList"},
		{Version: "v1", Kind: "ConfigMapList"},
		{Version: "v1", Kind: "PodList"},
	} {
		Eventually(ctx, func() ([]metav1.PartialObjectMetadata, error) {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(kind)
			err := local.Client.List(ctx, &list, client.InNamespace(cluster.Namespace), ofProfile(name))
			return list.Items, err
		}).Should(BeEmpty(), "the %s of profile %s", kind.Kind, name)
	}
}

// awaitReady waits until the profile's current generation is Ready.
func awaitReady(ctx context.Context, name string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	return awaitCondition(ctx, name, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonScheduling)
}

// awaitCondition waits until the profile's current generation has a condition.
func awaitCondition(ctx context.Context, name, kind string, status metav1.ConditionStatus, reason string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	var object *v1alpha1.SchedulerProfile
	Eventually(ctx, func(g Gomega) {
		object = &v1alpha1.SchedulerProfile{}
		g.Expect(local.Client.Get(ctx, client.ObjectKey{Name: name}, object)).To(Succeed())
		g.Expect(object.Status.ObservedGeneration).To(Equal(object.Generation), "observedGeneration")
		g.Expect(meta.FindStatusCondition(object.Status.Conditions, kind)).To(
			And(Not(BeNil()), HaveField("Status", status), HaveField("Reason", reason)), "%+v", object.Status.Conditions)
	}).Should(Succeed())
	return object
}

// ofProfile selects what the operator runs for a profile.
func ofProfile(name string) client.ListOption {
	return client.MatchingLabels{v1alpha1.ProfileLabel: name}
}

// leaderPod waits until a pod holds the profile's lease, and returns it.
func leaderPod(ctx context.Context, name string) *corev1.Pod {
	GinkgoHelper()
	var pod corev1.Pod
	Eventually(ctx, func(g Gomega) {
		var leases coordinationv1.LeaseList
		g.Expect(local.Client.List(ctx, &leases, client.InNamespace(cluster.Namespace), ofProfile(name))).To(Succeed())
		g.Expect(leases.Items).To(ConsistOf(HaveField("Spec.HolderIdentity", HaveValue(Not(BeEmpty())))))
		holder := leaseannotation.HolderPod(&leases.Items[0])
		g.Expect(local.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: holder}, &pod)).To(Succeed())
	}).Should(Succeed())
	return &pod
}
