package profile

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

const (
	// uninstallHook is the ConfigMap that helm uninstall creates first. Helm removes the
	// operator's permissions right after its Deployment, which leaves no time to write status.
	uninstallHook = "plimsoll-uninstalling"
	// maxUninstall is how long an uninstall takes. If the operator still runs after that, the uninstall has failed.
	maxUninstall = time.Minute
)

// uninstallHandler notices that Plimsoll is being uninstalled. No later status would show that the schedulers have lost their permissions.
func (r *reconciler) uninstallHandler() handler.EventHandler {
	began := func(q queue) {
		r.uninstallingSince.Store(new(time.Now()))
		r.enqueueAll(q)
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			if hook, ok := e.Object.(*corev1.ConfigMap); ok && hook.Name == uninstallHook && !e.IsInInitialList {
				began(q)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
			if deployment, ok := e.Object.(*appsv1.Deployment); ok && deployment.Name == objects.OperatorName {
				began(q)
			}
		},
	}
}

func (r *reconciler) isUninstalling() bool {
	since := r.uninstallingSince.Load()
	return since != nil && time.Since(*since) < maxUninstall
}
