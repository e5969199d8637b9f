package guard

import (
	"context"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALastingRefusalFailsTheGuardCheck(t *testing.T) {
	for code, want := range map[int32]bool{
		http.StatusBadRequest: true, http.StatusForbidden: true,
		http.StatusTooManyRequests: false, http.StatusInternalServerError: false, http.StatusGatewayTimeout: false,
	} {
		if got := isRefusal(&apierrors.StatusError{ErrStatus: metav1.Status{Code: code}}); got != want {
			t.Errorf("status %d: got %t, want %t", code, got, want)
		}
	}
	if isRefusal(nil) || isRefusal(context.DeadlineExceeded) {
		t.Error("only an answer from the API server can be a refusal")
	}
}
