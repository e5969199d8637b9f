package recorder

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/internal/placement"
)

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
