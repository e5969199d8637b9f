package assemble

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// nodePools treats a node that is labelled into a profile's addedAffinity as a new one. Upstream asks only
// whether a pod's own affinity has come to match, and would leave the pool's pods waiting for five minutes.
func nodePools(_ context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	var pools []*nodeaffinity.LazyErrorNodeSelector
	for _, profile := range s.Config.Profiles {
		for _, entry := range profile.PluginConfig {
			args, ok := entry.Args.(*config.NodeAffinityArgs)
			if ok && args.AddedAffinity != nil && args.AddedAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
				pools = append(pools, nodeaffinity.NewLazyErrorNodeSelector(args.AddedAffinity.RequiredDuringSchedulingIgnoredDuringExecution))
			}
		}
	}
	return hook.Hooks{IsNewNode: func(before, after *corev1.Node) bool {
		return slices.ContainsFunc(pools, func(pool *nodeaffinity.LazyErrorNodeSelector) bool {
			// The scheduler does not start with an invalid selector.
			was, _ := pool.Match(before)
			is, _ := pool.Match(after)
			return is && !was
		})
	}}, nil
}
