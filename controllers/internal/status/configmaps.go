package status

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
)

// UnusedConfigMaps are those that neither the plan, the Deployment nor a pod needs. During a rollout
// the ConfigMap of the revision lastLeader stays as well, because its ReplicaSet may yet have to replace a pod.
//
// If a quota refuses the plan's ConfigMap, only a ready pod counts. Otherwise a revision that
// cannot start would use up the quota that the fix needs.
func (o *Observation) UnusedConfigMaps(p *plan.Plan, lastLeader string) []*corev1.ConfigMap {
	blocked, _ := errors.AsType[apply.BlockedError](o.ApplyErr)
	var unused []*corev1.ConfigMap
	for i := range o.configMaps {
		configMap := &o.configMaps[i]
		mountedBy := func(pod corev1.Pod) bool {
			return mounts(&pod.Spec, configMap.Name) && (podutil.IsPodReady(&pod) || !blocked.ConfigMapQuota)
		}
		switch {
		case p.Objects != nil && p.Objects.ConfigMap.Name == configMap.Name:
		case configMap.Labels[objects.RevisionLabel] == lastLeader && (blocked.ConfigMapQuota || !o.onlyCurrentReplicas()):
		case mounts(&o.Deployment.Spec.Template.Spec, configMap.Name) && !blocked.ConfigMapQuota:
		case slices.ContainsFunc(o.pods, mountedBy):
		default:
			unused = append(unused, configMap)
		}
	}
	return unused
}

func mounts(pod *corev1.PodSpec, configMap string) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == configMap })
}
