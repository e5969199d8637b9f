package simulate

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

var (
	deploymentKind  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	replicaSetKind  = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	nodeKind        = corev1.SchemeGroupVersion.WithKind("Node")
)

// workloadKey identifies a controller or a bare pod.
type workloadKey struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

func keyOf(obj snapshot.Object) workloadKey {
	return workloadKey{snapshot.KindOf(obj).GVK(), obj.GetNamespace(), obj.GetName()}
}

// controllersOf returns an object's controller, followed by the Deployment if that controller is a Deployment's ReplicaSet.
// It goes by names, because a snapshot need not have the controllers.
func controllersOf(obj snapshot.Object) []workloadKey {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return nil
	}
	keys := []workloadKey{{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), obj.GetNamespace(), ref.Name}}
	name, hasHash := strings.CutSuffix(ref.Name, "-"+obj.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey])
	if keys[0].kind == replicaSetKind && hasHash {
		keys = append(keys, workloadKey{deploymentKind, obj.GetNamespace(), name})
	}
	return keys
}

// workloadIndex has the workloads of the input.
type workloadIndex map[workloadKey]*workload

func indexOf(workloads []*workload) workloadIndex {
	index := make(workloadIndex, len(workloads))
	for _, w := range workloads {
		index[w.workloadKey] = w
	}
	return index
}

// controllerOf returns the workload that a pod or a ReplicaSet comes from, or nil.
func (index workloadIndex) controllerOf(obj snapshot.Object) *workload {
	for _, key := range controllersOf(obj) {
		if w := index[key]; w != nil && w.controller != nil && key != keyOf(obj) {
			return w
		}
	}
	return nil
}

// replacing returns the workload whose new pods take the place of a pod in the cluster, or nil.
func (index workloadIndex) replacing(pod *corev1.Pod) *workload {
	if w := index[keyOf(pod)]; w != nil {
		return w
	}
	if w := index.controllerOf(pod); w != nil && !w.paused {
		return w
	}
	return nil
}

// belongsToNode reports whether a pod is a DaemonSet's or is static. Such a pod goes away with its node.
func belongsToNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == nodeKind.Kind)
}

// keepsNodeInUse reports whether a pod that takes up room would have to move before its node could be removed.
func keepsNodeInUse(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !belongsToNode(pod)
}
