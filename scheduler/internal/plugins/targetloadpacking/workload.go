package targetloadpacking

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// rolloutHashLabel is Argo Rollouts' counterpart of pod-template-hash.
const rolloutHashLabel = "rollouts-pod-template-hash"

// These kinds of workloads are not controllers.
const (
	barePodKind        = ""
	statefulSetPodKind = "StatefulSetPod"
	// similarPodsKind is for pods with the same kind of controller, container names and requests.
	similarPodsKind = "SimilarPods"
)

// workload is a set of pods that share a history. Most are a pod's top-level controller.
type workload struct {
	namespace, kind, name string
}

func (w workload) String() string {
	switch w.kind {
	case statefulSetPodKind:
		return "pod " + w.name
	case similarPodsKind:
		return "pods with the same containers and requests"
	default:
		return w.kind + " " + w.name
	}
}

// recurs reports whether later pods are known to have this workload too. A Job or a custom resource may be made anew for each run.
func (w workload) recurs() bool {
	switch w.kind {
	case "Deployment", "Rollout", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "CronJob", statefulSetPodKind, similarPodsKind:
		return true
	default:
		return false
	}
}

// workloads are the workloads whose histories a pod adds to. wide includes narrow's pods, and is
// used for predictions until narrow is established. wide is zero if the pod has only one workload.
type workloads struct {
	narrow, wide workload
}

func (of workloads) all(yield func(workload) bool) {
	if yield(of.narrow) && of.wide != (workload{}) {
		yield(of.wide)
	}
}

func workloadsOf(pod *corev1.Pod) workloads {
	switch w, identity := workloadOf(pod), pod.Labels[appsv1.StatefulSetPodNameLabel]; {
	case w.kind == "StatefulSet" && identity != "":
		// Its pods keep their names, and often their roles: a primary, or a large shard.
		return workloads{workload{pod.Namespace, statefulSetPodKind, identity}, w}
	case w.recurs():
		return workloads{narrow: w}
	default:
		parts := []string{w.kind}
		for i := range pod.Spec.Containers {
			parts = append(parts, pod.Spec.Containers[i].Name)
		}
		requests := podRequests(pod)
		parts = append(parts, fmt.Sprintf("%.0fm/%.0f", requests[load.CPU], requests[load.Memory]))
		return workloads{w, workload{pod.Namespace, similarPodsKind, strings.Join(parts, "/")}}
	}
}

// workloadOf goes by the names that controllers give their ReplicaSets and Jobs. Looking those
// objects up would need a watch of every Job, and would fail for a pod that arrives before its owner.
func workloadOf(pod *corev1.Pod) workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		// Keyed by UID, so a pending pod without a controller has no history of its own, and can share cached results with others.
		return workload{kind: barePodKind, name: string(pod.UID)}
	}
	if i := strings.LastIndexByte(owner.Name, '-'); i > 0 && i < len(owner.Name)-1 {
		switch parent, suffix := owner.Name[:i], owner.Name[i+1:]; {
		case owner.Kind == "ReplicaSet" && suffix == pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]:
			return workload{pod.Namespace, "Deployment", parent}
		case owner.Kind == "ReplicaSet" && suffix == pod.Labels[rolloutHashLabel]:
			return workload{pod.Namespace, "Rollout", parent}
		case owner.Kind == "Job" && isScheduledTime(suffix):
			return workload{pod.Namespace, "CronJob", parent}
		}
	}
	return workload{pod.Namespace, owner.Kind, owner.Name}
}

// isScheduledTime recognises the suffix of a CronJob's Job, which is a time in minutes since 1970.
func isScheduledTime(suffix string) bool {
	return len(suffix) == 8 && strings.Trim(suffix, "0123456789") == ""
}
