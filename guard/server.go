package guard

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"plimsoll.dev/plimsoll/internal/serving"
)

const (
	// idleTimeout is longer than the API server's 90 s, so that the API server closes an idle connection first.
	idleTimeout   = 3 * time.Minute
	headerTimeout = 30 * time.Second
	// maxDrain is how long a server that stops waits for its clients to close their connections.
	maxDrain = 2 * time.Second
	// retryResponse makes the API server's client send a request again at once, on another connection.
	retryResponse = "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
)

// drainingServer is controller-runtime's webhook server, except that it drains its connections when it stops.
type drainingServer struct {
	webhook.Server
	listener     net.Listener
	certificates *certwatcher.CertWatcher
}

func newDrainingServer(opts serving.Options) (*drainingServer, error) {
	certificates, err := certwatcher.New(filepath.Join(opts.WebhookCertDir, corev1.TLSCertKey), filepath.Join(opts.WebhookCertDir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", opts.Address(opts.WebhookPort), &tls.Config{GetCertificate: certificates.GetCertificate})
	return &drainingServer{Server: webhook.NewServer(webhook.Options{}), listener: listener, certificates: certificates}, err
}

// StartedChecker always passes, because the port is open from the start.
func (*drainingServer) StartedChecker() healthz.Checker { return healthz.Ping }

// Start serves until ctx ends.
func (s *drainingServer) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.certificates.Start(ctx) })
	group.Go(func() error { return serveAndDrain(ctx, s.listener, s.WebhookMux()) })
	return group.Wait()
}

// serveAndDrain serves HTTP/1.1 until ctx ends, and then has the clients close their connections.
//
// The API server calls a Service over HTTP/1.1, which has no GOAWAY. If the server closes an idle connection just as the API
// server takes it, the call fails. The API server does not repeat a POST, so it admits that binding unchecked. Each connection
// therefore gets retryResponse first. A client that has sent a request repeats it. Any other client drops the connection.
func serveAndDrain(ctx context.Context, listener net.Listener, handler http.Handler) error {
	var mu sync.Mutex
	open := sets.New[net.Conn]()
	listOpen := func() []net.Conn {
		mu.Lock()
		defer mu.Unlock()
		return open.UnsortedList()
	}
	server := &http.Server{Handler: handler, IdleTimeout: idleTimeout, ReadHeaderTimeout: headerTimeout, ConnState: func(conn net.Conn, state http.ConnState) {
		mu.Lock()
		defer mu.Unlock()
		if state == http.StateClosed {
			open.Delete(conn)
		} else {
			open.Insert(conn)
		}
	}}
	defer server.Close()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	err := server.Serve(listener)
	if ctx.Err() == nil {
		return err
	}
	for _, conn := range listOpen() {
		go func() { _, _ = io.WriteString(conn, retryResponse) }() // It can wait for a TLS handshake.
	}
	waitUntil(maxDrain, func() bool { return len(listOpen()) == 0 })
	return nil
}
