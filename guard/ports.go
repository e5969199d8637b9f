package guard

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	hostPortCondition corev1.PodConditionType = "plimsoll.dev/HostPortInUse"
	// portRepairDelay lets the scheduler handle the refusal first. It is far shorter than the scheduler's backoff.
	portRepairDelay = 100 * time.Millisecond
)

// portRepairer restores a host port in the schedulers' caches.
//
// kube-scheduler's cache does not count a port's users. When it forgets a pod that was refused for a port, it
// marks the port as free, and so chooses the same node again. Any update of the pod that has the port corrects that.
type portRepairer struct {
	client kubernetes.Interface
	queue  workqueue.TypedDelayingInterface[podReference]
}

type podReference struct {
	types.NamespacedName
	uid types.UID
}

func newPortRepairer(client kubernetes.Interface) *portRepairer {
	return &portRepairer{client: client, queue: workqueue.NewTypedDelayingQueue[podReference]()}
}

// repair soon updates the pods that have a port for which another pod was refused.
func (r *portRepairer) repair(users []*cachedPod) {
	for _, pod := range users {
		r.queue.AddAfter(podReference{types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, pod.UID}, portRepairDelay)
	}
}

// run does not retry an update, because the next refusal asks for it again.
func (r *portRepairer) run(ctx context.Context) {
	context.AfterFunc(ctx, r.queue.ShutDown)
	for pod, closed := r.queue.Get(); !closed; pod, closed = r.queue.Get() {
		condition := corev1apply.PodCondition().WithType(hostPortCondition).WithStatus(corev1.ConditionTrue).
			WithMessage("the binding guard last refused another pod this pod's host port at " + time.Now().UTC().Format(time.RFC3339Nano))
		patch := corev1apply.Pod(pod.Name, pod.Namespace).WithUID(pod.uid).WithStatus(corev1apply.PodStatus().WithConditions(condition))
		if err := patchStatus(ctx, r.client, patch); err != nil {
			log.FromContext(ctx).Error(err, "Cannot remind the schedulers of a host port", "pod", pod.NamespacedName)
		}
		r.queue.Done(pod)
	}
}

// patchStatus merges fields into a pod, if that still exists.
func patchStatus(ctx context.Context, client kubernetes.Interface, fields *corev1apply.PodApplyConfiguration) error {
	patch, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	_, err = client.CoreV1().Pods(*fields.Namespace).Patch(ctx, *fields.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
