// Package spread gives default topology spread constraints to pods that have
// none of their own.
//
// kube-scheduler's own defaults skip Jobs, refuse labelSelector and ignore
// matchLabelKeys. Here a default is instead written on the scheduler's in-memory
// copy of a pending pod, where upstream's PodTopologySpread plugin, its requeueing
// hints and preemption take it for the pod's own. The stored pod is never changed.
//
// Upstream scores a soft constraint without regard to whether its maxSkew would be exceeded. So a soft
// default also becomes a limit on the pods in each domain (limit.go), which corrects the scores (score.go).
package spread

import (
	"fmt"
	"slices"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Install makes sched apply the default constraints that its profiles carry.
// Call it after scheduler.New and before the informers start. It leaves a
// scheduler whose profiles carry none as it is.
func Install(sched *scheduler.Scheduler, informers informers.SharedInformerFactory, profiles []config.KubeSchedulerProfile, builtIn plugin.Instances) error {
	d := &defaulter{profiles: map[string]*profile{}, pods: informers.Core().V1().Pods().Lister()}
	queue := &defaultingQueue{SchedulingQueue: sched.SchedulingQueue, defaulter: d}
	for i := range profiles {
		name := profiles[i].SchedulerName
		p, err := newProfile(&profiles[i])
		if err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		if p == nil {
			continue
		}
		d.profiles[name], p.scorer = p, newScorer(sched.Profiles[name], builtIn[name])
		if p.KeepReplicasApart {
			d.controllers = newControllers(informers)
		}
		if slices.ContainsFunc(p.rules, rule.followsWorkload) && d.services == nil {
			services := informers.Core().V1().Services()
			d.services = services.Lister()
			if _, err := services.Informer().AddEventHandler(queue.serviceHandler()); err != nil {
				return fmt.Errorf("watching Services for default spread constraints: %w", err)
			}
		}
	}
	if len(d.profiles) == 0 {
		return nil
	}
	if transform := PodTransform(profiles); transform != nil {
		if err := informers.Core().V1().Pods().Informer().SetTransform(transform); err != nil {
			return fmt.Errorf("installing default spread constraints: %w", err)
		}
	}
	sched.SchedulingQueue = queue
	sched.SchedulePod = d.around(sched.SchedulePod)
	return nil
}

// PodTransform returns the transform that Install gives the pod informer, or nil if no default
// follows workloads. An informer has only one, so whatever replaces it must call it.
func PodTransform(profiles []config.KubeSchedulerProfile) cache.TransformFunc {
	for i := range profiles {
		p, _ := newProfile(&profiles[i]) // Install reports the error.
		if p != nil && (p.KeepReplicasApart || slices.ContainsFunc(p.rules, rule.followsWorkload)) {
			return labelWithController
		}
	}
	return nil
}
