package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

// What certManager.enabled changes in the objects of config/. The Certificates
// are in templates/chart-only/cert-manager.yaml, each named after its Service.

const certDir = "/etc/plimsoll/tls"

var certManagerEnabled = value("certManager", "enabled")

// selfSignedObjects returns the IDs of the objects that are needed only while the operator issues the certificates.
func selfSignedObjects() (sets.Set[string], error) {
	objects, err := render.Build("webhook/self-signed", nil)
	ids := sets.New[string]()
	for _, object := range objects {
		ids.Insert(id(object))
	}
	return ids, err
}

// caInjection returns an expression for the annotation that makes cert-manager fill in a webhook configuration's caBundle.
func caInjection(name string) string {
	return fmt.Sprintf(`(and %s (dict "cert-manager.io/inject-ca-from" (print .Release.Namespace "/%s")) | default dict)`, certManagerEnabled, name)
}

// mountCertificate makes the operator serve cert-manager's certificate, and issue none.
func (t *template) mountCertificate(pod, container map[string]any) {
	if pod["volumes"] != nil {
		t.fail(fmt.Errorf("%s would replace the pod's volumes", certManagerEnabled))
	}
	enabled := "{{- if " + certManagerEnabled + " }}"
	pod["volumes"] = t.mark(enabled, "volumes:", "- {name: tls, secret: {secretName: plimsoll-webhook-tls}}", "{{- end }}")
	container["volumeMounts"] = t.mark(enabled, "volumeMounts:", "- {name: tls, mountPath: "+certDir+", readOnly: true}", "{{- end }}")
	t.appendItems(container, "args", enabled, "- --webhook-cert-dir="+certDir, "- --external-guard-cert", "{{- end }}")
}
