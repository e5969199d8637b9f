package importer

import (
	"net/url"
	"strings"
)

// noteAddress names a Service's bare name, whose meaning depends on the scheduler's namespace.
// profile.Resolve reports an address that is invalid, or is the pod's own.
func (c *conversion) noteAddress(at, address string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return
	}
	if host := parsed.Hostname(); host != "" && !strings.ContainsAny(host, ".:") && !strings.EqualFold(host, "localhost") {
		c.note(at, "%s is looked up in the operator's namespace now; if the Service is in another namespace, write %[1]s.NAMESPACE.svc in the profile", host)
	}
}
