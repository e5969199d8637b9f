// Package guard deploys the binding guard, and watches over it. The guard itself is in the top-level package of that name.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/status"
	bindingguard "plimsoll.dev/plimsoll/guard"
)

const (
	// probeInterval is the time between probes. No watch reports whether the API server can reach the guard.
	probeInterval = 5 * time.Second
	// probeRetryInterval applies while the probe fails.
	probeRetryInterval = time.Second
	probeTimeout       = 5 * time.Second
	// maxProbeFailure is how long the probe may fail before the webhook is suspended. One slow answer is not enough.
	maxProbeFailure = 3 * time.Second
	// maxSilence is how long the condition keeps its value while the API server answers no probe.
	maxSilence = 15 * time.Second
	// idleConnections is how many connections the API server keeps to a webhook.
	idleConnections = 25
	// maxStart is how long a new profile's scheduler waits for the guard.
	maxStart = 30 * time.Second
)

// The probe is a dry run, for a pod that does not exist.
// +kubebuilder:rbac:groups="",resources=pods/binding,resourceNames=binding-guard-probe,verbs=create,namespace=plimsoll-system

// Reconciler runs the binding guard, suspends its webhook while its probe fails, and works out the condition BindingsGuarded.
type Reconciler struct {
	deployer
	core rest.Interface

	// startingSince is when the guard was first wanted. passed is true once its probe has passed since.
	startingSince time.Time
	passed        bool
	// failingSince is the first failed probe since the last that passed. answeredAt is the latest that the API server answered.
	failingSince, answeredAt time.Time
	// replacedAt is when another leader was last tried.
	replacedAt time.Time

	// condition is nil until the first reconcile.
	condition atomic.Pointer[metav1.Condition]
	changes   chan event.GenericEvent
}

// Add registers the reconciler.
func Add(mgr ctrl.Manager, install *objects.Installation, opts Options) (*Reconciler, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	r := &Reconciler{
		deployer: deployer{Options: opts, install: install, client: mgr.GetClient(), live: mgr.GetAPIReader(), applier: apply.New(mgr.GetClient(), mgr.GetAPIReader())},
		core:     core.RESTClient(),
		changes:  make(chan event.GenericEvent, 1),
	}
	request := ctrl.Request{NamespacedName: client.ObjectKey{Namespace: install.Namespace, Name: bindingguard.Name}}
	return r, ctrl.NewControllerManagedBy(mgr).
		Named("binding-guard").
		For(&appsv1.Deployment{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetName() == bindingguard.Name }))).
		Watches(plan.EmptyProfile(),
			handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{request} }),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }})).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			q.Add(request)
			return nil
		})).
		WithOptions(controller.Options{ReconciliationTimeout: 30 * time.Second}).
		Complete(r)
}

// Reconcile returns no error, because the work queue's backoff would delay the next probe.
func (r *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	wanted, err := r.isWanted(ctx)
	var next time.Duration
	if wanted {
		next, err = r.run(ctx)
	} else if err == nil {
		err = r.stop(ctx)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot maintain the binding guard")
		next = cmp.Or(next, probeInterval)
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

func (r *Reconciler) isWanted(ctx context.Context) (bool, error) {
	if r.Mode != Auto {
		return r.Mode == Always, nil
	}
	profiles := plan.EmptyProfileList()
	err := r.client.List(ctx, profiles, client.Limit(1))
	return len(profiles.Items) > 0, err
}

func (r *Reconciler) stop(ctx context.Context) error {
	r.startingSince, r.passed, r.failingSince = time.Time{}, false, time.Time{}
	if r.Mode == Never {
		r.publish(metav1.ConditionFalse, v1alpha1.ReasonGuardNotInstalled,
			"the binding guard's mode is Never, so schedulers that share nodes can overcommit them; set the mode to Auto")
	} else {
		r.publishStarting() // For the next profile.
	}
	return r.delete(ctx)
}

// run probes the guard and applies its objects. It returns the time until the next probe.
func (r *Reconciler) run(ctx context.Context) (time.Duration, error) {
	probe, probeErr := r.probe(ctx)
	failing := probeErr == nil && !probe.Passed && time.Since(r.failingSince) >= maxProbeFailure
	var deployment appsv1.Deployment
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: r.install.Namespace, Name: bindingguard.Name}, &deployment); client.IgnoreNotFound(err) != nil {
		return probeRetryInterval, err
	}
	webhooks, applyErr := r.apply(ctx, func(isIntercepting bool) bool {
		if isRefusal(probeErr) {
			return deployment.Status.ReadyReplicas > 0 // That is all there is to go by.
		}
		return probe.Passed || isIntercepting && !failing
	})

	switch {
	case probe.Passed && bindingguard.IsIntercepting(webhooks):
		r.passed = true
		r.publish(metav1.ConditionTrue, v1alpha1.ReasonGuardActive, "the binding guard is checking "+describeScope(webhooks))
		return probeInterval, applyErr
	case isRefusal(probeErr), probeErr != nil && time.Since(r.answeredAt) >= maxSilence:
		r.publish(metav1.ConditionUnknown, v1alpha1.ReasonGuardCheckFailed,
			fmt.Sprintf("the dry-run binding with which the operator checks the guard fails: %v; check the operator's roles, and the cluster's admission policies", probeErr))
	case !r.passed && time.Since(r.startingSince) < maxStart && !isRefusal(applyErr):
		r.publishStarting()
	case failing || probe.Passed || isRefusal(applyErr) && !r.passed:
		r.publish(metav1.ConditionFalse, v1alpha1.ReasonGuardUnavailable, "bindings are admitted unchecked: "+r.whyUnavailable(applyErr, &deployment, probe))
	}
	return probeRetryInterval, cmp.Or(applyErr, probeErr)
}

func (r *Reconciler) probe(ctx context.Context) (bindingguard.ProbeResult, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	start, namespace := time.Now(), r.install.Namespace
	if r.startingSince.IsZero() {
		r.startingSince, r.answeredAt = start, start
	}
	result, err := bindingguard.Probe(ctx, r.core, namespace)
	if err != nil {
		return result, err // Nothing new is known of the guard.
	}
	r.answeredAt = time.Now()
	switch {
	case result.Passed:
		r.failingSince = time.Time{}
	case r.failingSince.IsZero():
		r.failingSince = start
		if r.passed && result.Cause == "" {
			// The API server drops a connection to a lost leader only once a call on it has timed out.
			var calls sync.WaitGroup
			for range idleConnections {
				calls.Go(func() { _, _ = bindingguard.Probe(ctx, r.core, namespace) })
			}
			calls.Wait()
		}
	case result.Cause == "":
		if err := r.replaceUnreachableLeader(ctx, start); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot give the binding guard's Lease to its standby")
		}
	}
	return result, nil
}

// isRefusal is true if the API server has refused a request, and would refuse it again.
func isRefusal(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	code := status.Status().Code
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError &&
		code != http.StatusTooManyRequests && code != http.StatusConflict
}

// describeScope reports a namespace selector that someone else has added, as some providers do.
func describeScope(webhooks []admissionv1.ValidatingWebhook) string {
	for _, webhook := range webhooks {
		if selector := webhook.NamespaceSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
			return fmt.Sprintf("bindings only in the namespaces that match %q; another controller has added that selector to ValidatingWebhookConfiguration %s",
				metav1.FormatLabelSelector(selector), bindingguard.Name)
		}
	}
	return "every scheduler's bindings"
}

func (r *Reconciler) whyUnavailable(err error, deployment *appsv1.Deployment, probe bindingguard.ProbeResult) string {
	switch replicaFailure := status.DeploymentCondition(deployment, appsv1.DeploymentReplicaFailure); {
	case err != nil:
		return err.Error()
	case probe.Cause != "":
		return fmt.Sprintf("the guard reports that %s; read its log, and check the roles and bindings named %s", probe.Cause, bindingguard.Name)
	case replicaFailure.Message != "":
		return "the guard's pods cannot be created: " + replicaFailure.Message
	case deployment.Status.ReadyReplicas == 0:
		return fmt.Sprintf("Deployment %s/%s has no ready pod; read its pods' events and logs", r.install.Namespace, bindingguard.Name)
	}
	return fmt.Sprintf("the API server gets no answer from the guard; check that the control plane can reach port %d of the pod that has the label %s=true",
		r.Settings.Ports.Webhook, bindingguard.LeaderLabel)
}

func (r *Reconciler) publishStarting() {
	r.publish(metav1.ConditionFalse, v1alpha1.ReasonGuardStarting, "the binding guard is starting")
}

// Condition returns BindingsGuarded. It is nil until the guard has been checked.
func (r *Reconciler) Condition() *metav1.Condition { return r.condition.Load() }

// Changes has an event after each change of the condition.
func (r *Reconciler) Changes() <-chan event.GenericEvent { return r.changes }

// IsStarting is true while the first pods of a new scheduler would be bound unchecked, and the guard may yet come up.
func (r *Reconciler) IsStarting() bool {
	condition := r.condition.Load()
	return condition == nil || condition.Reason == v1alpha1.ReasonGuardStarting
}

// publish tells the profiles' reconciler of a change.
func (r *Reconciler) publish(status metav1.ConditionStatus, reason, message string) {
	condition := metav1.Condition{Type: v1alpha1.ConditionBindingsGuarded, Status: status, Reason: reason, Message: message}
	if old := r.condition.Swap(&condition); old != nil && *old == condition {
		return
	}
	select {
	case r.changes <- event.GenericEvent{}:
	default: // An event is waiting already.
	}
}
