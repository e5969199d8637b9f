package permissions

import (
	"context"
	"errors"
	"path"
	"slices"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/test/kustomize"
)

const namespace = "plimsoll-system"

// authorizer answers SubjectAccessReviews, and counts them.
type authorizer struct {
	client.Writer
	denied  permission
	err     error
	reviews int
}

func (a *authorizer) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	review, _ := obj.(*authorizationv1.SubjectAccessReview)
	asked, denied := review.Spec.ResourceAttributes, a.denied.attributes()
	review.Status.Allowed = a.err == nil && asked.String() != denied.String()
	a.reviews++
	return a.err
}

func TestPermissionMonitor(t *testing.T) {
	api := &authorizer{}
	monitor, now := NewMonitor(api, namespace), time.Now()
	all, watchNodes := len(requiredPermissions(namespace)), permission{verb: "watch", resource: "nodes"}
	for _, step := range []struct {
		when       string
		after      time.Duration
		denied     permission
		reviewAll  bool
		err        error
		want       string
		maxReviews int
	}{
		{when: "at the start", maxReviews: 1 + all},
		{when: "at rest", after: checkInterval, maxReviews: 1},
		{when: "binding is lost", after: checkInterval, denied: bindPods, want: "create pods/binding", maxReviews: 2},
		{when: "the API server fails", after: checkInterval, err: errors.New("timeout"), want: "create pods/binding", maxReviews: 1},
		{when: "binding is back", after: checkInterval, maxReviews: 1 + all},
		{when: "another is lost", after: fullReviewInterval, denied: watchNodes, want: "watch nodes", maxReviews: all},
		{when: "it stays lost", after: checkInterval, denied: watchNodes, want: "watch nodes", maxReviews: 1},
		{when: "it is back", after: checkInterval, maxReviews: 1 + all},
		{when: "a pod is slow", after: checkInterval, denied: watchNodes, reviewAll: true, want: "watch nodes", maxReviews: all},
	} {
		before := monitor.Missing()
		*api, now = authorizer{denied: step.denied, err: step.err}, now.Add(step.after)
		monitor.reviewAll.Store(step.reviewAll)
		changed, err := monitor.check(t.Context(), now)
		if got := monitor.Missing(); got != step.want || changed != (got != before) || !errors.Is(err, step.err) || api.reviews > step.maxReviews {
			t.Errorf("%s: missing %q, changed = %t, %v, after %d reviews; want %q after %d at most",
				step.when, got, changed, err, api.reviews, step.want, step.maxReviews)
		}
	}
}

func TestRequiredPermissionsMatchTheRole(t *testing.T) {
	const defaultConfig = "../../../config/default"
	t.Cleanup(func() { _ = featuregates.Set(nil) })
	if err := featuregates.SetForCluster(featuregates.OptionalAPIs(), nil); err != nil {
		t.Fatal(err)
	}
	everywhere := kustomize.Build[rbacv1.ClusterRole](t, defaultConfig, "ClusterRole")[objects.SchedulerAccount].Rules
	local := kustomize.Build[rbacv1.Role](t, defaultConfig, "Role")[objects.SchedulerAccount].Rules
	// A scheduler places every pod without these.
	known := []string{"bindings", "events", "tokenreviews", "subjectaccessreviews", "compositepodgroups/status", "schedulercheckpoints"}
	// Only a cluster with Karpenter needs this, and the rebalancer itself reports the refusal in status.
	known = append(known, "nodepools")
	for _, permission := range append(requiredPermissions(namespace), rebalancingPermissions()...) {
		granted, asked := everywhere, permission.attributes()
		if asked.Namespace != "" {
			granted = local
		}
		resource := path.Join(asked.Resource, asked.Subresource)
		if ok, missing := validation.Covers(granted, []rbacv1.PolicyRule{{Verbs: []string{asked.Verb}, APIGroups: []string{asked.Group}, Resources: []string{resource}}}); !ok {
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
