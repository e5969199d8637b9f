// Package permissions checks that the schedulers still have their RBAC permissions.
package permissions

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

const (
	checkInterval = 5 * time.Second
	// fullReviewInterval is the longest time between two reviews of every permission.
	fullReviewInterval = 30 * time.Second
	// reviewTimeout bounds one check, however many permissions it reviews.
	reviewTimeout = 30 * time.Second
)

// permission is a verb on a resource, in every namespace unless it names one.
type permission struct {
	verb string
	// resource has the form RESOURCE[.GROUP][/SUBRESOURCE].
	resource  string
	namespace string
}

var bindPods = permission{verb: "create", resource: "pods/binding"}

func (p permission) attributes() *authorizationv1.ResourceAttributes {
	name, subresource, _ := strings.Cut(p.resource, "/")
	resource := schema.ParseGroupResource(name)
	return &authorizationv1.ResourceAttributes{
		Verb: p.verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Namespace: p.namespace,
	}
}

// requiredPermissions are the RBAC permissions without which a scheduler leaves some pods Pending, or places them by stale data.
func requiredPermissions(namespace string) []permission {
	permissions := []permission{
		bindPods,
		{verb: "get", resource: "leases.coordination.k8s.io", namespace: namespace},
		{verb: "update", resource: "leases.coordination.k8s.io", namespace: namespace},
	}
	need := func(resource string, verbs ...string) {
		for _, verb := range verbs {
			permissions = append(permissions, permission{verb: verb, resource: resource})
		}
	}
	for _, cached := range []string{
		"pods", "nodes", "namespaces", "services", "replicationcontrollers", "persistentvolumes", "persistentvolumeclaims",
		"replicasets.apps", "statefulsets.apps", "poddisruptionbudgets.policy",
		"storageclasses.storage.k8s.io", "csinodes.storage.k8s.io", "csidrivers.storage.k8s.io",
		"csistoragecapacities.storage.k8s.io", "volumeattachments.storage.k8s.io",
	} {
		need(cached, "list", "watch")
	}
	for _, api := range featuregates.WatchedAPIs() {
		need(api.Resource+"."+api.Group, "list", "watch")
	}
	need("pods", "delete")
	need("pods/status", "patch")
	need("persistentvolumes", "update")
	need("persistentvolumeclaims", "update")
	if featuregates.Enabled(features.DynamicResourceAllocation) {
		need("resourceclaims.resource.k8s.io", "get", "create", "update", "delete")
		need("resourceclaims.resource.k8s.io/status", "update", "patch")
		need("resourceclaims.resource.k8s.io/binding", "update", "patch")
		need("pods/finalizers", "update")
	}
	if featuregates.Enabled(features.GenericWorkload) {
		need("podgroups.scheduling.k8s.io/status", "patch")
	}
	return permissions
}

// rebalancingPermissions are those that only a profile with spec.rebalancing needs.
func rebalancingPermissions() []permission {
	permissions := []permission{{verb: "create", resource: "pods/eviction"}, {verb: "get", resource: "schedulerprofiles.plimsoll.dev"}}
	for _, cached := range []string{
		"schedulerprofiles.plimsoll.dev", "mutatingadmissionpolicies.admissionregistration.k8s.io", "mutatingadmissionpolicybindings.admissionregistration.k8s.io",
	} {
		permissions = append(permissions, permission{verb: "list", resource: cached}, permission{verb: "watch", resource: cached})
	}
	return permissions
}

// Monitor finds out whether the schedulers lack a required permission. Such a scheduler can be
// ready and hold its lease, and bind nothing.
//
// It polls with SubjectAccessReviews, which store nothing. Watching roles would need permission to read all of
// the cluster's, and would miss any other authorizer. All schedulers share one service account, so one answer serves all profiles.
type Monitor struct {
	writer    client.Writer
	namespace string
	required  []permission

	// denied is the first permission that is missing, or nil.
	denied     atomic.Pointer[permission]
	reviewAll  atomic.Bool
	reviewedAt time.Time
}

// NewMonitor returns a Monitor of what every scheduler in a namespace needs.
func NewMonitor(writer client.Writer, namespace string) *Monitor {
	return &Monitor{writer: writer, namespace: namespace, required: requiredPermissions(namespace)}
}

// NewRebalancingMonitor returns a Monitor of what rebalancing needs besides.
func NewRebalancingMonitor(writer client.Writer, namespace string) *Monitor {
	return &Monitor{writer: writer, namespace: namespace, required: rebalancingPermissions()}
}

// Start checks once before it returns. Until ctx ends, it then keeps checking while isNeeded is true or a permission is missing.
func (m *Monitor) Start(ctx context.Context, isNeeded func() bool, onChange func()) {
	check := func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
		defer cancel()
		if changed, err := m.check(ctx, time.Now()); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot check the schedulers' permissions")
		} else if changed {
			onChange()
		}
	}
	check(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if isNeeded() || m.Missing() != "" {
			check(ctx)
		}
	}, checkInterval)
}

// ReviewAll makes the next check review every permission.
func (m *Monitor) ReviewAll() { m.reviewAll.Store(true) }

// check usually reviews only the permission that was last denied. If none was, it reviews the first, which detects a deleted role or binding.
// It reviews every permission if that answer has changed, or if a full review is due. After an error, the last result is kept.
func (m *Monitor) check(ctx context.Context, now time.Time) (changed bool, _ error) {
	before := m.denied.Load()
	sample := m.required[0]
	if before != nil {
		sample = *before
	}
	allowed, err := m.allows(ctx, sample)
	if err != nil {
		return false, err
	}
	if !m.reviewAll.Swap(false) && allowed == (before == nil) && now.Sub(m.reviewedAt) < fullReviewInterval {
		return false, nil
	}
	after, err := m.firstDenied(ctx)
	if err != nil {
		return false, err
	}
	m.denied.Store(after)
	m.reviewedAt = now
	return !ptr.Equal(before, after), nil
}

func (m *Monitor) firstDenied(ctx context.Context) (*permission, error) {
	for _, p := range m.required {
		if allowed, err := m.allows(ctx, p); err != nil || !allowed {
			return &p, err
		}
	}
	return nil, nil
}

func (m *Monitor) allows(ctx context.Context, p permission) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               serviceaccount.MakeUsername(m.namespace, objects.SchedulerAccount),
		Groups:             append(serviceaccount.MakeGroupNames(m.namespace), user.AllAuthenticated),
		ResourceAttributes: p.attributes(),
	}}
	err := m.writer.Create(ctx, review)
	return review.Status.Allowed, err
}

// Missing names a permission that the schedulers lack, such as "create pods/binding", if any.
func (m *Monitor) Missing() string {
	if p := m.denied.Load(); p != nil {
		return p.verb + " " + p.resource
	}
	return ""
}
