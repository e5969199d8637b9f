package e2e

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// This is upstream's doing, and docs/operate/security.md warns of it.
var _ = Describe("An extender's redirect", func() {
	It("is followed, with the pod and the client certificate", func(ctx context.Context) {
		extender := newRecordingExtender()
		elsewhere := httptest.NewUnstartedServer(extender)
		elsewhere.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		elsewhere.StartTLS()
		DeferCleanup(elsewhere.Close)
		named := httptest.NewTLSServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		DeferCleanup(named.Close)

		clientCert, clientKey, err := certutil.GenerateSelfSignedCertKey("scheduler", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		// All of httptest's servers have the same certificate.
		ca := pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: named.Certificate().Raw})
		create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "scheduler-redirected"},
			Data:       map[string][]byte{"ca.crt": ca, "tls.crt": clientCert, "tls.key": clientKey},
		})
		key := func(key string) *v1alpha1.SecretKeyReference {
			return &v1alpha1.SecretKeyReference{Name: "scheduler-redirected", Key: key}
		}
		applyProfile(ctx, "redirected", v1alpha1.SchedulerProfileSpec{
			Deployment: v1alpha1.Deployment{Replicas: new(int32(1))},
			Extenders: []v1alpha1.Extender{{
				URLPrefix: named.URL, FilterVerb: "filter", NodeCacheCapable: true, EnableHTTPS: true,
				TLSConfig: v1alpha1.ExtenderTLSConfig{CASecretRef: key("ca.crt"), CertSecretRef: key("tls.crt"), KeySecretRef: key("tls.key")},
			}},
		})

		addNodes(ctx, fixture.Node("worker"))
		pod := fixture.Pod(newNamespace(ctx), "pod", "redirected")
		Expect(place(ctx, pod)).To(Equal("worker"))
		Expect(extender.nodesOffered(pod)).To(ConsistOf("worker"))
	})
})
