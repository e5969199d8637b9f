package targetloadpacking

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/usage"
)

// declaredModel predicts a pod from its limits and requests, until a node's sample includes it.
type declaredModel struct {
	spec     specPredictor
	snapshot *usage.Snapshot
}

func (m declaredModel) predict(pod *corev1.Pod) prediction {
	return prediction{Amounts: m.spec.limitsFirst(pod).Max(initRequests(pod)), basis: "its limits and requests"}
}

// usageOf is the node's sample plus the pods that the sample does not show. Without a sample, it is the pods' requests.
func (m declaredModel) usageOf(node fwk.NodeInfo) usage.Amounts {
	requested := node.GetNonZeroRequested()
	used := usage.Amounts{usage.CPU: float64(requested.GetMilliCPU()), usage.Memory: float64(requested.GetMemory())}
	sample, ok := m.snapshot.Samples[node.Node().Name]
	if !ok {
		return used
	}
	var unmeasured usage.Amounts
	for _, placed := range node.GetPods() {
		if pod := placed.GetPod(); usage.IsUnmeasured(pod, sample) {
			unmeasured = unmeasured.Plus(m.predict(pod).Amounts)
		}
	}
	capacity := usage.Capacity(node.Node())
	for _, r := range usage.Resources {
		if percent, ok := r.Percent(sample); ok {
			used[r] = percent/100*capacity[r] + unmeasured[r]
		}
	}
	return used
}
