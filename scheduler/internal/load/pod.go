package load

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// IsUnmeasured reports whether a pod on a node has usage that the node's sample does not show in full.
// That includes a pod that is only assumed, or is pulling its images: all of its usage is still to come.
// The answer depends on the pod alone, so a scheduler that has just started gets the same one.
func IsUnmeasured(pod *corev1.Pod, sample Sample) bool {
	started, running := RunningSince(pod)
	return !podutil.IsPodTerminal(pod) && (!running || started.After(sample.Since))
}

// IsDueASample reports whether a pod has run for so long that a source of pod metrics should have a sample of it.
func IsDueASample(pod *corev1.Pod, now time.Time) bool {
	started, running := RunningSince(pod)
	return running && now.Sub(started) > maxTimeToFirstSample
}

// RunningSince returns when the last of a running pod's containers first started.
func RunningSince(pod *corev1.Pod) (started time.Time, running bool) {
	if pod.Status.StartTime != nil {
		started = pod.Status.StartTime.Time
	}
	for i := range pod.Status.ContainerStatuses {
		// A restarted container was in the measurement before.
		status := &pod.Status.ContainerStatuses[i]
		if state := status.State.Running; state != nil && status.RestartCount == 0 && state.StartedAt.After(started) {
			started = state.StartedAt.Time
		}
	}
	return started, pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodUnknown
}
