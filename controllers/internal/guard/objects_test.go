package guard

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/kustomize"
)

func TestPodsAreRestricted(t *testing.T) {
	const defaultConfig = "../../../config/default"
	sp := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "packer"}}
	must(t, yaml.UnmarshalStrict([]byte(`{deployment: {priorityClassName: high}, extenders: [{urlPrefix: "https://extender.example", filterVerb: filter,
		tlsConfig: {certSecretRef: {name: scheduler-tls, key: tls.crt}, keySecretRef: {name: scheduler-tls, key: tls.key}}}]}`), &sp.Spec))
	resolved, errs := profile.Resolve(sp.Name, &sp.Spec, profile.Options{Namespace: "plimsoll-system"})
	must(t, errs.ToAggregate())
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	must(t, err)
	restricted := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
	for name, pod := range map[string]corev1.PodTemplateSpec{
		"operator":  kustomize.Build[appsv1.Deployment](t, defaultConfig, "Deployment")[objects.OperatorName].Spec.Template,
		"guard":     guardPod(t, "", ""),
		"scheduler": new(objects.Installation).ForProfile(sp, &sp.Spec.Deployment, resolved, "").Deployment.Spec.Template,
	} {
		if result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
			t.Errorf("%s: %s", name, result.ForbiddenDetail())
		}
		if _, shipped := kustomize.Build[schedulingv1.PriorityClass](t, defaultConfig, "PriorityClass")[pod.Spec.PriorityClassName]; !shipped && name != "scheduler" {
			t.Errorf("%s has the priority class %q, which is not shipped", name, pod.Spec.PriorityClassName)
		}
		if pod.Spec.SecurityContext.RunAsUser != nil || pod.Spec.Containers[0].SecurityContext.RunAsUser != nil {
			t.Errorf("%s names a user, which OpenShift refuses", name)
		}
	}
}
