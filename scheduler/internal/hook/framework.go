package hook

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// hookedFramework calls the hooks that come before and after the choice of a node.
type hookedFramework struct {
	framework.Framework
	list []Hooks
}

func (f *hookedFramework) admitGroup(group fwk.PodGroupInfo) *fwk.Status {
	for _, h := range f.list {
		if h.AdmitGroup != nil {
			if status := h.AdmitGroup(f, group); status != nil {
				return status
			}
		}
	}
	return nil
}

// RunPlacementGeneratePlugins comes first with TopologyAwareWorkloadScheduling. Upstream drops the message of a later rejection then.
func (f *hookedFramework) RunPlacementGeneratePlugins(ctx context.Context, state fwk.PodGroupCycleState, group fwk.PodGroupInfo, nodes []fwk.NodeInfo) ([]*fwk.Placement, *fwk.Status) {
	if status := f.admitGroup(group); status != nil {
		return nil, status
	}
	return f.Framework.RunPlacementGeneratePlugins(ctx, state, group, nodes)
}

// RunPlacementFeasiblePlugins is called before any of a group's pods is tried. Its message goes to every pod and to the PodGroup.
func (f *hookedFramework) RunPlacementFeasiblePlugins(ctx context.Context, state fwk.PlacementCycleState, group fwk.PodGroupInfo, progress framework.PlacementProgress) *fwk.Status {
	if status := f.admitGroup(group); status != nil {
		return status
	}
	return f.Framework.RunPlacementFeasiblePlugins(ctx, state, group, progress)
}

func (f *hookedFramework) RunPostFilterPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	// No plugin can help a pod that was not admitted, and some fail if their PreFilter has not run.
	if _, err := state.Read(notAdmittedKey); err == nil {
		return framework.NewPostFilterResultWithNominatedNode(""), fwk.NewStatus(fwk.UnschedulableAndUnresolvable)
	}
	if why := f.forbidPreemption(ctx, pod); why != "" {
		return framework.NewPostFilterResultWithNominatedNode(""), fwk.NewStatus(fwk.Unschedulable, why)
	}
	result, status := f.Framework.RunPostFilterPlugins(ctx, state, pod, statuses)
	if status.IsSuccess() && result != nil {
		f.preempted(pod, result.NominatingInfo)
	}
	return result, status
}

// RunPodGroupPostFilterPlugins lets a group preempt only if each of its pods may.
func (f *hookedFramework) RunPodGroupPostFilterPlugins(ctx context.Context, state *framework.CycleState, group fwk.PodGroupInfo, schedule fwk.PodGroupSchedulingFunc) (*fwk.PodGroupPostFilterResult, *fwk.Status) {
	why, cleared := "", map[types.NamespacedName]*fwk.NominatingInfo{}
	for _, pod := range group.GetUnscheduledPods() {
		why = cmp.Or(why, f.forbidPreemption(ctx, pod))
		cleared[nameOf(pod)] = &fwk.NominatingInfo{NominatingMode: fwk.ModeOverride}
	}
	if why != "" {
		// Old nominations would reserve nodes. Upstream clears a group's only on success, and the group stays unschedulable either way.
		return &fwk.PodGroupPostFilterResult{NominatingInfos: cleared}, fwk.NewStatus(fwk.Success, why)
	}
	result, status := f.Framework.RunPodGroupPostFilterPlugins(ctx, state, group, schedule)
	if status.IsSuccess() && result != nil {
		for _, pod := range group.GetUnscheduledPods() {
			f.preempted(pod, result.NominatingInfos[nameOf(pod)])
		}
	}
	return result, status
}

func nameOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

func (f *hookedFramework) forbidPreemption(ctx context.Context, pod *corev1.Pod) (why string) {
	for _, h := range f.list {
		if h.ForbidPreemption != nil && why == "" {
			why = h.ForbidPreemption(ctx, f, pod)
		}
	}
	return why
}

func (f *hookedFramework) preempted(pod *corev1.Pod, nomination *fwk.NominatingInfo) {
	if nomination == nil {
		return
	}
	node, err := f.SnapshotSharedLister().NodeInfos().Get(nomination.NominatedNodeName)
	for _, h := range f.list {
		if h.Preempted != nil && err == nil {
			h.Preempted(pod, node)
		}
	}
}

func (f *hookedFramework) RunPreBindPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node string) *fwk.Status {
	for _, h := range f.list {
		if h.PreBind != nil {
			h.PreBind(ctx, f, state, pod)
		}
	}
	return f.Framework.RunPreBindPlugins(ctx, state, pod, node)
}

func (f *hookedFramework) RunBindPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node string) *fwk.Status {
	for _, h := range f.list {
		if h.Bind != nil {
			done := h.Bind(state, pod)
			defer done()
		}
	}
	return f.Framework.RunBindPlugins(ctx, state, pod, node)
}

// RunPostBindPlugins is called whether a plugin or an extender has made the binding.
func (f *hookedFramework) RunPostBindPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node string) {
	for _, h := range f.list {
		if h.Bound != nil {
			h.Bound(pod, node)
		}
	}
	f.Framework.RunPostBindPlugins(ctx, state, pod, node)
}
