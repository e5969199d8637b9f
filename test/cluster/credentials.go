package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"plimsoll.dev/plimsoll/test/cluster/kubelet"
)

// Files in the cluster's folder.
const (
	caFile              = "ca.crt"
	servingCertFile     = "serving.crt" // With its CA.
	servingKeyFile      = "serving.key"
	aggregatorCertFile  = "aggregator.crt" // Its own CA.
	aggregatorKeyFile   = "aggregator.key"
	accountKeyFile      = "service-accounts.key"
	tokensFile          = "tokens.csv"
	schedulerKubeconfig = "kube-scheduler.kubeconfig"
)

// writeCredentials makes the keys, certificates and kubeconfigs for an API server at url.
func (c *LocalCluster) writeCredentials(url string) error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(c.network.serverIP().String(), nil,
		[]string{metricsServerName + ".kube-system.svc"})
	if err != nil {
		return err
	}
	_, ca := pem.Decode(servingCert)
	aggregatorCert, aggregatorKey, err := selfSignedClient("aggregator")
	if err != nil {
		return err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	adminToken, schedulerToken := rand.Text(), rand.Text()
	c.Config = &rest.Config{Host: url, BearerToken: adminToken, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	return errors.Join(
		c.write(caFile, ca),
		c.write(servingCertFile, servingCert),
		c.write(servingKeyFile, servingKey),
		c.write(aggregatorCertFile, aggregatorCert),
		c.write(aggregatorKeyFile, aggregatorKey),
		c.write(accountKeyFile, accountKey),
		c.write(tokensFile, fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,system:kube-scheduler,kube-scheduler\n", adminToken, schedulerToken)),
		kubelet.WriteKubeconfig(c.Kubeconfig, c.Config, adminToken, "default"),
		kubelet.WriteKubeconfig(c.path(schedulerKubeconfig), c.Config, schedulerToken, "default"),
	)
}

func selfSignedClient(name string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, key)
	if err != nil {
		return nil, nil, err
	}
	certPEM, certErr := cert.EncodeCertificates(certificate)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, errors.Join(certErr, keyErr)
}

func (c *LocalCluster) write(name string, content []byte) error {
	return os.WriteFile(c.path(name), content, 0o600)
}
