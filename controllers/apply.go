package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const fieldManager = operatorName

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete,namespace=plimsoll-system

// blockedError says why a profile's objects cannot be applied. An immediate retry would fail in the same way.
type blockedError struct {
	readyState
	// configMapQuota is true if deleting another ConfigMap may help.
	configMapQuota bool
}

func (e blockedError) Error() string { return e.message }

func isBlocked(err error) bool {
	_, ok := errors.AsType[blockedError](err)
	return ok
}

// apply brings a profile's objects in line with the plan, and returns the Deployment as it then is.
// It writes nothing unless all of them are the profile's to write.
func (r *reconciler) apply(ctx context.Context, sp *v1alpha1.SchedulerProfile, m *memo) (*appsv1.Deployment, error) {
	if m.plan.objects == nil {
		return nil, nil
	}
	if m.plan.account == "" {
		return nil, missingAccount(r.install.namespace)
	}
	wanted := m.plan.objects.inOrder()
	current := make([]client.Object, len(wanted))
	for i, want := range wanted {
		var err error
		if current[i], err = r.fetch(ctx, want, m.historyOf(want), sp.Status.ObservedGeneration == sp.Generation); err != nil {
			return nil, err
		}
		if err := checkOwner(sp, want, current[i]); err != nil {
			return nil, err
		}
	}

	// A new scheduler starts with all the pods that have been waiting for it.
	if isNew := current[len(current)-1].GetUID() == ""; isNew && r.guard.isStarting() {
		return nil, blockedError{readyState: rollingOut("waiting for the binding guard to start")}
	}

	var deployment *appsv1.Deployment
	var conflict error
	for i, want := range wanted {
		have, history := current[i], m.historyOf(want)
		deployment, _ = have.(*appsv1.Deployment)
		if err := converge(ctx, r.client, want, have, history); err != nil {
			return nil, explainApplyError(want, err)
		}
		if holdsOtherConfig(want, have) {
			return nil, history.conflict // No pod may start with a configuration that is not the profile's.
		}
		// A conflict over one object does not keep the others from being repaired.
		conflict = cmp.Or(conflict, history.conflict)
	}
	return deployment, conflict
}

// isRefusedContent is true if authorization, validation or admission has rejected a write.
func isRefusedContent(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func explainApplyError(want client.Object, err error) error {
	if !isRefusedContent(err) {
		return fmt.Errorf("applying %s: %w", describe(want), err)
	}
	_, isConfigMap := want.(*corev1.ConfigMap)
	return blockedError{
		readyState:     failed("the API server refuses %s: %v", describe(want), err),
		configMapQuota: isConfigMap && strings.Contains(err.Error(), "exceeded quota"), // A quota error has no distinct status reason.
	}
}

// fetch returns the stored counterpart of want, which is empty if there is none. An object
// that the cache lacks is read from the API server, so that someone else's new object is not adopted.
func (r *reconciler) fetch(ctx context.Context, want client.Object, history *writeHistory, allowCache bool) (client.Object, error) {
	key := client.ObjectKeyFromObject(want)
	if cached := emptyLike(want); allowCache && r.client.Get(ctx, key, cached) == nil && !history.isAheadOf(cached) {
		return cached, nil
	}
	have := emptyLike(want)
	if err := r.live.Get(ctx, key, have); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s: %w", describe(want), err)
	}
	return have, nil
}

func emptyLike(obj client.Object) client.Object {
	empty, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(obj).Elem()))
	return empty
}

func checkOwner(sp *v1alpha1.SchedulerProfile, want, have client.Object) error {
	owner := metav1.GetControllerOf(have)
	switch {
	case have.GetUID() == "", owner != nil && owner.UID == sp.UID:
		return nil
	case owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Name == sp.Name:
		return blockedError{readyState: rollingOut("waiting for the garbage collector to delete %s, which belonged to an earlier profile of this name", describe(want))}
	default:
		return blockedError{readyState: readyState{reason: v1alpha1.ReasonNameConflict,
			message: describe(want) + " exists and does not belong to this profile; delete it, or give the profile another name"}}
	}
}

// converge applies want unless have already matches or has reached the write limit, and updates have to the result.
func converge(ctx context.Context, c client.Writer, want, have client.Object, history *writeHistory) error {
	now, exists := time.Now(), have.GetUID() != ""
	if exists && history.version == have.GetResourceVersion() && history.conflict == nil {
		return nil
	}
	var stored fieldHashes
	if exists {
		var err error
		if stored, err = hashAppliedFields(want, have); err != nil {
			return err
		}
		drifted, err := hasDrifted(want, have, maps.Equal(stored, history.admitted))
		if err != nil {
			return err
		}
		if !drifted {
			history.noteUnchanged(have.GetResourceVersion(), now)
			return nil
		}
	}
	if !history.allowWrite(want, stored, now) {
		return nil
	}
	if err := write(ctx, c, want, have); err != nil {
		return err
	}
	admitted, err := hashAppliedFields(want, have)
	history.noteWrite(have.GetResourceVersion(), admitted, now)
	if holdsOtherConfig(want, have) {
		history.conflict = applyConflict("an admission policy changes %s in %s", configKey, describe(want))
	}
	return err
}

// write applies want, and updates have to the result.
func write(ctx context.Context, c client.Writer, want, have client.Object) error {
	body, err := applyBody(want)
	if err != nil {
		return err
	}
	if holdsOtherConfig(want, have) {
		err = deleteExactly(ctx, c, have)
	} else if have.GetUID() != "" {
		body.SetUID(have.GetUID()) // The object whose owner was checked, and no other.
		err = reclaim(ctx, c, have)
	}
	if err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Applying", "object", describe(want))
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(body), client.ForceOwnership); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, have)
}

// reclaim takes over the spec fields that were set by hand, so that the next apply removes them.
func reclaim(ctx context.Context, c client.Writer, have client.Object) error {
	entries, changed, err := reclaimedFields(have)
	if err != nil || !changed {
		return err
	}
	before, _ := have.DeepCopyObject().(client.Object)
	have.SetManagedFields(entries)
	return c.Patch(ctx, have, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// deleteExactly leaves alone an object that has replaced obj.
func deleteExactly(ctx context.Context, c client.Writer, obj client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

func describe(obj client.Object) string {
	return obj.GetObjectKind().GroupVersionKind().Kind + " " + klog.KObj(obj).String()
}
