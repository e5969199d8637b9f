package webhook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	// countTimeout leaves time to answer within the webhook's 5 s timeout.
	countTimeout = 3 * time.Second
	// maxCounted bounds the operator's memory. A profile may have placed every pod of a large cluster.
	maxCounted = 500
)

// +kubebuilder:rbac:groups="",resources=pods;namespaces,verbs=list

// dependents are one kind of object that names a profile.
type dependents struct {
	what     string
	listKind string
	selector client.ListOption
	// consequence is the rest of the warning, after "3 pending pod(s)".
	consequence string
}

func dependentsOf(name string) []dependents {
	pods := func(terms ...fields.Selector) client.ListOption {
		return client.MatchingFieldsSelector{Selector: fields.AndSelectors(append(terms,
			fields.OneTermEqualSelector("spec.schedulerName", name),
			fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
			fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))...)}
	}
	return []dependents{{
		what: "pending pod(s)", listKind: "PodList", selector: pods(fields.OneTermEqualSelector("spec.nodeName", "")),
		consequence: fmt.Sprintf("use scheduler %q and stay Pending until a profile of that name exists again; "+
			"find them with kubectl get pods -A --field-selector spec.schedulerName=%[1]s,spec.nodeName=", name),
	}, {
		what: "running pod(s)", listKind: "PodList", selector: pods(fields.OneTermNotEqualSelector("spec.nodeName", "")),
		consequence: fmt.Sprintf("use scheduler %q; they keep running, but any replacement that uses it will stay Pending; "+
			"find them with kubectl get pods -A --field-selector spec.schedulerName=%[1]s", name),
	}, {
		what: "namespace(s)", listKind: "NamespaceList", selector: client.MatchingLabels{v1alpha1.ProfileLabel: name},
		consequence: fmt.Sprintf("are labelled to route new pods to %q, and routed pods will stay Pending; "+
			"find them with kubectl get namespaces -l %s=%[1]s", name, v1alpha1.ProfileLabel),
	}}
}

// deletionWarnings says what still uses a profile that is being deleted. It gives only counts,
// because whoever deletes a profile may have no permission to see pods or namespaces.
func deletionWarnings(ctx context.Context, live client.Reader, name string) []string {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	all := dependentsOf(name)
	warnings := make([]string, len(all))
	var group sync.WaitGroup
	for i, d := range all {
		group.Go(func() { warnings[i] = d.warning(ctx, live, name) })
	}
	group.Wait()
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

func (d dependents) warning(ctx context.Context, live client.Reader, name string) string {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(d.listKind))
	// With a selector, a continue token does not show that more objects match. One more object does.
	if err := live.List(ctx, &list, d.selector, client.Limit(maxCounted+1)); err != nil {
		return fmt.Sprintf("cannot tell whether %s use %q: %v", d.what, name, err)
	}
	count := strconv.Itoa(len(list.Items))
	switch {
	case len(list.Items) == 0:
		return ""
	case len(list.Items) > maxCounted:
		count = fmt.Sprint("more than ", maxCounted)
	}
	return count + " " + d.what + " " + d.consequence
}
