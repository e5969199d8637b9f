package apiserver

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

func TestEverySupportingKindIsValidated(t *testing.T) {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if obj := snapshot.NewObject(gvk); obj != nil && snapshot.KindOf(obj).Role == snapshot.Supporting && strategyFor(obj) == nil {
			t.Errorf("%s is not validated", gvk)
		}
	}
}
