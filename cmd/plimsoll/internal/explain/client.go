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

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

var profiles = v1alpha1.GroupVersion.WithResource("schedulerprofiles")

// FromCluster reports a profile's status, which is what runs, rather than what its spec would run.
// It calls emulate to make the process behave as the Kubernetes version in that status, and then sets the status's feature gates.
func FromCluster(ctx context.Context, client dynamic.Interface, name string, emulate func(kubeVersion string) error, diagnostics *printer.Printer) (*Explanation, error) {
	p, err := get(ctx, client, name)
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
	return withChanges(&Explanation{
		Name: p.Name, KubeVersion: status.KubeVersion, FeatureGates: status.FeatureGates, Revision: status.Revision, EffectivePlugins: status.EffectivePlugins,
		Defaults: status.Defaults, Warnings: status.Warnings, Nodes: status.Nodes, Conditions: status.Conditions, Spec: status.LastValidSpec,
	})
}

func get(ctx context.Context, client dynamic.Interface, name string) (*v1alpha1.SchedulerProfile, error) {
	object, err := client.Resource(profiles).Get(ctx, name, metav1.GetOptions{})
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
func ProfileNames(ctx context.Context, client dynamic.Interface) (names []string) {
	if list, err := client.Resource(profiles).List(ctx, metav1.ListOptions{}); err == nil {
		for _, p := range list.Items {
			names = append(names, printer.Printable(p.GetName()))
		}
	}
	return names
}
