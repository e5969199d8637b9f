package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const defaultNodeLabel = "instance"

// The default queries use irate, because rate misjudges a series that is younger than its range.
const (
	// A CPU that waits for a disk or for the hypervisor is not used by the node's pods.
	defaultQuery = `clamp_min(100 * (1 - avg by (%s) (sum without (mode) (irate(node_cpu_seconds_total{mode=~"idle|iowait|steal"}[2m])))), 0)`

	defaultMemoryQuery = `100 * (1 - min by (%s) (node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes))`

	// cAdvisor also has series for each pod's cgroup and sandbox. The max counts a container once if it is scraped twice.
	//
	// Its samples have timestamps of their own, which are up to 20 s old. So two minutes do not always hold two scrapes that are a
	// minute apart. Such samples also never go stale: without a range, a finished container's memory would count for five minutes.
	defaultPodCPUQuery    = `sum by (namespace, pod) (max by (namespace, pod, container) (irate(container_cpu_usage_seconds_total{container!~"|POD"}[3m])))`
	defaultPodMemoryQuery = `sum by (namespace, pod) (max by (namespace, pod, container) (last_over_time(container_memory_working_set_bytes{container!~"|POD"}[2m])))`
)

var errNotPrometheus = errors.New("the response is not a Prometheus query result; check the address")

// Prometheus reads a server that has Prometheus's query API.
type Prometheus struct {
	Endpoint
	// Query gives each node's CPU load in percent. The default works on plain node-exporter data.
	Query string
	// NodeLabel is the label that holds a node's name or address. The default is "instance".
	NodeLabel string
	// WithMemory makes Fetch send MemoryQuery too.
	WithMemory bool
	// MemoryQuery gives each node's memory in use, in percent. The default works on plain node-exporter data.
	MemoryQuery string
	// PodCPUQuery and PodMemoryQuery give each pod's cores and bytes in use, with the labels namespace and pod.
	// The defaults work on the kubelet's cAdvisor series.
	PodCPUQuery, PodMemoryQuery string
}

// Fetch implements Source.
func (p Prometheus) Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	label := model.LabelName(cmp.Or(p.NodeLabel, defaultNodeLabel))
	query := cmp.Or(p.Query, fmt.Sprintf(defaultQuery, label))
	return fetch(p.Endpoint, "Prometheus", maxReplyBytes, func(client *http.Client) (map[string]Sample, error) {
		cpu, err := p.evaluate(ctx, client, "query", query)
		if err != nil {
			return nil, err
		}
		found, window := newCollector(nodes), windowOf(query, p.MemoryQuery)
		for _, series := range cpu {
			at := series.Timestamp.Time()
			found.add(string(series.Metric[label]), Sample{Percent: float64(series.Value), Time: at, Since: at.Add(-window)})
		}
		samples, err := found.result(
			"check that node-exporter is scraped at least once a minute, or set metricProvider.query",
			fmt.Sprintf("metricProvider.nodeLabel is %q; set it to a label that holds the node's name or address", label))
		if err != nil || !p.WithMemory {
			return samples, err
		}
		memory, err := p.evaluate(ctx, client, "memoryQuery", cmp.Or(p.MemoryQuery, fmt.Sprintf(defaultMemoryQuery, label)))
		for _, series := range memory {
			found.addMemory(string(series.Metric[label]), float64(series.Value))
		}
		return found.samples, err
	})
}

// FetchPods implements PodSource. It leaves out a pod that only one of the two queries has.
func (p Prometheus) FetchPods(ctx context.Context) (*PodSamples, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cpuQuery, memoryQuery := cmp.Or(p.PodCPUQuery, defaultPodCPUQuery), cmp.Or(p.PodMemoryQuery, defaultPodMemoryQuery)
	return fetch(p.Endpoint, "Prometheus", maxPodReplyBytes, func(client *http.Client) (*PodSamples, error) {
		cpu, err := p.evaluate(ctx, client, "podCPUQuery", cpuQuery)
		if err != nil {
			return nil, err
		}
		memory, err := p.evaluate(ctx, client, "podMemoryQuery", memoryQuery)
		if err != nil {
			return nil, err
		}
		samples, bytes, window := make(map[types.NamespacedName]PodSample, len(cpu)), highestByPod(memory), podWindowOf(cpuQuery, memoryQuery)
		for name, cores := range highestByPod(cpu) {
			if used, ok := bytes[name]; ok {
				at := cores.Timestamp.Time()
				samples[name] = PodSample{CPUMillis: 1000 * float64(cores.Value), MemoryBytes: float64(used.Value), Time: at, Since: at.Add(-window)}
			}
		}
		return validPodSamples(samples, scrapeIntervalOf(cpuQuery),
			"check that the kubelets' /metrics/cadvisor is scraped, or set metricProvider.podCPUQuery and podMemoryQuery to give the labels namespace and pod")
	})
}

func highestByPod(vector model.Vector) map[types.NamespacedName]*model.Sample {
	highest := make(map[types.NamespacedName]*model.Sample, len(vector))
	for _, series := range vector {
		name := types.NamespacedName{Namespace: string(series.Metric["namespace"]), Name: string(series.Metric["pod"])}
		if earlier := highest[name]; name.Namespace != "" && name.Name != "" && (earlier == nil || series.Value > earlier.Value) {
			highest[name] = series
		}
	}
	return highest
}

// evaluate returns a query's float samples. argument is the query's field in metricProvider, for errors.
func (p Prometheus) evaluate(ctx context.Context, client *http.Client, argument, query string) (model.Vector, error) {
	base, err := promapi.NewClient(promapi.Config{Address: p.Address, Client: client})
	if err != nil {
		return nil, err
	}
	recorder := &statusRecorder{Client: base}
	// The zero time leaves the moment of evaluation to the server's clock.
	value, _, err := promv1.NewAPI(recorder).Query(ctx, query, time.Time{})
	if err != nil {
		return nil, recorder.explain(err, argument)
	}
	vector, ok := value.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("the result is not an instant vector; metricProvider.%s must give one value for each series", argument)
	}
	return slices.DeleteFunc(vector, func(series *model.Sample) bool { return series == nil || series.Histogram != nil }), nil
}

// statusRecorder keeps the HTTP status, which the client's errors have only as text.
type statusRecorder struct {
	promapi.Client
	// code is 0 unless a whole reply arrived.
	code int
}

func (r *statusRecorder) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := r.Client.Do(ctx, request)
	r.code = 0
	if err == nil {
		r.code = response.StatusCode
	}
	return response, body, err
}

// explain passes on what Prometheus says about a query, and nothing else of a reply's body.
func (r *statusRecorder) explain(err error, argument string) error {
	refusal, ok := errors.AsType[*promv1.Error](err)
	switch {
	case r.code == 0:
		return err
	case ok && (refusal.Type == promv1.ErrBadData || refusal.Type == promv1.ErrExec):
		return fmt.Errorf("the query failed: %.300s; check metricProvider.%s", refusal.Msg, argument)
	case r.code != http.StatusOK:
		return statusError(r.code)
	default:
		return errNotPrometheus
	}
}
