package simulate

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// replacedPod is a running pod that was taken out of the cluster.
type replacedPod struct {
	*corev1.Pod
	// workload makes the pods that replace it. It is nil for a terminating pod that a repack leaves out.
	workload *podSource
}

func (p *plan) takeOut(pod *corev1.Pod, w *podSource) {
	p.cluster.Remove(pod)
	if w != nil && w.Kind == "StatefulSet" {
		// A load plugin finds the history of the pod's replacement by this label, which a hand-written snapshot may lack.
		pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: pod.Name})
	}
	p.replaced = append(p.replaced, replacedPod{pod, w})
}

func (p *plan) replacedPods() []*corev1.Pod {
	pods := make([]*corev1.Pod, len(p.replaced))
	for i, pod := range p.replaced {
		pods[i] = pod.Pod
	}
	return pods
}

// placeAgain lists a running pod among those that the run places, unless it is listed. pod is its latest replacement.
func (r *run) placeAgain(pod *corev1.Pod) *newPod {
	name := snapshot.NameOf(pod)
	if r.placedAgain[name] == nil {
		original, _ := snapshot.Find[*corev1.Pod](r.plan.cluster, name.Namespace, name.Name)
		r.placedAgain[name] = &newPod{workload: &podSource{Workload: workload.Of(pod)}, predecessor: original}
		r.pods = append(r.pods, r.placedAgain[name])

		before, requests := r.before[original.Spec.NodeName], requestsOf(original)
		before.milliCPU, before.memory = before.milliCPU-requests.GetMilliCPU(), before.memory-requests.GetMemory()
		r.before[original.Spec.NodeName] = before
	}
	r.placedAgain[name].Pod = pod
	if r.explained == nil && r.explains(pod) {
		r.explained = r.placedAgain[name]
	}
	return r.placedAgain[name]
}

// vacated is the load that the running pods take away from their nodes as they are placed again.
func (r *run) vacated() map[string]dryrun.Usage {
	return r.plan.load.Vacated(apiPods(r.pods[:len(r.placedAgain)]))
}

// maxMeasurements bounds the work for pods that find a node only a few at a time.
const maxMeasurements = 20

// measureAgain does what the next reading of the metrics does in a rollout: the pods that were placed stop counting
// at a plugin's prediction, and count at what their predecessors used. It reports whether that may make a node fit a pod.
//
// A scheduler that reads pod metrics has predicted that usage from the start, so nothing would change for it.
func (r *run) measureAgain(ctx context.Context) (bool, error) {
	if r.setup.readsPodMetrics || r.measurements == maxMeasurements ||
		!slices.ContainsFunc(r.pods, func(pod *newPod) bool { return r.results[pod].rejectedForLoad }) {
		return false, nil
	}
	added, changed := r.vacated(), false
	for _, pod := range r.pods {
		result := r.results[pod]
		if result.waited || result.node == "" {
			continue
		}
		used, known := r.plan.load.Expected(pod.Pod)
		if !known {
			continue
		}
		added[result.node] = added[result.node].Plus(used)
		if !result.running {
			if err := r.scheduler.Bind(ctx, pod.Pod, result.node, corev1.PodRunning); err != nil {
				return false, err
			}
			result.running, changed = true, true
		}
	}
	if !changed {
		return false, nil
	}
	r.measurements, r.lastRejected = r.measurements+1, nil
	return true, r.scheduler.SetLoad(ctx, r.plan.load.With(added))
}
