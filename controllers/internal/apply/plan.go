package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;patch,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete,namespace=plimsoll-system

// BlockedError says why objects cannot be applied. An immediate retry would fail in the same way.
type BlockedError struct {
	// Reason and Message are those of the condition Ready.
	Reason, Message string
	// ConfigMapQuota is true if deleting another ConfigMap may help.
	ConfigMapQuota bool
}

func (e BlockedError) Error() string { return e.Message }

func blocked(reason, format string, args ...any) BlockedError {
	return BlockedError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Plan brings a profile's objects in line with its plan, and returns the Deployment as it then is.
// It writes nothing unless all of them are the profile's to write. With awaitGuard, it starts no new scheduler.
func (a *Applier) Plan(ctx context.Context, sp *v1alpha1.SchedulerProfile, p *plan.Plan, awaitGuard bool) (*appsv1.Deployment, error) {
	if p.Objects == nil {
		return nil, nil
	}
	if p.Account == "" {
		return nil, blocked(v1alpha1.ReasonMissingPermissions, "ServiceAccount %s/%s does not exist, so schedulers cannot authenticate; "+
			"apply the install manifests again", p.Objects.Deployment.Namespace, objects.SchedulerAccount)
	}
	wanted := p.Objects.InOrder()
	current := make([]client.Object, len(wanted))
	for i, want := range wanted {
		var err error
		if current[i], err = a.Fetch(ctx, want, sp.Status.ObservedGeneration == sp.Generation); err != nil {
			return nil, err
		}
		if err := checkOwner(sp, want, current[i]); err != nil {
			return nil, err
		}
	}

	// A new scheduler starts with all the pods that have been waiting for it.
	deployment, _ := current[len(current)-1].(*appsv1.Deployment)
	if deployment.UID == "" && awaitGuard {
		return nil, blocked(v1alpha1.ReasonRollingOut, "waiting for the binding guard to start")
	}

	var conflict error
	for i, want := range wanted {
		switch err := a.Converge(ctx, want, current[i]); {
		case IsRefusedContent(err):
			refusal := blocked(v1alpha1.ReasonRolloutFailed, "the API server refuses %s: %v", describe(want), errors.Unwrap(err))
			// A quota error has no distinct status reason.
			refusal.ConfigMapQuota = want == p.Objects.ConfigMap && strings.Contains(err.Error(), "exceeded quota")
			return nil, refusal
		case err != nil && !errors.As(err, new(BlockedError)):
			return nil, err
		case holdsOtherConfig(want, current[i]):
			return nil, err // No pod may start with a configuration that is not the profile's.
		default:
			conflict = cmp.Or(conflict, err) // A conflict over one object does not keep the others from being repaired.
		}
	}
	return deployment, conflict
}

func checkOwner(sp *v1alpha1.SchedulerProfile, want, have client.Object) error {
	owner := metav1.GetControllerOf(have)
	switch {
	case have.GetUID() == "", owner != nil && owner.UID == sp.UID:
		return nil
	case owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Name == sp.Name:
		return blocked(v1alpha1.ReasonRollingOut, "waiting for the garbage collector to delete %s, which belonged to an earlier profile of this name", describe(want))
	default:
		return blocked(v1alpha1.ReasonNameConflict, "%s exists and does not belong to this profile; delete it, or give the profile another name", describe(want))
	}
}
