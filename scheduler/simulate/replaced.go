package simulate

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// replacedPod is a running pod that was taken out of the cluster.
type replacedPod struct {
	*corev1.Pod
	// workload makes the pods that replace it. It is nil for a terminating pod that a repack leaves out.
	workload *workload
}

func (p *plan) takeOut(pod *corev1.Pod, w *workload) {
	p.cluster.remove(pod)
	if w != nil && w.kind == statefulSetKind {
		// A load plugin finds the history of the pod's replacement by this label, which a hand-written snapshot may lack.
		pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: pod.Name})
	}
	p.replaced = append(p.replaced, replacedPod{pod, w})
}

// A scheduler that reads pod metrics learns what a workload uses from the pods that the new ones replace.
// So it starts with those pods and their load. Both are removed before it schedules.

// renamed keeps a replaced pod apart from a new one with the same name.
func renamed(pod *corev1.Pod) *corev1.Pod {
	own := *pod
	own.Name += "/replaced"
	own.UID = uidFor(&own)
	return &own
}

// withRenamed adds the samples of the replaced pods under their new names.
func withRenamed(samples *load.PodSamples, replaced []replacedPod) *load.PodSamples {
	if samples == nil {
		return nil
	}
	own := &load.PodSamples{ByName: maps.Clone(samples.ByName), Interval: samples.Interval}
	for _, pod := range replaced {
		if sample, ok := samples.ByName[nameOf(pod)]; ok {
			own.ByName[nameOf(renamed(pod.Pod))] = sample
		}
	}
	return own
}

// removeReplaced takes the pods off their nodes, and out of the informer's store, where load plugins look for them.
func (e *engine) removeReplaced(ctx context.Context, replaced []replacedPod) error {
	store := e.scheduler.Informers.Core().V1().Pods().Informer().GetStore()
	for _, pod := range replaced {
		old := renamed(pod.Pod)
		if err := errors.Join(e.scheduler.Cache.RemovePod(klog.FromContext(ctx), old), store.Delete(old)); err != nil {
			return err
		}
	}
	return nil
}

// maxMeasurements bounds the work for pods that find room only a few at a time.
const maxMeasurements = 20

// measureAgain does what the next reading of the metrics does in a rollout: the pods that were placed stop counting
// at a plugin's prediction, and count at what their predecessors used. It reports whether that may make room for a pod.
//
// A scheduler that reads pod metrics has predicted that usage from the start, so nothing would change for it.
func (r *run) measureAgain(ctx context.Context) (bool, error) {
	if r.setup.readsPodMetrics || r.measurements == maxMeasurements ||
		!slices.ContainsFunc(r.plan.pods, func(pod *newPod) bool { return r.results[pod].rejectedForLoad }) {
		return false, nil
	}
	added, changed := map[string]load.Amounts{}, false
	for _, pod := range r.plan.pods {
		result := r.results[pod]
		if _, waited := r.engine.waiting[pod.UID]; waited || result.node == "" {
			continue
		}
		used, known := r.plan.load.expected(pod)
		if !known {
			continue
		}
		added[result.node] = added[result.node].Plus(used)
		if !result.running {
			if err := r.engine.addToNode(ctx, pod, result.node, corev1.PodRunning); err != nil {
				return false, err
			}
			result.running, changed = true, true
		}
	}
	if !changed {
		return false, nil
	}
	r.measurements, r.lastRejected = r.measurements+1, nil
	if err := r.setup.feed.publish(ctx, r.plan.load.remainingWith(added)); err != nil {
		return false, err
	}
	return true, r.engine.refresh(ctx)
}

// keepOldPods does what a rollout does when a replacement is Pending: the old pod stays on its node.
// The replacement has the same requests, so it is counted there in the old pod's place.
func (r *run) keepOldPods(ctx context.Context, pods []*newPod) error {
	changed := false
	for _, pod := range pods {
		if result := r.results[pod]; result.node == "" && pod.predecessor != nil && !result.oldPodKept {
			if err := r.engine.addToNode(ctx, pod, pod.predecessor.Spec.NodeName, corev1.PodPending); err != nil {
				return err
			}
			result.oldPodKept, changed = true, true
		}
	}
	if !changed {
		return nil
	}
	r.lastRejected = nil
	return r.engine.refresh(ctx)
}

// addToNode puts a pod in the scheduler's cache as bound. Load plugins count a Pending one at their
// prediction, and take a Running one to be included in every sample.
func (e *engine) addToNode(ctx context.Context, pod *newPod, node string, phase corev1.PodPhase) error {
	pending, err := e.pods.Pods(pod.Namespace).Get(pod.Name)
	if err != nil {
		return err
	}
	bound := *pending
	bound.Spec.NodeName, bound.Status.Phase = node, phase
	return e.scheduler.Cache.AddPod(klog.FromContext(ctx), &bound)
}
