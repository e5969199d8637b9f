package importer

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"

	configv1 "k8s.io/kube-scheduler/config/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// newSecret returns a reference to a Secret that the user has to create, and notes the command.
func (c *conversion) newSecret(at, purpose, key, content string) *v1alpha1.SecretKeyReference {
	ref := &v1alpha1.SecretKeyReference{Name: profile.ObjectName(c.name) + "-" + purpose, Key: key}
	c.note(at, "replaced by a reference to a Secret; create the Secret in the operator's namespace, from a FILE that holds %s: "+
		"kubectl create secret generic %s --namespace %s --from-file=%s=FILE", content, ref.Name, profile.DefaultNamespace, key)
	return ref
}

func (c *conversion) convertExtenders() {
	for i, original := range c.Extenders {
		at, converted := fmt.Sprintf("extenders[%d]", i), original.Extender
		converted.EnableHTTPS = original.EnableHTTPS || original.OldEnableHTTPS
		converted.HTTPTimeout = c.convertTimeout(at+".httpTimeout", original.HTTPTimeout)
		c.noteAddress(at+".urlPrefix", original.URLPrefix)

		if strings.HasPrefix(strings.ToLower(original.URLPrefix), "http:") {
			if converted.EnableHTTPS || hasValue(encode(original.TLSConfig)) {
				c.note(at+".urlPrefix", "enableHTTPS and tlsConfig are dropped; they had no effect, because calls to an http URL are unencrypted")
			}
			converted.EnableHTTPS = false
		} else {
			converted.TLSConfig = c.convertTLS(at+".tlsConfig", fmt.Sprintf("extender-%d", i), original.TLSConfig)
		}
		if tls := &converted.TLSConfig; converted.EnableHTTPS && tls.CASecretRef == nil && !tls.Insecure {
			tls.Insecure = true
			c.note(at, "with enableHTTPS and no CA the scheduler trusted any certificate, so tlsConfig.insecure is set; to verify the certificate, replace insecure with a caSecretRef")
		}
		c.spec.Extenders = append(c.spec.Extenders, converted)
	}
}

func (c *conversion) convertTimeout(at string, raw json.RawMessage) string {
	var text string
	var nanoseconds time.Duration
	switch {
	case !hasValue(raw):
	case json.Unmarshal(raw, &text) == nil:
	case c.format <= formatV1alpha2 && json.Unmarshal(raw, &nanoseconds) == nil:
		text = nanoseconds.String()
		c.note(at, "translated from nanoseconds to %s", text)
	default:
		c.fail(at, "not a duration; write it with a unit, like 30s")
	}
	// Zero means the default, as absence does.
	if timeout, err := time.ParseDuration(text); err == nil && timeout == 0 {
		return ""
	}
	return text
}

func (c *conversion) convertTLS(at, purpose string, tls configv1.ExtenderTLSConfig) v1alpha1.ExtenderTLSConfig {
	// Each part gets a Secret of its own, so that each note's command stands alone.
	secret := func(part, key, file string, data []byte) *v1alpha1.SecretKeyReference {
		folder, name := path.Split(file)
		switch {
		case len(data) > 0:
			return c.newSecret(at+"."+part+"Data", purpose+"-"+part, key, "this value, decoded from base64")
		case file == "":
			return nil
		case path.Dir(path.Clean(folder)) == secretfile.MountDir:
			c.note(at+"."+part+"File", "replaced by a reference to the Secret that Plimsoll mounts at this path")
			return &v1alpha1.SecretKeyReference{Name: path.Base(folder), Key: name}
		}
		return c.newSecret(at+"."+part+"File", purpose+"-"+part, key, "the same data as this file")
	}
	return v1alpha1.ExtenderTLSConfig{
		Insecure:      tls.Insecure,
		ServerName:    tls.ServerName,
		CASecretRef:   secret("ca", "ca.crt", tls.CAFile, tls.CAData),
		CertSecretRef: secret("cert", "tls.crt", tls.CertFile, tls.CertData),
		KeySecretRef:  secret("key", "tls.key", tls.KeyFile, tls.KeyData),
	}
}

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
