package simulate

import (
	"cmp"
	"errors"
	"math"
	"strings"

	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

var errNoPodMetrics = errors.New(`add the output of "kubectl get pods.metrics.k8s.io -A -o yaml"`)

// measuredLoad returns the live cluster's load if it was read, and otherwise the saved one.
func measuredLoad(c *snapshot.Snapshot) *dryrun.Load {
	if c.Measured != nil {
		return c.Measured
	}
	saved := dryrun.SavedLoad(c.Nodes(), snapshot.All[*metricsv1beta1.NodeMetrics](c), snapshot.All[*metricsv1beta1.PodMetrics](c))
	if saved.Pods == nil {
		saved.PodsErr = cmp.Or(saved.PodsErr, errNoPodMetrics)
	}
	return saved
}

// predictedLoad returns the samples that the nodes would have with the pods that were placed.
// The profile predicts the workloads that do not run yet, for both schedulers.
func (r *run) predictedLoad(profile *dryrun.Scheduler) map[string]dryrun.NodeSample {
	if len(r.plan.load.Remaining) == 0 {
		return nil
	}
	added, predictor := r.vacated(), profile.Predictor()
	for _, pod := range r.pods {
		used, measured := r.plan.load.Expected(pod.Pod)
		if !measured && predictor != nil {
			predicted := predictor.Predict(pod.Pod)
			used = dryrun.Usage{dryrun.CPU: float64(predicted.MilliCPU), dryrun.Memory: float64(predicted.MemoryBytes)}
		}
		added[r.results[pod].node] = added[r.results[pod].node].Plus(used)
	}
	return r.plan.load.With(added)
}

// loadOf returns nil for a node without a sample.
func loadOf(samples map[string]dryrun.NodeSample, node string) *Load {
	sample, found := samples[node]
	if !found {
		return nil
	}
	round := func(percent float64) float64 { return math.Round(10*percent) / 10 }
	load := &Load{CPUPercent: round(sample.Percent)}
	if sample.MemoryPercent != nil {
		load.MemoryPercent = new(round(*sample.MemoryPercent))
	}
	return load
}

// noteMissingLoad takes the status that a running scheduler would report for the metrics.
func (r *run) noteMissingLoad(status leaseannotation.LoadMetrics) {
	plugins := strings.Join(r.setup.loadPlugins, " and ")
	switch cluster := r.plan.cluster; {
	case cluster.Measured == nil && len(snapshot.Of[*metricsv1beta1.NodeMetrics](cluster)) == 0:
		r.notes.addf(NoteLoad, "There are no node metrics, so %s estimated every node's load from its pods' requests; "+
			`save the output of "kubectl get nodes.metrics.k8s.io,pods.metrics.k8s.io -A -o yaml", and give it with --node-metrics.`, plugins)
	case status.Reason != v1alpha1.ReasonMetricsComplete:
		r.notes.addf(NoteLoad, "%s estimated missing load from the pods' requests: %s.", plugins, status.Message)
	}
}

// noteUnusableLoad is for metrics that no plugin reads. A plugin's own status says what is wrong with them.
func (p *plan) noteUnusableLoad() {
	given := p.cluster.Measured != nil || len(snapshot.Of[*metricsv1beta1.NodeMetrics](p.cluster)) > 0
	if measured := p.load.Measured; given && len(measured.Nodes) == 0 && measured.NodesErr != nil {
		p.notes.addf(NoteLoad, "No load is shown: %v.", measured.NodesErr)
	}
}

func (p *plan) noteEstimatedUsage() {
	if p.load.Estimated == 0 || p.repack != nil && p.load.Measured.Pods == nil {
		return
	}
	fix := ""
	if err := p.load.Measured.PodsErr; err != nil {
		fix = "; " + err.Error()
	}
	p.notes.addf(NoteLoad, "No pod metrics for %s taken out, so each got a share of its node's load by its requests%s.", printer.Count(p.load.Estimated, "pod"), fix)
}
