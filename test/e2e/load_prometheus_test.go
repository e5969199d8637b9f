package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// frontDoor puts TLS and a bearer token in front of a server, as OpenShift does with Prometheus.
// It echoes a token that it refuses, in the one kind of reply that Plimsoll quotes.
type frontDoor struct {
	*httptest.Server
	token       atomic.Pointer[string]
	certificate atomic.Pointer[tls.Certificate]
}

func newFrontDoor(address string) *frontDoor {
	GinkgoHelper()
	behind, err := url.Parse(address)
	Expect(err).NotTo(HaveOccurred())
	door, proxy := &frontDoor{}, httputil.NewSingleHostReverseProxy(behind)
	door.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); given != "Bearer "+*door.token.Load() {
			http.Error(w, fmt.Sprintf(`{"status": "error", "errorType": "bad_data", "error": "refused %s"}`, given), http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	proxy.ErrorLog = log.New(GinkgoWriter, "", 0)
	door.Config.ErrorLog = proxy.ErrorLog
	door.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{*door.certificate.Load()}}, nil
	}}
	door.StartTLS()
	DeferCleanup(door.Close)
	return door
}

// changeCA returns the new authority.
func (d *frontDoor) changeCA() []byte {
	GinkgoHelper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Expect(err).NotTo(HaveOccurred())
	certificate, err := tls.X509KeyPair(chain, key)
	Expect(err).NotTo(HaveOccurred())
	d.certificate.Store(&certificate)
	return chain
}

// metricsReader returns a function that reads a scheduler's /metrics, as a monitoring account would.
func metricsReader(ctx context.Context, pod *corev1.Pod) func() (string, error) {
	GinkgoHelper()
	namespace := newNamespace(ctx)
	create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:monitoring"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "default"}},
	})
	reader, err := rest.HTTPClientFor(&rest.Config{
		BearerToken:     strings.TrimSpace(kubectl("create", "token", "default", "--namespace", namespace)),
		TLSClientConfig: rest.TLSClientConfig{Insecure: true}, // The scheduler signs its own certificate.
	})
	Expect(err).NotTo(HaveOccurred())
	return func() (string, error) {
		response, err := reader.Get("https://" + net.JoinHostPort(pod.Status.PodIP, "10259") + "/metrics")
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}

var _ = Describe("Load-aware scheduling with Prometheus", Ordered, func() {
	const name, firstToken, secondToken = "queried", "Zq8xK2vW7pL4mN9c", "Hb3Tj6Yd1Rf5Gs0u"
	var (
		address string
		door    *frontDoor
		secret  *corev1.Secret
	)

	BeforeAll(func(ctx context.Context) {
		addLoadedNodes(ctx)
		DeferCleanup(local.StopPrometheus)
		var err error
		address, err = local.StartPrometheus(ctx)
		Expect(err).NotTo(HaveOccurred())
		door = newFrontDoor(address)
		door.token.Store(new(firstToken))
		secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "scheduler-prometheus"},
			Data:       map[string][]byte{"token": []byte(firstToken), "ca.crt": door.changeCA()},
		}
		create(ctx, secret)
		applyProfileYAML(ctx, loadProfile(name, fmt.Sprintf(`{prediction: Declared, targetMemoryUtilization: 0, targetUtilization: 70, maxUtilization: 80, metricsMaxAge: 10s,
      metricProvider: {type: Prometheus, address: %q,
        tokenSecretRef: {name: scheduler-prometheus, key: token}, caSecretRef: {name: scheduler-prometheus, key: ca.crt}}}`, door.URL)))
	})

	It("packs a burst by plain node-exporter series, which name nodes by address and port", func(ctx context.Context) {
		awaitLoadedNodes(ctx, name)
		Expect(placeBurst(ctx, name)).To(Equal(packedTo70))
	})

	It("keeps a pod off a node over maxUtilization, and retries it when the load falls", func(ctx context.Context) {
		pod := fixture.Pod(newNamespace(ctx), "pod", name, tenthOfANode, fixture.NodeSelector(corev1.LabelHostname, "hot"))
		create(ctx, pod)
		const why = "1 node(s) would exceed maxUtilization (CPU)"
		Expect(awaitUnschedulable(ctx, pod)).To(ContainSubstring(why))
		Eventually(ctx, kubectl).WithArguments("events", "--namespace", pod.Namespace, "--for=pod/"+pod.Name).Should(And(
			ContainSubstring(why), ContainSubstring("TargetLoadPacking predicts that this pod uses 400m CPU, from its limits and requests")))
		Expect(local.SetNodeLoad(ctx, "hot", 60)).To(Succeed())
		// The queue by itself would retry it after five minutes, which is longer than this waits.
		awaitBound(ctx, pod.Namespace, 1)
	})

	It("reads memory and pods with its default queries", func(ctx context.Context) {
		addNodes(ctx, fixture.Node("full", fixture.Load(5), fixture.MemoryLoad(10)))
		namespace, onFull := newNamespace(ctx), fixture.NodeSelector(corev1.LabelHostname, "full")
		place(ctx, fixture.Pod(namespace, "large", corev1.DefaultSchedulerName, onFull, fixture.Uses("100m", "14Gi")))
		observed := applyProfileYAML(ctx, loadProfile("observed", fmt.Sprintf(`{maxMemoryUtilization: 90, metricsMaxAge: 10s,
      metricProvider: {type: Prometheus, address: %q}}`, address)))
		Eventually(ctx, func() string {
			profile := awaitCondition(ctx, observed.Name, v1alpha1.ConditionLoadMetricsAvailable, metav1.ConditionTrue, v1alpha1.ReasonMetricsPartial)
			return meta.FindStatusCondition(profile.Status.Conditions, v1alpha1.ConditionLoadMetricsAvailable).Message
		}).Should(Equal("metrics for 7 of 8 nodes; none for silent"))

		pod := fixture.Pod(namespace, "small", observed.Name, onFull)
		create(ctx, pod)
		Expect(awaitUnschedulable(ctx, pod)).To(ContainSubstring("1 node(s) would exceed maxMemoryUtilization"))
	})

	It("follows the rotation of token and CA in one process, and shows the token nowhere", func(ctx context.Context) {
		leader := leaderPod(ctx, name)
		rotate := func(key string, value []byte) {
			GinkgoHelper()
			secret.Data[key] = value
			Expect(local.Client.Update(ctx, secret)).To(Succeed())
		}

		door.token.Store(new(secondToken))
		awaitLoadMetrics(ctx, name, metav1.ConditionFalse, v1alpha1.ReasonSourceFailed, "refused Bearer [redacted]")
		published := kubectl("get", "schedulerprofiles,configmaps,deployments,pods,leases,events", "--all-namespaces", "--output", "yaml")
		rotate("token", []byte(secondToken))
		awaitLoadedNodes(ctx, name)

		authority := door.changeCA()
		awaitLoadMetrics(ctx, name, metav1.ConditionFalse, v1alpha1.ReasonSourceFailed, "unknown authority; check caSecretRef")
		rotate("ca.crt", authority)
		awaitLoadedNodes(ctx, name)

		Expect(leaderPod(ctx, name)).To(And(HaveField("UID", leader.UID),
			HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero())))))
		logs := local.PodLogsSince(time.Time{}, 1_000_000)
		Expect(strings.Count(logs, "refused Bearer [redacted]")).To(BeNumerically(">", 0), "the refusal in the scheduler's log")
		for _, token := range []string{firstToken, secondToken} {
			Expect(strings.Count(published+logs, token)).To(BeZero(), "copies of the token")
		}
	})

	It("serves the age of its data, its errors and the nodes without data as metrics", func(ctx context.Context) {
		read := metricsReader(ctx, leaderPod(ctx, name))
		Eventually(ctx, read).Should(And(
			MatchRegexp(`plimsoll_load_data_age_seconds{profile="queried"} \d\.`),
			ContainSubstring("plimsoll_load_nodes_without_data{profile=\"queried\"} 1\n")))

		local.StopPrometheus()
		Eventually(ctx, read).WithPolling(time.Second).Should(And(
			MatchRegexp(`plimsoll_load_data_age_seconds{profile="queried"} \d\d`),
			MatchRegexp(`plimsoll_load_fetch_errors_total{profile="queried"} [1-9]`),
			ContainSubstring("plimsoll_load_nodes_without_data{profile=\"queried\"} 7\n")))

		By("letting a pod past maxUtilization without metrics")
		Expect(place(ctx, fixture.Pod(newNamespace(ctx), "large", name, fixture.Limit(corev1.ResourceCPU, "4")))).NotTo(BeEmpty())
	})
})
