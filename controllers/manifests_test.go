package controllers

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/webhook"
	"plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/test/kustomize"
)

const defaultConfig = "../config/default"

func rule(verb, group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}
}

func TestSchedulerRoleMatchesUpstream(t *testing.T) {
	t.Cleanup(func() { must(t, featuregates.Set(nil)) })
	must(t, featuregates.SetForCluster(featuregates.OptionalAPIs(), nil))
	want := []rbacv1.PolicyRule{
		rule("list", "metrics.k8s.io", "nodes"), rule("list", "metrics.k8s.io", "pods"),
		rule("create", "", "pods/eviction"), rule("list", "karpenter.sh", "nodepools"),
		{Verbs: []string{"get", "list", "watch"}, APIGroups: []string{"plimsoll.dev"}, Resources: []string{"schedulerprofiles"}},
		{Verbs: []string{"list", "watch"}, APIGroups: []string{"admissionregistration.k8s.io"}, Resources: []string{"mutatingadmissionpolicies", "mutatingadmissionpolicybindings"}},
	}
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
	got := kustomize.Build[rbacv1.ClusterRole](t, defaultConfig, "ClusterRole")[objects.SchedulerAccount].Rules
	if ok, missing := validation.Covers(got, want); !ok {
		t.Errorf("the role lacks %v", missing)
	}
	if ok, extra := validation.Covers(want, got); !ok {
		t.Errorf("the role has more than upstream's: %v", extra)
	}
}

func TestPermissionsAreNarrow(t *testing.T) {
	for _, kind := range []string{"ClusterRole", "Role"} {
		for name, role := range kustomize.Build[rbacv1.Role](t, defaultConfig, kind) {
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
		roles := kustomize.Build[rbacv1.Role](t, defaultConfig, kind)
		if ok, extra := validation.Covers(roles[objects.SchedulerAccount].Rules, roles[guard.Name].Rules); !ok || len(roles[guard.Name].Rules) == 0 {
			t.Errorf("the guard's %s may also %v", kind, extra)
		}
	}
}

func excess(r rbacv1.PolicyRule, clusterWide bool) string {
	has := func(list []string, names ...string) bool {
		return slices.ContainsFunc(list, func(s string) bool { return slices.Contains(names, s) })
	}
	isForeign := func(name string) bool {
		return !slices.Contains([]string{webhook.Name, guard.Name, guard.Name + "-tls"}, name)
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

func TestOverlayMovesImageAndNamespaceEverywhere(t *testing.T) {
	overlay := t.TempDir()
	base, err := filepath.Abs(defaultConfig)
	must(t, err)
	base, err = filepath.Rel(overlay, base)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(
		"resources: ["+base+"]\nnamespace: elsewhere\nimages: [{name: plimsoll, newName: registry.example/plimsoll, newTag: v1}]"), 0o600))

	container := kustomize.Build[appsv1.Deployment](t, overlay, "Deployment")[objects.OperatorName].Spec.Template.Spec.Containers[0]
	const image = "registry.example/plimsoll:v1"
	if container.Image != image || !slices.Contains(container.Env, corev1.EnvVar{Name: "RELATED_IMAGE_SCHEDULER", Value: image}) {
		t.Errorf("image %s, environment %v; want %s in both", container.Image, container.Env, image)
	}
	service := kustomize.Build[admissionregistrationv1.ValidatingWebhookConfiguration](t, overlay, "ValidatingWebhookConfiguration")[webhook.Name].Webhooks[0].ClientConfig.Service
	if got := service.Namespace + "/" + service.Name + *service.Path; got != "elsewhere/"+webhook.Name+webhook.Path {
		t.Errorf("the webhook is sought at %s", got)
	}
	for _, kind := range []string{"ClusterRoleBinding", "RoleBinding"} {
		for name, binding := range kustomize.Build[rbacv1.RoleBinding](t, overlay, kind) {
			if binding.Subjects[0].Namespace != "elsewhere" {
				t.Errorf("%s %s binds %v", kind, name, binding.Subjects)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
