package recorder

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/placement"
)

// removeOldRecord removes a record that the pod came with, unless the Binding is sure to replace it.
func (r *recorder) removeOldRecord(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *corev1.Pod) {
	if !metav1.HasAnnotation(pod.ObjectMeta, placement.Annotation) {
		return
	}
	// An extender is not sent a Binding's annotations.
	bindsPod := func(e fwk.Extender) bool { return e.IsBinder() && e.IsInterested(pod) }
	if recordFor(state, pod) != nil && !r.hasCustomBinder[f.ProfileName()] && !slices.ContainsFunc(f.Extenders(), bindsPod) {
		return
	}
	// The status subresource is the one that schedulers may patch, and it takes annotations.
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q, "annotations": {%q: null}}}`, pod.UID, placement.Annotation)
	if _, err := r.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		// An annotation must not keep a pod from running.
		klog.FromContext(ctx).Error(err, "Cannot remove the placement record that the pod came with", "pod", klog.KObj(pod))
	}
}

// recordFor returns nil if the profile keeps no records, or if the pod's annotations leave no space for one.
// The API server would store annotations past its limit, and then refuse every update of the pod, the kubelet's too.
func recordFor(state fwk.CycleState, pod *corev1.Pod) *placement.Record {
	data, _ := state.Read(recordKey)
	recorded, ok := data.(*recordState)
	size := len(placement.Annotation) + placement.MaxSize
	for key, value := range pod.Annotations {
		if key != placement.Annotation {
			size += len(key) + len(value)
		}
	}
	if !ok || size > validation.TotalAnnotationSizeLimitB {
		return nil
	}
	return &recorded.Record
}

// Client is a scheduler's API client. It adds a pod's record to the pod's Binding, and changes no other request.
type Client struct {
	kubernetes.Interface
	revision string
	// records has a *placement.Record for the UID of each pod that is being bound.
	// A context could not carry it: with SchedulerAsyncAPICalls, another goroutine sends the Binding.
	records sync.Map
}

// NewClient returns a Client that adds nothing until its Hooks are installed. revision goes into each record.
func NewClient(client kubernetes.Interface, revision string) *Client {
	return &Client{Interface: client, revision: revision}
}

// attach hands a pod's record to the Client while the pod is being bound.
func (c *Client) attach(state fwk.CycleState, pod *corev1.Pod) (detach func()) {
	if record := recordFor(state, pod); record != nil {
		c.records.Store(pod.UID, record)
	}
	return func() { c.records.Delete(pod.UID) }
}

// CoreV1 implements kubernetes.Interface.
func (c *Client) CoreV1() typedcorev1.CoreV1Interface {
	return coreClient{c.Interface.CoreV1(), &c.records}
}

type coreClient struct {
	typedcorev1.CoreV1Interface
	records *sync.Map
}

func (c coreClient) Pods(namespace string) typedcorev1.PodInterface {
	return podClient{c.CoreV1Interface.Pods(namespace), c.records}
}

type podClient struct {
	typedcorev1.PodInterface
	records *sync.Map
}

func (c podClient) Bind(ctx context.Context, binding *corev1.Binding, options metav1.CreateOptions) error {
	stored, _ := c.records.Load(binding.UID)
	if record, ok := stored.(*placement.Record); ok && record.Node == binding.Target.Name {
		if encoded, err := record.Encode(); err != nil {
			klog.FromContext(ctx).Error(err, "Binding the pod without a placement record", "pod", klog.KObj(binding))
		} else {
			binding = binding.DeepCopy()
			metav1.SetMetaDataAnnotation(&binding.ObjectMeta, placement.Annotation, encoded)
		}
	}
	return c.PodInterface.Bind(ctx, binding, options)
}
