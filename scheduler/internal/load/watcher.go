package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// latestWindow is for a "Latest" value, to which the reply's window does not apply.
// That value is metrics-server's last one, which can be a minute old and cover the minute before.
const latestWindow = 2 * time.Minute

// Watcher reads a load-watcher service.
type Watcher struct {
	Endpoint
}

type watcherReply struct {
	Window struct {
		Start int64 `json:"start"`
		End   int64 `json:"end"`
	} `json:"window"`
	Source string `json:"source"`
	Data   struct {
		Nodes map[string]struct {
			Metrics watcherMetrics `json:"metrics"`
		} `json:"NodeMetricsMap"`
	} `json:"data"`
}

type watcherMetrics []struct {
	Type     string   `json:"type"`
	Operator string   `json:"operator"`
	Value    *float64 `json:"value"`
}

// find returns nil if there is no such metric.
func (m watcherMetrics) find(resource, operator string) *float64 {
	for _, metric := range m {
		if metric.Type == resource && metric.Operator == operator && metric.Value != nil {
			return metric.Value
		}
	}
	return nil
}

func (m watcherMetrics) deviation(resource string) *float64 {
	if value := m.find(resource, "STD"); value != nil {
		return validPercent(*value)
	}
	return nil
}

// Fetch implements Source.
func (w Watcher) Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]Sample, error) {
	return fetch(w.Endpoint, "load-watcher", maxReplyBytes, func(client *http.Client) (map[string]Sample, error) {
		reply, err := w.get(ctx, client)
		if err != nil {
			return nil, err
		}
		return reply.samples(nodes)
	})
}

func (r *watcherReply) samples(nodes []*corev1.Node) (map[string]Sample, error) {
	start, end := time.Unix(r.Window.Start, 0), time.Unix(r.Window.End, 0)
	if r.Source == "Prometheus" {
		start = start.Add(-recordedWindow) // The mean is of a recording rule.
	}
	since := map[string]time.Time{"AVG": start, "Latest": end.Add(-latestWindow)}
	found, hasCPU := newCollector(nodes), false
	for host, node := range r.Data.Nodes {
		sample := Sample{Time: end, Deviation: node.Metrics.deviation("CPU"), MemoryDeviation: node.Metrics.deviation("Memory")}
		for operator, from := range since {
			if cpu := node.Metrics.find("CPU", operator); cpu != nil {
				sample.Percent, sample.Since, hasCPU = *cpu, from, true
				found.add(host, sample)
			}
		}
		for operator := range since {
			if memory := node.Metrics.find("Memory", operator); memory != nil {
				found.addMemory(host, *memory)
			}
		}
	}
	const hint = "see the load-watcher's log, or read its source directly with metricProvider"
	if listed := len(r.Data.Nodes); listed > 0 && !hasCPU {
		return nil, fmt.Errorf("%w: the response lists %d nodes, but has no CPU metric (AVG or Latest) for them; %s", ErrNoData, listed, hint)
	}
	return found.result(hint, hint)
}

func (w Watcher) get(ctx context.Context, client *http.Client) (*watcherReply, error) {
	address, err := url.JoinPath(w.Address, "watcher")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	var reply watcherReply
	if json.Unmarshal(body, &reply) != nil || reply.Window.Start <= 0 || reply.Window.End < reply.Window.Start {
		return nil, errors.New("the response is not a load-watcher result with a valid time window; check watcherAddress")
	}
	return &reply, nil
}
