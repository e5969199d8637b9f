package install

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	companyPolicy = "test/install/testdata/company-policy.yaml"
	companyValues = "test/install/testdata/company-values.yaml"

	teamLabel       = "example.com/team"
	ownerAnnotation = "example.com/owner"
)

// companyOverlay has what docs/operate/configuration.md and docs/tasks/routing.md tell users to add to a kustomization.
const companyOverlay = `labels:
- pairs: {example.com/team: platform}
  includeTemplates: true
commonAnnotations: {example.com/owner: platform@example.com}
patches:
- target: {kind: Deployment, name: plimsoll-operator}
  patch: |
    - op: add
      path: /spec/template/spec/containers/0/env/-
      value:
        name: SCHEDULER_DEFAULTS
        value: |
          commonLabels: {example.com/team: platform}
          commonAnnotations: {example.com/owner: platform@example.com}
- target: {kind: MutatingAdmissionPolicy, name: plimsoll-routing.*}
  patch: |
    - op: replace
      path: /spec/matchConditions/0/expression
      value: object.spec.schedulerName in ["default-scheduler", "gke.io/optimize-utilization-scheduler"]
`

// enforceCompanyPolicy holds until the end of the spec.
func enforceCompanyPolicy(ctx context.Context, namespace string) {
	GinkgoHelper()
	kubectl("create", "namespace", namespace)
	kubectl("apply", "--filename", companyPolicy)
	DeferCleanup(func() { kubectl("delete", "--filename", companyPolicy) })
	Eventually(ctx, func() error { return local.Client.Create(ctx, fixture.Pod(namespace, "probe", ""), client.DryRunAll) }).
		Should(MatchError(ContainSubstring("the label " + teamLabel + " is required")))
}

// expectCompanyValues checks the sample's schedulers against companyValues.
func expectCompanyValues(ctx context.Context, namespace string) {
	GinkgoHelper()
	values, err := readYAML[struct{ CommonAnnotations map[string]string }](companyValues)
	Expect(err).NotTo(HaveOccurred())
	var pods corev1.PodList
	Expect(local.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.ProfileLabel: sample})).To(Succeed())
	Expect(pods.Items).To(HaveEach(And(
		HaveField("Labels", And(HaveKeyWithValue(teamLabel, "platform"), HaveKeyWithValue("example.com/mesh", "off"))),
		HaveField("Annotations", HaveKeyWithValue(ownerAnnotation, values.CommonAnnotations[ownerAnnotation])),
		HaveField("Spec.PriorityClassName", "system-cluster-critical"),
		HaveField("Spec.Tolerations", ContainElement(HaveField("Key", "example.com/infra"))),
		HaveField("Spec.Containers", ConsistOf(And(
			HaveField("ImagePullPolicy", corev1.PullAlways),
			HaveField("Env", ContainElements(
				corev1.EnvVar{Name: "PROXY_PASSWORD", Value: "hunter2"},
				corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://plimsoll:$(PROXY_PASSWORD)@proxy.invalid"},
				corev1.EnvVar{Name: "NO_PROXY", Value: "*"}))))))))

	const everyLine = 1 << 20
	Expect(local.PodLogsSince(time.Time{}, everyLine)).To(And(ContainSubstring("Successfully bound pod"), Not(ContainSubstring("hunter2"))))
	Expect(kubectl("get", "schedulerprofiles,configmaps,events,leases", "--all-namespaces", "--output=json")).NotTo(ContainSubstring("hunter2"))
}

// labelledWithTeam lists the sample's objects that have the company's label.
func labelledWithTeam(namespace string) string {
	GinkgoHelper()
	return kubectl("get", "deployments,configmaps,leases,poddisruptionbudgets,pods", "--namespace", namespace,
		"--selector", teamLabel+","+v1alpha1.ProfileLabel, "--output=name")
}
