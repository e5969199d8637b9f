package servingcert

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	day            = 24 * time.Hour
	caLifetime     = 3650 * day
	serverLifetime = 365 * day
	renewBefore    = 90 * day
	clockSkew      = time.Hour

	// CACertKey is where a Secret has the certificate of its CA.
	CACertKey = "ca.crt"
	caKeyKey  = "ca.key"
)

// Renew returns a copy of the data of a Service's Secret or, if its certificate is missing or due, new data.
// A new certificate comes from the same CA while that is valid.
func Renew(data map[string][]byte, namespace, service string, now time.Time) (map[string][]byte, error) {
	dnsName, due, roots := service+"."+namespace+".svc", now.Add(renewBefore), x509.NewCertPool()
	roots.AppendCertsFromPEM(data[CACertKey])
	if server, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]); err == nil {
		if _, err := server.Leaf.Verify(x509.VerifyOptions{DNSName: dnsName, Roots: roots, CurrentTime: due}); err == nil {
			return maps.Clone(data), nil
		}
	}

	renewed := map[string][]byte{CACertKey: data[CACertKey], caKeyKey: data[caKeyKey]}
	ca, err := tls.X509KeyPair(renewed[CACertKey], renewed[caKeyKey])
	if err != nil || !ca.Leaf.IsCA || ca.Leaf.NotAfter.Before(due) {
		ca, err = issue(renewed, CACertKey, caKeyKey, nil, &x509.Certificate{
			Subject:   pkix.Name{CommonName: service + "-ca", Organization: []string{"Plimsoll"}},
			NotBefore: now.Add(-clockSkew), NotAfter: now.Add(caLifetime),
			KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
		})
		if err != nil {
			return nil, err
		}
	}
	_, err = issue(renewed, corev1.TLSCertKey, corev1.TLSPrivateKeyKey, &ca, &x509.Certificate{
		Subject: pkix.Name{CommonName: dnsName}, DNSNames: []string{dnsName},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(serverLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	return renewed, err
}

// issue puts a new key pair into a Secret's data. Without a CA, the certificate signs itself.
//
// The key is ECDSA. The API server calls a webhook over HTTP/1.1, so a burst of requests
// is a burst of TLS handshakes. With RSA those take so long that requests time out.
func issue(data map[string][]byte, certKey, keyKey string, ca *tls.Certificate, template *x509.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	ca = cmp.Or(ca, &tls.Certificate{Leaf: template, PrivateKey: key})
	cert, certErr := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return tls.Certificate{}, fmt.Errorf("issuing a certificate: %w", err)
	}
	data[certKey], data[keyKey] = pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: cert}), keyPEM
	return tls.X509KeyPair(data[certKey], data[keyKey])
}
