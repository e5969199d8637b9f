package apply

import (
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

// applyBody returns the fields of obj that the operator has an opinion on.
func applyBody(obj client.Object) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	utilruntime.Must(err) // API types always convert.
	delete(fields, "status")
	if spec, _, _ := unstructured.NestedMap(fields, "spec"); len(spec) == 0 {
		delete(fields, "spec")
	}
	return &unstructured.Unstructured{Object: fields}
}

// contains reports whether have has every field of want, with the same value.
// Even an apply that changes nothing costs the API server a write request.
func contains(have, want client.Object) bool {
	stored := applyBody(have)
	stored.SetGroupVersionKind(want.GetObjectKind().GroupVersionKind())
	return equality.Semantic.DeepDerivative(applyBody(want).Object, stored.Object)
}

// holdsOtherConfig is true of a ConfigMap that was replaced by hand, or changed by admission. Being immutable, it can only be replaced.
func holdsOtherConfig(want, have client.Object) bool {
	wanted, _ := want.(*corev1.ConfigMap)
	stored, _ := have.(*corev1.ConfigMap)
	return wanted != nil && have.GetUID() != "" && wanted.Data[objects.ConfigKey] != stored.Data[objects.ConfigKey]
}

func isOurApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == objects.OperatorName && entry.Operation == metav1.ManagedFieldsOperationApply
}

// LastApplied returns when the operator last changed obj, or the zero time.
func LastApplied(obj client.Object) time.Time {
	for _, entry := range obj.GetManagedFields() {
		if isOurApply(entry) && entry.Time != nil {
			return entry.Time.Time
		}
	}
	return time.Time{}
}

// ownership is what an object's managed fields say about who has set what.
type ownership struct {
	entries []metav1.ManagedFieldsEntry
	// applied are the operator's fields. The API server takes a field out of this set when anyone else changes or removes it.
	applied *fieldpath.Set
	// appliedAt moves when any replica of the operator changes their values. It is zero after takeOverEdits.
	appliedAt time.Time
	// edits are the spec fields that others have set. An apply alone would leave them, such as spec.paused or a container.
	edits *fieldpath.Set
}

func ownershipOf(obj client.Object) *ownership {
	o := &ownership{entries: obj.GetManagedFields(), applied: fieldpath.NewSet(), edits: fieldpath.NewSet()}
	ours := slices.IndexFunc(o.entries, isOurApply)
	if ours < 0 {
		return o
	}
	o.applied, o.appliedAt = fieldsOf(o.entries[ours]), LastApplied(obj)
	if _, isLease := obj.(*coordinationv1.Lease); isLease {
		return o // Its spec is the leader's.
	}
	for _, theirs := range slices.Concat(o.entries[:ours], o.entries[ours+1:]) {
		for path := range fieldsOf(theirs).All() {
			// kubectl rollout restart and other tools add to the pods' labels and annotations.
			if text := path.String(); strings.HasPrefix(text, ".spec.") && !strings.HasPrefix(text, ".spec.template.metadata") {
				o.edits.Insert(path.Copy())
			}
		}
	}
	return o
}

// takeOverEdits returns managed fields in which the edits are the operator's, so that its next apply removes them.
// The operator's entry loses its time. If that apply fails, the object thus shows that it is still due.
func (o *ownership) takeOverEdits() []metav1.ManagedFieldsEntry {
	entries := slices.Clone(o.entries)
	for i, entry := range entries {
		fields := fieldsOf(entry).Difference(o.edits)
		if isOurApply(entry) {
			fields, entries[i].Time = fields.Union(o.edits), nil
		}
		raw, _ := fields.ToJSON() // It was read from JSON.
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(raw))
	}
	return entries
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = fields.FromJSON(entry.FieldsV1.GetRawReader()) // The API server stores only entries that it can parse.
	}
	return fields
}
