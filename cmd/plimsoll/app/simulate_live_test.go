package app

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

// serveLists stands in for an API server that answers these requests and
// forbids the rest. It returns the flag that points at it.
func serveLists(t *testing.T, answer func(request string) string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Query().Has("watch") {
			t.Errorf("got the request %s %s, want only lists", r.Method, r.URL)
		}
		body := answer(r.URL.Path + r.URL.Query().Get("continue"))
		if body == "" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `{clusters: [{name: c, cluster: {server: %q}}],
  contexts: [{name: c, context: {cluster: c, namespace: team}}], current-context: c}`, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return " --kubeconfig " + kubeconfig
}

func TestSimulateOnALiveCluster(t *testing.T) {
	const (
		args     = "-f config/samples/load-packing.yaml -f - -o json"
		workload = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: load-packing, containers: [{name: c, image: i}]}}"
		nodes    = `{"apiVersion": "v1", "kind": "NodeList", "metadata": {"continue": %q},
  "items": [{"metadata": {"name": %q}, "status": {"capacity": {"cpu": "10", "memory": "1Gi", "pods": "9"}}}]}`
		load = `{"metadata": {"name": %q}, "timestamp": %q, "window": "10s", "usage": {"cpu": %q, "memory": "100Mi"}}`
	)
	var readings atomic.Int32
	cluster := serveLists(t, func(request string) string {
		switch now := time.Now().Format(time.RFC3339); request {
		case "/api/v1/nodes":
			return fmt.Sprintf(nodes, "/second-page", "idle")
		case "/api/v1/nodes/second-page":
			return fmt.Sprintf(nodes, "", "busy")
		case "/api/v1/pods":
			return `{"apiVersion": "v1", "kind": "PodList"}`
		case "/apis/metrics.k8s.io/v1beta1/pods":
			return `{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetricsList", "items": [{"metadata": {"name": "other"},
  "timestamp": "` + now + `", "window": "10s", "containers": [{"name": "c", "usage": {"cpu": "1", "memory": "1Mi"}}]}]}`
		case "/apis/metrics.k8s.io/v1beta1/nodes":
			readings.Add(1)
			return `{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "NodeMetricsList", "items": [` +
				fmt.Sprintf(load, "idle", now, "1") + "," + fmt.Sprintf(load, "busy", now, "5") + "]}"
		}
		return ""
	})

	run := simulateAtRoot(t, args+cluster, workload)
	var result simulate.Result
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
		t.Fatal(err, run.stderr)
	}
	if want := (simulate.Pod{Namespace: "team", Name: "p", Workload: "Pod/p", Node: "busy"}); result.Profile.Pods[0] != want ||
		result.Profile.Ties != 0 || readings.Load() != 1 {
		t.Errorf("got %+v after %d readings of the load, want %+v after one, and no tie", result.Profile, readings.Load(), want)
	}
	if len(result.Notes) != 2 || !strings.Contains(result.Notes[0].Message, "get permission to list limitranges") {
		t.Errorf("got the notes %+v, want one on LimitRanges besides the usual", result.Notes)
	}

	closed := serveLists(t, func(string) string { return "" })
	simulateAtRoot(t, args+closed, workload).expect(t, exitFailure, "", "listing the cluster's nodes: ")
}
