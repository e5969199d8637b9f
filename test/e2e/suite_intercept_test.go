package e2e

import (
	"context"
	"encoding/pem"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// The subresources that store a scheduler's decisions.
const (
	bindings    = "pods/binding"
	allocations = "resourceclaims/status"
)

// intercept shows a function the namespaces' writes to a subresource, for the rest of the spec.
// It is a mutating webhook, so it comes before the binding guard.
func intercept(ctx context.Context, subresource string, namespaces []string, see func(context.Context, admission.Request)) {
	GinkgoHelper()
	var reached atomic.Bool
	serveWebhook(ctx, []string{bindings, allocations}, namespaces, func(ctx context.Context, request admission.Request) admission.Response {
		if *request.DryRun {
			reached.Store(true)
		} else if request.Resource.Resource+"/"+request.SubResource == subresource {
			see(ctx, request)
		}
		return admission.Allowed("")
	})
	Eventually(ctx, func() bool {
		_ = bind(ctx, namespaces[0], "missing", "missing", metav1.DryRunAll) // It fails, but only after admission.
		return reached.Load()
	}).Should(BeTrue(), "the API server calls the webhook")
}

// serveWebhook registers a mutating webhook for the rest of the spec. The API server takes a moment to start calling it.
func serveWebhook(ctx context.Context, resources, namespaces []string, handler admission.HandlerFunc) {
	GinkgoHelper()
	server := httptest.NewTLSServer(&admission.Webhook{Handler: handler})
	DeferCleanup(server.Close)
	create(ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "intercept-"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "intercept.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.OperationAll},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"v1"}, Resources: resources},
			}},
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
			}},
			SideEffects:             new(admissionv1.SideEffectClassNoneOnDryRun),
			TimeoutSeconds:          new(int32(30)),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
}

// forceRace holds each namespace's first writes to a subresource until there are count of them.
// The schedulers have then all decided without seeing each other's decisions, which otherwise takes luck.
func forceRace(ctx context.Context, subresource string, count int, namespaces ...string) {
	GinkgoHelper()
	var mu sync.Mutex
	arrived, released := map[string]int{}, map[string]chan struct{}{}
	for _, namespace := range namespaces {
		released[namespace] = make(chan struct{})
	}
	intercept(ctx, subresource, namespaces, func(ctx context.Context, request admission.Request) {
		mu.Lock()
		if arrived[request.Namespace]++; arrived[request.Namespace] == count {
			close(released[request.Namespace])
		}
		mu.Unlock()
		select {
		case <-released[request.Namespace]:
		case <-ctx.Done():
		}
	})
}

// bind binds a pod as a scheduler would.
func bind(ctx context.Context, namespace, pod, node string, dryRun ...string) error {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	return local.Clientset.CoreV1().Pods(namespace).Bind(ctx, binding, metav1.CreateOptions{DryRun: dryRun})
}
