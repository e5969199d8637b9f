// Package servingcert keeps a webhook supplied with a certificate that the API server trusts.
//
// It does not use cert-controller, which watches every Secret in the namespace and every webhook
// configuration in the cluster, and waits for the kubelet to mount the result. This needs get and update on one of each.
package servingcert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	checkInterval = 10 * time.Second
	retryInterval = 2 * time.Second
)

// Issuer issues and renews the certificate. Replicas agree on it through the Secret.
type Issuer struct {
	client client.Client
	key    client.ObjectKey
	// serving is nil unless the API server was last seen to trust it.
	serving atomic.Pointer[trustedCertificate]
}

// trustedCertificate is a certificate and the CA bundle that was published for it.
type trustedCertificate struct {
	tls.Certificate
	ca []byte
}

// NewIssuer returns an issuer for the Service, Secret and ValidatingWebhookConfiguration that all have the given name.
func NewIssuer(c client.Client, namespace, name string) *Issuer {
	return &Issuer{client: c, key: client.ObjectKey{Namespace: namespace, Name: name}}
}

// GetCertificate is for a tls.Config. It fails unless the certificate's CA is published, so a
// readiness check that makes a TLS handshake passes only if the API server can call the webhook.
func (i *Issuer) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if cert := i.serving.Load(); cert != nil {
		return &cert.Certificate, nil
	}
	return nil, errors.New("the webhook has no certificate whose CA is published")
}

// NeedLeaderElection is false, as every replica serves the webhook.
func (*Issuer) NeedLeaderElection() bool { return false }

// Start keeps the certificate current until ctx ends.
func (i *Issuer) Start(ctx context.Context) error {
	for {
		pause := checkInterval
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return i.sync(ctx, time.Now()) }); err != nil {
			log.FromContext(ctx).Error(err, "Cannot maintain the webhook's certificate; apply the install manifests again, or supply one with --webhook-cert-dir")
			pause = retryInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// sync issues or renews the certificate if that is due, and makes the API server trust it.
func (i *Issuer) sync(ctx context.Context, now time.Time) error {
	var secret corev1.Secret
	if err := i.client.Get(ctx, i.key, &secret); err != nil {
		return err
	}
	data, err := Renew(secret.Data, i.key.Namespace, i.key.Name, now)
	if err != nil {
		return err
	}
	if !bytes.Equal(data[corev1.TLSCertKey], secret.Data[corev1.TLSCertKey]) {
		secret.Data = data
		if err := i.client.Update(ctx, &secret); err != nil {
			return err
		}
	}
	cert, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	ca := secret.Data[CACertKey]
	if err := i.publish(ctx, ca); err != nil {
		return fmt.Errorf("publishing the CA in ValidatingWebhookConfiguration %s: %w", i.key.Name, err)
	}
	i.serving.Store(&trustedCertificate{Certificate: cert, ca: ca})
	return nil
}

// publish makes the API server trust the authority. If that fails, the
// previous certificate goes on being served, unless it is not trusted either.
func (i *Issuer) publish(ctx context.Context, ca []byte) error {
	var config admissionregistrationv1.ValidatingWebhookConfiguration
	if err := i.client.Get(ctx, client.ObjectKey{Name: i.key.Name}, &config); err != nil {
		return err
	}
	if trusts(&config, ca) {
		return nil
	}
	updated := config.DeepCopy()
	for n := range updated.Webhooks {
		updated.Webhooks[n].ClientConfig.CABundle = ca
	}
	err := i.client.Update(ctx, updated)
	if previous := i.serving.Load(); err != nil && previous != nil && !trusts(&config, previous.ca) {
		i.serving.Store(nil)
	}
	return err
}

func trusts(config *admissionregistrationv1.ValidatingWebhookConfiguration, ca []byte) bool {
	return !slices.ContainsFunc(config.Webhooks, func(hook admissionregistrationv1.ValidatingWebhook) bool {
		return !bytes.Equal(hook.ClientConfig.CABundle, ca)
	})
}
