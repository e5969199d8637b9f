package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

const (
	// gracePeriod is how long a transient fault may last before it is reported. That leaves time for an autoscaler to answer, or for a second pull.
	gracePeriod = 20 * time.Second
	// stableRun is how long a container must have run for the kubelet to forget its earlier crashes.
	stableRun = 10 * time.Minute
)

// rolloutFailure returns the cause that keeps a rollout from finishing, or "" while it still may.
// A pod that is merely slow to become ready is no cause before the deadline.
func rolloutFailure(seen *Observation) string {
	for _, pod := range seen.podsToDiagnose() {
		events := seen.podEvents[pod.UID]
		if cause := cmp.Or(unschedulable(pod, events, seen.now), missingSecret(pod, events), containerFailure(pod, seen.now)); cause != "" {
			return "pod " + pod.Name + " " + cause
		}
	}
	return cmp.Or(permissionFailure(seen), podsRefused(seen), deadlinePassed(seen))
}

func unschedulable(pod *corev1.Pod, events []corev1.Event, now time.Time) string {
	scheduled := podCondition(pod, corev1.PodScheduled)
	nodeIsComing := pod.Status.NominatedNodeName != "" || slices.ContainsFunc(events, func(e corev1.Event) bool {
		return e.Reason == "TriggeredScaleUp" || e.Reason == "Nominated" // Cluster Autoscaler's and Karpenter's.
	})
	if scheduled.Reason != corev1.PodReasonUnschedulable || nodeIsComing || now.Sub(pod.CreationTimestamp.Time) < gracePeriod {
		return ""
	}
	return fmt.Sprintf("fits no node (%s); change spec.deployment or add a node", scheduled.Message)
}

// missingSecret goes by the kubelet's events, as the operator has no permission to read the schedulers' Secrets.
func missingSecret(pod *corev1.Pod, events []corev1.Event) string {
	for _, e := range events {
		missing := strings.Contains(e.Message, "not found") || strings.Contains(e.Message, "non-existent secret key")
		if e.Reason == "FailedMount" && missing && strings.Contains(e.Message, `"`+objects.SecretVolumePrefix) {
			return fmt.Sprintf("cannot start (%s); create that Secret and key in namespace %s, or name another", e.Message, pod.Namespace)
		}
	}
	return ""
}

func containerFailure(pod *corev1.Pod, now time.Time) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if exit := repeatedExit(&container); exit != nil {
			return fmt.Sprintf("keeps crashing (%s); see kubectl logs --previous -n %s %s", describeExit(exit), pod.Namespace, pod.Name)
		}
		waiting := container.State.Waiting
		if waiting == nil {
			continue
		}
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff":
			if now.Sub(ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time) >= gracePeriod {
				return fmt.Sprintf("cannot pull image %s (%s); check the operator's pull secrets and its RELATED_IMAGE_SCHEDULER", container.Image, waiting.Message)
			}
		case "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError":
			return fmt.Sprintf("cannot start (%s: %s)", waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// repeatedExit returns the latest exit of a container in a crash loop, also while it is up for another try.
func repeatedExit(container *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	if container.Ready || container.RestartCount < 2 || exit == nil {
		return nil
	}
	// A container that could not be started at all is said to have started in 1970.
	if exit.StartedAt.Unix() > 0 && exit.FinishedAt.Sub(exit.StartedAt.Time) >= stableRun {
		return nil
	}
	return exit
}

func describeExit(exit *corev1.ContainerStateTerminated) string {
	if exit.Reason == "OOMKilled" {
		return "out of memory; raise spec.deployment.resources.limits.memory"
	}
	text := fmt.Sprintf("exit code %d", exit.ExitCode)
	if output := strings.TrimSpace(exit.Message); output != "" {
		text += ": " + output[strings.LastIndexByte(output, '\n')+1:]
	}
	return text
}

// podsRefused waits a little after an edit, as the Deployment goes on showing an older ReplicaSet's failure until that is scaled down.
func podsRefused(seen *Observation) string {
	failure := DeploymentCondition(seen.Deployment, appsv1.DeploymentReplicaFailure)
	if failure.Status != corev1.ConditionTrue || seen.now.Sub(apply.LastApplied(seen.Deployment)) < RecheckInterval {
		return ""
	}
	return "the API server refuses the scheduler's pods: " + failure.Message
}

// deadlinePassed also looks at the pods, as a Deployment keeps no deadline once its rollout has finished.
func deadlinePassed(seen *Observation) string {
	for _, pod := range seen.podsToDiagnose() {
		ready := podCondition(pod, corev1.PodReady)
		since := cmp.Or(ready.LastTransitionTime, pod.CreationTimestamp)
		if ready.Status != corev1.ConditionTrue && seen.now.Sub(since.Time) >= objects.ProgressDeadlineSeconds*time.Second {
			return fmt.Sprintf("pod %s has not been ready for %d seconds; see its log, and kubectl describe pod -n %s %[1]s",
				pod.Name, objects.ProgressDeadlineSeconds, pod.Namespace)
		}
	}
	if d := seen.Deployment; DeploymentCondition(d, appsv1.DeploymentProgressing).Reason == "ProgressDeadlineExceeded" {
		return fmt.Sprintf("no new replica became ready in %d seconds; see kubectl logs -n %s deployment/%s --all-pods",
			objects.ProgressDeadlineSeconds, d.Namespace, d.Name)
	}
	return ""
}

// permissionFailure is the message for a missing permission, or "" if none is.
func permissionFailure(seen *Observation) string {
	if seen.Denied == "" {
		return ""
	}
	return fmt.Sprintf("service account %s may not %s; restore the roles and bindings named %[1]s", objects.SchedulerAccount, seen.Denied)
}
