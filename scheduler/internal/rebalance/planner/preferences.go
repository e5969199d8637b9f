package planner

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// lostPreference returns a reason if a move would meet fewer of a pod's preferences. c has searched for the pod.
func (v *View) lostPreference(ctx context.Context, c hook.Cycle, from, to fwk.NodeInfo) (v1alpha1.BlockedReason, error) {
	if !hasPreferredAffinity(c.Pod) && len(to.Node().Spec.Taints) == 0 && len(v.ownPreferences) == 0 {
		return "", nil
	}
	nodes := []fwk.NodeInfo{from, to}
	c.Framework = fastpath.Scorer(&c)
	if status := c.RunPreScorePlugins(ctx, c.State, c.Pod, nodes); !status.IsSuccess() {
		return "", status.AsError()
	}
	scores, status := c.RunScorePlugins(ctx, c.State, c.Pod, nodes)
	if !status.IsSuccess() {
		return "", status.AsError()
	}
	for i, before := range scores[0].Scores {
		switch {
		case scores[1].Scores[i].Score >= before.Score:
		case before.Name == names.InterPodAffinity:
			return v1alpha1.BlockedBySpread, nil
		case before.Name == names.NodeAffinity, before.Name == names.TaintToleration, v.ownPreferences.Has(before.Name):
			return v1alpha1.BlockedByPinned, nil
		}
	}
	return "", nil
}

func hasPreferredAffinity(pod *corev1.Pod) bool {
	a := pod.Spec.Affinity
	return a != nil && (a.NodeAffinity != nil && len(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
		a.PodAffinity != nil && len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
		a.PodAntiAffinity != nil && len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0)
}
