package kubelet

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/test/cluster/process"
)

// TerminationAnnotation holds how long a pod without a process takes to exit when it is
// deleted, such as "4s". The pod's grace period is the limit. Without it, a pod exits at once.
const TerminationAnnotation = "plimsoll.dev/local-termination-time"

// StartupAnnotation holds how long after its creation a pod without a process turns Running and Ready,
// such as "4s". Without it, a pod starts as soon as it is bound.
const StartupAnnotation = "plimsoll.dev/local-startup-time"

// LogFile returns the file with the output of every run of a pod. It outlasts the pod.
func (k *Kubelet) LogFile(namespace, pod string) string {
	return filepath.Join(k.LogDir, filepath.Base(namespace+"_"+pod+".log"))
}

// Process returns the process that a pod is running now.
func (k *Kubelet) Process(namespace, pod string) (*process.Process, error) {
	if c := k.containerOf(cache.NewObjectName(namespace, pod)); c != nil {
		if p := c.process.Load(); p != nil && !p.Ended() {
			return p, nil
		}
	}
	return nil, fmt.Errorf("pod %s/%s has no running process", namespace, pod)
}

func (k *Kubelet) containerOf(pod cache.ObjectName) *container {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.containers[pod]
}

func (k *Kubelet) syncPod(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.podLister.Pods(name.Namespace).Get(name.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	c := k.containerOf(name)
	if c != nil && (pod == nil || pod.UID != c.pod.UID) {
		const graceAfterForcedDeletion = 2 * time.Second
		c.terminate(graceAfterForcedDeletion)
		k.mu.Lock()
		delete(k.containers, name)
		k.mu.Unlock()
		c = nil
	}
	switch {
	case pod == nil:
		return nil
	case pod.DeletionTimestamp != nil:
		return k.finishPod(ctx, pod, c)
	case podutil.IsPodTerminal(pod):
		return nil
	}
	if admitted, err := k.admit(ctx, pod); !admitted {
		return err
	}
	switch {
	case k.Program(&pod.Spec.Containers[0]) == "":
		return k.pretendToRun(ctx, pod)
	case c == nil:
		if c, err = k.startContainer(ctx, pod); err != nil {
			return err
		}
	}
	return k.report(ctx, pod, c.pod.Status.PodIP, c.currentStatus())
}

// finishPod removes a deleted pod once its process, if it has one, has ended.
func (k *Kubelet) finishPod(ctx context.Context, pod *corev1.Pod, c *container) error {
	grace := time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
	if c != nil && !c.finished.Load() {
		c.terminate(grace)
		return nil
	}
	if grace == 0 {
		return nil // Only a finalizer holds it.
	}
	if left := k.timeToExit(pod, grace); c == nil && left > 0 {
		k.podQueue.AddAfter(cache.MetaObjectToName(pod), left)
		return nil
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	if err := k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// timeToExit returns how much longer a terminating pod without a process takes.
func (k *Kubelet) timeToExit(pod *corev1.Pod, grace time.Duration) time.Duration {
	takes := k.durationIn(pod, TerminationAnnotation, "InvalidTermination")
	if takes == 0 || pod.Status.Phase != corev1.PodRunning {
		return 0
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, known := k.exits[pod.UID]; !known {
		k.exits[pod.UID] = time.Now().Add(min(takes, grace))
	}
	return time.Until(k.exits[pod.UID])
}

// durationIn returns 0 if the annotation is absent. If it is invalid, the pod also gets an event with the given reason.
func (k *Kubelet) durationIn(pod *corev1.Pod, annotation, reason string) time.Duration {
	text, found := pod.Annotations[annotation]
	duration, err := time.ParseDuration(text)
	if found && err != nil {
		k.events.Eventf(pod, corev1.EventTypeWarning, reason, "annotation %s is %q; set a duration such as 4s", annotation, text)
	}
	return duration
}

// updateLoad has the pod's node add up its usage again.
func (k *Kubelet) updateLoad(pod *corev1.Pod) {
	k.nodeQueue.Add(cache.ObjectName{Name: pod.Spec.NodeName})
}

func (k *Kubelet) forgetPod(pod *corev1.Pod) {
	k.updateLoad(pod)
	k.admission.forget(pod)
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.exits, pod.UID)
}

// pretendToRun writes a pod's status once, so that tests can change it afterwards.
func (k *Kubelet) pretendToRun(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	if left := time.Until(pod.CreationTimestamp.Add(k.durationIn(pod, StartupAnnotation, "InvalidStartup"))); left > 0 {
		k.podQueue.AddAfter(cache.MetaObjectToName(pod), left)
		return nil
	}
	var statuses []corev1.ContainerStatus
	for _, spec := range pod.Spec.Containers {
		statuses = append(statuses, corev1.ContainerStatus{
			Name: spec.Name, Image: spec.Image, Ready: true, Started: new(true), State: running(),
		})
	}
	return k.report(ctx, pod, "", statuses...)
}

// report writes the pod status that follows from its containers', if it is news.
func (k *Kubelet) report(ctx context.Context, pod *corev1.Pod, ip string, containers ...corev1.ContainerStatus) error {
	updated := pod.DeepCopy()
	status := &updated.Status
	status.ContainerStatuses = containers
	if ip != "" {
		status.PodIP, status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	}
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	first := containers[0] // A pod that really runs has one, and those of other pods are alike.
	if first.State.Waiting == nil || first.LastTerminationState.Terminated != nil {
		status.Phase = corev1.PodRunning
	}
	podutil.UpdatePodCondition(status, &corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue})
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
		if !first.Ready {
			condition.Status, condition.Reason = corev1.ConditionFalse, "ContainersNotReady"
			condition.Message = fmt.Sprintf("containers with unready status: [%s]", first.Name)
		}
		podutil.UpdatePodCondition(status, &condition)
	}
	if equality.Semantic.DeepEqual(status, &pod.Status) {
		return nil
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

// now has the precision that the API server stores, so that statuses compare as equal.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func running() corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}
