package plan

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/quantity"
)

// EmptyProfile returns an empty profile in the form in which they are watched.
// The schema admits values that the Go type cannot hold, and a typed watch would
// fail for all profiles over one of them.
func EmptyProfile() *unstructured.Unstructured {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	return stored
}

// EmptyProfileList is the list of EmptyProfile.
func EmptyProfileList() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind + "List"))
	return list
}

// Decode returns as much of a stored profile as can be read, and why its spec cannot be.
func Decode(stored *unstructured.Unstructured) (*v1alpha1.SchedulerProfile, field.ErrorList) {
	sp := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{
		Name:       stored.GetName(),
		UID:        stored.GetUID(),
		Generation: stored.GetGeneration(),
	}}
	// A status that cannot be read is not ours, and is replaced.
	if len(checkQuantities(stored, "status", "lastValidSpec")) > 0 || decodeField(stored, "status", &sp.Status) != nil {
		sp.Status = v1alpha1.SchedulerProfileStatus{}
	}
	if errs := checkQuantities(stored, "spec"); len(errs) > 0 {
		return sp, errs
	}
	if err := decodeField(stored, "spec", &sp.Spec); err != nil {
		return sp, field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error()+"; correct that value")}
	}
	return sp, nil
}

func decodeField[T any](stored *unstructured.Unstructured, name string, into *T) error {
	encoded, err := json.Marshal(stored.Object[name])
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// checkQuantities finds the quantities that cannot be decoded in the spec at the given path.
func checkQuantities(stored *unstructured.Unstructured, spec ...string) field.ErrorList {
	var errs field.ErrorList
	for _, list := range []string{"limits", "requests"} {
		path := slices.Concat(spec, []string{"deployment", "resources", list})
		quantities, _, _ := unstructured.NestedMap(stored.Object, path...) // Decoding reports any other shape.
		for _, name := range slices.Sorted(maps.Keys(quantities)) {
			at := field.NewPath(path[0], path[1:]...).Key(name)
			if text, ok := quantities[name].(string); ok && !quantity.Usable(text) {
				errs = append(errs, field.Invalid(at, text, "not a usable quantity; write one such as 500m or 2Gi"))
			} else if !quantity.UsableName(name) {
				errs = append(errs, field.Invalid(at, name, "not a page size; write it like hugepages-2Mi"))
			}
		}
	}
	return errs
}
