package servingcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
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

// Signer makes a Service's certificate, and the CA that signs it.
type Signer struct{ rotator *rotator.CertRotator }

// NewSigner returns a signer for a Service.
func NewSigner(namespace, name string) *Signer {
	return &Signer{&rotator.CertRotator{CAName: name + "-ca", CAOrganization: "Plimsoll", DNSName: name + "." + namespace + ".svc"}}
}

// Renew returns a copy of a Secret's data or, if its certificate is missing or due, new data.
func (s *Signer) Renew(data map[string][]byte, now time.Time) (map[string][]byte, error) {
	if s.isValidPastRenewal(data, corev1.TLSCertKey, corev1.TLSPrivateKeyKey, s.rotator.DNSName, now) {
		return maps.Clone(data), nil
	}
	data, err := s.issue(data, now)
	if err != nil {
		return nil, fmt.Errorf("issuing a certificate: %w", err)
	}
	return data, nil
}

// isValidPastRenewal reports whether one of the Secret's two key pairs is good for a while yet.
func (s *Signer) isValidPastRenewal(data map[string][]byte, certKey, keyKey, name string, now time.Time) bool {
	valid, err := rotator.ValidCert(data[CACertKey], data[certKey], data[keyKey], name, nil, now.Add(renewBefore))
	return valid && err == nil
}

// issue returns the Secret's data with a new server certificate, from the same authority if that is still valid.
func (s *Signer) issue(data map[string][]byte, now time.Time) (map[string][]byte, error) {
	ca, err := s.authority(data, now)
	if err != nil {
		return nil, err
	}
	cert, key, err := s.serverCertificate(ca, now)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{CACertKey: ca.CertPEM, caKeyKey: ca.KeyPEM, corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key}, nil
}

// serverCertificate has an ECDSA key, where cert-controller's would be RSA. The API server calls a webhook over
// HTTP/1.1, so a burst of requests is a burst of TLS handshakes. With RSA those take so long that requests time out.
func (s *Signer) serverCertificate(ca *rotator.KeyPairArtifacts, now time.Time) (certPEM, keyPEM []byte, _ error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: s.rotator.DNSName},
		DNSNames:    []string{s.rotator.DNSName},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(serverLifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca.Cert, key.Public(), ca.Key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: cert}), keyPEM, err
}

func (s *Signer) authority(data map[string][]byte, now time.Time) (*rotator.KeyPairArtifacts, error) {
	pair, err := tls.X509KeyPair(data[CACertKey], data[caKeyKey])
	key, isRSA := pair.PrivateKey.(*rsa.PrivateKey)
	if err != nil || !isRSA || !s.isValidPastRenewal(data, CACertKey, caKeyKey, s.rotator.CAName, now) {
		return s.rotator.CreateCACert(now.Add(-clockSkew), now.Add(caLifetime))
	}
	return &rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key, CertPEM: data[CACertKey], KeyPEM: data[caKeyKey]}, nil
}
