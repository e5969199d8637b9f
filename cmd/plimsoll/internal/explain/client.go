package explain

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

// Client reads the profiles in a cluster.
type Client struct {
	profiles dynamic.ResourceInterface
}

// NewClient does not contact the API server.
func NewClient(config *rest.Config) (*Client, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{profiles: client.Resource(v1alpha1.GroupVersion.WithResource("schedulerprofiles"))}, nil
}

// Explain reports a profile's status, which is what runs, rather than what its spec would run.
// It calls emulate to make the process behave as the Kubernetes version in that status, and then sets the status's feature gates.
func (c *Client) Explain(ctx context.Context, name string, emulate func(kubeVersion string) error, diagnostics *printer.Printer) (*Explanation, error) {
	p, err := c.get(ctx, name)
	if err != nil {
		return nil, err
	}
	status := &p.Status
	if status.Revision == "" {
		why := "the operator has not reported on it; check that the operator runs"
		if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
			why = ready.Message
		}
		return nil, fmt.Errorf("no scheduler has run for profile %q yet: %s", name, why)
	}
	if err := emulate(status.KubeVersion); err != nil {
		return nil, fmt.Errorf("this program does not know the defaults that profile %q starts from: %w, or the operator's version of this program", name, err)
	}
	if err := featuregates.Set(status.FeatureGates); err != nil {
		return nil, fmt.Errorf("cannot set the feature gates of profile %q: %w; use the operator's version of this program", name, err)
	}
	if status.ObservedGeneration != p.Generation {
		diagnostics.Findings(printer.Finding{Severity: printer.SeverityNote, Message: "the operator has not seen the latest edit yet; this is the status before it"})
	}
	return FromStatus(p)
}

func (c *Client) get(ctx context.Context, name string) (*v1alpha1.SchedulerProfile, error) {
	object, err := c.profiles.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return nil, errors.New("this cluster has no SchedulerProfiles; install Plimsoll in it, or choose another with --context")
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf(`no profile %q in this cluster; "kubectl get schedulerprofiles" lists those that it has`, name)
	case err != nil:
		return nil, fmt.Errorf("reading profile %q: %w", name, err)
	}
	var p v1alpha1.SchedulerProfile
	return &p, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &p)
}

// ProfileNames returns the profiles' names for shell completion, or none if they cannot be listed.
func (c *Client) ProfileNames(ctx context.Context) []string {
	var names []string
	if list, err := c.profiles.List(ctx, metav1.ListOptions{}); err == nil {
		for _, p := range list.Items {
			names = append(names, printer.Printable(p.GetName()))
		}
	}
	return names
}
