package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/ptr"
)

// MetricsAPI reads the metrics.k8s.io API, which metrics-server provides, through the API server.
type MetricsAPI struct {
	// Config says how to reach the API server.
	Config *rest.Config
}

const metricsServerHint = "see metrics-server's log for why it cannot scrape the kubelets"

// Fetch implements Source.
func (m MetricsAPI) Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]Sample, error) {
	found := newCollector(nodes)
	if err := listMetrics(ctx, m.Config, "nodes", maxReplyBytes, found.addMetrics); err != nil {
		return nil, m.describe(err)
	}
	samples, err := found.result(metricsServerHint, metricsServerHint)
	return samples, m.describe(err)
}

// FetchPods implements PodSource.
func (m MetricsAPI) FetchPods(ctx context.Context) (*PodSamples, error) {
	found := &podCollector{samples: map[types.NamespacedName]PodSample{}}
	if err := listMetrics(ctx, m.Config, "pods", maxPodReplyBytes, found.add); err != nil {
		return nil, m.describe(err)
	}
	samples, err := found.result()
	return samples, m.describe(err)
}

func (m MetricsAPI) describe(err error) error {
	if err == nil {
		return nil
	}
	config := ptr.Deref(m.Config, rest.Config{})
	fromFile, _ := readToken(config.BearerTokenFile) // If it cannot be read, it was not sent.
	return describe("metrics.k8s.io", err, cmp.Or(fromFile, config.BearerToken))
}

func listMetrics[T any, P message[T]](ctx context.Context, config *rest.Config, resource string, maxBytes int64, use func(P)) error {
	if config == nil {
		return errors.New("there is no connection to an API server")
	}
	// This is cheap: client-go shares connections between equal configurations.
	next, err := rest.TransportFor(config)
	if err != nil {
		return err
	}
	client, err := metricsclient.NewForConfigAndClient(config, &http.Client{Transport: limitedTransport{next: next, maxBytes: maxBytes}, Timeout: requestTimeout})
	if err != nil {
		return err
	}
	// The client retries when it is told to; the time-out is for all attempts together.
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := client.RESTClient().Get().UseProtobufAsDefault().Resource(resource).Do(ctx).Raw()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return apiStatusError(int(refusal.Status().Code), resource)
	} else if err != nil {
		return err
	}
	return decodeItems(reply, resource, use)
}

// FromNodeMetrics returns the samples that the API's items have for the nodes, by node name.
func FromNodeMetrics(items []metricsv1beta1.NodeMetrics, nodes []*corev1.Node) map[string]Sample {
	found := newCollector(nodes)
	for i := range items {
		found.addMetrics(&items[i])
	}
	return found.samples
}

func (c *collector) addMetrics(item *metricsv1beta1.NodeMetrics) {
	used, ok := item.Usage[corev1.ResourceCPU]
	if !ok {
		return
	}
	lookback, _ := reportedWindow(item.Window.Duration)
	sample := Sample{Time: item.Timestamp.Time, Since: item.Timestamp.Add(-lookback)}
	if node := c.node(item.Name); node != nil {
		sample.Percent = 100 * CPU.Amount(used) / CPU.capacity(node)
		if memory, ok := item.Usage[corev1.ResourceMemory]; ok {
			sample.MemoryPercent = validPercent(100 * Memory.Amount(memory) / Memory.capacity(node))
		}
	}
	c.add(item.Name, sample)
}

// FromPodMetrics returns the samples that the API's items have, or an error if they have none.
func FromPodMetrics(items []metricsv1beta1.PodMetrics) (*PodSamples, error) {
	found := &podCollector{samples: map[types.NamespacedName]PodSample{}}
	for i := range items {
		found.add(&items[i])
	}
	return found.result()
}

// podCollector turns the API's items into samples.
type podCollector struct {
	samples map[types.NamespacedName]PodSample
	// A window is the time between two scrapes, give or take the kubelet's own interval.
	windows []time.Duration
}

func (c *podCollector) add(item *metricsv1beta1.PodMetrics) {
	if len(item.Containers) == 0 {
		return
	}
	lookback, renewal := reportedWindow(item.Window.Duration)
	sample := PodSample{Time: item.Timestamp.Time, Since: item.Timestamp.Add(-lookback)}
	for _, container := range item.Containers {
		used := AmountsOf(container.Usage)
		sample.CPUMillis, sample.MemoryBytes = sample.CPUMillis+used[CPU], sample.MemoryBytes+used[Memory]
	}
	c.samples[types.NamespacedName{Namespace: item.Namespace, Name: item.Name}] = sample
	c.windows = append(c.windows, renewal)
}

func (c *podCollector) result() (*PodSamples, error) {
	var interval time.Duration
	if slices.Sort(c.windows); len(c.windows) > 0 {
		interval = c.windows[len(c.windows)/2]
	}
	return validPodSamples(c.samples, interval, metricsServerHint)
}

func apiStatusError(code int, resource string) error {
	hint := "check that metrics-server is running: kubectl get apiservice v1beta1.metrics.k8s.io"
	switch code {
	case http.StatusNotFound:
		hint = "install metrics-server, or set metricProvider or watcherAddress"
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "the scheduler needs RBAC permission to list " + resource + ".metrics.k8s.io"
	}
	return fmt.Errorf("returned %d %s; %s", code, http.StatusText(code), hint)
}
