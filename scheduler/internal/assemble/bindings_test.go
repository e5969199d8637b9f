package assemble

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// hangingTransport counts requests, and answers none.
type hangingTransport struct{ requests atomic.Int32 }

func (h *hangingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	h.requests.Add(1)
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestBindingsWaitForOneAnotherForALimitedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &hangingTransport{}
		limiter := bindingLimiter{next: server, inFlight: make(chan struct{}, 2)}
		for _, path := range []string{"/pods/a/binding", "/pods/b/binding", "/pods/c/binding", "/events"} {
			go limiter.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, nil)) //nolint:errcheck // It ends with the test.
		}
		for _, want := range []int32{3, 4} {
			synctest.Wait()
			if got := server.requests.Load(); got != want {
				t.Errorf("%d requests were sent, want %d", got, want)
			}
			time.Sleep(maxBindingTime)
		}
	})
}
