package targetloadpacking

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// noCycle is the state for questions that are asked outside a scheduling cycle. It is only read.
var noCycle = framework.NewCycleState()

// ExceedsTarget implements plugin.LoadTarget.
func (p *packer) ExceedsTarget(state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) bool {
	b, _ := p.rank(state, pod, node)
	return b == overTarget
}

// LoadOf implements plugin.LoadTarget.
func (p *packer) LoadOf(node fwk.NodeInfo) plugin.NodeLoad {
	var l *nodeLoad
	if current := p.current.Load(); len(node.GetPods()) > 0 {
		l = current.loadOf(noCycle, node)
	} else {
		l = new(current.computeLoad(node)) // It may stand for a node that has pods, whose cached load must stay.
	}
	return plugin.NodeLoad{
		Measured: l.measured[load.CPU] && (l.measured[load.Memory] || !p.args.Usage.Memory),
		Expected: l.used, Sampled: l.sampled, Target: l.target, Capacity: l.capacity,
	}
}

// UsageOf implements plugin.LoadTarget.
func (p *packer) UsageOf(pod *corev1.Pod) load.Amounts {
	current := p.current.Load()
	if sample, ok := current.snapshot.Pod(pod.UID); ok {
		return load.Amounts{load.CPU: sample.CPUMillis, load.Memory: sample.MemoryBytes}
	}
	return current.model.predict(pod).Amounts
}
