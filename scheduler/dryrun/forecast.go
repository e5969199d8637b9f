package dryrun

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// Forecast moves each pod's measured usage with the pod. It does not depend on what
// a scheduler's plugins predict, so that the results of two schedulers can be compared.
type Forecast struct {
	Measured *Load
	// Remaining are the nodes' samples without the pods that were taken out.
	Remaining map[string]NodeSample
	// Estimated counts the pods that were taken out and have no sample of their own.
	Estimated int

	capacities map[string]Usage
	// staying has the other pods, if their usage is known. byWorkload has the mean usage of the pods that were taken out.
	staying    map[types.NamespacedName]measuredPod
	byWorkload map[workload.Workload]Usage
}

type measuredPod struct {
	node string
	used Usage
}

// nodeUsage adds up the pods of one node.
type nodeUsage struct {
	// sampled is the usage of the pods that have a sample. sampledStaying leaves out the replaced pods.
	sampled, sampledStaying Usage
	// unsampledRequests are those of the other pods that the node's sample includes.
	unsampledRequests Usage
	takenOut          Usage
}

// NewForecast takes the replaced pods out of their nodes' samples. All pods must be on the given nodes.
func NewForecast(measured *Load, nodes []*corev1.Node, staying, replaced []*corev1.Pod) *Forecast {
	f := &Forecast{Measured: measured, Remaining: measured.Nodes, capacities: map[string]Usage{}}
	for _, node := range nodes {
		f.capacities[node.Name] = load.Capacity(node)
	}
	if len(f.Remaining) > 0 {
		f.takeOut(staying, replaced)
	}
	return f
}

func (f *Forecast) takeOut(staying, replaced []*corev1.Pod) {
	nodes := map[string]*nodeUsage{}
	for name := range f.capacities {
		nodes[name] = &nodeUsage{}
	}
	for _, pod := range staying {
		f.addTo(nodes, pod, true)
	}
	for _, pod := range replaced {
		f.addTo(nodes, pod, false)
	}

	f.staying, f.byWorkload = map[types.NamespacedName]measuredPod{}, map[workload.Workload]Usage{}
	for _, pod := range staying {
		if used, known := f.usageOf(pod, nodes[pod.Spec.NodeName]); known {
			f.staying[nameOf(pod)] = measuredPod{pod.Spec.NodeName, used}
		}
	}
	counts := map[workload.Workload]float64{}
	for _, pod := range replaced {
		node := nodes[pod.Spec.NodeName]
		if used, known := f.usageOf(pod, node); known {
			if _, sampled := f.PodSample(pod); !sampled {
				f.Estimated++
			}
			node.takenOut = node.takenOut.Plus(used)
			f.byWorkload[workload.Of(pod)] = f.byWorkload[workload.Of(pod)].Plus(used)
			counts[workload.Of(pod)]++
		}
	}
	for w, total := range f.byWorkload {
		f.byWorkload[w] = total.DividedBy(counts[w])
	}

	change := map[string]Usage{}
	for name, node := range nodes {
		var less Usage
		for r, used := range f.nodeSample(name) {
			// Pods and nodes are sampled at different moments, so the pods can add up to more than their node.
			less[r] = -min(node.takenOut[r], max(used-node.sampledStaying[r], 0))
		}
		change[name] = less
	}
	f.Remaining = f.With(change)
}

func (f *Forecast) addTo(nodes map[string]*nodeUsage, pod *corev1.Pod, stays bool) {
	node := nodes[pod.Spec.NodeName]
	switch used, sampled := f.PodSample(pod); {
	case sampled && stays:
		node.sampled, node.sampledStaying = node.sampled.Plus(used), node.sampledStaying.Plus(used)
	case sampled:
		node.sampled = node.sampled.Plus(used)
	case f.isInNodeSample(pod):
		node.unsampledRequests = node.unsampledRequests.Plus(nonZeroRequests(pod))
	}
}

// usageOf returns a pod's sample. Pods without one share the rest of their node's usage, in proportion to their requests.
func (f *Forecast) usageOf(pod *corev1.Pod, node *nodeUsage) (used Usage, known bool) {
	if used, sampled := f.PodSample(pod); sampled || !f.isInNodeSample(pod) {
		return used, sampled
	}
	requests := nonZeroRequests(pod)
	for r, total := range f.nodeSample(pod.Spec.NodeName) {
		used[r] = max(total-node.sampled[r], 0) * requests[r] / max(node.unsampledRequests[r], 1)
	}
	return used, true
}

// PodSample returns a running pod's own sample.
func (f *Forecast) PodSample(pod *corev1.Pod) (Usage, bool) {
	if f.Measured.Pods == nil {
		return Usage{}, false
	}
	sample, found := f.Measured.Pods.ByName[nameOf(pod)]
	started, running := load.RunningSince(pod)
	// An earlier sample is of an earlier pod with this name.
	return Usage{load.CPU: sample.CPUMillis, load.Memory: sample.MemoryBytes}, found && running && !sample.Time.Before(started)
}

func (f *Forecast) isInNodeSample(pod *corev1.Pod) bool {
	sample, found := f.Measured.Nodes[pod.Spec.NodeName]
	return found && !load.IsUnmeasured(pod, sample)
}

func (f *Forecast) nodeSample(name string) (used Usage) {
	capacity := f.capacities[name]
	for _, r := range load.Resources {
		percent, _ := r.Percent(f.Measured.Nodes[name])
		used[r] = percent / 100 * capacity[r]
	}
	return used
}

// Expected returns what the running pod of this name uses, or else the mean of the workload's pods that were taken out.
// Without either, it returns the pod's requests and false.
func (f *Forecast) Expected(pod *corev1.Pod) (_ Usage, measured bool) {
	if running, known := f.staying[nameOf(pod)]; known {
		return running.used, true
	}
	if mean, known := f.byWorkload[workload.Of(pod)]; known {
		return mean, true
	}
	return nonZeroRequests(pod), false
}

// Vacated returns the negative usage that the running pods of these names leave behind, by node name.
func (f *Forecast) Vacated(pods []*corev1.Pod) map[string]Usage {
	vacated := map[string]Usage{}
	for _, pod := range pods {
		if running, known := f.staying[nameOf(pod)]; known {
			vacated[running.node] = vacated[running.node].Minus(running.used)
		}
	}
	return vacated
}

// following returns the samples with each running pod's usage on the node that has the pod now.
func (f *Forecast) following(nodes []fwk.NodeInfo) map[string]NodeSample {
	change := map[string]Usage{}
	for _, node := range nodes {
		for _, info := range node.GetPods() {
			if running, known := f.staying[nameOf(info.GetPod())]; known && running.node != node.Node().Name {
				change[running.node] = change[running.node].Minus(running.used)
				change[node.Node().Name] = change[node.Node().Name].Plus(running.used)
			}
		}
	}
	return f.With(change)
}

// With returns the remaining samples with usage added, by node name.
func (f *Forecast) With(added map[string]Usage) map[string]NodeSample {
	samples := maps.Clone(f.Remaining)
	for name, amounts := range added {
		sample, found := samples[name]
		if !found {
			continue
		}
		capacity := f.capacities[name]
		sample.Percent = max(sample.Percent+100*amounts[load.CPU]/capacity[load.CPU], 0)
		if memory := sample.MemoryPercent; memory != nil {
			sample.MemoryPercent = new(max(*memory+100*amounts[load.Memory]/capacity[load.Memory], 0))
		}
		samples[name] = sample
	}
	return samples
}

// nonZeroRequests has the scheduler's defaults for missing requests.
func nonZeroRequests(pod *corev1.Pod) Usage {
	requests := (&framework.PodInfo{Pod: pod}).CalculateResource()
	return Usage{load.CPU: float64(requests.Non0CPU), load.Memory: float64(requests.Non0Mem)}
}
