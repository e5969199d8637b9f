package assemble

import (
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	// maxBindingsInFlight is below the 25 idle connections that the API server keeps to a webhook. Each further
	// binding would cost a TLS handshake, and a burst of handshakes makes the binding guard miss its timeout.
	maxBindingsInFlight = 20
	// maxBindingTime is how long a binding counts. However slow a webhook is, 100 bindings a second are sent.
	maxBindingTime = 200 * time.Millisecond
)

// bindingLimiter makes a client's bindings wait for one another. kube-scheduler sends each as soon as it has chosen the node.
type bindingLimiter struct {
	next     http.RoundTripper
	inFlight chan struct{}
}

func (l bindingLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, "/binding") {
		return l.next.RoundTrip(request)
	}
	select {
	case l.inFlight <- struct{}{}:
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	done := sync.OnceFunc(func() { <-l.inFlight })
	defer done()
	defer time.AfterFunc(maxBindingTime, done).Stop()
	return l.next.RoundTrip(request)
}
