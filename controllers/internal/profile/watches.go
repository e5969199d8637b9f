package profile

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/guard"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/permissions"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/status"
	"plimsoll.dev/plimsoll/internal/eventhandler"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

const (
	workers = 4
	// nodeBatchWindow gathers a burst of node changes into one reconcile for each profile.
	nodeBatchWindow = time.Second
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Add registers the reconciler. nodeStatusInterval is the least time between two status writes that node changes cause.
func Add(mgr ctrl.Manager, planner plan.Planner, bindingGuard *guard.Reconciler, nodeStatusInterval time.Duration) error {
	r := &reconciler{
		planner:     planner,
		client:      mgr.GetClient(),
		live:        mgr.GetAPIReader(),
		recorder:    mgr.GetEventRecorder(objects.OperatorName),
		memos:       &memos{byName: map[string]*memo{}},
		nodes:       newNodeTracker(nodeStatusInterval),
		permissions: permissions.NewMonitor(mgr.GetClient(), planner.Install.Namespace),
		guard:       bindingGuard,

		rebalancingPermissions: permissions.NewRebalancingMonitor(mgr.GetClient(), planner.Install.Namespace),
	}
	if err := metrics.Registry.Register(prometheus.CollectorFunc(r.memos.collectMetrics)); err != nil {
		return err
	}
	clusterAutoscaler, err := r.watchClusterAutoscaler(mgr)
	if err != nil {
		return err
	}
	concerned := handler.EnqueueRequestsFromMapFunc(concernedProfile)
	everyProfile := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return r.allProfiles() })
	return ctrl.NewControllerManagedBy(mgr).
		For(plan.EmptyProfile()).
		Watches(&appsv1.Deployment{}, concerned).
		Watches(&corev1.ConfigMap{}, concerned).
		Watches(&corev1.Pod{}, concerned).
		Watches(&policyv1.PodDisruptionBudget{}, concerned).
		Watches(&coordinationv1.Lease{}, concerned, builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			before, _ := e.ObjectOld.(*coordinationv1.Lease)
			after, _ := e.ObjectNew.(*coordinationv1.Lease)
			return !isTimelyRenewal(before, after, time.Now())
		}})).
		Watches(&appsv1.Deployment{}, r.uninstallHandler()).
		Watches(&corev1.ConfigMap{}, r.uninstallHandler()).
		Watches(&corev1.ServiceAccount{}, everyProfile).
		WatchesRawSource(source.Channel(bindingGuard.Changes(), everyProfile)).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Node{}, r.nodeHandler())).
		WatchesRawSource(clusterAutoscaler).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			// No reconcile starts before this returns, so a restart of the operator does not make a stalled profile Ready.
			r.permissions.Start(ctx, func() bool { return len(r.memos.all()) > 0 }, func() { r.enqueueAll(q) })
			r.rebalancingPermissions.Start(ctx, r.memos.anyRebalances, func() { r.enqueueAll(q) })
			return nil
		})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			ReconciliationTimeout:   time.Minute,
			// The default grows to 17 minutes, which a profile would wait after a long outage.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, status.RecheckInterval),
		}).
		Complete(r)
}

// CacheOptions keeps the cache to the operator's namespace. Only pods are selected
// by label: an object that stands in a profile's way has none of ours.
func CacheOptions(namespace string) cache.Options {
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}:            {Label: labels.SelectorFromSet(objects.SchedulerLabels()), Transform: cache.TransformStripManagedFields()},
			&corev1.ServiceAccount{}: {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, objects.SchedulerAccount)},
			&corev1.Node{}:           {Transform: eventhandler.Transform(trimCachedNode)},
		},
	}
}

// concernedProfile goes by an object's name and not by its owner, so that a
// profile also hears when someone else's object gets out of its way.
func concernedProfile(_ context.Context, obj client.Object) []ctrl.Request {
	name, ours := strings.CutPrefix(obj.GetName(), profile.ObjectName(""))
	switch obj.(type) {
	case *corev1.Pod: // Its name may have been cut short.
		name, ours = obj.GetLabels()[v1alpha1.ProfileLabel]
	case *corev1.ConfigMap: // Its name ends in a revision.
		name = name[:max(0, strings.LastIndexByte(name, '-'))]
	}
	if !ours || name == "" {
		return nil
	}
	return []ctrl.Request{requestFor(name)}
}

// isTimelyRenewal is true of the update that a leader makes every two seconds. It needs
// no reconcile, as one is already due when the lease that was last seen runs out.
func isTimelyRenewal(before, after *coordinationv1.Lease, now time.Time) bool {
	renewed := before.DeepCopy()
	leaseannotation.SetLastBindTime(renewed, leaseannotation.GetLastBindTime(after)) // Only the activity reporter reads it.
	renewed.ResourceVersion, renewed.Generation, renewed.ManagedFields = after.ResourceVersion, after.Generation, after.ManagedFields
	renewed.Spec.RenewTime = after.Spec.RenewTime
	return leaseannotation.Expiry(before).After(now) && equality.Semantic.DeepEqual(renewed, after)
}

func (r *reconciler) nodeHandler() handler.TypedEventHandler[*corev1.Node, ctrl.Request] {
	// The store fails only for an object that has no metadata.
	return handler.TypedFuncs[*corev1.Node, ctrl.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*corev1.Node], q queue) {
			_ = r.nodes.store.Add(e.Object)
			r.nodesChanged(q)
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*corev1.Node], q queue) {
			_ = r.nodes.store.Delete(e.Object)
			r.nodesChanged(q)
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*corev1.Node], q queue) {
			_ = r.nodes.store.Add(e.ObjectNew)
			if nodeChanged(e.ObjectOld, e.ObjectNew) {
				r.nodesChanged(q)
			}
		},
	}
}

// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=cluster-autoscaler-status,verbs=list;watch

// watchClusterAutoscaler has a cache of its own, because Cluster Autoscaler may run in any namespace.
func (r *reconciler) watchClusterAutoscaler(mgr ctrl.Manager) (source.Source, error) {
	statuses, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper(),
		DefaultFieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, nodepool.ClusterAutoscalerStatus),
	})
	if err != nil {
		return nil, err
	}
	count := func(change int64, q queue) {
		r.nodes.clusterAutoscalers.Add(change)
		r.nodesChanged(q)
	}
	configMap := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	return source.Kind[client.Object](statuses, configMap, handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { count(1, q) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { count(-1, q) },
	}), mgr.Add(statuses)
}

func (r *reconciler) nodesChanged(q queue) {
	r.nodes.changes.Add(1)
	for _, request := range r.allProfiles() {
		q.AddAfter(request, nodeBatchWindow)
	}
}

func (r *reconciler) allProfiles() (requests []ctrl.Request) {
	for name := range r.memos.all() {
		requests = append(requests, requestFor(name))
	}
	return requests
}

func (r *reconciler) enqueueAll(q queue) {
	for _, request := range r.allProfiles() {
		q.Add(request)
	}
}

func requestFor(profileName string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Name: profileName}}
}
