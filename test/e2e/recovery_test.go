package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
)

// Each fault has a profile of its own. The slow ones start first and are checked last, so that their waits overlap.
var _ = Describe("A profile in trouble", Ordered, Label("operator"), func() {
	const stamped, tampered, contested, leaderless = "stamped", "tampered", "contested", "leaderless"
	var policy *objectPolicy
	var refusedOnce atomic.Bool

	BeforeAll(func(ctx context.Context) {
		policy = installObjectPolicy(ctx, map[string]objectRule{
			stamped: rewriteAndStamp,
			tampered: func(object *unstructured.Unstructured) error {
				if object.GetKind() != "ConfigMap" {
					return nil
				}
				return unstructured.SetNestedField(object.Object, "rewritten", "data", "config.yaml")
			},
			// Undoing an edit takes two writes. A failure of the second must not leave the edit in place.
			contested: func(object *unstructured.Unstructured) error {
				allowed, _, _ := unstructured.NestedInt64(object.Object, "spec", "maxUnavailable")
				if allowed == 1 && object.GetGeneration() > 1 && !refusedOnce.Swap(true) {
					return errors.New("not this time")
				}
				return nil
			},
			leaderless: func(object *unstructured.Unstructured) error {
				if _, held, _ := unstructured.NestedString(object.Object, "spec", "renewTime"); held {
					return fmt.Errorf("%s is frozen", object.GetName())
				}
				return nil
			},
		})
		for _, name := range []string{leaderless, tampered, contested, stamped} {
			submitYAML(manifestOf(name, oneReplica))
		}
	})

	It("starts no pod with a configuration that admission has changed", func(ctx context.Context) {
		_, message := awaitStalled(ctx, tampered, v1alpha1.ReasonApplyConflict)
		Expect(message).To(ContainSubstring("an admission policy changes config.yaml in ConfigMap plimsoll-system/scheduler-tampered-"))
		Expect(kubectlSystem("get", "deployment", "scheduler-"+tampered, "--ignore-not-found")).To(BeEmpty())
		Expect(policy.operatorWrites(tampered)).To(HaveKeyWithValue("ConfigMap", BeNumerically("<=", 2)))
		policy.exempt(tampered)
	})

	It("stops writing an object that another controller keeps changing", func(ctx context.Context) {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: systemMeta("scheduler-" + contested)}
		Eventually(ctx, func(g Gomega) {
			g.Expect(local.Client.Patch(ctx, budget, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"maxUnavailable": 0}}`)))).To(Succeed())
			profile := fetched(ctx, &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: contested}})
			g.Expect(meta.FindStatusCondition(profile.Status.Conditions, v1alpha1.ConditionStalled)).To(And(
				Not(BeNil()), HaveField("Status", metav1.ConditionTrue), HaveField("Reason", v1alpha1.ReasonApplyConflict),
				HaveField("Message", ContainSubstring("keeps changing spec.maxUnavailable of PodDisruptionBudget plimsoll-system/scheduler-contested")),
			))
			g.Expect(meta.IsStatusConditionFalse(profile.Status.Conditions, v1alpha1.ConditionReady)).To(BeTrue(), "Ready is False")
			g.Expect(meta.IsStatusConditionFalse(profile.Status.Conditions, v1alpha1.ConditionReconciling)).To(BeTrue(), "Reconciling is False")
		}).Should(Succeed())
		Expect(refusedOnce.Load()).To(BeTrue())
	})

	It("writes each object once if admission rewrites it and stamps it anew each time", func(ctx context.Context) {
		awaitReady(ctx, stamped)
		Expect(leaderPod(ctx, stamped).Spec.Containers[0].Image).To(Equal(mirroredImage))
		kubectlSystem("annotate", "deployment,configmap,lease,pdb", "--selector", v1alpha1.ProfileLabel+"="+stamped, "touched=yes")
		Consistently(policy.operatorWrites).WithArguments(stamped).Should(Equal(
			map[string]int{"Deployment": 1, "ConfigMap": 1, "Lease": 1, "PodDisruptionBudget": 1}))

		By("still undoing an edit")
		kubectlSystem("scale", "deployment", "scheduler-"+stamped, "--replicas=0")
		Eventually(ctx, schedulerDeployment).WithArguments(stamped).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))))
		awaitReady(ctx, stamped)
	})

	It("is refused if its spec cannot be stored twice, and has a status at any size", func(ctx context.Context) {
		const refusal = `spec: .*it takes 87\d{4} bytes as JSON, and the limit is 786432 .* shorten spec\.deployment`
		tooLarge := profileOfSize("too-large", 874_000)
		Expect(local.Client.Create(ctx, tooLarge.DeepCopy())).To(MatchError(MatchRegexp(refusal)))
		manifest, err := json.Marshal(tooLarge)
		Expect(err).NotTo(HaveOccurred())
		validate := exec.Command(local.Program("plimsoll"), "validate", "-f", "-")
		validate.Stdin = bytes.NewReader(manifest)
		output, err := validate.CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(output)).To(MatchRegexp(refusal))

		largest, annotated := profileOfSize("largest", 780_000), profileOfSize("annotated", 700_000)
		annotated.Annotations = map[string]string{"notes": strings.Repeat("x", 200_000)}
		skipWebhook(ctx)
		for _, profile := range []*v1alpha1.SchedulerProfile{largest, annotated, tooLarge} {
			Expect(local.Client.Create(ctx, profile)).To(Succeed())
			DeferCleanup(deleteProfile, profile.Name)
		}
		_, message := awaitStalled(ctx, tooLarge.Name, v1alpha1.ReasonInvalidSpec)
		Expect(message).To(MatchRegexp(refusal))
		Expect(awaitReady(ctx, largest.Name).Status.LastValidSpec).NotTo(BeNil())
		Expect(awaitReady(ctx, annotated.Name).Status.Warnings).To(ContainElement(HaveField("Reason", v1alpha1.WarningStatusTooLarge)))

		kubectl("annotate", "schedulerprofile", annotated.Name, "notes-")
		Eventually(ctx, func() []v1alpha1.Warning { return awaitReady(ctx, annotated.Name).Status.Warnings }).
			ShouldNot(ContainElement(HaveField("Reason", v1alpha1.WarningStatusTooLarge)))
	})

	It("keeps no ConfigMap of a superseded edit, and takes the fix when the quota is used up", func(ctx context.Context) {
		const name = "rationed"
		good := applyProfileYAML(ctx, manifestOf(name, oneReplica)).Status.Revision
		for qps := range 3 {
			submitYAML(manifestOf(name, fmt.Sprintf(`{deployment: {replicas: 1, nodeSelector: {no-node: has-this}}, tuning: {qps: %d}}`, 100+qps)))
			awaitCondition(ctx, name, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonRollingOut)
		}
		stuck := schedulerDeployment(ctx, name).Spec.Template.Spec.Volumes[0].ConfigMap.Name
		Eventually(ctx, configMapNames).WithArguments(name).Should(ConsistOf(HaveSuffix(good), stuck))

		var all corev1.ConfigMapList
		Expect(local.Client.List(ctx, &all, client.InNamespace(cluster.Namespace))).To(Succeed())
		quota := &corev1.ResourceQuota{ObjectMeta: systemMeta("used-up")}
		kubectlSystem("create", "quota", quota.Name, fmt.Sprint("--hard=configmaps=", len(all.Items)))
		DeferCleanup(func() { kubectlSystem("delete", "quota", quota.Name) })
		Eventually(ctx, func() error {
			return local.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: systemMeta("trial")}, client.DryRunAll)
		}).Should(MatchError(ContainSubstring("exceeded quota")))

		fixed := applyProfileYAML(ctx, manifestOf(name, `{deployment: {replicas: 1}, tuning: {qps: 200}}`)).Status.Revision
		Eventually(ctx, configMapNames).WithArguments(name).Should(ConsistOf(HaveSuffix(fixed)))
	})

	It("is Stalled, with the cause, if no replica leads for long", func(ctx context.Context) {
		_, message := awaitStalled(ctx, leaderless, v1alpha1.ReasonNoLeader)
		Expect(message).To(MatchRegexp(`no replica can take Lease scheduler-leaderless.* refuses to update the Lease .*scheduler-leaderless is frozen`))
		Eventually(ctx, func() string { return kubectl("events", "--for", "schedulerprofile/"+leaderless, "--types=Warning") }).
			Should(ContainSubstring("scheduler-leaderless is frozen"))
	})

	It("recovers by itself once each cause is gone", func(ctx context.Context) {
		policy.exempt(tampered)
		policy.exempt(leaderless)
		for _, name := range []string{leaderless, tampered, contested} {
			awaitReady(ctx, name)
		}
	})
})

// profileOfSize returns a valid profile whose spec takes about so many bytes as JSON.
func profileOfSize(name string, size int) *v1alpha1.SchedulerProfile {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: "host", Operator: corev1.NodeSelectorOpNotIn, Values: slices.Repeat([]string{strings.Repeat("x", 63)}, 100)},
	}}
	const termBytes = 6666
	required := &corev1.NodeSelector{NodeSelectorTerms: slices.Repeat([]corev1.NodeSelectorTerm{term}, size/termBytes)}
	return &v1alpha1.SchedulerProfile{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.SchedulerProfileSpec{Deployment: v1alpha1.Deployment{
			Replicas: new(int32(1)),
			Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}},
		}},
	}
}
