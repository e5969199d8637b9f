package dryrun

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// noTimeout keeps the speed of the machine from deciding whether a pod's wait at permit runs out.
const noTimeout = 365 * 24 * time.Hour

// dryRunFramework lets upstream's cycles run as far as permit. It preempts nothing and binds nothing.
type dryRunFramework struct {
	framework.Framework
	// onReserved gets each pod that the permit plugins have approved or have made to wait.
	onReserved func(r reservation, waits bool)
	// choosePlacement picks one of a group's feasible topology domains.
	choosePlacement func(fwk.PodGroupInfo, []fwk.PlacementPluginScores) fwk.PlacementPluginScores
}

// reservation is a pod that the scheduler has assumed on a node.
type reservation struct {
	pod   *corev1.Pod
	state fwk.CycleState
}

func (f dryRunFramework) RunPermitPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node string) (map[string]time.Duration, *fwk.Status) {
	timeouts, status := f.Framework.RunPermitPlugins(ctx, state, pod, node)
	if status.IsSuccess() || status.IsWait() {
		f.onReserved(reservation{pod, state}, status.IsWait())
	}
	for plugin := range timeouts {
		timeouts[plugin] = noTimeout
	}
	return timeouts, status
}

// RunPlacementGeneratePlugins sorts the topology domains, which upstream lists in the random order of a map.
func (f dryRunFramework) RunPlacementGeneratePlugins(ctx context.Context, state fwk.PodGroupCycleState, group fwk.PodGroupInfo, nodes []fwk.NodeInfo) ([]*fwk.Placement, *fwk.Status) {
	placements, status := f.Framework.RunPlacementGeneratePlugins(ctx, state, group, nodes)
	slices.SortStableFunc(placements, func(a, b *fwk.Placement) int { return cmp.Compare(a.Name, b.Name) })
	return placements, status
}

// RunPlacementScorePlugins returns only the chosen domain, because upstream would break a tie at random.
func (f dryRunFramework) RunPlacementScorePlugins(ctx context.Context, state fwk.PodGroupCycleState, group fwk.PodGroupInfo,
	assignments []*fwk.PodGroupAssignments, states []fwk.PlacementCycleState,
) ([]fwk.PlacementPluginScores, *fwk.Status) {
	scores, status := f.Framework.RunPlacementScorePlugins(ctx, state, group, assignments, states)
	if !status.IsSuccess() {
		return nil, status
	}
	return []fwk.PlacementPluginScores{f.choosePlacement(group, scores)}, nil
}

func (dryRunFramework) HasPostFilterPlugins() bool { return false }

func (dryRunFramework) RunPodGroupPostFilterPlugins(context.Context, *framework.CycleState, fwk.PodGroupInfo, fwk.PodGroupSchedulingFunc) (*fwk.PodGroupPostFilterResult, *fwk.Status) {
	return nil, fwk.NewStatus(fwk.Unschedulable)
}

// The binding cycle runs in a goroutine of its own. With the methods below it ends at once, and changes nothing.

func (dryRunFramework) RunPreBindPreFlights(context.Context, fwk.CycleState, *corev1.Pod, string) *fwk.Status {
	return fwk.NewStatus(fwk.Skip)
}

func (dryRunFramework) WillWaitOnPermit(context.Context, *corev1.Pod) bool { return false }

func (dryRunFramework) WaitOnPermit(context.Context, *corev1.Pod) *fwk.Status { return nil }

func (dryRunFramework) RunPreBindPlugins(context.Context, fwk.CycleState, *corev1.Pod, string) *fwk.Status {
	return nil
}

func (dryRunFramework) RunBindPlugins(context.Context, fwk.CycleState, *corev1.Pod, string) *fwk.Status {
	return nil
}

func (dryRunFramework) RunPostBindPlugins(context.Context, fwk.CycleState, *corev1.Pod, string) {}

// dryRunQueue does not requeue groups, because nothing pops them.
type dryRunQueue struct{ queue.SchedulingQueue }

func (dryRunQueue) AddAttemptedPodGroupIfNeeded(klog.Logger, *framework.QueuedPodGroupInfo, int64, *fwk.Status) error {
	return nil
}
