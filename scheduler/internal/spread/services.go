package spread

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
)

// serviceHandler tries waiting bare pods again when the Services that select them change.
func serviceHandler(q queue.SchedulingQueue) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(obj any, atStart bool) {
			// No pod is tried before the informers have synced.
			if !atStart {
				retryPodsOf(q, serviceIn(obj))
			}
		},
		UpdateFunc: func(oldObj, newObj any) {
			if before, after := serviceIn(oldObj), serviceIn(newObj); !maps.Equal(before.Spec.Selector, after.Spec.Selector) {
				retryPodsOf(q, before)
				retryPodsOf(q, after)
			}
		},
		DeleteFunc: func(obj any) { retryPodsOf(q, serviceIn(obj)) },
	}
}

func retryPodsOf(q queue.SchedulingQueue, service *corev1.Service) {
	if len(service.Spec.Selector) == 0 {
		return
	}
	// In this order, a pod that fails between the two calls is in both lists rather than in neither.
	inFlight := q.InFlightPods()
	waiting, _ := q.PendingPods()

	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	selected := map[string]*corev1.Pod{}
	for _, pod := range slices.Concat(inFlight, waiting) {
		if pod.Namespace == service.Namespace && metav1.GetControllerOfNoCopy(pod) == nil && selector.Matches(labels.Set(pod.Labels)) {
			selected[pod.Name] = pod
		}
	}
	q.Activate(klog.Background(), selected)
}

// serviceIn returns the Service in an informer's event, or an empty one.
func serviceIn(obj any) *corev1.Service {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	if service, ok := obj.(*corev1.Service); ok {
		return service
	}
	return &corev1.Service{}
}
