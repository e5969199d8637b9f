package targetloadpacking

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// These kinds of historyKey name no controller.
const (
	barePodKind        = ""
	statefulSetPodKind = "StatefulSetPod"
	// similarPodsKind is for pods with the same kind of controller, container names and requests.
	similarPodsKind = "SimilarPods"
)

// historyKey names a set of pods that share a history. Most such sets are a workload.
type historyKey workload.Workload

func (w historyKey) String() string {
	switch w.Kind {
	case statefulSetPodKind:
		return "pod " + w.Name
	case similarPodsKind:
		return "pods with the same containers and requests"
	default:
		return w.Kind + " " + w.Name
	}
}

// recurs reports whether later pods are known to have this key too. A Job or a custom resource may be made anew for each run.
func (w historyKey) recurs() bool {
	switch w.Kind {
	case "Deployment", "Rollout", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "CronJob", statefulSetPodKind, similarPodsKind:
		return true
	default:
		return false
	}
}

// historyKeys name the histories that a pod adds to. wide includes narrow's pods, and is
// used for predictions until narrow is established. wide is zero if the pod has only one history.
type historyKeys struct {
	narrow, wide historyKey
}

func (of historyKeys) all(yield func(historyKey) bool) {
	if yield(of.narrow) && of.wide != (historyKey{}) {
		yield(of.wide)
	}
}

func keysOf(pod *corev1.Pod) historyKeys {
	switch w, identity := keyOf(pod), pod.Labels[appsv1.StatefulSetPodNameLabel]; {
	case w.Kind == "StatefulSet" && identity != "":
		// Its pods keep their names, and often their roles: a primary, or a large shard.
		return historyKeys{historyKey{pod.Namespace, statefulSetPodKind, identity}, w}
	case w.recurs():
		return historyKeys{narrow: w}
	default:
		parts := []string{w.Kind}
		for i := range pod.Spec.Containers {
			parts = append(parts, pod.Spec.Containers[i].Name)
		}
		requests := podRequests(pod)
		parts = append(parts, fmt.Sprintf("%.0fm/%.0f", requests[load.CPU], requests[load.Memory]))
		return historyKeys{w, historyKey{pod.Namespace, similarPodsKind, strings.Join(parts, "/")}}
	}
}

func keyOf(pod *corev1.Pod) historyKey {
	w := workload.Of(pod)
	// The pods that a pod controls, such as Spark's executors, have that kind too.
	if w.Kind == workload.KindPod && w.Name == pod.Name {
		// Keyed by UID, so a pending pod without a controller has no history of its own, and can share cached results with others.
		return historyKey{Kind: barePodKind, Name: string(pod.UID)}
	}
	return historyKey(w)
}
