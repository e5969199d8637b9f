package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const kustomizeNamespace = "by-kustomize"

const overlayFromGit = `namespace: %[2]s
resources: ["%[1]s//config/default?ref=main"]
components:
- "%[1]s//config/components/binding-guard?ref=main"
- "%[1]s//config/components/routing?ref=main"
- "%[1]s//config/components/network-policy?ref=main"
images: [{name: plimsoll, newName: %[3]s, newTag: v1}]
`

// leanOverlay has the patches of docs/start/install.md, and a namespace that YAML would take for a number.
const leanOverlay = `namespace: "1234"
resources: [%[1]s/default]
components: [%[1]s/components/routing]
patches:
- target: {kind: Namespace}
  patch: '{$patch: delete, kind: Namespace, metadata: {name: any}}'
- target: {kind: FlowSchema}
  patch: '{$patch: delete, kind: FlowSchema, metadata: {name: any}}'
`

func kustomizeSpecs() {
	BeforeAll(func() {
		overlay := GinkgoT().TempDir()
		writeKustomization(overlay, fmt.Sprintf(overlayFromGit, publishConfig(), kustomizeNamespace, repository)+companyOverlay)
		kubectl("apply", "--server-side", "--force-conflicts", "--kustomize", overlay)
	})
	AfterAll(func(ctx context.Context) { clearInstallation(ctx, kustomizeNamespace) })

	It("schedules pods", func(ctx context.Context) {
		expectMainJob(ctx)
		awaitPodsOn(ctx, kustomizeNamespace, image)
		Expect(labelledWithTeam(kustomizeNamespace)).To(And(ContainSubstring("deployment.apps/scheduler-"), ContainSubstring("pod/scheduler-")))
	})

	It("has the default scheduler's API priority", func(ctx context.Context) { expectUpstreamPriorities(ctx, kustomizeNamespace) })

	// A GitOps tool would show a default as drift.
	It("adds nothing to any sample's spec", func(ctx context.Context) {
		files, err := filepath.Glob(filepath.Join(local.Root, "config", "samples", "*.yaml"))
		Expect(files, err).NotTo(BeEmpty())
		for _, file := range files {
			want, err := readYAML[*unstructured.Unstructured](file)
			Expect(err).NotTo(HaveOccurred())
			stored := want.DeepCopy()
			Expect(local.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(stored), client.FieldOwner("gitops"), client.DryRunAll)).To(Succeed())
			Expect(stored.Object["spec"]).To(BeComparableTo(want.Object["spec"]), file)
		}
	})

	// The local cluster has no network plugin to enforce them.
	It("has a network policy for each pod, which lists every port but the kubelet's", func(ctx context.Context) {
		var policies networkingv1.NetworkPolicyList
		Expect(local.Client.List(ctx, &policies, client.InNamespace(kustomizeNamespace))).To(Succeed())
		pods, err := podsIn(ctx, kustomizeNamespace)
		Expect(pods, err).NotTo(BeEmpty())
		for _, pod := range pods {
			var served []string
			for _, port := range pod.Spec.Containers[0].Ports {
				if port.Name != "health" {
					served = append(served, port.Name)
				}
			}
			Expect(admittedPorts(policies.Items, &pod)).To(ConsistOf(served), pod.Name)
		}
		// On AKS and GKE, the API server's calls come from pods.
		for _, policy := range policies.Items {
			Expect(policy.Spec.Ingress).NotTo(ContainElement(And(
				HaveField("Ports", ContainElement(HaveField("Port.StrVal", "webhook"))), HaveField("From", Not(BeEmpty())))), policy.Name)
		}
	})

	It("can leave out the Namespace and the FlowSchemas, and still knows its namespace", func() {
		objects, err := rendered("bin/kubectl", "kustomize", overlayOn(".", leanOverlay))
		Expect(objects, err).NotTo(ContainElement(HaveField("GetKind()", BeElementOf("Namespace", "OperatorNamespace", "FlowSchema"))))
		Expect(ssautils.ObjectsToYAML(objects)).To(And(MatchRegexp(`- kube-system\s+- "1234"`), Not(ContainSubstring("plimsoll-system"))))
	})

	Describe("with routing", routingSpecs)
	Describe("with monitoring", monitoringSpecs)

	It("moves the schedulers and the guard when only the operator's container gets another image", func(ctx context.Context) {
		kubectl("set", "image", "--namespace", kustomizeNamespace, "deployment/plimsoll-operator", "operator="+nextImage)
		awaitPodsOn(ctx, kustomizeNamespace, nextImage)
	})

	It("has no Ready profile once the operator's Deployment is deleted", func() {
		// Its pod stays, so that the test does not race with the kubelet.
		kubectl("delete", "--namespace", kustomizeNamespace, "deployment/plimsoll-operator", "--cascade=orphan")
		DeferCleanup(kubectl, "delete", "--namespace", kustomizeNamespace, "replicasets", "--selector=app.kubernetes.io/component=operator")
		awaitUninstalled()
	})
}

// overlayOn returns the folder of a kustomization. Its text has %s for the path of a folder in config/.
func overlayOn(dir, kustomization string) string {
	GinkgoHelper()
	overlay := GinkgoT().TempDir()
	path, err := filepath.Rel(overlay, filepath.Join(local.Root, "config", dir))
	Expect(err).NotTo(HaveOccurred())
	writeKustomization(overlay, fmt.Sprintf(kustomization, path))
	return overlay
}

// publishConfig returns the URL of a git repository with config/ as it is now, committed or not.
func publishConfig() string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, "config"), os.DirFS(filepath.Join(root, "config")))).To(Succeed())
	git := []string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}
	for _, args := range [][]string{{"init", "--initial-branch=main"}, {"add", "config"}, {"commit", "--no-verify", "--message=config"}} {
		Expect(run("git", append(git, args...)...)).Error().NotTo(HaveOccurred())
	}
	return "file://" + dir
}

func writeKustomization(dir, kustomization string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600)).To(Succeed())
}

func admittedPorts(policies []networkingv1.NetworkPolicy, pod *corev1.Pod) (ports []string) {
	GinkgoHelper()
	for _, policy := range policies {
		if !selects(&policy.Spec.PodSelector, pod) {
			continue
		}
		for _, rule := range policy.Spec.Ingress {
			for _, port := range rule.Ports {
				ports = append(ports, port.Port.StrVal)
			}
		}
	}
	return ports
}

func selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	GinkgoHelper()
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	Expect(err).NotTo(HaveOccurred())
	return parsed.Matches(labels.Set(pod.Labels))
}
