package simulate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// loadSnapshot is one measurement of the nodes' load, and a source that always returns it.
type loadSnapshot struct {
	samples map[string]load.Sample
	err     error
	// at is the time at which the simulation's clock is stopped.
	at time.Time
	// pods is nil if podErr is not.
	pods   *load.PodSamples
	podErr error
}

var errNoPodMetrics = errors.New(`add the output of "kubectl get pods.metrics.k8s.io -A -o yaml"`)

func (r *loadSnapshot) FetchPods(context.Context) (*load.PodSamples, error) {
	return r.pods, r.podErr
}

func (r *loadSnapshot) Fetch(context.Context, []*corev1.Node) (map[string]load.Sample, error) {
	return r.samples, r.err
}

// Measure reads the nodes' load from source, once. If that fails, the simulation
// goes on without, as a running scheduler would, and says so in a note.
func (c *Cluster) Measure(ctx context.Context, source load.Source) {
	samples, err := source.Fetch(ctx, all[*corev1.Node](c))
	c.load = &loadSnapshot{samples: samples, err: err, at: time.Now(), podErr: errNoPodMetrics}
}

// MeasureWithPods is Measure for a profile that uses pod metrics.
func (c *Cluster) MeasureWithPods(ctx context.Context, nodes load.Source, pods load.PodSource) {
	c.Measure(ctx, nodes)
	c.load.pods, c.load.podErr = pods.FetchPods(ctx)
	c.load.at = time.Now()
}

// savedLoad returns what the cluster's NodeMetrics and PodMetrics say, as of the newest NodeMetrics.
func (c *Cluster) savedLoad() *loadSnapshot {
	r := &loadSnapshot{podErr: errNoPodMetrics}
	saved := all[*metricsv1beta1.NodeMetrics](c)
	for _, m := range saved {
		if m.Timestamp.After(r.at) {
			r.at = m.Timestamp.Time
		}
	}
	if r.at.IsZero() {
		r.at = time.Now()
	}
	items := make([]metricsv1beta1.NodeMetrics, len(saved))
	for i, m := range saved {
		if items[i] = *m; m.Timestamp.IsZero() {
			items[i].Timestamp.Time = r.at
		}
	}
	r.samples = load.FromNodeMetrics(items, all[*corev1.Node](c))
	if len(r.samples) == 0 {
		r.err = fmt.Errorf("%w: no saved NodeMetrics has the name of a node and its usage.cpu; take them from the same cluster", load.ErrNoData)
	}
	var pods []metricsv1beta1.PodMetrics
	for i, m := range all[*metricsv1beta1.PodMetrics](c) {
		if pods = append(pods, *m); m.Timestamp.IsZero() {
			pods[i].Timestamp.Time = r.at
		}
	}
	if len(pods) > 0 {
		r.pods, r.podErr = load.FromPodMetrics(pods)
	}
	return r
}

// measuredLoad returns the live cluster's load if it was read, and otherwise the saved one.
func (c *Cluster) measuredLoad() *loadSnapshot {
	if c.load != nil {
		return c.load
	}
	return c.savedLoad()
}

// noteMissingLoad takes the status that a running scheduler would report for the metrics.
func (r *run) noteMissingLoad(status leaseannotation.LoadMetrics) {
	plugins := strings.Join(slices.Sorted(maps.Keys(r.setup.loadSources)), " and ")
	switch cluster := r.plan.cluster; {
	case cluster.load == nil && count[*metricsv1beta1.NodeMetrics](cluster) == 0:
		r.notes.addf(NoteLoad, "There are no node metrics, so %s estimated every node's load from its pods' requests; "+
			`save the output of "kubectl get nodes.metrics.k8s.io,pods.metrics.k8s.io -A -o yaml", and give it with --node-metrics.`, plugins)
	case status.Reason != v1alpha1.ReasonMetricsComplete:
		r.notes.addf(NoteLoad, "%s estimated missing load from the pods' requests: %s.", plugins, status.Message)
	}
}

// noteUnusableLoad is for metrics that no plugin reads. A plugin's own status says what is wrong with them.
func (p *plan) noteUnusableLoad() {
	given := p.cluster.load != nil || count[*metricsv1beta1.NodeMetrics](p.cluster) > 0
	if measured := p.load.measured; given && len(measured.samples) == 0 && measured.err != nil {
		p.notes.addf(NoteLoad, "No load is shown: %v.", measured.err)
	}
}

func (p *plan) noteEstimatedUsage() {
	if p.load.estimated == 0 {
		return
	}
	fix := ""
	if err := p.load.measured.podErr; err != nil {
		fix = "; " + err.Error()
	}
	p.notes.addf(NoteLoad, "No pod metrics for %s taken out, so each got a share of its node's load by its requests%s.", somePods(p.load.estimated), fix)
}
