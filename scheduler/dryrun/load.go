package dryrun

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

type (
	// NodeSample is one measurement of one node.
	NodeSample = load.Sample
	// Usage is an amount of CPU and memory.
	Usage = load.Amounts
)

// The indexes of a Usage, which counts millicores and bytes.
const (
	CPU    = load.CPU
	Memory = load.Memory
)

// Load is one measurement of the nodes and the pods.
type Load struct {
	Nodes map[string]NodeSample
	Pods  *load.PodSamples
	// NodesErr and PodsErr say why samples are missing.
	NodesErr, PodsErr error
	// Time is when the scheduler's clock is stopped, so that the samples do not age.
	Time time.Time
}

// MeasureLoad reads metrics.k8s.io. A failure is part of the result, because a scheduler goes on without metrics.
func MeasureLoad(ctx context.Context, config *rest.Config, nodes []*corev1.Node) *Load {
	l, source := &Load{}, load.MetricsAPI{Config: config}
	l.Nodes, l.NodesErr = source.Fetch(ctx, nodes)
	l.Pods, l.PodsErr = source.FetchPods(ctx)
	l.Time = time.Now()
	return l
}

// IsMetricsAPI reports whether a plugin's source is the one that MeasureLoad reads.
func IsMetricsAPI(source load.Source) bool {
	_, is := source.(load.MetricsAPI)
	return is
}

// SavedLoad returns what saved metrics say, as of the newest NodeMetrics. Metrics without a timestamp are taken to be of that time.
func SavedLoad(nodes []*corev1.Node, nodeMetrics []*metricsv1beta1.NodeMetrics, podMetrics []*metricsv1beta1.PodMetrics) *Load {
	l := &Load{}
	for _, m := range nodeMetrics {
		if m.Timestamp.After(l.Time) {
			l.Time = m.Timestamp.Time
		}
	}
	if l.Time.IsZero() {
		l.Time = time.Now()
	}
	nodeItems, podItems := make([]metricsv1beta1.NodeMetrics, len(nodeMetrics)), make([]metricsv1beta1.PodMetrics, len(podMetrics))
	for i, m := range nodeMetrics {
		if nodeItems[i] = *m; m.Timestamp.IsZero() {
			nodeItems[i].Timestamp.Time = l.Time
		}
	}
	for i, m := range podMetrics {
		if podItems[i] = *m; m.Timestamp.IsZero() {
			podItems[i].Timestamp.Time = l.Time
		}
	}
	if l.Nodes = load.FromNodeMetrics(nodeItems, nodes); len(l.Nodes) == 0 {
		l.NodesErr = fmt.Errorf("%w: no saved NodeMetrics has the name of a node and its usage.cpu; take them from the same cluster", load.ErrNoData)
	}
	if len(podItems) > 0 {
		l.Pods, l.PodsErr = load.FromPodMetrics(podItems)
	}
	return l
}

// withRenamed returns a copy that also has the samples of the replaced pods under their new names.
func (l *Load) withRenamed(replaced []*corev1.Pod) *Load {
	own := *l
	if l.Pods == nil {
		return &own
	}
	own.Pods = &load.PodSamples{ByName: maps.Clone(l.Pods.ByName), Interval: l.Pods.Interval}
	for _, pod := range replaced {
		if sample, ok := l.Pods.ByName[nameOf(pod)]; ok {
			own.Pods.ByName[nameOf(renamed(pod))] = sample
		}
	}
	return &own
}

func nameOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}
