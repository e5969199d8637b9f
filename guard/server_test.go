package guard

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// delayedConn delivers nothing while its gate is locked, as if that were still on its way. It reports what arrives, and each write.
type delayedConn struct {
	net.Conn
	gate    *sync.Mutex
	arrived func()
	written func()
}

func (c delayedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.arrived()
	c.gate.Lock()
	defer c.gate.Unlock()
	return n, err
}

func (c delayedConn) Write(p []byte) (int, error) {
	defer c.written()
	return c.Conn.Write(p)
}

func TestCallThatCrossesAShutdownReachesTheNextLeader(t *testing.T) {
	start := func(ctx context.Context, name string) (address string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			_ = serveAndDrain(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) }))
		}()
		return listener.Addr().String()
	}
	oldCtx, stopOld := context.WithCancel(t.Context())
	defer stopOld()
	endpoints := make(chan string, 2)
	endpoints <- start(oldCtx, "old")
	endpoints <- start(t.Context(), "new")

	var gate sync.Mutex
	var stopping atomic.Bool
	arrived := make(chan struct{})
	arrive, open := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(gate.Unlock)
	whenStopping := func(f func()) func() {
		return func() {
			if stopping.Load() {
				f()
			}
		}
	}
	// The API server calls webhooks with this client.
	client, err := rest.UnversionedRESTClientFor(&rest.Config{
		Host:          "http://guard.invalid",
		ContentConfig: rest.ContentConfig{NegotiatedSerializer: scheme.Codecs},
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, err := net.Dial("tcp", <-endpoints)
			return delayedConn{conn, &gate, whenStopping(arrive), whenStopping(open)}, err
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	expectAnswerFrom := func(want string) {
		t.Helper()
		if got, err := client.Post().Body([]byte("{}")).DoRaw(t.Context()); string(got) != want || err != nil {
			t.Fatalf("the answer is %q (%v), want one from the %s leader", got, err, want)
		}
	}
	expectAnswerFrom("old")

	// The client takes its idle connection before it learns that the old leader has stopped.
	gate.Lock()
	stopping.Store(true)
	stopOld()
	<-arrived
	expectAnswerFrom("new")
}
