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

// ThirdPartyKeys are the labels and annotations with which a pod names its gang for scheduler-plugins, Koordinator or Volcano.
var ThirdPartyKeys = []string{
	"scheduling.x-k8s.io/pod-group",
	"pod-group.scheduling.sigs.k8s.io",
	"pod-group.scheduling.sigs.k8s.io/name",
	"gang.scheduling.koordinator.sh/name",
	"scheduling.k8s.io/group-name",
	"scheduling.volcano.sh/group-name",
}

// ThirdPartyKey returns the first of ThirdPartyKeys that a pod has, or "".
func ThirdPartyKey(pod *corev1.Pod) string {
	for _, key := range ThirdPartyKeys {
		if pod.Labels[key] != "" || pod.Annotations[key] != "" {
			return key
		}
	}
	return ""
}

// warnIfIgnored tells the owner of a bound pod that nothing has kept its gang together.
// The pod is not held back, because the default scheduler would place it too. Routing a namespace must not leave its pods Pending.
func warnIfIgnored(logger klog.Logger, f framework.Framework, pod *corev1.Pod) {
	key := ThirdPartyKey(pod)
	if key == "" || pod.Spec.SchedulingGroup != nil || mayHaveCustomGangs(f.ListPlugins()) {
		return
	}
	f.EventRecorder().WithLogger(logger).Eventf(pod, nil, corev1.EventTypeWarning, reasonIgnored, "Scheduling",
		"The pod was placed without its gang, because %s does not read %s; "+
			"use spec.schedulingGroup, which needs Kubernetes 1.37 with the feature gate GenericWorkload", f.ProfileName(), key)
}

// mayHaveCustomGangs goes by Permit, where a custom plugin would make a gang's pods wait for each other.
func mayHaveCustomGangs(plugins *config.Plugins) bool {
	return slices.ContainsFunc(plugins.Permit.Enabled, func(p config.Plugin) bool { return p.Name != names.GangScheduling })
}
