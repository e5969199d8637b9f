package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// uniformLists has the same number of objects for every selector.
type uniformLists struct {
	client.Reader
	objects int64
	err     error
}

func (u uniformLists) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	limit := new(client.ListOptions).ApplyOptions(options).Limit
	list.(*metav1.PartialObjectMetadataList).Items = make([]metav1.PartialObjectMetadata, min(u.objects, limit))
	return u.err
}

func TestDeletionIsNeverRefused(t *testing.T) {
	const stored = `{"apiVersion": "plimsoll.dev/v1alpha1", "kind": "SchedulerProfile", "metadata": {"name": "old"}}`
	for name, tc := range map[string]struct {
		object string
		live   uniformLists
		want   []string
	}{
		"unused":       {stored, uniformLists{}, nil},
		"at the limit": {stored, uniformLists{objects: 500}, []string{"500 pending", "500 running", "500 namespace"}},
		"widely used":  {stored, uniformLists{objects: 150_000}, []string{"more than 500 pending", "more than 500 running", "more than 500 namespace"}},
		"being uninstalled": {stored, uniformLists{err: errors.New("forbidden")}, []string{
			`cannot tell whether pending pod(s) use "old": forbidden`, "cannot tell whether running", "cannot tell whether namespace",
		}},
		"unreadable": {"", uniformLists{}, []string{"cannot tell what still uses this profile"}},
	} {
		response := (&Validator{Live: tc.live}).Handle(t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
			Operation: admissionv1.Delete, OldObject: runtime.RawExtension{Raw: []byte(tc.object)},
		}})
		if !response.Allowed || !slices.EqualFunc(response.Warnings, tc.want, strings.HasPrefix) {
			t.Errorf("%s: allowed = %t with the warnings %q, want true with %q", name, response.Allowed, response.Warnings, tc.want)
		}
	}
}
