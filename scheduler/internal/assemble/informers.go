package assemble

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	rebalancing "plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// prepareInformers sets what happens to each object before it is cached. An informer has one transform, so all are composed here.
func (s *Scheduler) prepareInformers() error {
	core, apps := s.Informers.Core().V1(), s.Informers.Apps().V1()
	trimmer, label := s.trimmer(), spread.PodTransform(s.Config.Profiles)
	err := core.Pods().Informer().SetTransform(transform(func(pod *corev1.Pod) {
		pod.ManagedFields = nil // As upstream's own transform does.
		spread.DropAdmitted(pod)
		label(pod)
		if trimmer != nil && pod.Spec.NodeName != "" {
			trimmer.Pod(pod)
			trim.ShareWithReplicas(pod)
		}
	}))
	if trimmer == nil {
		return err
	}
	err = errors.Join(err, core.Nodes().Informer().SetTransform(transform(trimmer.Node)))
	// Asking for an informer starts a watch, so ask only for those that a profile has.
	for _, p := range s.Config.Profiles {
		f := s.Profiles[p.SchedulerName]
		controllers, services := spread.Watches(&p, f)
		if services {
			err = errors.Join(err, core.Services().Informer().SetTransform(transform(trim.Service)))
		}
		if slices.Contains(hook.PluginNames(f), names.VolumeBinding) {
			err = errors.Join(err,
				core.PersistentVolumes().Informer().SetTransform(transform(trim.ManagedFields[*corev1.PersistentVolume])),
				core.PersistentVolumeClaims().Informer().SetTransform(transform(trim.ManagedFields[*corev1.PersistentVolumeClaim])),
				s.Informers.Storage().V1().CSINodes().Informer().SetTransform(transform(trim.ManagedFields[*storagev1.CSINode])))
		}
		if controllers || trimmer.ForRebalancing {
			err = errors.Join(err,
				apps.ReplicaSets().Informer().SetTransform(transform(trimmer.ReplicaSet)),
				apps.StatefulSets().Informer().SetTransform(transform(trimmer.StatefulSet)))
		}
	}
	return err
}

// trimmer returns nil if objects must stay whole. Profiles share the informers, so one that may read anything decides for all.
func (s *Scheduler) trimmer() *trim.Trimmer {
	if len(s.Extenders) > 0 {
		return nil
	}
	trimmer, inTree := &trim.Trimmer{WithoutImages: true}, plugins.NewInTreeRegistry()
	delete(inTree, names.DeferredPodScheduling) // It schedules running pods, so it needs them whole.
	for _, p := range s.Config.Profiles {
		// spec.tuning.fastPath: false turns trimming off too. The fast path's hooks report an invalid entry.
		if toggle, _ := setting.FastPath.Read(&p); !ptr.Deref(toggle.Enabled, true) {
			return nil
		}
		if spec, _ := rebalancing.Setting.Read(&p); spec != nil {
			planner.KeepInputs(trimmer)
		}
		for _, name := range hook.PluginNames(s.Profiles[p.SchedulerName]) {
			if _, builtIn := s.BuiltIn[p.SchedulerName][name]; !builtIn && inTree[name] == nil {
				return nil
			}
			trimmer.WithoutImages = trimmer.WithoutImages && name != names.ImageLocality
		}
	}
	return trimmer
}

func transform[T any](change func(*T)) cache.TransformFunc {
	return func(obj any) (any, error) {
		if typed, ok := obj.(*T); ok {
			change(typed)
		}
		return obj, nil
	}
}
