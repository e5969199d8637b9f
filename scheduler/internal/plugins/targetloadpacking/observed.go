package targetloadpacking

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// observedModel predicts a pod from what its workload has used.
type observedModel struct {
	spec  specPredictor
	peaks map[historyKey]peak
	// placed has, for each pod that was on a node at the refresh, what it adds to its node's load.
	placed map[types.UID]load.Amounts
	// unexplained has, by node name, the measured usage that is no pod's: the system's daemons, for example.
	unexplained map[string]load.Amounts
}

// peakOf returns the narrow workload's peak if it is established. Until then, that peak can only raise the wide workload's.
func (m *observedModel) peakOf(of historyKeys) (_ historyKey, _ peak, known bool) {
	narrow, known := m.peaks[of.narrow]
	if narrow.established {
		return of.narrow, narrow, true
	}
	wide, hasWide := m.peaks[of.wide]
	if !hasWide {
		return of.narrow, narrow, known
	}
	wide.average, wide.startup = wide.average.Max(narrow.average), wide.startup.Max(narrow.startup)
	return of.wide, wide, true
}

func (m *observedModel) predict(pod *corev1.Pod) prediction {
	w, peak, known := m.peakOf(keysOf(pod))
	predicted := peak.starting(m.spec.demandsOf(pod))
	const fromSpec = "its requests and defaultRequestsMultiplier up to its limits, or defaultRequests, "
	switch {
	case peak.established:
		predicted.source, predicted.basis = placement.FromHistory, "the recent peak of "+w.String()
	case known:
		predicted.source = placement.FromShortHistory
		predicted.basis = fromSpec + "or the recent peak of " + w.String() + " if that is higher, because that history is still short"
	default:
		predicted.source, predicted.basis = placement.FromRequests, fromSpec+"because its workload has no history of usage yet"
	}
	return predicted
}

// demands are what a pod's spec says about its usage.
type demands struct {
	requests, limits, initRequests load.Amounts
	// withoutHistory is the prediction for a workload that has no established history.
	withoutHistory load.Amounts
}

func (p specPredictor) demandsOf(pod *corev1.Pod) demands {
	return demands{podRequests(pod), podLimits(pod), initRequests(pod), p.requestsFirst(pod)}
}

// starting predicts a pod whose own usage is not known yet. It may become one of its workload's busy pods, and it has yet to start.
func (p peak) starting(pod demands) prediction {
	p.average = p.average.Plus(p.skew)
	startup := p.startup.Min(pod.limits)
	typical := p.typical(pod)
	amounts := typical.Max(pod.initRequests)
	amounts[load.Memory] = max(amounts[load.Memory], startup[load.Memory])
	return prediction{Amounts: amounts, startupCPU: startup[load.CPU], raisedForStartup: amounts != typical}
}

// typical predicts a pod at its workload's peak average.
func (p peak) typical(pod demands) load.Amounts {
	if !p.established {
		return pod.withoutHistory.Max(p.average.Min(pod.limits))
	}
	amounts, requests := p.average, pod.requests
	for _, r := range load.Resources {
		// A pod that requests more than those that were measured may use more, in proportion.
		// Users also raise a request to match existing usage, so the scaled value is capped at the request.
		if requests[r] > p.requests[r] {
			inProportion := p.average[r] * requests[r] / max(p.requests[r], 1)
			amounts[r] = max(amounts[r], min(inProportion, requests[r]))
		}
	}
	return amounts.Min(pod.limits)
}

// usageOf adds up the node's present pods, so a pod that has left stops counting at once.
func (m *observedModel) usageOf(node fwk.NodeInfo) load.Amounts {
	used := m.unexplained[node.Node().Name]
	for _, info := range node.GetPods() {
		pod := info.GetPod()
		if podutil.IsPodTerminal(pod) {
			continue
		}
		if expected, ok := m.placed[pod.UID]; ok {
			used = used.Plus(expected)
		} else {
			used = used.Plus(m.predict(pod).whileStarting())
		}
	}
	return used
}
