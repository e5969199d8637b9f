package targetloadpacking

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// declaredModel predicts a pod from its limits and requests, until a node's sample includes it.
type declaredModel struct {
	spec     specPredictor
	snapshot *load.Snapshot
}

func (m declaredModel) predict(pod *corev1.Pod) prediction {
	return prediction{Amounts: m.spec.limitsFirst(pod).Max(initRequests(pod)), source: placement.FromLimits, basis: "its limits and requests"}
}

// usageOf is the node's sample plus the pods that the sample does not show. Without a sample, it is the pods' requests.
func (m declaredModel) usageOf(node fwk.NodeInfo) load.Amounts {
	requested := node.GetNonZeroRequested()
	used := load.Amounts{load.CPU: float64(requested.GetMilliCPU()), load.Memory: float64(requested.GetMemory())}
	sample, ok := m.snapshot.Samples[node.Node().Name]
	if !ok {
		return used
	}
	var unmeasured load.Amounts
	for _, placed := range node.GetPods() {
		if pod := placed.GetPod(); load.IsUnmeasured(pod, sample) {
			unmeasured = unmeasured.Plus(m.predict(pod).Amounts)
		}
	}
	capacity := load.Capacity(node.Node())
	for _, r := range load.Resources {
		if percent, ok := r.Percent(sample); ok {
			used[r] = percent/100*capacity[r] + unmeasured[r]
		}
	}
	return used
}
