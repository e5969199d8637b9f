package simulate

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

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

// maxMeasurements bounds the work for pods that find a node only a few at a time.
const maxMeasurements = 20

// measureAgain does what the next reading of the metrics does in a rollout: the pods that were placed stop counting
// at a plugin's prediction, and count at what their predecessors used. It reports whether that may make a node fit a pod.
//
// A scheduler that reads pod metrics has predicted that usage from the start, so nothing would change for it.
func (r *run) measureAgain(ctx context.Context) (bool, error) {
	if r.setup.readsPodMetrics || r.measurements == maxMeasurements ||
		!slices.ContainsFunc(r.plan.pods, func(pod *newPod) bool { return r.results[pod].rejectedForLoad }) {
		return false, nil
	}
	added, changed := map[string]dryrun.Usage{}, false
	for _, pod := range r.plan.pods {
		result := r.results[pod]
		if result.waited || result.node == "" {
			continue
		}
		used, known := r.plan.load.Expected(pod.Pod, pod.predecessor)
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

// keepOldPods does what a rollout does when a replacement is Pending: the old pod stays on its node.
// The replacement has the same requests, so it is counted there in the old pod's place.
func (r *run) keepOldPods(ctx context.Context, pods []*newPod) error {
	for _, pod := range pods {
		if result := r.results[pod]; result.node == "" && pod.predecessor != nil && !result.oldPodKept {
			if err := r.scheduler.Bind(ctx, pod.Pod, pod.predecessor.Spec.NodeName, corev1.PodPending); err != nil {
				return err
			}
			result.oldPodKept, r.lastRejected = true, nil
		}
	}
	return nil
}
