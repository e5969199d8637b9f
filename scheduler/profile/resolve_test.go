package profile

import (
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func TestConfigCarriesEverySetting(t *testing.T) {
	resolved, errs := Resolve("packer", parseSpec(t, `
percentageOfNodesToScore: 150
tuning: {qps: 10, burst: 20, parallelism: 3, podInitialBackoffSeconds: 4, podMaxBackoffSeconds: 5}
plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 5}]}}
pluginConfig:
- name: TargetLoadPacking
  args: {metricProvider: {type: Prometheus, address: "https://prometheus.example", caSecretRef: {name: scheduler-tls, key: ca.crt}, tokenSecretRef: {name: scheduler-load, key: token}}}
extenders:
- {urlPrefix: "https://extender.example", filterVerb: filter, httpTimeout: 90s, tlsConfig: {caSecretRef: {name: scheduler-tls, key: ca.crt}}}
`), Options{Namespace: "platform"})
	if len(errs) > 0 {
		t.Fatal(errs)
	}

	want := `apiVersion: kubescheduler.config.k8s.io/v1
clientConnection:
  burst: 20
  qps: 10
enableProfiling: false
extenders:
- filterVerb: filter
  httpTimeout: 1m30s
  tlsConfig:
    caFile: /etc/plimsoll/secrets/scheduler-tls/ca.crt
  urlPrefix: https://extender.example
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: true
  leaseDuration: 15s
  renewDeadline: 10s
  resourceLock: leases
  resourceName: scheduler-packer
  resourceNamespace: platform
  retryPeriod: 2s
parallelism: 3
percentageOfNodesToScore: 100
podInitialBackoffSeconds: 4
podMaxBackoffSeconds: 5
profiles:
- pluginConfig:
  - args:
      metricProvider:
        address: https://prometheus.example
        caSecretRef:
          key: ca.crt
          name: scheduler-tls
        tokenSecretRef:
          key: token
          name: scheduler-load
        type: Prometheus
    name: TargetLoadPacking
  - args:
      defaultingType: List
    name: PodTopologySpread
  - args:
      keepReplicasApart: true
    name: PlimsollSpreadDefaults
  plugins:
    multiPoint:
      disabled:
      - name: NodeResourcesBalancedAllocation
      - name: ImageLocality
      enabled:
      - name: TargetLoadPacking
        weight: 5
    score:
      disabled:
      - name: NodeResourcesFit
  schedulerName: packer
`
	if diff := cmp.Diff(want, string(resolved.Config)); diff != "" {
		t.Errorf("Config (-want +got):\n%s", diff)
	}
	wantSecrets := []v1alpha1.SecretKeyReference{{Name: "scheduler-load", Key: "token"}, {Name: "scheduler-tls", Key: "ca.crt"}}
	if diff := cmp.Diff(wantSecrets, resolved.Secrets); diff != "" {
		t.Errorf("Secrets (-want +got):\n%s", diff)
	}
}

func TestRevisionFollowsWhatTheSchedulerDoes(t *testing.T) {
	const fit = "pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [a.example/x], scoringStrategy: {type: MostAllocated}}}]"
	base := mustResolve(t, parseSpec(t, fit)).Revision

	reordered := parseSpec(t, fit+"\ndeployment: {replicas: 3}\ntuning: {qps: 500, fastPath: true}")
	reordered.PluginConfig[0].Args.Raw = []byte(`{ "scoringStrategy": {"type": "MostAllocated"}, "ignoredResources": ["a.example/x"] }`)
	if got := mustResolve(t, reordered).Revision; got != base {
		t.Errorf("the same configuration has revisions %s and %s", base, got)
	}
	if mustResolve(t, parseSpec(t, fit+"\ntopologySpread: {defaultConstraints: []}")).Revision == base {
		t.Error("spread defaults left the revision as it was")
	}
	if mustResolve(t, parseSpec(t, fit+"\ntuning: {fastPath: false}")).Revision == base {
		t.Error("turning the fast path off left the revision as it was")
	}
	off := mustResolve(t, parseSpec(t, fit+"\ntuning: {recordPlacements: false}")).Revision
	if full := mustResolve(t, parseSpec(t, fit+"\ntuning: {recordPlacements: true}")).Revision; off == base || full == base || full == off {
		t.Errorf("reduced, full and no placement records have the revisions %s, %s and %s", base, full, off)
	}
	emulate(t, "1.36")
	if mustResolve(t, parseSpec(t, fit)).Revision == base {
		t.Error("another Kubernetes version left the revision as it was")
	}
}

// The bubble fails the test if a goroutine that was started in it never ends.
func TestResolveLeavesNothingRunning(t *testing.T) {
	spec := parseSpec(t, "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}")
	synctest.Test(t, func(t *testing.T) {
		if !mustResolve(t, spec).UsesLoadMetrics() {
			t.Error("the plugin that polls was not built")
		}
	})
}

func TestMaxScored(t *testing.T) {
	for _, tc := range []struct {
		spec        string
		nodes, want int
	}{
		{"", 0, 0},
		{"", 99, 99},
		{"", 100, 100}, // 50%, but never under 100 nodes.
		{"", 124, 100},
		{"", 300, 144},
		{"", 1000, 420},
		{"", 5000, 500},
		{"", 5625, 281},
		{"", 20000, 1000},
		{"percentageOfNodesToScore: 1", 60, 60},
		{"percentageOfNodesToScore: 10", 300, 100},
		{"percentageOfNodesToScore: 50", 300, 150},
		{"percentageOfNodesToScore: 150", 300, 300},
		{`plugins: {score: {disabled: [{name: "*"}]}}`, 300, 1},
		{`{plugins: {score: {disabled: [{name: "*"}]}}, extenders: [{urlPrefix: "http://a.example", filterVerb: filter}]}`, 300, 144},
	} {
		if got := mustResolve(t, parseSpec(t, tc.spec)).Sampling().MaxScored(tc.nodes); got != tc.want {
			t.Errorf("%q on %d nodes scores %d, want %d", tc.spec, tc.nodes, got, tc.want)
		}
	}
}
