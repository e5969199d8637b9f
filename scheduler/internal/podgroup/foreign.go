package podgroup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

const reasonIgnored = "PodGroupIgnored"

// ForeignKeys are the labels and annotations with which a pod names its gang for scheduler-plugins, Koordinator or Volcano.
var ForeignKeys = []string{
	"scheduling.x-k8s.io/pod-group",
	"pod-group.scheduling.sigs.k8s.io",
	"pod-group.scheduling.sigs.k8s.io/name",
	"gang.scheduling.koordinator.sh/name",
	"scheduling.k8s.io/group-name",
	"scheduling.volcano.sh/group-name",
}

// ForeignKey returns the first of ForeignKeys that a pod has, or "".
func ForeignKey(pod *corev1.Pod) string {
	for _, key := range ForeignKeys {
		if pod.Labels[key] != "" || pod.Annotations[key] != "" {
			return key
		}
	}
	return ""
}

// warnIfIgnored tells the owner of a bound pod that nothing has kept its gang together.
// The pod is not held back, because routing also brings pods that the default scheduler would have placed in the same way.
func warnIfIgnored(logger klog.Logger, f framework.Framework, pod *corev1.Pod) {
	key := ForeignKey(pod)
	if key == "" || pod.Spec.SchedulingGroup != nil {
		return
	}
	// A custom plugin that schedules gangs has to make their pods wait, which it does at Permit.
	if slices.ContainsFunc(f.ListPlugins().Permit.Enabled, func(p config.Plugin) bool { return p.Name != names.GangScheduling }) {
		return
	}
	f.EventRecorder().WithLogger(logger).Eventf(pod, nil, corev1.EventTypeWarning, reasonIgnored, "Scheduling",
		"The pod was placed without its gang, because %s does not read %s; name a scheduling.k8s.io PodGroup in spec.schedulingGroup instead", f.ProfileName(), key)
}
