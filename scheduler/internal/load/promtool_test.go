package load_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// cAdvisorCases has series that are scraped once a minute, and never marked stale. The init container ends at 5m.
// A sample is some seconds old when it is scraped, so at 10m10s the newest one is still that of 9m.
const cAdvisorCases = `
tests:
- interval: 1m
  input_series:
  - {series: 'container_cpu_usage_seconds_total{namespace="a", pod="web", container="app"}', values: 0+30x9}
  - {series: 'container_memory_working_set_bytes{namespace="a", pod="web", container="app"}', values: 100x9}
  - {series: 'container_memory_working_set_bytes{namespace="a", pod="web", container="init"}', values: 900x5}
  promql_expr_test:
  - {expr: %q, eval_time: 10m10s, exp_samples: [{labels: '{namespace="a", pod="web"}', value: 0.5}]}
  - {expr: %q, eval_time: 8m30s, exp_samples: [{labels: '{namespace="a", pod="web"}', value: 100}]}
`

func TestDefaultPodQueriesSuitCAdvisor(t *testing.T) {
	g, queries := NewWithT(t), make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.FormValue("query")
		fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
	}))
	defer server.Close()
	g.Expect(load.Prometheus{Endpoint: load.Endpoint{Address: server.URL}}.FetchPods(t.Context())).Error().To(MatchError(load.ErrNoData))

	cases := filepath.Join(t.TempDir(), "cases.yaml")
	g.Expect(os.WriteFile(cases, fmt.Appendf(nil, cAdvisorCases, <-queries, <-queries), 0o600)).To(Succeed())
	promtool, err := exec.LookPath("promtool")
	if err != nil {
		promtool = "../../../bin/promtool"
	}
	output, err := exec.Command(promtool, "test", "rules", cases).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}
