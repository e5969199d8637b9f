// Package webhook is the validating webhook for SchedulerProfiles.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/status"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	// Name is that of the webhook's Service, its configuration and its certificate's Secret.
	Name = "plimsoll-webhook"
	// Path is where the webhook is served.
	Path = "/validate-schedulerprofile"
)

// +kubebuilder:webhookconfiguration:mutating=false,name=plimsoll-webhook
// +kubebuilder:webhook:name=schedulerprofiles.plimsoll.dev,path=/validate-schedulerprofile,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups=plimsoll.dev,versions=v1alpha1,resources=schedulerprofiles,verbs=create;update;delete,admissionReviewVersions=v1,serviceName=plimsoll-webhook,serviceNamespace=plimsoll-system

// Validator tells users at kubectl apply what the controller would tell them in status.
type Validator struct {
	Planner plan.Planner
	// Live reads from the API server.
	Live client.Reader
}

// Handle refuses a spec that has errors, and passes on the warnings of one that has none. It never refuses a deletion.
func (v *Validator) Handle(ctx context.Context, req admission.Request) admission.Response {
	stored, before := plan.EmptyProfile(), plan.EmptyProfile()
	if req.Operation == admissionv1.Delete {
		// The request has no name when a whole collection is deleted.
		if err := before.UnmarshalJSON(req.OldObject.Raw); err != nil {
			return admission.Allowed("").WithWarnings(fmt.Sprintf("cannot tell what still uses this profile: %v", err))
		}
		return admission.Allowed("").WithWarnings(deletionWarnings(ctx, v.Live, before.GetName())...)
	}
	if req.Operation == admissionv1.Update {
		if err := before.UnmarshalJSON(req.OldObject.Raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
	}
	if err := stored.UnmarshalJSON(req.Object.Raw); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// An invalid spec that is already stored must not block a change of labels or finalizers.
	if req.Operation == admissionv1.Update && reflect.DeepEqual(before.Object["spec"], stored.Object["spec"]) {
		return admission.Allowed("")
	}

	var resolved *profile.Resolved
	sp, errs := plan.Decode(stored)
	if len(errs) == 0 {
		resolved, errs = v.Planner.Resolve(sp.Name, &sp.Spec)
	}
	if len(errs) > 0 {
		refusal := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind(), sp.Name, errs).Status()
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &refusal}}
	}
	warnings := slices.Concat(v.Planner.Cluster.Warnings(), resolved.Warnings)
	if !v.Planner.Cluster.Supported() {
		warnings = append(warnings, v1alpha1.Warning{Reason: v1alpha1.ReasonUnsupportedKubeVersion, Message: v.Planner.Cluster.Mismatch()})
	}
	response := admission.Allowed("")
	for _, w := range status.BoundWarnings(warnings) {
		response.Warnings = append(response.Warnings, fmt.Sprintf("%s (%s)", status.WarningText(w), w.Reason))
	}
	return response
}
