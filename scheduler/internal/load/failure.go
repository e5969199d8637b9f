package load

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// failure is an error that is safe to put in a status. It drops its cause, whose text may hold a token.
type failure struct {
	text   string
	noData bool
}

func (f failure) Error() string { return f.text }

func (f failure) Is(target error) bool { return f.noData && target == ErrNoData }

func describe(server string, err error, token string) error {
	return failure{text: server + ": " + redact(stableText(err), token), noData: errors.Is(err, ErrNoData)}
}

// stableText leaves out what differs between attempts, such as local ports and the time.
func stableText(err error) string {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Sprintf("the response is larger than the limit of %d MiB", tooLarge.Limit>>20)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("cannot resolve the host %q; check the address", lookup.Name)
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return "the request timed out"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "its certificate has expired or is not valid yet"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is signed by an unknown authority; check caSecretRef"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}

// statusError reports an HTTP status without the body, which may echo the request.
func statusError(code int) error {
	hint := ""
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "; check tokenSecretRef and the token's permissions"
	case http.StatusNotFound:
		hint = "; check the address"
	}
	return fmt.Errorf("returned %d %s%s", code, http.StatusText(code), hint)
}

// redact hides the token in text, and pieces of it too: servers and parsers quote in part.
func redact(text, token string) string {
	const shortestPiece = 8
	if token == "" {
		return text
	}
	piece := min(shortestPiece, len(token))
	var out strings.Builder
	hiddenUntil := -1
	for i := range len(text) {
		if i+piece <= len(text) && strings.Contains(token, text[i:i+piece]) {
			if i > hiddenUntil {
				out.WriteString("[redacted]")
			}
			hiddenUntil = i + piece
		}
		if i >= hiddenUntil {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}
