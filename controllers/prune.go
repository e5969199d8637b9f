package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// prune deletes the ConfigMaps of revisions that are gone. lastLeader is the revision that holds the lease, or held it last.
func (r *reconciler) prune(ctx context.Context, p *plan, seen *observation, lastLeader string) error {
	for _, configMap := range unusedConfigMaps(p, seen, lastLeader) {
		if err := deleteExactly(ctx, r.client, configMap); err != nil {
			return fmt.Errorf("deleting ConfigMap %s: %w", configMap.Name, err)
		}
	}
	return nil
}

// unusedConfigMaps are those that neither the plan, the Deployment nor a pod needs. During a rollout
// the last leader's stays as well, because its ReplicaSet may yet have to replace a pod.
//
// If a quota refuses the plan's ConfigMap, only a ready pod counts. Otherwise a revision that
// cannot start would use up the quota that the fix needs.
func unusedConfigMaps(p *plan, seen *observation, lastLeader string) []*corev1.ConfigMap {
	blocked, _ := errors.AsType[blockedError](seen.applyErr)
	var unused []*corev1.ConfigMap
	for i := range seen.configMaps {
		configMap := &seen.configMaps[i]
		mountedBy := func(pod corev1.Pod) bool {
			return mounts(&pod.Spec, configMap.Name) && (isReady(&pod) || !blocked.configMapQuota)
		}
		switch {
		case p.objects != nil && p.objects.configMap.Name == configMap.Name:
		case configMap.Labels[revisionLabel] == lastLeader && (blocked.configMapQuota || !seen.onlyCurrentReplicas()):
		case mounts(&seen.deployment.Spec.Template.Spec, configMap.Name) && !blocked.configMapQuota:
		case slices.ContainsFunc(seen.pods, mountedBy):
		default:
			unused = append(unused, configMap)
		}
	}
	return unused
}

func mounts(pod *corev1.PodSpec, configMap string) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == configMap })
}
