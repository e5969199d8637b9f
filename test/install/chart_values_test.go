package install

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const everyComponent = "bindingGuard.enabled=true,monitoring.enabled=true,networkPolicy.enabled=true,routing.enabled=true,spreadAdmission.enabled=true"

// renderChart renders a chart in namespace ns.
func renderChart(g Gomega, chart, values string) map[string]*unstructured.Unstructured {
	objects, err := rendered("bin/helm", "template", chart, "--kube-version=1.37.0", "--namespace=ns", "--set", values)
	g.Expect(err).NotTo(HaveOccurred())
	return byName(objects)
}

func typed[T any](g Gomega, object *unstructured.Unstructured) (result T) {
	g.Expect(object).NotTo(BeNil())
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &result, true)).To(Succeed())
	return result
}

func TestChartPutsCommonMetadataEverywhere(t *testing.T) {
	g := NewWithT(t)
	objects := renderChart(g, chart, everyComponent+",replicas=2,certManager.enabled=true,commonLabels.team=a,commonAnnotations.owner=b,"+
		`global.commonLabels.team=other,global.commonLabels.site=c,global.commonLabels.app\.kubernetes\.io/name=umbrella,monitoring.labels.release=prometheus`)
	for name, object := range objects {
		g.Expect(object.GetLabels()).To(And(
			HaveKeyWithValue("team", "a"), HaveKeyWithValue("site", "c"), HaveKeyWithValue("app.kubernetes.io/name", "plimsoll")), name)
		g.Expect(object.GetAnnotations()).To(HaveKeyWithValue("owner", "b"), name)
	}
	g.Expect(objects["PodMonitor/ns/plimsoll"].GetLabels()).To(HaveKeyWithValue("release", "prometheus"))
	g.Expect(objects["PrometheusRule/ns/plimsoll"].GetLabels()).To(HaveKeyWithValue("release", "prometheus"))

	operator := typed[appsv1.Deployment](g, objects["Deployment/ns/plimsoll-operator"])
	g.Expect(operator.Labels).NotTo(HaveKey("release"))
	g.Expect(operator.Spec.Selector.MatchLabels).NotTo(HaveKey("team"))
	g.Expect(operator.Spec.Template.Spec.Containers[0].Env).To(ContainElement(And(HaveField("Name", "SCHEDULER_DEFAULTS"),
		HaveField("Value", MatchJSON(`{"commonLabels": {"team": "a", "site": "c"}, "commonAnnotations": {"owner": "b"}}`)))))
	budget := typed[policyv1.PodDisruptionBudget](g, objects["PodDisruptionBudget/ns/plimsoll-operator"])
	g.Expect(budget.Spec.Selector).To(Equal(operator.Spec.Selector))
}

func TestChartKeepsEachComponentsValuesApart(t *testing.T) {
	g := NewWithT(t)
	values := everyComponent + ",replicas=2,podDisruptionBudget.enabled=false,image.pullPolicy=Never,commonLabels.for=all," +
		"schedulerServiceAccount.annotations.for=scheduler,topologySpreadConstraints[0].topologyKey=zone,ports.webhook=10250,bindingGuard.ports.webhook=10251," +
		"certManager.enabled=true,certManager.issuerRef.name=company,routing.replacedSchedulerNames={a,gke.io/b},routing.defaultProfile=packer"
	components := map[string]string{"operator": "", "guard": "bindingGuard."}
	for name, prefix := range components {
		for _, value := range []string{"podLabels.for", "podAnnotations.for", "serviceAccount.annotations.for", "extraArgs[0]", "extraEnv[0].name"} {
			values += "," + prefix + value + "=for-" + name
		}
	}
	objects := renderChart(g, chart, values)
	pod := typed[appsv1.Deployment](g, objects["Deployment/ns/plimsoll-operator"]).Spec.Template
	g.Expect(pod.Labels).To(HaveKeyWithValue("for", "for-operator"))
	g.Expect(pod.Annotations).To(HaveKeyWithValue("for", "for-operator"))
	g.Expect(pod.Spec.Containers[0].Args).To(ContainElement("for-operator"))
	g.Expect(pod.Spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "for-operator"}))
	g.Expect(pod.Spec.Containers[0].ImagePullPolicy).To(Equal(corev1.PullNever))
	g.Expect(pod.Spec.TopologySpreadConstraints).To(HaveLen(1))
	g.Expect(pod.Spec.Containers[0].Ports).To(ContainElement(corev1.ContainerPort{Name: "webhook", ContainerPort: 10250}))
	g.Expect(operatorEnv(g, objects)["BINDING_GUARD_SETTINGS"]).To(MatchJSON(`{"ports": {"webhook": 10251},
		"podLabels": {"for": "for-guard"}, "podAnnotations": {"for": "for-guard"}, "extraArgs": ["for-guard"], "extraEnv": [{"name": "for-guard"}]}`))
	for name := range components {
		g.Expect(objects["ServiceAccount/ns/plimsoll-"+name].GetAnnotations()).To(HaveKeyWithValue("for", "for-"+name))
	}
	g.Expect(objects["ServiceAccount/ns/plimsoll-scheduler"].GetAnnotations()).To(HaveKeyWithValue("for", "scheduler"))
	g.Expect(objects).NotTo(ContainElement(HaveField("GetKind()", BeElementOf("PodDisruptionBudget", "Issuer"))))
	g.Expect(objects["Certificate/ns/plimsoll-guard"].Object["spec"]).To(HaveKeyWithValue("issuerRef", HaveKeyWithValue("name", "company")))
	routing := typed[admissionregistrationv1.MutatingAdmissionPolicy](g, objects["MutatingAdmissionPolicy/plimsoll-routing"])
	g.Expect(routing.Spec.MatchConditions[0].Expression).To(Equal(`object.spec.schedulerName in ["a","gke.io/b"]`))
	byDefault := typed[admissionregistrationv1.MutatingAdmissionPolicy](g, objects["MutatingAdmissionPolicy/plimsoll-routing-default"])
	g.Expect(byDefault.Spec.MatchConditions).To(ContainElements(routing.Spec.MatchConditions))
	binding := typed[admissionregistrationv1.MutatingAdmissionPolicyBinding](g, objects["MutatingAdmissionPolicyBinding/plimsoll-routing-default"])
	g.Expect(binding.Spec.ParamRef).To(Equal(&admissionregistrationv1.ParamRef{Name: "packer", ParameterNotFoundAction: new(admissionregistrationv1.AllowAction)}))
}

// helm upgrade --reuse-values puts the old chart's values.yaml in place of the new one's.
func TestChartNeedsOnlyTheReleasedValues(t *testing.T) {
	// The second release had the guard's default requests among its values.
	for file, carried := range map[string]string{"first-values.yaml": "", "values.yaml": "bindingGuard.resources.requests.cpu=100m,bindingGuard.resources.requests.memory=128Mi,"} {
		g, reused := NewWithT(t), t.TempDir()
		g.Expect(os.CopyFS(reused, os.DirFS(filepath.Join(root, chart)))).To(Succeed())
		released, err := os.ReadFile("testdata/released/" + file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(filepath.Join(reused, "values.yaml"), released, 0o600)).To(Succeed())

		for _, values := range []string{"replicas=1", everyComponent + ",replicas=2,certManager.enabled=true"} {
			g.Expect(renderChart(g, reused, values)).To(BeComparableTo(renderChart(g, chart, carried+values)), file)
		}
	}
}

func TestChartRefusesWrongValues(t *testing.T) {
	for values, want := range map[string]string{
		`commonLabels.app\.kubernetes\.io/managed-by=me`:      "commonLabels[app.kubernetes.io/managed-by]: Plimsoll or Kubernetes sets this key itself; remove it",
		`podLabels.app\.kubernetes\.io/component=a`:           "podLabels[app.kubernetes.io/component]",
		`schedulerDefaults.podAnnotations.plimsoll\.dev/a=b`:  "schedulerDefaults.podAnnotations[plimsoll.dev/a]",
		`commonLabels.cost-center=42`:                         "'/commonLabels/cost-center': got number, want string",
		`commonLabels.owner=a@example.com`:                    "'/commonLabels/owner'",
		`schedulerDefaults.podLabel.team=a`:                   "'podLabel' not allowed",
		`bindingGuard.mode=Off`:                               "'/bindingGuard/mode'",
		`bindingGuard.mode=Never,bindingGuard.enabled=true`:   "set bindingGuard.enabled=false",
		`ports.webhooks=10250`:                                "'webhooks'",
		`image.pullPolicy=always`:                             "'/image/pullPolicy'",
		`certManager.issuerRef.kind=ClusterIssuer`:            "'/certManager/issuerRef'",
		`routing.defaultProfile=packer,routing.enabled=false`: "set routing.enabled=true",
		`routing.replacedSchedulerNames=default-scheduler`:    "want array",
	} {
		NewWithT(t).Expect(run("bin/helm", "template", chart, "--kube-version=1.37.0", "--set", values)).Error().To(MatchError(ContainSubstring(want)))
	}
}
