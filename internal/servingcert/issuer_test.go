package servingcert

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestCertificateStaysTrusted(t *testing.T) {
	config := &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "hook"},
		Webhooks:   []admissionregistrationv1.ValidatingWebhook{{Name: "a"}},
	}
	garbled := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "hook"}, Data: map[string][]byte{"ca.crt": []byte("junk")}}
	api, start := fake.NewClientBuilder().WithObjects(config, garbled).Build(), time.Now()

	var lastCert, lastCA []byte
	for _, step := range []struct {
		days           int
		newCert, newCA bool
	}{{0, true, true}, {200, false, false}, {300, true, false}, {3600, true, true}} {
		// Each step is another replica, which has only the Secret to go by.
		issuer, now := NewIssuer(api, "ns", "hook"), start.AddDate(0, 0, step.days)
		if _, err := issuer.GetCertificate(nil); err == nil {
			t.Fatal("has a certificate before it has read the Secret")
		}
		if err := issuer.sync(t.Context(), now); err != nil {
			t.Fatal(err)
		}
		cert, err := issuer.GetCertificate(nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := api.Get(t.Context(), client.ObjectKeyFromObject(config), config); err != nil {
			t.Fatal(err)
		}
		ca, roots := bytes.Clone(config.Webhooks[0].ClientConfig.CABundle), x509.NewCertPool()
		roots.AppendCertsFromPEM(ca)
		if _, err := cert.Leaf.Verify(x509.VerifyOptions{DNSName: "hook.ns.svc", Roots: roots, CurrentTime: now}); err != nil {
			t.Errorf("day %d: %v", step.days, err)
		}
		if cert.Leaf.PublicKeyAlgorithm != x509.ECDSA {
			t.Errorf("day %d: the key is %s, want ECDSA", step.days, cert.Leaf.PublicKeyAlgorithm)
		}
		if newCert, newCA := !bytes.Equal(cert.Leaf.Raw, lastCert), !bytes.Equal(ca, lastCA); newCert != step.newCert || newCA != step.newCA {
			t.Errorf("day %d: new certificate %t, new authority %t; want %t and %t", step.days, newCert, newCA, step.newCert, step.newCA)
		}
		lastCert, lastCA = cert.Leaf.Raw, ca
	}
}

func TestOnlyATrustedCertificateIsServed(t *testing.T) {
	config := &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "hook"},
		Webhooks:   []admissionregistrationv1.ValidatingWebhook{{Name: "a"}},
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "hook"}}
	api, refuse := fake.NewClientBuilder().WithObjects(config, secret).Build(), true
	issuer := NewIssuer(interceptor.NewClient(api, interceptor.Funcs{
		Update: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.UpdateOption) error {
			if refuse && obj.GetNamespace() == "" {
				return errors.New("refused")
			}
			return c.Update(ctx, obj)
		},
	}), "ns", "hook")
	served := func() *tls.Certificate {
		t.Helper()
		if err := issuer.sync(t.Context(), time.Now()); (err != nil) != refuse {
			t.Fatalf("Sync() = %v", err)
		}
		cert, _ := issuer.GetCertificate(nil)
		return cert
	}
	edit := func(obj client.Object, patch string) {
		t.Helper()
		if err := api.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
			t.Fatal(err)
		}
	}

	if served() != nil {
		t.Error("serves a certificate whose CA was never published")
	}
	refuse = false
	first := served()
	if first == nil {
		t.Fatal("serves no certificate after publishing its CA")
	}
	refuse = true
	edit(secret, `{"data": null}`)
	if served() != first {
		t.Error("gave up a trusted certificate for one whose CA is not published")
	}
	edit(config, `{"webhooks": [{"name": "a"}]}`)
	if served() != nil {
		t.Error("serves a certificate whose CA was removed")
	}
}

// An installation may have a CA with an RSA key, and the API server must go on trusting the webhook.
func TestRenewalKeepsAnRSAAuthority(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	ca, caErr := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "hook-ca"}, key)
	caPEM, encodeErr := certutil.EncodeCertificates(ca)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	data, err := Renew(map[string][]byte{CACertKey: caPEM, caKeyKey: keyPEM}, "ns", "hook", time.Now())
	server, pairErr := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err := errors.Join(caErr, encodeErr, keyErr, err, pairErr); err != nil {
		t.Fatal(err)
	}
	if err := server.Leaf.CheckSignatureFrom(ca); err != nil || !bytes.Equal(data[CACertKey], caPEM) {
		t.Errorf("the CA was replaced: %v", err)
	}
}
