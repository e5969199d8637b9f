package load_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestPrometheusMatchesNodes(t *testing.T) {
	nodes := []*corev1.Node{
		node("a", "10.0.0.1", "203.0.113.9", "a.example.com"),
		node("b", "fd00::2", "203.0.113.9"),
		node("c", "a"),
	}
	tests := map[string]struct {
		reply string
		want  map[string]float64
	}{
		"by name, which beats another node's address": {vector("a", "10"), map[string]float64{"a": 10}},
		"by name and port":                            {vector("b:9100", "10"), map[string]float64{"b": 10}},
		"by address":                                  {vector("10.0.0.1", "10", "fd00::2", "20"), map[string]float64{"a": 10, "b": 20}},
		"by address and port":                         {vector("10.0.0.1:9100", "10", "[fd00:0::2]:9100", "20"), map[string]float64{"a": 10, "b": 20}},
		"by DNS name in any case":                     {vector("A.example.com.:9100", "10"), map[string]float64{"a": 10}},
		"not by an address nodes share":               {vector("203.0.113.9", "10", "c", "0"), map[string]float64{"c": 0}},
		"the highest of several series":               {vector("a", "10", "10.0.0.1", "30", "a:1", "20"), map[string]float64{"a": 30}},
		"without hosts that are no node":              {vector("a", "10", "database:9100", "99"), map[string]float64{"a": 10}},
		"without values that are no load": {
			vector("a", "NaN", "a", "+Inf", "b", "-1", "b", "1e308", "c", "101.5"), map[string]float64{"c": 101.5},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			samples, err := load.Prometheus{Endpoint: serve(t, reply(http.StatusOK, test.reply))}.Fetch(t.Context(), nodes)
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]float64{}
			for name, sample := range samples {
				got[name] = sample.Percent
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestMeasurementBeginsWithTheLongerQuery(t *testing.T) {
	endpoint := serve(t, reply(http.StatusOK, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"instance":"a"},"value":[1000,"5"]}]}}`))
	for query, want := range map[string]time.Duration{"gauge": 2 * time.Minute, "avg_over_time(gauge[15m])": 15 * time.Minute} {
		got, err := load.Prometheus{Endpoint: endpoint, WithMemory: true, MemoryQuery: query}.Fetch(t.Context(), twoNodes())
		if window := got["a"].Time.Sub(got["a"].Since); err != nil || window != want+30*time.Second {
			t.Errorf("%s: got a window of %v and error %v", query, window, err)
		}
	}
}

func TestPrometheusSendsOneQuery(t *testing.T) {
	const body = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"instance":"a","node":"b"},"value":[1000,"5"]}]}}`
	tests := []struct {
		query, label, wantQuery, wantNode string
		wantWindow                        time.Duration
	}{
		{"", "", `avg by (instance) (sum without (mode) (irate(node_cpu_seconds_total{mode=~"idle|iowait|steal"}`, "a", 2 * time.Minute},
		{"", "node", "avg by (node) (sum", "b", 2 * time.Minute},
		{`recorded{job=~"a&b%s[0-9]"}`, "node", `recorded{job=~"a&b%s[0-9]"}`, "b", 5 * time.Minute},
		{"rate(x[30s]) / rate(y[ 1m30s ])", "", "rate(x[30s])", "a", 90 * time.Second},
		{"avg_over_time(rate(x[1m])[10m:30s])", "", "avg_over_time", "a", 11 * time.Minute},
		{"avg_over_time(node:cpu:rate5m[10m])", "", "avg_over_time", "a", 15 * time.Minute},
		{`rate(x{instance="a:9100"}[60] offset 2m)`, "", "offset", "a", 3 * time.Minute},
	}
	for _, test := range tests {
		t.Run(test.wantQuery, func(t *testing.T) {
			requests := make(chan string, 10)
			endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests <- r.URL.Path + " " + r.FormValue("query")
				reply(http.StatusOK, body)(w, r)
			})
			endpoint.Address += "/prefix/"
			got, err := load.Prometheus{Endpoint: endpoint, Query: test.query, NodeLabel: test.label}.Fetch(t.Context(), twoNodes())
			if err != nil || len(requests) != 1 {
				t.Fatalf("got %d requests and error %v", len(requests), err)
			}
			if request := <-requests; !strings.HasPrefix(request, "/prefix/api/v1/query ") || !strings.Contains(request, test.wantQuery) {
				t.Errorf("got request %q", request)
			}
			at := time.Unix(1000, 0)
			want := map[string]load.Sample{test.wantNode: {Percent: 5, Time: at, Since: at.Add(-test.wantWindow - 30*time.Second)}}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestPrometheusExplainsUselessReplies(t *testing.T) {
	tests := map[string]struct {
		status     int
		body, want string
		noData     bool
	}{
		"empty":          {200, vector(), "the response is empty; check that node-exporter is scraped", true},
		"other hosts":    {200, vector("z:9100", "1", "y:9100", "1"), `such as "y:9100", which is not the name or address of exactly one node; metricProvider.nodeLabel is "instance"; set it`, true},
		"only NaN":       {200, vector("a", "NaN"), "not a number", true},
		"milliseconds":   {200, strings.Replace(vector("a", "1"), "1000", "1700000000000", 1), "seconds since 1970, not milliseconds", true},
		"null series":    {200, `{"status":"success","data":{"resultType":"vector","result":[null]}}`, "the response is empty", true},
		"a scalar":       {200, `{"status":"success","data":{"resultType":"scalar","result":[1,"1"]}}`, "not an instant vector", false},
		"a login page":   {200, "<html>", "not a Prometheus query result", false},
		"cut short":      {200, vector("a", "1")[:60], "not a Prometheus query result", false},
		"bad query":      {400, `{"status":"error","errorType":"bad_data","error":"1:5: parse error"}`, "1:5: parse error; check metricProvider.query", false},
		"no permissions": {403, "", "returned 403 Forbidden; check tokenSecretRef", false},
		"wrong path":     {404, "", "returned 404 Not Found; check the address", false},
		"overloaded":     {503, "", "returned 503 Service Unavailable", false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			err := wantError(t, load.Prometheus{Endpoint: serve(t, reply(test.status, test.body))}, test.want)
			if errors.Is(err, load.ErrNoData) != test.noData {
				t.Errorf("errors.Is(%q, ErrNoData) is not %t", err, test.noData)
			}
		})
	}
}

// byQuery answers each query with the reply whose key it contains, and refuses any other.
func byQuery(replies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for part, body := range replies {
			if strings.Contains(r.FormValue("query"), part) {
				reply(http.StatusOK, body)(w, r)
				return
			}
		}
		reply(http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"unknown"}`)(w, r)
	}
}

func TestPrometheusReadsMemoryWhenAsked(t *testing.T) {
	source := load.Prometheus{WithMemory: true, Endpoint: serve(t, byQuery(map[string]string{
		"node_cpu": vector("a", "10", "b", "20"), "node_memory": vector("a:9100", "60", "a", "50", "b", "NaN"),
	}))}
	got, err := source.Fetch(t.Context(), twoNodes())
	if err != nil || !cmp.Equal(got["a"].MemoryPercent, new(60.0)) || got["b"].MemoryPercent != nil {
		t.Errorf("got %+v and error %v, want memory for a alone", got, err)
	}

	source.MemoryQuery = "wrong"
	got, err = source.Fetch(t.Context(), twoNodes())
	if len(got) != 2 || err == nil || !strings.Contains(err.Error(), "check metricProvider.memoryQuery") {
		t.Errorf("got %+v and error %v, want the CPU samples and an error that names memoryQuery", got, err)
	}
}

func TestPrometheusReadsPods(t *testing.T) {
	pods := func(pairs ...string) string {
		return strings.ReplaceAll(vector(pairs...), `"instance"`, `"namespace":"shop","pod"`)
	}
	source := load.Prometheus{Endpoint: serve(t, byQuery(map[string]string{
		"container_cpu":    pods("web", "0.25", "no-memory", "1", "huge", "1e308"),
		"container_memory": pods("web", "1024", "no-cpu", "1", "huge", "1"),
		"by_node":          vector("a", "1"),
	}))}
	got, err := source.FetchPods(t.Context())
	want := &load.PodSamples{Interval: time.Minute, ByName: map[types.NamespacedName]load.PodSample{
		{Namespace: "shop", Name: "web"}: {CPUMillis: 250, MemoryBytes: 1024, Time: time.Unix(1000, 0), Since: time.Unix(790, 0)},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}

	source.PodMemoryQuery = "container_memory_working_set_bytes"
	if got, err := source.FetchPods(t.Context()); err != nil || got.ByName[types.NamespacedName{Namespace: "shop", Name: "web"}].Since != time.Unix(670, 0) {
		t.Errorf("got %v and error %v, want a query without a range to look back five minutes", got, err)
	}

	source.PodCPUQuery = "by_node"
	if _, err := source.FetchPods(t.Context()); !errors.Is(err, load.ErrNoData) || !strings.Contains(err.Error(), "the labels namespace and pod") {
		t.Errorf("got error %v for a query without those labels", err)
	}
}

func TestPrometheusSendsTheTenant(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Scope-OrgID") != "team-a" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		reply(http.StatusOK, vector("a", "10"))(w, r)
	})
	_ = wantError(t, load.Prometheus{Endpoint: endpoint}, "401 Unauthorized")
	endpoint.Tenant = "team-a"
	_ = wantError(t, load.Prometheus{Endpoint: endpoint}, "")
}
