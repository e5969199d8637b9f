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

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

// serveLists stands in for an API server that answers these requests and
// forbids the rest. It returns the flag that points at it.
func serveLists(t *testing.T, answer func(request string) string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Query().Has("watch") {
			t.Errorf("got the request %s %s, want only reads", r.Method, r.URL)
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

// serveCluster has one node, whose kubelet is of 1.34, and one pod. It serves the APIs for devices, but not DeviceTaintRules.
func serveCluster(t *testing.T, version string, podGroups bool) string {
	t.Helper()
	return serveLists(t, func(request string) string {
		switch {
		case request == "/version":
			return fmt.Sprintf(`{"gitVersion": %q}`, version)
		case request == "/apis/resource.k8s.io/v1":
			return `{"resources": [{"name": "deviceclasses"}, {"name": "resourceclaims"}, {"name": "resourceslices"}]}`
		case request == "/apis/scheduling.k8s.io/v1beta1" && podGroups:
			return `{"resources": [{"name": "podgroups"}]}`
		case request == "/api/v1/nodes":
			return `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"},
  "status": {"capacity": {"cpu": "1", "memory": "1Gi", "pods": "9"}, "nodeInfo": {"kubeletVersion": "v1.34.0"}}}]}`
		case request == "/api/v1/pods":
			return `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "p", "namespace": "team"}, "spec": {"nodeName": "a"}}]}`
		case strings.HasPrefix(request, "/apis/") && strings.Count(request, "/") == 3:
			return `{"resources": []}`
		}
		return ""
	})
}

const liveRepack = "-f config/samples/bin-packing.yaml --repack -o json "

func TestSimulateFollowsALiveCluster(t *testing.T) {
	for name, c := range map[string]struct {
		version, flags string
		podGroups      bool
		want           string
	}{
		"an older version": {version: "v1.35.2-eks-1", want: "1.35  []"},
		"a newer version":  {version: "v1.99.0", want: "1.37 DRADeviceTaintRules=false [NewerKubeVersion]"},
		"PodGroups":        {version: "v1.37.0", podGroups: true, want: "1.37 DRADeviceTaintRules=false,GenericWorkload=true []"},
		"one more gate": {
			version: "v1.37.0", podGroups: true, flags: "--feature-gates SchedulerAsyncPreemption=false",
			want: "1.37 DRADeviceTaintRules=false,GenericWorkload=true,SchedulerAsyncPreemption=false []",
		},
		"a gate turned off": {
			version: "v1.37.0", podGroups: true, flags: "--feature-gates GenericWorkload=false",
			want: "1.37 DRADeviceTaintRules=false [GangSchedulingDisabled]",
		},
		"a version by flag": {version: "v1.31.0", podGroups: true, flags: "--kube-version 1.36", want: "1.36  []"},
	} {
		t.Run(name, func(t *testing.T) {
			run := simulateAtRoot(t, liveRepack+c.flags+serveCluster(t, c.version, c.podGroups), "")
			var result simulate.Result
			if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
				t.Fatal(err, run.stderr)
			}
			var reasons []v1alpha1.WarningReason
			for _, w := range result.Warnings {
				reasons = append(reasons, w.Reason)
			}
			if got := fmt.Sprintf("%s %s %s", result.KubeVersion, featuregates.Gates(result.FeatureGates), reasons); got != c.want {
				t.Errorf("got the version, gates and warnings %q, want %q", got, c.want)
			}
			if strings.Contains(run.stdout, "The newest node runs") {
				t.Error("got a note on the kubelet's version, although the cluster's is known")
			}
		})
	}
}

func TestSimulateRefusesALiveCluster(t *testing.T) {
	closed := serveLists(t, func(string) string { return "" })
	for name, c := range map[string]struct {
		flags  string
		status int
		want   string
	}{
		"no discovery":    {closed, exitFailure, "give the version with --kube-version"},
		"too old":         {serveCluster(t, "v1.33.0", false), exitFailure, "the cluster runs Kubernetes 1.33, but schedulers need 1.34 or later"},
		"a missing API":   {"--feature-gates GenericWorkload=true" + serveCluster(t, "v1.37.0", false), exitUsage, "which the cluster does not serve"},
		"an unknown gate": {"--feature-gates Foo=true" + closed, exitUsage, `no feature gate "Foo"`},
	} {
		t.Run(name, func(t *testing.T) { simulateAtRoot(t, liveRepack+c.flags, "").expect(t, c.status, "", c.want) })
	}
}
