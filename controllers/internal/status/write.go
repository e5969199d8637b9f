package status

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

// +kubebuilder:rbac:groups=plimsoll.dev,resources=schedulerprofiles/status,verbs=update

// Write writes the status, and omits lastValidSpec if the profile would be too large to store.
// That can happen to a spec within the size limit, because metadata and warnings are stored with it.
func (r *Reporter) Write(ctx context.Context, stored *unstructured.Unstructured, sp *v1alpha1.SchedulerProfile, status *v1alpha1.SchedulerProfileStatus) error {
	if annotations := objects.Hash(stored.GetAnnotations()); r.tooLargeWith != annotations {
		if err := r.update(ctx, stored, sp, status); !isTooLarge(err) {
			return err
		}
		r.tooLargeWith = annotations
	}
	status.LastValidSpec = nil
	status.Warnings = BoundWarnings(append([]v1alpha1.Warning{{
		Reason: v1alpha1.WarningStatusTooLarge,
		Message: "the profile is too large for the cluster to store with status.lastValidSpec, so there is no spec to fall back on " +
			"if this one becomes invalid; shorten the spec, and the annotations if they are large",
	}}, status.Warnings...))
	status.Summary.Warnings = count32(len(status.Warnings))
	return r.update(ctx, stored, sp, status)
}

// isTooLarge also goes by text, as the API server passes on the refusals of etcd and of etcd's client as internal errors.
func isTooLarge(err error) bool {
	return err != nil && (apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "message larger than max"))
}

// update writes the status if it has changed, and tells of the change in events.
func (r *Reporter) update(ctx context.Context, stored *unstructured.Unstructured, sp *v1alpha1.SchedulerProfile, status *v1alpha1.SchedulerProfileStatus) error {
	if equality.Semantic.DeepEqual(&sp.Status, status) {
		return nil
	}
	encoded, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil {
		return err
	}
	stored.Object["status"] = encoded
	// An update fails on a stale copy, which keeps lastValidSpec from going back in time.
	switch err := r.Client.Status().Update(ctx, stored); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil // The newer version is on its way through the watch.
	case err != nil:
		return fmt.Errorf("writing status: %w", err)
	}
	for _, e := range statusEvents(&sp.Status, status) {
		ctrl.LoggerFrom(ctx).Info("Status changed", "reason", e.reason, "message", e.note)
		r.Recorder.Eventf(referenceTo(stored, e.field), nil, e.kind, e.reason, "Reconcile", "%s", e.note)
	}
	return nil
}
