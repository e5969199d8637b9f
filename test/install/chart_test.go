package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const chart = "config/helm/plimsoll"

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[ssautils.FmtUnstructured(object)] = object
	}
	return named
}

func TestChartEqualsInstallYAML(t *testing.T) {
	components, err := os.ReadDir(filepath.Join(root, "config", "components"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var all string
	for _, component := range components {
		all += " " + component.Name()
	}
	for name, test := range map[string]struct{ namespace, variables, values string }{
		"defaults": {"plimsoll-system", "", ""},
		// A namespace that YAML would take for a number.
		"every component": {"1234", all, everyComponent},
	} {
		t.Run(name, func(t *testing.T) {
			g, dist := NewWithT(t), t.TempDir()
			file := filepath.Join(dist, "install.yaml")
			g.Expect(run("make", file, "DIST="+dist, "NAMESPACE="+test.namespace, "COMPONENTS="+test.variables)).Error().NotTo(HaveOccurred())
			plain, err := rendered("cat", file)
			g.Expect(err).NotTo(HaveOccurred())
			templated, err := rendered("bin/helm", "template", chart, "--no-hooks", "--kube-version=1.37.0", "--namespace", test.namespace, "--set", test.values)
			g.Expect(err).NotTo(HaveOccurred())

			want := byName(plain)
			delete(want, "Namespace/"+test.namespace)
			for _, resource := range []string{"schedulerprofiles", "schedulercheckpoints"} {
				crd := want["CustomResourceDefinition/"+resource+".plimsoll.dev"]
				g.Expect(unstructured.SetNestedField(crd.Object, "keep", "metadata", "annotations", "helm.sh/resource-policy")).To(Succeed())
			}
			g.Expect(byName(templated)).To(BeComparableTo(want), "if config/ has changed, run make generate")
		})
	}
}

func TestChartValuesReachTheOperatorsPod(t *testing.T) {
	g := NewWithT(t)
	objects, err := rendered("bin/helm", "template", chart, "--kube-version=1.37.0", "--namespace=ns", "--set",
		"replicas=2,resources.limits.memory=2Gi,nodeSelector.pool=system,tolerations[0].operator=Exists,priorityClassName=high,"+
			"featureGates.GenericWorkload=false,featureGates.SchedulerAsyncAPICalls=true,"+
			"affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey=zone")
	g.Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(byName(objects)["Deployment/ns/plimsoll-operator"].Object, &deployment)).To(Succeed())

	pod := deployment.Spec.Template.Spec
	g.Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	g.Expect(fmt.Sprint(pod.Containers[0].Resources.Limits.Memory())).To(Equal("2Gi"))
	g.Expect(pod.Containers[0].Args).To(ContainElements("--feature-gates=GenericWorkload=false", "--feature-gates=SchedulerAsyncAPICalls=true"))
	g.Expect(pod.NodeSelector).To(Equal(map[string]string{"pool": "system", corev1.LabelOSStable: "linux"}))
	g.Expect(pod.Tolerations).To(ConsistOf(corev1.Toleration{Operator: corev1.TolerationOpExists}))
	g.Expect(pod.PriorityClassName).To(Equal("high"))
	g.Expect(pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(HaveField("TopologyKey", "zone")))
}

func TestChartValuesReachTheGuard(t *testing.T) {
	for values, want := range map[string]struct{ mode, settings string }{
		"bindingGuard.enabled=false": {},
		"bindingGuard.enabled=true":  {mode: "Always"},
		"bindingGuard.mode=Always":   {mode: "Always"},
		"bindingGuard.mode=Never":    {mode: "Never"},
		`bindingGuard.nodeSelector.kubernetes\.io/os=linux,priorityClassName=operators`: {},
		"bindingGuard.priorityClassName=high,bindingGuard.resources.limits.memory=2Gi,bindingGuard.extraArgs={--v=$(V)}": {
			settings: `{"extraArgs":["--v=$$(V)"],"priorityClassName":"high","resources":{"limits":{"memory":"2Gi"}}}`},
	} {
		g := NewWithT(t)
		env := operatorEnv(g, renderChart(g, chart, values))
		g.Expect([]string{env["BINDING_GUARD"], env["BINDING_GUARD_SETTINGS"]}).To(Equal([]string{want.mode, want.settings}), values)
	}
}

func operatorEnv(g Gomega, objects map[string]*unstructured.Unstructured) map[string]string {
	env := map[string]string{}
	for _, variable := range typed[appsv1.Deployment](g, objects["Deployment/ns/plimsoll-operator"]).Spec.Template.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	return env
}

func TestChartRefusesAnUnknownValue(t *testing.T) {
	g := NewWithT(t)
	g.Expect(run("bin/helm", "lint", "--strict", "--kube-version=1.37.0", chart)).Error().NotTo(HaveOccurred())
	g.Expect(run("bin/helm", "template", chart, "--kube-version=1.37.0", "--set", "routing.enable=true")).Error().To(MatchError(ContainSubstring("'enable' not allowed")))
}
