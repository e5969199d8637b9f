// Package podgroup keeps a pod Pending if its scheduler cannot honour the group that the pod names.
// kube-scheduler would place such a pod as if it had no group, or ignore part of the group's spec.
package podgroup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// Hooks reject each group whose spec the scheduler would not follow. Without GenericWorkload they reject every pod that names a group.
// They only warn about a third party's gang.
func Hooks(ctx context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	bound := func(pod *corev1.Pod, _ string) {
		warnIfIgnored(klog.FromContext(ctx), s.Profiles[pod.Spec.SchedulerName], pod)
	}
	if featuregates.Enabled(features.GenericWorkload) {
		plugins := map[string]*config.Plugins{}
		for name, f := range s.Profiles {
			plugins[name] = f.ListPlugins()
		}
		return hook.Hooks{Bound: bound, AdmitGroup: func(f framework.Framework, info fwk.PodGroupInfo) *fwk.Status {
			if group := info.GetPodGroup(); group != nil {
				if why := whyUnsupported(&group.Spec, f.ProfileName(), plugins[f.ProfileName()]); why != "" {
					return fwk.NewStatus(fwk.Unschedulable, fmt.Sprintf("PodGroup %q %s", group.Name, why))
				}
			}
			return nil
		}}, nil
	}
	refs := newWorkloadRefs(s.Client)
	return hook.Hooks{Bound: bound, Admit: func(ctx context.Context, pod *corev1.Pod) *fwk.Status { return rejectMember(ctx, pod, refs) }}, nil
}

// Name returns the name of a pod's PodGroup, or "" if it has none.
func Name(spec *corev1.PodSpec) string {
	if spec.SchedulingGroup == nil {
		return ""
	}
	return ptr.Deref(spec.SchedulingGroup.PodGroupName, "")
}

// rejectMember returns nil for a pod that belongs to no group.
func rejectMember(ctx context.Context, pod *corev1.Pod, refs *workloadRefs) *fwk.Status {
	var message string
	if pod.Spec.SchedulingGroup != nil {
		message = fmt.Sprintf("the pod belongs to PodGroup %q, but its scheduler has the feature gate GenericWorkload off and will not place it alone; "+
			"the gate is turned on when the cluster serves %s, unless the Plimsoll operator's --feature-gates turns it off", Name(&pod.Spec), featuregates.PodGroups)
	} else if workload, err := refs.of(ctx, pod); err != nil {
		return fwk.AsStatus(err)
	} else if workload != "" {
		message = fmt.Sprintf("the pod belongs to Workload %q, but its scheduler cannot read %s and will not place it alone; "+
			"use the default scheduler, or upgrade the cluster to Kubernetes 1.37", workload, featuregates.Workloads135)
	} else {
		return nil
	}
	// Without a rejecting plugin, the queue would retry the pod on every cluster event.
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, message).WithPlugin(names.GangScheduling)
}

func whyUnsupported(spec *schedulingv1beta1.PodGroupSpec, profile string, plugins *config.Plugins) string {
	if !slices.Contains(plugins.Names(), names.GangScheduling) && (spec.SchedulingPolicy.Gang != nil || spec.ParentCompositePodGroupName != nil) {
		return fmt.Sprintf("needs the plugin GangScheduling; enable it in SchedulerProfile %q", profile)
	}
	// The API server stores these fields only if it has their gates on.
	for _, field := range []struct {
		name  string
		isSet bool
		gate  featuregate.Feature
	}{
		{"parentCompositePodGroupName", spec.ParentCompositePodGroupName != nil, features.CompositePodGroup},
		{"schedulingConstraints", spec.SchedulingConstraints != nil, features.TopologyAwareWorkloadScheduling},
		{"resourceClaims", len(spec.ResourceClaims) > 0, features.DRAWorkloadResourceClaims},
		{"preemptionPolicy", ptr.Deref(spec.PreemptionPolicy, "") == schedulingv1beta1.PreemptNever, features.PodGroupPreemptionPolicy},
	} {
		if field.isSet && !featuregates.Enabled(field.gate) {
			return fmt.Sprintf("sets spec.%s, which its scheduler would ignore; add %s=true to the Plimsoll operator's --feature-gates", field.name, field.gate)
		}
	}
	if spec.SchedulingConstraints != nil && len(plugins.PlacementGenerate.Enabled) == 0 {
		return fmt.Sprintf("needs the plugin %s; enable it in SchedulerProfile %q", names.TopologyPlacementGenerator, profile)
	}
	return ""
}
