// Package fastpath makes kube-scheduler reach the same decisions with less work.
//
// Upstream's algorithm and plugins still decide everything. This package calls the plugins less often, and on less data:
//   - It caches a plugin's result for a node until the node changes (cache.go). The cache key is
//     the pod signature, which covers only what that plugin reads of the pod (signature.go).
//   - It calls a plugin for one node of each equivalence class (classes.go).
//   - It shows PodTopologySpread and InterPodAffinity only the running pods that can match (podindex.go).
//   - It drops the fields that no plugin reads from the informers' objects (informers.go).
//
// plugins.go says which method suits which plugin. What is not known to be safe takes the stock path (fallback.go).
//
// Invalidation rests on one fact. The scheduler's cache gives a node a new generation whenever the node, or any pod on it, changes.
package fastpath

import (
	"context"
	"fmt"

	"k8s.io/client-go/informers"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// FastPath is the fast path of one scheduler.
type FastPath struct {
	// profiles is by name. It lacks the profiles that turn the fast path off.
	profiles map[string]*profile
}

// Install puts sched on the fast path, except for the profiles that turn it off.
// An out-of-tree plugin that is not among builtIn keeps its profile on the stock path.
// Call it after spread.Install and before the informers start.
func Install(ctx context.Context, sched *scheduler.Scheduler, informers informers.SharedInformerFactory,
	configs []config.KubeSchedulerProfile, builtIn plugin.Instances,
) (*FastPath, error) {
	fastPath, nodes := &FastPath{profiles: map[string]*profile{}}, newNodeTable()
	// Profiles share the informers, so one that may read anything keeps objects whole for all.
	mayTrim := true
	for i := range configs {
		name := configs[i].SchedulerName
		toggle, err := Setting.Read(&configs[i])
		on := err == nil && (toggle.Enabled == nil || *toggle.Enabled)
		if on {
			fastPath.profiles[name], err = newProfile(ctx, sched.Profiles[name], &configs[i], builtIn[name], nodes)
		}
		if err != nil {
			return nil, fmt.Errorf("profile %q: %w", name, err)
		}
		mayTrim = mayTrim && on && fastPath.profiles[name].disabled == ""
	}
	sched.SchedulePod = fastPath.around(sched.SchedulePod)
	if !mayTrim {
		return fastPath, nil
	}
	return fastPath, fastPath.trimInformers(informers, configs, builtIn)
}

type schedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

// around gives upstream's algorithm a cycle in place of the profile's framework.
func (fp *FastPath) around(schedulePod schedulePodFunc) schedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		p := fp.profiles[f.ProfileName()]
		if p == nil {
			return schedulePod(ctx, f, state, queued)
		}
		if why := p.fallbackReason(ctx, f, state, queued.Pod); why != "" {
			p.metrics.fellBack(why)
			return schedulePod(ctx, f, state, queued)
		}
		nodes, err := f.SnapshotSharedLister().NodeInfos().List()
		if err != nil {
			return scheduler.ScheduleResult{}, fmt.Errorf("listing nodes: %w", err)
		}
		p.nodes.sync(nodes)
		c := &cycle{Framework: f, profile: p, batchable: queued.PodSignature != nil}
		defer c.finish(queued.Pod)
		return schedulePod(ctx, c, state, queued)
	}
}
