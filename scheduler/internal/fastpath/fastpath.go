// Package fastpath makes kube-scheduler reach the same decisions with less work.
//
// Upstream's algorithm and plugins still decide. This package calls the plugins less often, and on less data:
//   - It caches a plugin's result for a node until the node changes (cache.go). The cache key is
//     the pod signature, which covers only what that plugin reads of the pod (signature.go).
//   - It calls a plugin for one node of each equivalence class (classes.go).
//   - It shows PodTopologySpread and InterPodAffinity only the running pods that can match (podindex.go).
//   - It works out the resource plugins' usual scores from integers (resources.go).
//
// plugins.go says which method suits which plugin. What is not known to be safe takes the upstream path (fallbackReason).
//
// Invalidation rests on one fact. The scheduler's cache gives a node a new generation whenever the node, or any pod on it, changes.
package fastpath

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// FastPath is the fast path of one scheduler.
type FastPath struct {
	// profiles is by name. It lacks the profiles that turn the fast path off.
	profiles  map[string]*profile
	scheduler *hook.Scheduler
}

// Hooks put the scheduler on the fast path, except for the profiles that turn it off.
func (fp *FastPath) Hooks(ctx context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	fp.profiles, fp.scheduler = map[string]*profile{}, s
	nodes := newNodeTable()
	for i := range s.Config.Profiles {
		cfg := &s.Config.Profiles[i]
		name := cfg.SchedulerName
		toggle, err := setting.FastPath.Read(cfg)
		if err == nil && ptr.Deref(toggle.Enabled, true) {
			fp.profiles[name], err = newProfile(ctx, s.Profiles[name], cfg, s.BuiltIn[name], nodes)
		}
		if err != nil {
			return hook.Hooks{}, fmt.Errorf("profile %q: %w", name, err)
		}
	}
	return hook.Hooks{Choose: fp.choose}, nil
}

const bypassKey fwk.StateKey = "plimsoll.dev/bypass-fast-path"

// Bypass keeps one cycle off the fast path. The decision is the same, and the ranking lists each plugin's score for each node.
func Bypass(state fwk.CycleState) { state.Write(bypassKey, hook.Mark{}) }

// choose gives upstream's algorithm a cycle in place of the profile's framework.
func (fp *FastPath) choose(ctx context.Context, search hook.Cycle, next hook.ChooseFunc) (hook.Result, error) {
	p := fp.profiles[search.ProfileName()]
	if bypass, _ := search.State.Read(bypassKey); p == nil || bypass != nil {
		return next(ctx, search)
	}
	if why := p.fallbackReason(ctx, search.Framework, search.State, search.Pod); why != "" {
		p.metrics.fellBack(why)
		return next(ctx, search)
	}
	p.nodes.sync(search.Nodes)
	p.selected.reset(p.nodes)
	c := &cycle{Framework: search.Framework, profile: p, batchable: search.Batchable(), anyNominated: fp.scheduler.AnyNominated(), holdsBack: fp.mayHoldBack(&search)}
	defer c.finish(search.Pod)
	search.State.Write(cycleKey, c)
	search.Framework, search.HeldBack = c, &c.heldBack
	return next(ctx, search)
}

// Scorer returns a framework that scores nodes of the snapshot as the search's own does. It uses the pod index if the search has.
func Scorer(search *hook.Cycle) framework.Framework {
	data, _ := search.State.Read(cycleKey)
	if c, onFastPath := data.(*cycle); onFastPath {
		c.nodes.sync(search.Nodes)
		return c.indexed
	}
	return search.Framework
}

// mayHoldBack reports whether upstream's algorithm can do without the rejected nodes. It counts them only to find where its next search starts.
// If every node is examined, the start decides nothing but ties. Upstream leaves ties to chance anyway, unless parallelism is 1.
func (fp *FastPath) mayHoldBack(search *hook.Cycle) bool {
	cfg := fp.scheduler.Config
	percentage := cmp.Or(search.PercentageOfNodesToScore(), cfg.PercentageOfNodesToScore)
	return ptr.Deref(percentage, 0) == 100 && search.HasScorePlugins() && cfg.Parallelism > 1 && search.Pod.Status.NominatedNodeName == ""
}

// reason says why a scheduling cycle took the upstream path.
type reason string

const (
	reasonExtender      reason = "extender"
	reasonUnknownPlugin reason = "unknown_plugin"
	reasonPodGroup      reason = "pod_group"
	reasonDeviceClass   reason = "device_class"
	reasonNamedNodes    reason = "named_nodes"
	reasonLogLevel      reason = "log_level"
	reasonError         reason = "error"
)

// scoreLogLevel is the verbosity at which upstream logs each plugin's score for each node.
const scoreLogLevel = 10

// fallbackReason says why a pod's whole cycle must take the upstream path, or returns "".
func (p *profile) fallbackReason(ctx context.Context, handle fwk.Handle, state fwk.CycleState, pod *corev1.Pod) reason {
	switch {
	case p.disabled != "":
		return p.disabled
	case state.IsPodGroupSchedulingCycle():
		return reasonPodGroup
	case pod.Spec.NodeName != "":
		return reasonNamedNodes
	case usesDeviceClass(handle, pod):
		return reasonDeviceClass
	case klog.FromContext(ctx).V(scoreLogLevel).Enabled():
		return reasonLogLevel
	}
	return ""
}

// usesDeviceClass reports whether a DeviceClass provides an extended resource that the pod requests.
// The resource plugins then read classes, slices and claims, which no node's generation follows.
func usesDeviceClass(handle fwk.Handle, pod *corev1.Pod) bool {
	devices := handle.SharedDRAManager()
	if devices == nil {
		return false
	}
	for name := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if schedutil.IsDRAExtendedResourceName(name) && devices.DeviceClassResolver().GetDeviceClass(name) != nil {
			return true
		}
	}
	return false
}
