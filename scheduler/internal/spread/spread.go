// Package spread gives default topology spread constraints to pods that have
// none of their own.
//
// kube-scheduler's own defaults skip Jobs, refuse labelSelector and ignore
// matchLabelKeys. Here a default is instead written on the scheduler's in-memory
// copy of a pending pod, where upstream's PodTopologySpread plugin, its requeueing
// hints and preemption take it for the pod's own. The scheduler never changes the stored pod.
//
// Upstream scores a soft constraint without regard to whether its maxSkew would be exceeded. So a soft
// default also becomes a limit on the pods in each domain (limit.go), which corrects the scores (score.go).
package spread

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// Hooks apply the default constraints that the scheduler's profiles carry.
func Hooks(_ context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	core := s.Informers.Core().V1()
	d := &defaulter{profiles: map[string]*profile{}, pods: core.Pods().Lister()}
	for i := range s.Config.Profiles {
		name := s.Config.Profiles[i].SchedulerName
		p, err := newProfile(&s.Config.Profiles[i])
		if err != nil {
			return hook.Hooks{}, fmt.Errorf("profile %q: %w", name, err)
		}
		if p == nil {
			continue
		}
		d.profiles[name], p.scorer = p, newScorer(s.Profiles[name], s.BuiltIn[name])
		if p.KeepReplicasApart {
			d.controllers = newControllers(s.Informers)
		}
		if slices.ContainsFunc(p.rules, rule.followsWorkload) && d.services == nil {
			d.services = core.Services().Lister()
			if _, err := core.Services().Informer().AddEventHandler(serviceHandler(s.SchedulingQueue)); err != nil {
				return hook.Hooks{}, fmt.Errorf("watching Services for default spread constraints: %w", err)
			}
		}
	}
	if len(d.profiles) == 0 {
		return hook.Hooks{Choose: d.choose}, nil
	}
	// A pod gets its defaults in the queue, so that requeueing hints and batching signatures take them into account.
	return hook.Hooks{Enqueue: d.apply, RetryPod: defaultsChanged, Choose: d.choose}, nil
}

// defaultsChanged is needed because a pod's own constraints never change, so no hint of upstream's looks for this.
func defaultsChanged(before, after *corev1.Pod) bool {
	return !equality.Semantic.DeepEqual(before.Spec.TopologySpreadConstraints, after.Spec.TopologySpreadConstraints)
}

// PodTransform returns what the pod informer must do to each pod for these profiles' defaults.
func PodTransform(profiles []config.KubeSchedulerProfile) func(*corev1.Pod) {
	for i := range profiles {
		p, _ := newProfile(&profiles[i]) // Hooks reports the error.
		if p != nil && (p.KeepReplicasApart || slices.ContainsFunc(p.rules, rule.followsWorkload)) {
			return labelWithController
		}
	}
	return func(*corev1.Pod) {}
}

// Watches reports whether a profile's default spreading, Plimsoll's or upstream's, watches ReplicaSets and StatefulSets, and Services.
func Watches(p *config.KubeSchedulerProfile, f framework.Framework) (controllers, services bool) {
	upstream := slices.Contains(hook.PluginNames(f), names.PodTopologySpread) && !slices.ContainsFunc(p.PluginConfig, turnsUpstreamDefaultsOff)
	if own, _ := newProfile(p); own != nil { // Hooks reports the error.
		controllers, services = own.KeepReplicasApart, slices.ContainsFunc(own.rules, rule.followsWorkload)
	}
	return controllers || upstream, services || upstream
}
