package app

import (
	"encoding/json"
	"fmt"
	"maps"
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
		args     = "-f config/samples/load-packing.yaml -f - -o json --kube-version 1.37"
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

func TestSimulateFollowsALiveCluster(t *testing.T) {
	const args = "-f config/samples/bin-packing.yaml --repack -o json "
	gangs := map[string]bool{"GenericWorkload": true}
	for name, c := range map[string]struct {
		version, flags string
		podGroups      bool
		wantVersion    string
		wantGates      map[string]bool
	}{
		"an older version":       {version: "v1.35.2-eks-1", wantVersion: "1.35"},
		"a newer version":        {version: "v1.99.0", wantVersion: "1.37"},
		"PodGroups":              {version: "v1.37.0", podGroups: true, wantVersion: "1.37", wantGates: gangs},
		"the version by flag":    {version: "v1.37.0", podGroups: true, flags: "--kube-version 1.36", wantVersion: "1.36"},
		"a gate off by flag":     {version: "v1.37.0", podGroups: true, flags: "--feature-gates GenericWorkload=false", wantVersion: "1.37"},
		"a gate on by flag":      {version: "v1.37.0", flags: "--feature-gates GenericWorkload=true", wantVersion: "1.37", wantGates: gangs},
		"only the gates by flag": {version: "v1.36.0", flags: "--feature-gates GenericWorkload=false", wantVersion: "1.36"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := serveLists(t, func(request string) string {
				switch {
				case request == "/version":
					return fmt.Sprintf(`{"gitVersion": %q}`, c.version)
				case request == "/apis/resource.k8s.io/v1" && c.wantVersion == "1.37":
					return `{"resources": [{"name": "deviceclasses"}, {"name": "resourceclaims"}, {"name": "resourceslices"}, {"name": "devicetaintrules"}]}`
				case request == "/apis/scheduling.k8s.io/v1beta1" && c.podGroups:
					return `{"resources": [{"name": "podgroups"}]}`
				case request == "/api/v1/nodes":
					return `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"}, "status": {"capacity": {"cpu": "1", "memory": "1Gi", "pods": "9"}}}]}`
				case request == "/api/v1/pods":
					return `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "p", "namespace": "team"}, "spec": {"nodeName": "a"}}]}`
				case strings.HasPrefix(request, "/apis/") && strings.Count(request, "/") == 3:
					return `{"resources": []}`
				}
				return ""
			})
			run := simulateAtRoot(t, args+c.flags+cluster, "")
			var result simulate.Result
			if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
				t.Fatal(err, run.stderr)
			}
			if result.KubeVersion != c.wantVersion || !maps.Equal(result.FeatureGates, c.wantGates) {
				t.Errorf("got Kubernetes %s with the gates %v, want %s with %v", result.KubeVersion, result.FeatureGates, c.wantVersion, c.wantGates)
			}
		})
	}

	closed := serveLists(t, func(string) string { return "" })
	simulateAtRoot(t, args+closed, "").expect(t, exitFailure, "", "give the version with --kube-version")
}
