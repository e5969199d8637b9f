package targetloadpacking

import (
	"context"
	"math"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// rejectionReasons have no figures. The scheduler counts nodes by reason, and makes a new event for each new message.
var rejectionReasons = [...]string{
	load.CPU:    "node(s) would exceed maxUtilization (CPU)",
	load.Memory: "node(s) would exceed maxMemoryUtilization",
}

// Filter rejects a node that the pod would take over maxUtilization or maxMemoryUtilization.
func (p *packer) Filter(_ context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	if !p.args.Filters() {
		return nil
	}
	current := p.current.Load()
	headroom, predicted := current.loadOf(state, node).headroom(p.args.maxUtilization), current.predict(pod).Amounts
	var reasons []string
	for _, r := range load.Resources {
		if predicted[r] > headroom[r] {
			p.rejected.add(pod, predicted, node.Node().Name, r)
			reasons = append(reasons, rejectionReasons[r])
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	// Unresolvable, so that load never starts a preemption. A prediction is too uncertain to evict a pod for.
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, reasons...)
}

// headroom is the largest prediction that passes the filter. It is infinite for a resource that has no maximum or no fresh sample.
func (l *nodeLoad) headroom(maxUtilization percentages) (headroom load.Amounts) {
	for r, ceiling := range l.ceilings(maxUtilization) {
		headroom[r] = math.Inf(1)
		if l.measured[r] {
			headroom[r] = ceiling - l.used[r]
		}
	}
	return headroom
}

// EventsToRegister names the changes in the cluster that can let a rejected pod fit. A fall in load is no cluster event: see rejectedPods.reportAndRequeue.
func (*packer) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{
		{Event: fwk.ClusterEvent{Resource: fwk.AssignedPod, ActionType: fwk.Delete | fwk.UpdatePodScaleDown}},
		{Event: fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add | fwk.UpdateNodeAllocatable}},
	}, nil
}
