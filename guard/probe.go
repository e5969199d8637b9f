package guard

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const (
	// probePod is the name of a pod that does not exist. The operator's Role allows it to bind only this one.
	probePod = "binding-guard-probe"
	// The guard answers the probe with one of these warnings. The second is followed by the cause.
	probePassed = "the binding guard is checking bindings"
	probeFailed = "the binding guard is not checking bindings: "
)

// ProbeResult says whether the guard would refuse a conflicting binding.
type ProbeResult struct {
	Passed bool
	// Cause is why the guard says that it would not. It is empty if the guard has not answered.
	Cause string
}

// Probe sends the API server a binding as a dry run, which the guard answers with a warning. So it covers all that
// a real binding depends on: the webhook's configuration, its Service and its certificate. client is for the core API group.
func Probe(ctx context.Context, client rest.Interface, namespace string) (ProbeResult, error) {
	result := client.Post().Namespace(namespace).Resource("pods").Name(probePod).SubResource("binding").
		Param("dryRun", metav1.DryRunAll).
		Body(&corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: probePod}, Target: corev1.ObjectReference{Kind: "Node", Name: probePod}}).
		WarningHandler(rest.NoWarnings{}).
		Do(ctx)
	for _, warning := range result.Warnings() {
		if cause, failed := strings.CutPrefix(warning.Text, probeFailed); failed {
			return ProbeResult{Cause: cause}, nil
		} else if warning.Text == probePassed {
			return ProbeResult{Passed: true}, nil
		}
	}
	// The API server looks for the pod only after admission.
	if err := result.Error(); !apierrors.IsNotFound(err) {
		return ProbeResult{}, err
	}
	return ProbeResult{}, nil
}
