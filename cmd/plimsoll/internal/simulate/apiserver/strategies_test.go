package apiserver

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

func TestEverySupportingKindIsValidated(t *testing.T) {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if obj := snapshot.NewObject(&manifest.Object{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}); obj != nil && snapshot.KindOf(obj).Role == snapshot.Supporting && strategyFor(obj) == nil {
			t.Errorf("%s is not validated", gvk)
		}
	}
}
