package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/workload"
)

// Client reads what an Answer is made from.
type Client struct {
	core     typedcorev1.CoreV1Interface
	profiles dynamic.ResourceInterface
}

// NewClient builds the clients without contacting the API server.
func NewClient(config *rest.Config) (*Client, error) {
	// Requests go one after another, which is limit enough. The default of five a second would take a minute for 150,000 pods.
	config = rest.CopyConfig(config)
	config.QPS = -1
	core, err := typedcorev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{core, client.Resource(v1alpha1.GroupVersion.WithResource("schedulerprofiles"))}, nil
}

// ExplainPod fails only if it cannot read the pod.
func (c *Client) ExplainPod(ctx context.Context, namespace, name string) (*Answer, error) {
	pod, err := c.core.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("no pod %q in the namespace %q; check the name, or choose another namespace with -n", name, namespace)
	} else if err != nil {
		return nil, fmt.Errorf("reading pod %q: %w", name, err)
	}
	return c.explain(ctx, pod), nil
}

// ExplainWorkload explains the newest of a controller's pods that wait for a node, or else its newest pod.
func (c *Client) ExplainWorkload(ctx context.Context, w workload.Workload) (*Answer, error) {
	var pods, waiting []*corev1.Pod
	err := c.eachPod(ctx, w.Namespace, "", func(pod *corev1.Pod) {
		if owner := metav1.GetControllerOfNoCopy(pod); workload.Of(pod) != w && (owner == nil || owner.Kind != w.Kind || owner.Name != w.Name) {
			return
		}
		if pods = append(pods, pod); pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !podutil.IsPodTerminal(pod) {
			waiting = append(waiting, pod)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", w, err)
	} else if len(pods) == 0 {
		return nil, fmt.Errorf("no pod belongs to a %s %q in the namespace %q; check the name, or choose another namespace with -n", w.Kind, w.Name, w.Namespace)
	}
	note := fmt.Sprintf("this is the newest pod of %s, which has %s", w, printer.Count(len(pods), "pod"))
	if len(waiting) > 0 {
		pods, note = waiting, fmt.Sprintf("this is the newest Pending pod of %s, which has %d of %d without a node", w, len(waiting), len(pods))
	}
	answer := c.explain(ctx, slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
	answer.notef("%s", note)
	return answer, nil
}

func (c *Client) eachPod(ctx context.Context, namespace, fieldSelector string, visit func(*corev1.Pod)) error {
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		return c.core.Pods(namespace).List(ctx, opts)
	})
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{FieldSelector: fieldSelector}, func(pod runtime.Object) error {
		visit(pod.(*corev1.Pod))
		return nil
	})
}

func (c *Client) explain(ctx context.Context, pod *corev1.Pod) *Answer {
	f := &facts{pod: pod}
	if !f.usesDefaultScheduler() {
		f.profile, f.profileErr = c.profile(ctx, pod.Spec.SchedulerName)
	}
	if pod.Spec.NodeName == "" {
		if f.namesNoProfile() {
			f.profileNames = c.profileNames(ctx)
		}
		f.events, f.eventsErr = c.events(ctx, pod)
	}
	answer := f.answer()
	if answer.State == Unschedulable {
		answer.Requests = requestsOf(pod)
		var err error
		if answer.NearestFit, err = c.nearestFit(ctx, pod); err != nil {
			answer.notef("cannot show the nearest fit: %v", err)
		}
	}
	return answer
}

// profile returns nil and no error if there is no such profile, or no such API.
func (c *Client) profile(ctx context.Context, name string) (*v1alpha1.SchedulerProfile, error) {
	// The API server takes any text as a scheduler name, even text that cannot be part of a URL.
	if len(rest.IsValidPathSegmentName(name)) > 0 {
		return nil, nil
	}
	object, err := c.profiles.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var p v1alpha1.SchedulerProfile
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &p); err != nil {
		return nil, err
	}
	return &p, nil
}

// profileNames returns none if they cannot be listed. They serve only to suggest a name.
func (c *Client) profileNames(ctx context.Context) (names []string) {
	if list, err := c.profiles.List(ctx, metav1.ListOptions{}); err == nil {
		for _, p := range list.Items {
			names = append(names, p.GetName())
		}
	}
	return names
}

func (c *Client) events(ctx context.Context, pod *corev1.Pod) ([]Event, error) {
	ofPod := fields.OneTermEqualSelector("involvedObject.uid", string(pod.UID))
	list, err := c.core.Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: ofPod.String()})
	if err != nil {
		return nil, err
	}
	var events []Event
	for _, e := range list.Items {
		// The two event APIs fill in different fields.
		last := cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
		if e.Series != nil {
			last = e.Series.LastObservedTime.Time
		}
		events = append(events, Event{metav1.NewTime(last), cmp.Or(e.ReportingController, e.Source.Component), e.Reason, e.Message})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time.Time) })
	return events, nil
}

// PodNames returns the names of a namespace's pods for shell completion, or none if they cannot be listed.
func (c *Client) PodNames(ctx context.Context, namespace string) (names []string) {
	if list, err := c.core.Pods(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
	}
	return names
}
