package load_test

import (
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsscheme "k8s.io/metrics/pkg/client/clientset/versioned/scheme"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const nodeMetricsList = `{"kind":"NodeMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[`

func TestMetricsAPIGivesPercentOfCapacity(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("GET /apis/metrics.k8s.io/v1beta1/nodes", reply(http.StatusOK, nodeMetricsList+`
		{"metadata":{"name":"a"},"timestamp":"1970-01-01T00:16:40Z","window":"20s","usage":{"cpu":"1000000000n","memory":"2Gi"}},
		{"metadata":{"name":"b"},"timestamp":"1970-01-01T00:16:40Z","window":"20s","usage":{"memory":"1Gi"}},
		{"metadata":{"name":"gone"},"timestamp":"1970-01-01T00:16:40Z","window":"20s","usage":{"cpu":"1"}}]}`))
	got, err := everySource(serve(t, mux.ServeHTTP))["metrics.k8s.io"].Fetch(t.Context(), twoNodes())
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]load.Sample{"a": {Percent: 25, MemoryPercent: new(12.5), Time: time.Unix(1000, 0), Since: time.Unix(980, 0)}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMetricsAPIExplainsUselessReplies(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"the response is empty; see metrics-server's log":       reply(http.StatusOK, nodeMetricsList+"]}"),
		"404 Not Found; install metrics-server":                 reply(http.StatusNotFound, ""),
		"403 Forbidden; the scheduler needs RBAC permission":    reply(http.StatusForbidden, ""),
		"503 Service Unavailable; check that metrics-server is": reply(http.StatusServiceUnavailable, ""),
	} {
		t.Run(want, func(t *testing.T) {
			_ = wantError(t, everySource(serve(t, handler))["metrics.k8s.io"], want)
		})
	}
	_ = wantError(t, load.MetricsAPI{}, "no connection to an API server")
}

func TestMetricsAPISumsAPodsContainers(t *testing.T) {
	item := func(name, window, containers string) string {
		return `{"metadata":{"namespace":"shop","name":"` + name + `"},"timestamp":"1970-01-01T00:16:40Z","window":"` + window + `","containers":[` + containers + `]}`
	}
	mux := http.NewServeMux()
	mux.Handle("GET /apis/metrics.k8s.io/v1beta1/pods", reply(http.StatusOK, `{"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[`+strings.Join([]string{
		item("web", "10s", `{"usage":{"cpu":"100m","memory":"1Ki"}},{"usage":{"cpu":"50000000n","memory":"1Ki"}}`),
		item("huge", "15s", `{"usage":{"cpu":"9E","memory":"1Ki"}}`),
		item("negative", "20s", `{"usage":{"cpu":"1","memory":"-1"}}`),
		item("empty", "1s", ""),
	}, ",")+"]}"))
	got, err := everySource(serve(t, mux.ServeHTTP))["metrics.k8s.io"].(load.PodSource).FetchPods(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := &load.PodSamples{Interval: 15 * time.Second, ByName: map[types.NamespacedName]load.PodSample{
		{Namespace: "shop", Name: "web"}: {CPUMillis: 150, MemoryBytes: 2048, Time: time.Unix(1000, 0), Since: time.Unix(990, 0)},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWindowOfWholeMinutesIsTakenForASetting(t *testing.T) {
	for window, want := range map[time.Duration]struct{ lookback, interval time.Duration }{
		60012 * time.Millisecond: {60012 * time.Millisecond, 60012 * time.Millisecond},
		time.Minute:              {330 * time.Second, time.Minute},
		10 * time.Minute:         {630 * time.Second, time.Minute},
	} {
		at, used := metav1.Unix(1000, 0), corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
		meta, length := metav1.ObjectMeta{Name: "a"}, metav1.Duration{Duration: window}
		node := load.FromNodeMetrics([]metricsv1beta1.NodeMetrics{{ObjectMeta: meta, Timestamp: at, Window: length, Usage: used}}, twoNodes())["a"]
		pods, err := load.FromPodMetrics([]metricsv1beta1.PodMetrics{{ObjectMeta: meta, Timestamp: at, Window: length, Containers: []metricsv1beta1.ContainerMetrics{{Usage: used}}}})
		if err != nil {
			t.Fatal(err)
		}
		if pod := pods.ByName[types.NamespacedName{Name: "a"}]; at.Sub(node.Since) != want.lookback || at.Sub(pod.Since) != want.lookback || pods.Interval != want.interval {
			t.Errorf("a window of %v gives %+v and %+v, want %+v", window, node, pods, want)
		}
	}
}

func TestMetricsAPINamesThePermissionForPods(t *testing.T) {
	_, err := everySource(serve(t, reply(http.StatusForbidden, "")))["metrics.k8s.io"].(load.PodSource).FetchPods(t.Context())
	if err == nil || !strings.Contains(err.Error(), "permission to list pods.metrics.k8s.io") {
		t.Errorf("got error %v", err)
	}
}

func TestMetricsAPIRefusesQuantitiesThatTakeForEverToParse(t *testing.T) {
	// A label may look like a quantity. The two texts have the same length, so that one can replace the other in protobuf.
	const usable, huge = "123456789012", "1e-999999999"
	meta := metav1.ObjectMeta{Name: "a", Labels: map[string]string{"pod": "web-" + huge}}
	usage, now := corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse(usable)}, metav1.Now()
	lists := map[string]runtime.Object{
		"nodes": &metricsv1beta1.NodeMetricsList{Items: []metricsv1beta1.NodeMetrics{{ObjectMeta: meta, Timestamp: now, Usage: usage}}},
		"pods":  &metricsv1beta1.PodMetricsList{Items: []metricsv1beta1.PodMetrics{{ObjectMeta: meta, Timestamp: now, Containers: []metricsv1beta1.ContainerMetrics{{Usage: usage}}}}},
	}
	for _, mediaType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		info, _ := runtime.SerializerInfoForMediaType(metricsscheme.Codecs.SupportedMediaTypes(), mediaType)
		encoder := metricsscheme.Codecs.EncoderForVersion(info.Serializer, metricsv1beta1.SchemeGroupVersion)
		for text, wantRefusal := range map[string]bool{usable: false, huge: true} {
			source := everySource(serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				_, _ = io.WriteString(w, strings.ReplaceAll(runtime.EncodeOrDie(encoder, lists[path.Base(r.URL.Path)]), usable, text))
			}))["metrics.k8s.io"]
			_, nodesErr := source.Fetch(t.Context(), twoNodes())
			_, podsErr := source.(load.PodSource).FetchPods(t.Context())
			for _, err := range []error{nodesErr, podsErr} {
				if (err != nil) != wantRefusal || err != nil && !strings.Contains(err.Error(), "not a quantity like 500m") {
					t.Errorf("%s in %s: got %v, want a refusal: %t", text, mediaType, err, wantRefusal)
				}
			}
		}
	}
}
