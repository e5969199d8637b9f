package load_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestTokenAndCAAreReadForEveryFetch(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer second" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		reply(http.StatusOK, vector("a", "1"))(w, r)
	}))
	defer server.Close()
	otherCA, _, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	endpoint := load.Endpoint{Address: server.URL, TokenFile: tempFile(t, "first"), CAFile: tempFile(t, string(otherCA))}
	source := load.Prometheus{Endpoint: endpoint}

	_ = wantError(t, source, "signed by an unknown authority; check caSecretRef")
	rewrite(t, endpoint.CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	_ = wantError(t, source, "401 Unauthorized")
	rewrite(t, endpoint.TokenFile, "second\n")
	_ = wantError(t, source, "")

	source.CAFile = ""
	_ = wantError(t, source, "signed by an unknown authority")
	source.InsecureSkipVerify = true
	_ = wantError(t, source, "")
}

func TestFaultyFilesStopTheRequest(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }).Address
	for want, endpoint := range map[string]load.Endpoint{
		"cannot read the token":                {TokenFile: t.TempDir() + "/absent"},
		"must hold the token and nothing else": {TokenFile: tempFile(t, "Bearer abc")},
		"must hold the token":                  {TokenFile: tempFile(t, "\n")},
		"cannot read the CA":                   {CAFile: t.TempDir() + "/absent"},
		"holds no PEM certificate":             {CAFile: tempFile(t, "text")},
	} {
		endpoint.Address = address
		_ = wantError(t, load.Watcher{Endpoint: endpoint}, want)
	}
}

func TestErrorsNeverCarryTheToken(t *testing.T) {
	const token = "q7Zk2-Xw9Lp4.Vb8Nc3_Rt6Ym1"
	echoes := map[string]http.HandlerFunc{
		"in an error page":    reply(http.StatusUnauthorized, "bad token "+token),
		"in a status":         reply(http.StatusForbidden, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403,"message":"`+token+`"}`),
		"in a query error":    reply(http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"Bearer `+token+`"}`),
		"in part":             reply(http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"`+token[3:15]+`..."}`),
		"in place of JSON":    reply(http.StatusOK, token),
		"as a kind of object": reply(http.StatusOK, `{"apiVersion":"v1","kind":"`+token+`"}`),
		"as a host":           reply(http.StatusOK, vector(token, "1")),
		"as a node":           reply(http.StatusOK, nodeMetricsList+`{"metadata":{"name":"`+token+`"},"usage":{"cpu":"1"}}]}`),
		"in place of HTTP": func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", token)
				_ = conn.Close()
			}
		},
	}
	for how, handler := range echoes {
		endpoint := serve(t, handler)
		endpoint.TokenFile = tempFile(t, token)
		for name, source := range everySource(endpoint) {
			t.Run(name+" "+how, func(t *testing.T) {
				if err := wantError(t, source, name); strings.Contains(err.Error(), token[5:12]) {
					t.Errorf("the token is in %q", err)
				}
			})
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for _, source := range everySource(serve(t, http.RedirectHandler(elsewhere.Address, http.StatusTemporaryRedirect).ServeHTTP)) {
		_ = wantError(t, source, "returned a redirect, which is never followed")
	}
}

func TestEndlessRepliesAreCutOff(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for spaces := bytes.Repeat([]byte(" "), 1<<20); ; {
			if _, err := w.Write(spaces); err != nil {
				return
			}
		}
	})
	for _, source := range everySource(endpoint) {
		_ = wantError(t, source, "the response is larger than the limit of 64 MiB")
	}
}

func TestSilentServersAreGivenUpOn(t *testing.T) {
	// A listener that never accepts still completes connections.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	// Far beyond the sources' own time-out, and a cancellation, which reads differently.
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(time.Minute, cancel).Stop()

	sources := everySource(load.Endpoint{Address: "http://" + listener.Addr().String()})
	errs := make(chan error)
	for _, source := range sources {
		go func() {
			_, err := source.Fetch(ctx, twoNodes())
			errs <- err
		}()
	}
	for range sources {
		if err := <-errs; err == nil || !strings.HasSuffix(err.Error(), "the request timed out") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestErrorsLeaveOutTheLocalPort(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	})
	want := "load-watcher at " + endpoint.Address + ": read: connection reset by peer"
	_ = wantError(t, load.Watcher{Endpoint: endpoint}, want)
}
