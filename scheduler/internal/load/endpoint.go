package load

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	requestTimeout = 10 * time.Second
	// maxReplyBytes is several times what 5,000 well-labelled nodes take.
	maxReplyBytes = 64 << 20
	// maxPodReplyBytes is the same for 150,000 pods.
	maxPodReplyBytes = 256 << 20
)

// Endpoint is an HTTP server other than the API server. It never sees the service account's token.
type Endpoint struct {
	// Address is the server's base URL.
	Address string
	// TokenFile, if set, holds a bearer token.
	TokenFile string
	// CAFile, if set, holds the only certificate authorities to trust.
	CAFile string
	// InsecureSkipVerify accepts any certificate.
	InsecureSkipVerify bool
	// Tenant, if set, is sent in the header X-Scope-OrgID, which Mimir and Cortex require.
	Tenant string
}

// fetch calls read with a client made from the files as they are now, so that rotation needs no watching.
func fetch[T any](e Endpoint, server string, maxBytes int64, read func(*http.Client) (T, error)) (result T, _ error) {
	server += " at " + e.Address
	token, err := readToken(e.TokenFile)
	if err != nil {
		return result, describe(server, err, "")
	}
	roots, err := e.roots()
	if err != nil {
		return result, describe(server, err, "")
	}
	next := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{
			MinVersion:         tls.VersionTLS12,
			RootCAs:            roots,
			InsecureSkipVerify: e.InsecureSkipVerify,
		},
	}
	header := http.Header{}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	if e.Tenant != "" {
		header.Set("X-Scope-OrgID", e.Tenant)
	}
	if result, err = read(&http.Client{Transport: limitedTransport{next, header, maxBytes}, Timeout: requestTimeout}); err != nil {
		return result, describe(server, err, token)
	}
	return result, nil
}

func readToken(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w; check tokenSecretRef", err)
	}
	words := strings.Fields(string(content))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold the token and nothing else; check tokenSecretRef", file)
	}
	return words[0], nil
}

// roots returns nil for the system's authorities.
func (e Endpoint) roots() (*x509.CertPool, error) {
	if e.CAFile == "" {
		return nil, nil
	}
	content, err := os.ReadFile(e.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA: %w; check caSecretRef", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no PEM certificate; check caSecretRef", e.CAFile)
	}
	return roots, nil
}

var errRedirect = errors.New("returned a redirect, which is never followed; set the address to the redirect's target")

// limitedTransport adds headers to requests, and limits the size of responses.
// It also stops redirects, which would send the token to another server.
type limitedTransport struct {
	next     http.RoundTripper
	header   http.Header
	maxBytes int64
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.header)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode < http.StatusBadRequest {
		_ = response.Body.Close()
		return nil, errRedirect
	}
	response.Body = http.MaxBytesReader(nil, response.Body, t.maxBytes)
	return response, nil
}
