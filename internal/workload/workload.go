// Package workload says which workload a pod belongs to.
package workload

import (
	"hash/fnv"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolloutHashLabel is Argo Rollouts' counterpart of pod-template-hash.
const RolloutHashLabel = "rollouts-pod-template-hash"

// KindPod is the kind of the workload that is one pod without a controller.
const KindPod = "Pod"

// Workload is a top-level controller, such as a Deployment or a CronJob.
type Workload struct {
	Namespace, Kind, Name string
}

func (w Workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// Of returns a pod's workload. It goes by the names that controllers give their ReplicaSets and Jobs. Looking
// those objects up would need a watch of every Job, and would fail for a pod that arrives before its owner.
func Of(pod *corev1.Pod) Workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return Workload{pod.Namespace, KindPod, pod.Name}
	}
	if i := strings.LastIndexByte(owner.Name, '-'); i > 0 && i < len(owner.Name)-1 {
		switch parent, suffix := owner.Name[:i], owner.Name[i+1:]; {
		case owner.Kind == "ReplicaSet" && suffix == pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]:
			return Workload{pod.Namespace, "Deployment", parent}
		case owner.Kind == "ReplicaSet" && suffix == pod.Labels[RolloutHashLabel]:
			return Workload{pod.Namespace, "Rollout", parent}
		case owner.Kind == "Job" && isScheduledTime(suffix):
			return Workload{pod.Namespace, "CronJob", parent}
		}
	}
	return Workload{pod.Namespace, owner.Kind, owner.Name}
}

// Revision identifies the pods that a workload makes from one template: those of one ReplicaSet of a Deployment, or of one
// Job of a CronJob. It is a digest of the pod's direct controller, and a valid label value. It is "" without a controller.
func Revision(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(owner.Kind + "/" + owner.Name + "/" + string(owner.UID))) // A hash's Write never fails.
	return strconv.FormatUint(digest.Sum64(), 36)
}

// isScheduledTime recognises the suffix of a CronJob's Job, which is a time in minutes since 1970.
func isScheduledTime(suffix string) bool {
	return len(suffix) == 8 && strings.Trim(suffix, "0123456789") == ""
}

// BelongsToNode reports whether a pod is a DaemonSet's or is static. Such a pod goes away with its node.
func BelongsToNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}

// KeepsNodeInUse reports whether a pod would have to move before its node could be removed.
func KeepsNodeInUse(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !BelongsToNode(pod)
}
