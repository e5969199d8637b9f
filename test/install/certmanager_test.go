package install

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const certManagerCRDs = "test/install/testdata/cert-manager-crds.yaml"

// certificate is the part of cert-manager's type that says what to issue.
type certificate struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IsCA       bool     `json:"isCA"`
		DNSNames   []string `json:"dnsNames"`
		SecretName string   `json:"secretName"`
	} `json:"spec"`
}

// playCertManager writes the Secret of each serving Certificate, and gives its CA to the webhook configurations that ask for it.
func playCertManager(ctx context.Context, namespace string) {
	GinkgoHelper()
	var certificates struct{ Items []certificate }
	Expect(json.Unmarshal([]byte(kubectl("get", "certificates", "--namespace", namespace, "--output=json")), &certificates)).To(Succeed())
	authorities := map[string][]byte{}
	for _, certificate := range certificates.Items {
		if certificate.Spec.IsCA {
			continue
		}
		chain, key, err := certutil.GenerateSelfSignedCertKey(certificate.Spec.DNSNames[0], nil, nil)
		Expect(err).NotTo(HaveOccurred())
		authorities[namespace+"/"+certificate.Name] = chain
		Expect(local.Client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: certificate.Spec.SecretName},
			Type:       corev1.SecretTypeTLS,
			Data:       map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, "ca.crt": chain},
		})).To(Succeed())
	}

	var configurations admissionregistrationv1.ValidatingWebhookConfigurationList
	Expect(local.Client.List(ctx, &configurations, client.MatchingLabels{"app.kubernetes.io/name": "plimsoll"})).To(Succeed())
	for _, configuration := range configurations.Items {
		authority, asked := authorities[configuration.Annotations["cert-manager.io/inject-ca-from"]]
		if !asked {
			continue
		}
		for i := range configuration.Webhooks {
			configuration.Webhooks[i].ClientConfig.CABundle = authority
		}
		Expect(local.Client.Update(ctx, &configuration)).To(Succeed())
	}
}
