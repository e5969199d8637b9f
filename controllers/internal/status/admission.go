package status

import (
	"context"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// spreadPolicy is the name of the policy in config/components/spread-admission, and of its binding.
const spreadPolicy = "plimsoll-spread-admission"

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingadmissionpolicies;mutatingadmissionpolicybindings,resourceNames=plimsoll-spread-admission,verbs=get

// admissionWarnings warns if a spec asks for spread defaults at admission, and nothing writes them.
// An older cluster could not serve a watch of the policy. None is needed, because a profile is also reconciled whenever its Lease would expire.
func admissionWarnings(ctx context.Context, live client.Reader, spec *v1alpha1.SchedulerProfileSpec) ([]v1alpha1.Warning, error) {
	if spec == nil || !spec.TopologySpread.AppliesAtAdmission() {
		return nil, nil
	}
	for _, kind := range []string{"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"} {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(admissionregistrationv1.SchemeGroupVersion.WithKind(kind))
		switch err := live.Get(ctx, client.ObjectKey{Name: spreadPolicy}, object); {
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			return []v1alpha1.Warning{{
				Reason: v1alpha1.WarningSpreadAdmissionMissing,
				Field:  "spec.topologySpread.applyAt",
				Message: fmt.Sprintf("the cluster has no %s %s, so only the scheduler applies the default constraints, and node autoscalers do not see them; "+
					"install the component spread-admission, or set the chart's spreadAdmission.enabled; both need Kubernetes 1.36", kind, spreadPolicy),
			}}, nil
		case err != nil:
			return nil, fmt.Errorf("reading %s %s: %w", kind, spreadPolicy, err)
		}
	}
	return nil, nil
}
