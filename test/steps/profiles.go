package steps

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

// ApplyProfile is SubmitProfile and then AwaitReady.
func (c *Cluster) ApplyProfile(ctx context.Context, name string, spec v1alpha1.SchedulerProfileSpec) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	c.SubmitProfile(ctx, name, spec)
	return c.AwaitReady(ctx, name)
}

// ApplyProfileYAML is SubmitYAML and then AwaitReady, for a manifest with one profile.
func (c *Cluster) ApplyProfileYAML(ctx context.Context, manifest string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	names := c.SubmitYAML(manifest)
	Expect(names).To(HaveLen(1))
	return c.AwaitReady(ctx, names[0])
}

// ApplySample is ApplyProfileYAML for a file in config/samples, such as "zone-spread.yaml".
func (c *Cluster) ApplySample(ctx context.Context, file string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	manifest, err := os.ReadFile(filepath.Join(c.Root, "config", "samples", file))
	Expect(err).NotTo(HaveOccurred())
	return c.ApplyProfileYAML(ctx, string(manifest))
}

// SubmitProfile creates a profile, which is deleted after the spec, or replaces its spec.
func (c *Cluster) SubmitProfile(ctx context.Context, name string, spec v1alpha1.SchedulerProfileSpec) {
	GinkgoHelper()
	object := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	result, err := controllerutil.CreateOrPatch(ctx, c.Client, object, func() error {
		object.Spec = spec
		return nil
	})
	if result == controllerutil.OperationResultCreated {
		DeferCleanup(c.DeleteProfile, name)
	}
	Expect(err).NotTo(HaveOccurred())
}

var appliedProfile = regexp.MustCompile(`(?m)^schedulerprofile\.plimsoll\.dev/(\S+) (\w+)$`)

// SubmitYAML runs kubectl apply, and returns the names of the profiles. New ones are deleted after the spec.
func (c *Cluster) SubmitYAML(manifest string) (names []string) {
	GinkgoHelper()
	cmd := c.KubectlCommand("apply", "--filename", "-")
	cmd.Stdin = strings.NewReader(manifest)
	output, err := cmd.CombinedOutput()
	for _, match := range appliedProfile.FindAllStringSubmatch(string(output), -1) {
		names = append(names, match[1])
		if match[2] == "created" {
			DeferCleanup(c.DeleteProfile, match[1])
		}
	}
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return names
}

// DeleteProfile waits until the profile's name can be used again.
func (c *Cluster) DeleteProfile(ctx context.Context, name string) {
	GinkgoHelper()
	object := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	Expect(client.IgnoreNotFound(c.Client.Delete(ctx, object))).To(Succeed())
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
			err := c.Client.List(ctx, &list, client.InNamespace(cluster.Namespace), OfProfile(name))
			return list.Items, err
		}).Should(BeEmpty(), "the %s of profile %s", kind.Kind, name)
	}
}

// AwaitReady waits until the profile's current generation is Ready.
func (c *Cluster) AwaitReady(ctx context.Context, name string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	return c.AwaitCondition(ctx, name, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonScheduling)
}

// AwaitCondition waits until the profile's current generation has a condition.
func (c *Cluster) AwaitCondition(ctx context.Context, name, kind string, status metav1.ConditionStatus, reason string) *v1alpha1.SchedulerProfile {
	GinkgoHelper()
	var object *v1alpha1.SchedulerProfile
	Eventually(ctx, func(g Gomega) {
		object = &v1alpha1.SchedulerProfile{}
		g.Expect(c.Client.Get(ctx, client.ObjectKey{Name: name}, object)).To(Succeed())
		g.Expect(object.Status.ObservedGeneration).To(Equal(object.Generation), "observedGeneration")
		g.Expect(meta.FindStatusCondition(object.Status.Conditions, kind)).To(
			And(Not(BeNil()), HaveField("Status", status), HaveField("Reason", reason)), "%+v", object.Status.Conditions)
	}).Should(Succeed())
	return object
}

// OfProfile selects what the operator runs for a profile.
func OfProfile(name string) client.ListOption {
	return client.MatchingLabels{v1alpha1.ProfileLabel: name}
}

// LeaderPod waits until a pod holds the profile's lease, and returns it.
func (c *Cluster) LeaderPod(ctx context.Context, name string) *corev1.Pod {
	GinkgoHelper()
	var pod corev1.Pod
	Eventually(ctx, func(g Gomega) {
		var leases coordinationv1.LeaseList
		g.Expect(c.Client.List(ctx, &leases, client.InNamespace(cluster.Namespace), OfProfile(name))).To(Succeed())
		g.Expect(leases.Items).To(ConsistOf(HaveField("Spec.HolderIdentity", HaveValue(Not(BeEmpty())))))
		holder := leaseannotation.HolderPod(&leases.Items[0])
		g.Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: holder}, &pod)).To(Succeed())
	}).Should(Succeed())
	return &pod
}
