package targetloadpacking

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func parseYAML(t *testing.T, text string) (*Args, field.ErrorList) {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return ParseArgs(raw, field.NewPath("args"))
}

func TestDefaults(t *testing.T) {
	want := Args{Usage: load.Subscription{Memory: true, Pods: true}, target: percentages{40, 80}, spec: specPredictor{multiplier: 1.5, defaults: load.Amounts{1000, 200 << 20}}}
	for _, text := range []string{
		"", "{}",
		"{apiVersion: kubescheduler.config.k8s.io/v1beta3, kind: TargetLoadPackingArgs}",
		// As a scheduler with the scheduler-plugins plugin writes its defaults out.
		`{defaultRequests: {cpu: "1"}, defaultRequestsMultiplier: "1.5", targetUtilization: 40, watcherAddress: "",
		  metricProvider: {address: "", token: "", insecureSkipVerify: false}}`,
	} {
		if got, errs := parseYAML(t, text); len(errs) > 0 || *got != want || got.Filters() || got.Usage.MaxAge() != 3*time.Minute {
			t.Errorf("%s: got %+v and errors %v", text, got, errs)
		}
	}
}

func TestDefaultsFollowWhatTheSourceSupplies(t *testing.T) {
	const prometheus = "metricProvider: {type: Prometheus, address: 'http://h', "
	type defaults struct {
		observed     bool
		memoryTarget float64
	}
	for text, want := range map[string]defaults{
		prometheus + "}":                         {true, 80},
		prometheus + "query: q}":                 {false, 0},
		prometheus + "query: q, memoryQuery: m}": {false, 80},
		prometheus + "query: q, podCPUQuery: c}": {true, 0},
		"watcherAddress: 'http://h'":             {false, 80},
		"maxMemoryUtilization: 60":               {true, 60},
		"maxMemoryUtilization: 95":               {true, 80},
		cpuOnly:                                  {false, 0},
	} {
		args, errs := parseYAML(t, text)
		if len(errs) > 0 {
			t.Fatalf("%s: %v", text, errs)
		}
		if got := (defaults{args.observed(), args.target[load.Memory]}); got != want || args.Usage.Memory != (want.memoryTarget > 0) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestOnlyObservedReadsThePodsWorkload(t *testing.T) {
	for args, want := range map[string]bool{cpuOnly: false, observed: true} {
		config, _ := configure([]byte(args), nil)
		if got := config.Inputs.Workload; got != want {
			t.Errorf("%s: got %t", args, got)
		}
	}
}

func TestSourceAndSecrets(t *testing.T) {
	const secrets = "tokenSecretRef: {name: scheduler-a, key: token}, caSecretRef: {name: scheduler-b, key: ca.crt}"
	refs := []v1alpha1.SecretKeyReference{{Name: "scheduler-a", Key: "token"}, {Name: "scheduler-b", Key: "ca.crt"}}
	secured := load.Endpoint{Address: "https://host", TokenFile: "/dir/scheduler-a/token", CAFile: "/dir/scheduler-b/ca.crt"}
	tests := []struct {
		text string
		want load.Source
		refs []v1alpha1.SecretKeyReference
	}{
		{"{}", load.MetricsAPI{}, nil},
		{"metricProvider: {type: KubernetesMetricsServer}", load.MetricsAPI{}, nil},
		{
			"metricProvider: {type: Prometheus, address: 'https://host', insecureSkipVerify: true}",
			load.Prometheus{Endpoint: load.Endpoint{Address: "https://host", InsecureSkipVerify: true}}, nil,
		},
		{
			"metricProvider: {type: Prometheus, address: 'https://host', query: load, nodeLabel: node, " + secrets + "}",
			load.Prometheus{Endpoint: secured, Query: "load", NodeLabel: "node"}, refs,
		},
		{
			`{prediction: Observed, maxMemoryUtilization: 90,
			  metricProvider: {type: Prometheus, address: 'http://host', tenant: a, memoryQuery: m, podCPUQuery: pc, podMemoryQuery: pm}}`,
			load.Prometheus{Endpoint: load.Endpoint{Address: "http://host", Tenant: "a"}, MemoryQuery: "m", PodCPUQuery: "pc", PodMemoryQuery: "pm"}, nil,
		},
		{"{watcherAddress: 'https://host', metricProvider: {" + secrets + "}}", load.Watcher{Endpoint: secured}, refs},
	}
	for _, test := range tests {
		args, errs := parseYAML(t, test.text)
		if len(errs) > 0 {
			t.Fatalf("%s: %v", test.text, errs)
		}
		if diff := cmp.Diff(test.want, args.Usage.Source(nil, "/dir")) + cmp.Diff(test.refs, args.Usage.SecretRefs()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.text, diff)
		}
	}
}

func TestRefusedArgs(t *testing.T) {
	const secret = "hunter2"
	prometheus := func(fields string) string { return "metricProvider: {type: Prometheus, " + fields + "}" }
	const ca = "caSecretRef: {name: scheduler-a, key: ca}"
	tests := []struct{ text, field, detail string }{
		{"[]", "args", "write a map"},
		{"watcherAddress: " + strings.Repeat("x", 70000), "args", "shorten them"},
		{"defaultRequests: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "args", "levels deep"},
		{"metricProvider: {type: Prometheus, address: 9090}", "args.metricProvider.address", "in quotes"},
		{"targetUtilisation: 60", "args.targetUtilisation", `did you mean "targetUtilization"?`},
		{"metricProvider: {Token: " + secret + "}", "args.metricProvider.Token", "unknown field"},
		{prometheus("address: 'http://h', tokenSecretRef: {name: scheduler-a, key: k, namespace: n}"), "args.metricProvider.tokenSecretRef.namespace", "unknown field"},
		{"kind: NodeResourcesFitArgs", "args.kind", "TargetLoadPackingArgs"},
		{"apiVersion: v1", "args.apiVersion", "kubescheduler.config.k8s.io/v1"},
		{"targetUtilization: 0", "args.targetUtilization", "from 1 to 99"},
		{"targetUtilization: 100", "args.targetUtilization", "from 1 to 99"},
		{"targetUtilization: 0.7", "args.targetUtilization", "whole number"},
		{"maxUtilization: 101", "args.maxUtilization", "from 1 to 100"},
		{"maxUtilization: 39", "args.maxUtilization", "raise the maximum or lower the target"},
		{"targetMemoryUtilization: 100", "args.targetMemoryUtilization", "from 1 to 99, or 0 for no target"},
		{"maxMemoryUtilization: 0", "args.maxMemoryUtilization", "from 1 to 100"},
		{"{targetMemoryUtilization: 80, maxMemoryUtilization: 70}", "args.maxMemoryUtilization", "targetMemoryUtilization of 80"},
		{"prediction: observed", "args.prediction", `"Observed"`},
		{"{prediction: Observed, watcherAddress: 'http://h'}", "args.prediction", "a load-watcher does not provide"},
		{"defaultRequests: {example.com/gpu: 1}", "args.defaultRequests.example.com/gpu", "only cpu and memory"},
		{"targetMemoryUtilization: 0\n" + prometheus("address: 'http://h', memoryQuery: m"), "args.metricProvider.memoryQuery", "no effect while targetMemoryUtilization is 0"},
		{"prediction: Declared\n" + prometheus("address: 'http://h', podCPUQuery: c"), "args.metricProvider.podCPUQuery", "no effect with prediction: Declared"},
		{prometheus(`address: 'http://h', tenant: "a\nb"`), "args.metricProvider.tenant", "a tenant's ID"},
		{"metricProvider: {tenant: a}", "args.metricProvider.tenant", "set type to Prometheus"},
		{"defaultRequests: {cpu: lots}", "args.defaultRequests.cpu", "such as 500m"},
		{"defaultRequests: {cpu: -1}", "args.defaultRequests.cpu", "0 or more"},
		{"{targetMemoryUtilization: 0, defaultRequests: {memory: 1Gi}}", "args.defaultRequests.memory", "only cpu"},
		{"defaultRequestsMultiplier: 1.5", "args.defaultRequestsMultiplier", "text, in quotes"},
		{"defaultRequestsMultiplier: 'NaN'", "args.defaultRequestsMultiplier", "above 0"},
		{"defaultRequestsMultiplier: '0'", "args.defaultRequestsMultiplier", "above 0"},
		{"metricsMaxAge: 1s", "args.metricsMaxAge", "at least 5s"},
		{"metricsMaxAge: soon", "args.metricsMaxAge", "such as 30s or 3m"},
		{"metricProvider: {type: prometheus}", "args.metricProvider.type", `"Prometheus"`},
		{"metricProvider: {type: SignalFx}", "args.metricProvider.type", "run a load-watcher"},
		{"metricProvider: {address: 'http://h'}", "args.metricProvider.address", "set type to Prometheus"},
		{"metricProvider: {type: Prometheus}", "args.metricProvider.address", "give the server's URL"},
		{prometheus("address: 'h:9090'"), "args.metricProvider.address", "http or https URL"},
		{prometheus("address: 'http://u:" + secret + "@h'"), "args.metricProvider.address", "must not hold credentials"},
		{prometheus("address: 'http://u:" + secret + "%@h'"), "args.metricProvider.address", "http or https URL"},
		{prometheus("address: 'http://h?token=" + secret + "'"), "args.metricProvider.address", "must not hold credentials"},
		{prometheus("address: 'http://h', token: " + secret), "args.metricProvider.token", "tokenSecretRef"},
		{prometheus("address: 'http://h', token: [" + secret + "]"), "args.metricProvider.token", "text, in quotes"},
		{prometheus("address: 'http://h', nodeLabel: 'a) or (b'"), "args.metricProvider.nodeLabel", "name of a Prometheus label"},
		{prometheus("address: 'http://h', tokenSecretRef: {name: other, key: k}"), "args.metricProvider.tokenSecretRef.name", "start with scheduler-"},
		{prometheus("address: 'http://h', " + ca), "args.metricProvider.caSecretRef", "use an https URL"},
		{prometheus("address: 'https://h', insecureSkipVerify: true, " + ca), "args.metricProvider.caSecretRef", "remove one of the two"},
		{"watcherAddress: 'http://" + secret + "@h'", "args.watcherAddress", "must not hold credentials"},
		{"{watcherAddress: 'http://h', metricProvider: {type: Prometheus}}", "args.metricProvider.type", "no effect when watcherAddress is set"},
	}
	for _, test := range tests {
		t.Run(test.text[:min(len(test.text), 100)], func(t *testing.T) {
			args, errs := parseYAML(t, test.text)
			if args != nil || len(errs) != 1 || errs[0].Field != test.field || !strings.Contains(errs[0].Detail, test.detail) {
				t.Fatalf("got %v, want one error at %s with %q", errs, test.field, test.detail)
			}
			if strings.Contains(errs[0].Error(), secret) {
				t.Errorf("the secret is in %q", errs[0])
			}
		})
	}
}

func TestAllErrorsAreReturned(t *testing.T) {
	_, errs := parseYAML(t, "{unknown: 1, maxUtilization: x, targetUtilization: 0, metricsMaxAge: x, defaultRequests: {cpu: x}, watcherAddress: x}")
	if len(errs) != 6 {
		t.Errorf("got %v, want 6 errors", errs)
	}
}
