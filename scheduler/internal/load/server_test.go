package load_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// node has 16 GiB and 4 cores, of which 2 are allocatable.
func node(name string, addresses ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Capacity:    corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi")},
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")},
	}}
	for _, address := range addresses {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
	}
	return n
}

func twoNodes() []*corev1.Node {
	return []*corev1.Node{node("a"), node("b")}
}

func serve(t *testing.T, handler http.HandlerFunc) load.Endpoint {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return load.Endpoint{Address: server.URL}
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// vector is Prometheus's reply for pairs of instance and value, evaluated at Unix time 1000.
func vector(pairs ...string) string {
	var series []string
	for i := 0; i < len(pairs); i += 2 {
		series = append(series, fmt.Sprintf(`{"metric":{"instance":%q},"value":[1000,%q]}`, pairs[i], pairs[i+1]))
	}
	return `{"status":"success","data":{"resultType":"vector","result":[` + strings.Join(series, ",") + `]}}`
}

// everySource returns each kind of source, pointed at the endpoint.
func everySource(e load.Endpoint) map[string]load.Source {
	return map[string]load.Source{
		"Prometheus":     load.Prometheus{Endpoint: e},
		"load-watcher":   load.Watcher{Endpoint: e},
		"metrics.k8s.io": load.MetricsAPI{Config: &rest.Config{Host: e.Address, BearerTokenFile: e.TokenFile}},
	}
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rewrite(t, path, content)
	return path
}

func rewrite(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// wantError fetches, and checks that the error has the text or, for "", that there is none.
func wantError(t *testing.T, source load.Source, text string) error {
	t.Helper()
	_, err := source.Fetch(t.Context(), twoNodes())
	if (err == nil) != (text == "") || (err != nil && !strings.Contains(err.Error(), text)) {
		t.Fatalf("got error %v, want %q", err, text)
	}
	return err
}
