package controllers

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/activity"
	"plimsoll.dev/plimsoll/controllers/internal/notfound"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/unscheduled"
)

const (
	// reportPeriod is how often the reporters read the caches. They do not
	// react to each change, so their cost does not grow with the rate of new pods.
	reportPeriod  = time.Second
	reportTimeout = 30 * time.Second
)

// +kubebuilder:rbac:groups="",resources=pods;namespaces,verbs=list;watch

// addReporters has the leading operator report on users' unscheduled pods: in status.activity
// if they name a profile, and in events if they or their namespace name a missing one.
func addReporters(mgr ctrl.Manager, namespace string) error {
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	pods, err := unscheduled.NewInformer(clientset)
	if err != nil {
		return err
	}
	routed := coreinformers.NewFilteredNamespaceInformer(clientset, 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = v1alpha1.ProfileLabel })

	activities := activity.NewReporter(mgr.GetClient(), namespace)
	missing := notfound.NewReporter(objects.OperatorName, func(ctx context.Context, event *eventsv1.Event) error {
		return mgr.GetClient().Create(ctx, event)
	})
	if err := errors.Join(metrics.Registry.Register(prometheus.CollectorFunc(missing.CollectMetrics)), routed.SetTransform(cache.TransformStripManagedFields())); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		go pods.RunWithContext(ctx)
		go routed.RunWithContext(ctx)
		go periodically(ctx, mgr.GetCache(), func(ctx context.Context, profiles []unstructured.Unstructured) {
			activities.Report(ctx, time.Now(), profiles, cached[*unscheduled.Pod](pods))
		}, pods.HasSynced)
		periodically(ctx, mgr.GetCache(), func(ctx context.Context, profiles []unstructured.Unstructured) {
			snapshot := notfound.Snapshot{Profiles: sets.New[string](), Pods: cached[*unscheduled.Pod](pods), Namespaces: slices.Collect(cached[*corev1.Namespace](routed))}
			for i := range profiles {
				snapshot.Profiles.Insert(profiles[i].GetName())
			}
			missing.Report(ctx, time.Now(), snapshot)
		}, pods.HasSynced, routed.HasSynced)
		return nil
	}))
}

// cached returns an informer's objects in no particular order. They must only be read.
func cached[T any](informer toolscache.SharedInformer) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, obj := range informer.GetStore().List() {
			if !yield(obj.(T)) {
				return
			}
		}
	}
}

// periodically calls report with the cached profiles, which it must not modify, once the informers have synced.
func periodically(ctx context.Context, reader client.Reader, report func(context.Context, []unstructured.Unstructured), synced ...toolscache.InformerSynced) {
	if !toolscache.WaitForCacheSync(ctx.Done(), synced...) {
		return
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, reportTimeout)
		defer cancel()
		profiles := plan.EmptyProfileList()
		if err := reader.List(ctx, profiles, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list the profiles to report on unscheduled pods")
			return
		}
		report(ctx, profiles.Items)
	}, reportPeriod)
}
