package simulate

import (
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// loadModel moves each pod's measured usage with the pod. It is the same for both schedulers, whatever
// their plugins predict, so that their results can be compared.
type loadModel struct {
	cluster  *Cluster
	measured *loadSnapshot
	// remaining are the nodes' samples without the pods that were taken out.
	remaining map[string]load.Sample
	// byPod has the usage of the pods that were taken out, and byWorkload its mean.
	byPod      map[*corev1.Pod]load.Amounts
	byWorkload map[*workload]load.Amounts
	// estimated counts the pods in byPod that have no sample of their own.
	estimated int
}

// nodeUsage adds up the pods of one node.
type nodeUsage struct {
	// sampled is the usage of the pods that have a sample. sampledStaying leaves out the replaced pods.
	sampled, sampledStaying load.Amounts
	// unsampledRequests are those of the other pods that the node's sample includes.
	unsampledRequests load.Amounts
	takenOut          load.Amounts
}

// takeOut subtracts the replaced pods from their nodes' samples. The cluster must have only the pods that stay.
func (m *loadModel) takeOut(replaced []replacedPod) {
	m.remaining = m.measured.samples
	if len(m.remaining) == 0 || len(replaced) == 0 {
		return
	}
	nodes := map[string]*nodeUsage{}
	for name := range objectsOf[*corev1.Node](m.cluster) {
		nodes[name.Name] = &nodeUsage{}
	}
	for _, pod := range all[*corev1.Pod](m.cluster) { // In order, so that the sums round alike in every run.
		m.addTo(nodes, pod, true)
	}
	for _, pod := range replaced {
		m.addTo(nodes, pod.Pod, false)
	}

	m.byPod, m.byWorkload = map[*corev1.Pod]load.Amounts{}, map[*workload]load.Amounts{}
	counts := map[*workload]float64{}
	for _, pod := range replaced {
		node := nodes[pod.Spec.NodeName]
		if used, known := m.usageOf(pod.Pod, node); known {
			m.byPod[pod.Pod], node.takenOut = used, node.takenOut.Plus(used)
			m.byWorkload[pod.workload] = m.byWorkload[pod.workload].Plus(used)
			counts[pod.workload]++
		}
	}
	for w, total := range m.byWorkload {
		m.byWorkload[w] = total.DividedBy(counts[w])
	}

	change := map[string]load.Amounts{}
	for name, node := range nodes {
		var less load.Amounts
		for r, used := range m.nodeSample(name) {
			// Pods and nodes are sampled at different moments, so the pods can add up to more than their node.
			less[r] = -min(node.takenOut[r], max(used-node.sampledStaying[r], 0))
		}
		change[name] = less
	}
	m.remaining = m.remainingWith(change)
}

func (m *loadModel) addTo(nodes map[string]*nodeUsage, pod *corev1.Pod, stays bool) {
	node := nodes[pod.Spec.NodeName]
	switch used, sampled := m.podSample(pod); {
	case sampled && stays:
		node.sampled, node.sampledStaying = node.sampled.Plus(used), node.sampledStaying.Plus(used)
	case sampled:
		node.sampled = node.sampled.Plus(used)
	case m.isInNodeSample(pod):
		node.unsampledRequests = node.unsampledRequests.Plus(nonZeroRequests(pod))
	}
}

// usageOf returns a pod's sample. Pods without one share the rest of their node's usage, in proportion to their requests.
func (m *loadModel) usageOf(pod *corev1.Pod, node *nodeUsage) (used load.Amounts, known bool) {
	if used, sampled := m.podSample(pod); sampled || !m.isInNodeSample(pod) {
		return used, sampled
	}
	m.estimated++
	requests := nonZeroRequests(pod)
	for r, total := range m.nodeSample(pod.Spec.NodeName) {
		used[r] = max(total-node.sampled[r], 0) * requests[r] / max(node.unsampledRequests[r], 1)
	}
	return used, true
}

func (m *loadModel) podSample(pod *corev1.Pod) (load.Amounts, bool) {
	if m.measured.pods == nil {
		return load.Amounts{}, false
	}
	sample, found := m.measured.pods.ByName[nameOf(pod)]
	started, running := load.RunningSince(pod)
	// An earlier sample is of an earlier pod with this name.
	return load.Amounts{load.CPU: sample.CPUMillis, load.Memory: sample.MemoryBytes}, found && running && !sample.Time.Before(started)
}

func (m *loadModel) isInNodeSample(pod *corev1.Pod) bool {
	sample, found := m.measured.samples[pod.Spec.NodeName]
	return found && !load.IsUnmeasured(pod, sample)
}

func (m *loadModel) nodeSample(name string) (used load.Amounts) {
	capacity := m.capacity(name)
	for _, r := range load.Resources {
		percent, _ := r.Percent(m.measured.samples[name])
		used[r] = percent / 100 * capacity[r]
	}
	return used
}

func (m *loadModel) capacity(name string) load.Amounts {
	node, _ := find[*corev1.Node](m.cluster, "", name)
	return load.Capacity(node)
}

// expected returns what the pod's predecessor used, or else the mean of its workload. Without either, it returns the pod's requests and false.
func (m *loadModel) expected(pod *newPod) (_ load.Amounts, measured bool) {
	if used, known := m.byPod[pod.predecessor]; known {
		return used, true
	}
	if mean, known := m.byWorkload[pod.workload]; known {
		return mean, true
	}
	return nonZeroRequests(pod.Pod), false
}

// remainingWith returns the remaining samples with usage added, by node name.
func (m *loadModel) remainingWith(added map[string]load.Amounts) map[string]load.Sample {
	samples := maps.Clone(m.remaining)
	for name, amounts := range added {
		sample, found := samples[name]
		if !found {
			continue
		}
		capacity := m.capacity(name)
		sample.Percent = max(sample.Percent+100*amounts[load.CPU]/capacity[load.CPU], 0)
		if memory := sample.MemoryPercent; memory != nil {
			sample.MemoryPercent = new(max(*memory+100*amounts[load.Memory]/capacity[load.Memory], 0))
		}
		samples[name] = sample
	}
	return samples
}

// predictedLoad returns the samples that the nodes would have with the pods that were placed.
func (r *run) predictedLoad() map[string]load.Sample {
	if len(r.plan.load.remaining) == 0 {
		return nil
	}
	added := map[string]load.Amounts{}
	for _, pod := range r.plan.pods {
		if node := r.nodeAfterwards(pod); node != "" {
			used, _ := r.plan.load.expected(pod)
			added[node] = added[node].Plus(used)
		}
	}
	return r.plan.load.remainingWith(added)
}

// nonZeroRequests has the scheduler's defaults for missing requests.
func nonZeroRequests(pod *corev1.Pod) load.Amounts {
	requests := requestsOf(pod)
	return load.Amounts{load.CPU: float64(requests.Non0CPU), load.Memory: float64(requests.Non0Mem)}
}

// loadOf returns nil for a node without a sample.
func loadOf(samples map[string]load.Sample, node string) *Load {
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
