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

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// Client reads what an Answer is made from.
type Client struct {
	core     typedcorev1.CoreV1Interface
	profiles dynamic.ResourceInterface
}

// NewClient builds the clients without contacting the API server.
func NewClient(config *rest.Config) (*Client, error) {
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

// Explain fails only if it cannot read the pod.
func (c *Client) Explain(ctx context.Context, namespace, name string) (*Answer, error) {
	pod, err := c.core.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("no pod %q in the namespace %q; check the name, or choose another namespace with -n", name, namespace)
	} else if err != nil {
		return nil, fmt.Errorf("reading pod %q: %w", name, err)
	}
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
	return f.answer(), nil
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
