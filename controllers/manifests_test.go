package controllers

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

const defaultConfig = "../config/default"

// built returns the objects of one kind that a kustomization builds, by name.
func built[T any](t *testing.T, dir, kind string) map[string]T {
	t.Helper()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	must(t, err)
	objects := map[string]T{}
	for _, resource := range resources.Resources() {
		if resource.GetKind() == kind {
			var obj T
			must(t, yaml.UnmarshalStrict([]byte(resource.MustYaml()), &obj))
			objects[resource.GetName()] = obj
		}
	}
	if len(objects) == 0 {
		t.Fatalf("%s has no %s", dir, kind)
	}
	return objects
}

func rule(verb, group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}
}

func TestSchedulerRoleMatchesUpstream(t *testing.T) {
	follow(t, clusterOf(37, featuregates.OptionalAPIs().UnsortedList()...), "")
	want := []rbacv1.PolicyRule{rule("list", "metrics.k8s.io", "nodes"), rule("list", "metrics.k8s.io", "pods")}
	for _, role := range bootstrappolicy.ClusterRoles() {
		if role.Name != "system:kube-scheduler" && role.Name != "system:volume-scheduler" {
			continue
		}
		for _, upstream := range role.Rules {
			// Leases are granted in one namespace only, and no supported version serves extensions.
			upstream.APIGroups = slices.DeleteFunc(upstream.APIGroups, func(g string) bool { return g == "coordination.k8s.io" || g == "extensions" })
			want = append(want, upstream)
		}
	}
	got := built[rbacv1.ClusterRole](t, defaultConfig, "ClusterRole")[schedulerServiceAccount].Rules
	if ok, missing := validation.Covers(got, want); !ok {
		t.Errorf("the role lacks %v", missing)
	}
	if ok, extra := validation.Covers(want, got); !ok {
		t.Errorf("the role has more than upstream's: %v", extra)
	}
}

func TestRequiredPermissionsMatchTheRole(t *testing.T) {
	follow(t, clusterOf(37, featuregates.OptionalAPIs().UnsortedList()...), "")
	everywhere := built[rbacv1.ClusterRole](t, defaultConfig, "ClusterRole")[schedulerServiceAccount].Rules
	local := built[rbacv1.Role](t, defaultConfig, "Role")[schedulerServiceAccount].Rules
	// A scheduler places every pod without these.
	known := []string{"bindings", "events", "tokenreviews", "subjectaccessreviews", "compositepodgroups/status", "schedulercheckpoints"}
	for _, permission := range requiredPermissions(testInstall.namespace) {
		granted, asked := everywhere, permission.attributes()
		if asked.Namespace != "" {
			granted = local
		}
		resource := path.Join(asked.Resource, asked.Subresource)
		if ok, missing := validation.Covers(granted, []rbacv1.PolicyRule{rule(asked.Verb, asked.Group, resource)}); !ok {
			t.Errorf("no profile would be Ready, for lack of %v", missing)
		}
		known = append(known, resource)
	}
	for _, granted := range slices.Concat(everywhere, local) {
		for _, resource := range granted.Resources {
			if !slices.Contains(known, resource) {
				t.Errorf("a profile would stay Ready without its permissions on %s", resource)
			}
		}
	}
}

func TestPermissionsAreNarrow(t *testing.T) {
	for _, kind := range []string{"ClusterRole", "Role"} {
		for name, role := range built[rbacv1.Role](t, defaultConfig, kind) {
			for _, r := range role.Rules {
				if problem := excess(r, kind == "ClusterRole"); problem != "" {
					t.Errorf("%s %s %s: %v", kind, name, problem, r)
				}
			}
		}
	}
}

func TestGuardHasNoMorePermissionsThanAScheduler(t *testing.T) {
	for _, kind := range []string{"ClusterRole", "Role"} {
		roles := built[rbacv1.Role](t, defaultConfig, kind)
		if ok, extra := validation.Covers(roles[schedulerServiceAccount].Rules, roles[guard.Name].Rules); !ok || len(roles[guard.Name].Rules) == 0 {
			t.Errorf("the guard's %s may also %v", kind, extra)
		}
	}
}

func excess(r rbacv1.PolicyRule, clusterWide bool) string {
	has := func(list []string, names ...string) bool {
		return slices.ContainsFunc(list, func(s string) bool { return slices.Contains(names, s) })
	}
	isForeign := func(name string) bool {
		return !slices.Contains([]string{webhookName, guard.Name, externalGuardSecret}, name)
	}
	switch {
	case has(slices.Concat(r.Verbs, r.APIGroups, r.Resources, r.ResourceNames, r.NonResourceURLs), "*"):
		return "has a wildcard"
	case has(r.APIGroups, rbacv1.GroupName) && !slices.Equal(r.Verbs, []string{"get"}), has(r.Verbs, "impersonate"), has(r.Resources, "serviceaccounts/token", "pods/exec"):
		return "can gain permissions"
	case has(r.Resources, "secrets") && clusterWide:
		return "reads Secrets everywhere"
	case has(r.Resources, "secrets", "validatingwebhookconfigurations") && (len(r.ResourceNames) == 0 || slices.ContainsFunc(r.ResourceNames, isForeign)):
		return "reaches beyond the webhooks' own objects"
	case clusterWide && has(r.Verbs, "create", "update", "patch") &&
		(has(r.APIGroups, "apps", "batch", "policy", "coordination.k8s.io") || has(r.Resources, "pods", "configmaps")):
		return "writes workloads everywhere"
	case has(r.Resources, "schedulerprofiles") && has(r.Verbs, "create", "update", "patch", "delete"):
		return "writes specs"
	}
	return ""
}

func TestPodsAreRestricted(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	must(t, err)
	restricted := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
	for name, pod := range map[string]corev1.PodTemplateSpec{
		"operator":  built[appsv1.Deployment](t, defaultConfig, "Deployment")[operatorName].Spec.Template,
		"guard":     guardPod(t, "", ""),
		"scheduler": settled(t, fullSpec).plan.objects.deployment.Spec.Template,
	} {
		if result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
			t.Errorf("%s: %s", name, result.ForbiddenDetail())
		}
		if _, shipped := built[schedulingv1.PriorityClass](t, defaultConfig, "PriorityClass")[pod.Spec.PriorityClassName]; !shipped && name != "scheduler" {
			t.Errorf("%s has the priority class %q, which is not shipped", name, pod.Spec.PriorityClassName)
		}
		if pod.Spec.SecurityContext.RunAsUser != nil || pod.Spec.Containers[0].SecurityContext.RunAsUser != nil {
			t.Errorf("%s names a user, which OpenShift refuses", name)
		}
	}
}

func TestOverlayMovesImageAndNamespaceEverywhere(t *testing.T) {
	overlay := t.TempDir()
	base, err := filepath.Abs(defaultConfig)
	must(t, err)
	base, err = filepath.Rel(overlay, base)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(
		"resources: ["+base+"]\nnamespace: elsewhere\nimages: [{name: plimsoll, newName: registry.example/plimsoll, newTag: v1}]"), 0o600))

	container := built[appsv1.Deployment](t, overlay, "Deployment")[operatorName].Spec.Template.Spec.Containers[0]
	const image = "registry.example/plimsoll:v1"
	if container.Image != image || !slices.Contains(container.Env, corev1.EnvVar{Name: "RELATED_IMAGE_SCHEDULER", Value: image}) {
		t.Errorf("image %s, environment %v; want %s in both", container.Image, container.Env, image)
	}
	service := built[admissionregistrationv1.ValidatingWebhookConfiguration](t, overlay, "ValidatingWebhookConfiguration")[webhookName].Webhooks[0].ClientConfig.Service
	if got := service.Namespace + "/" + service.Name + *service.Path; got != "elsewhere/"+webhookName+webhookPath {
		t.Errorf("the webhook is sought at %s", got)
	}
	for _, kind := range []string{"ClusterRoleBinding", "RoleBinding"} {
		for name, binding := range built[rbacv1.RoleBinding](t, overlay, kind) {
			if binding.Subjects[0].Namespace != "elsewhere" {
				t.Errorf("%s %s binds %v", kind, name, binding.Subjects)
			}
		}
	}
}
