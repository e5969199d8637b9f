package simulate

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// checkGroup refuses a workload whose group the API server's code would drop, since its pods would then be placed one by one.
func checkGroup(obj snapshot.Object) *field.Error {
	at, spec := field.NewPath("spec", "template", "spec"), &corev1.PodSpec{}
	switch obj := obj.(type) {
	case *corev1.Pod:
		at, spec = field.NewPath("spec"), &obj.Spec
	case *appsv1.Deployment:
		spec = &obj.Spec.Template.Spec
	case *corev1.ReplicationController:
		spec = &cmp.Or(obj.Spec.Template, &corev1.PodTemplateSpec{}).Spec
	case *appsv1.ReplicaSet:
		spec = &obj.Spec.Template.Spec
	case *appsv1.StatefulSet:
		spec = &obj.Spec.Template.Spec
	case *batchv1.Job:
		spec = &obj.Spec.Template.Spec
		if s := obj.Spec.Scheduling; s != nil && spec.SchedulingGroup == nil && (s.SchedulingConstraints != nil || s.SchedulingPolicy != nil && s.SchedulingPolicy.Gang != nil) {
			return field.Forbidden(field.NewPath("spec", "scheduling"), "the PodGroup that the Job controller would make is not modelled; "+
				"give a PodGroup beside the Job, and name it in spec.template.spec.schedulingGroup")
		}
	}
	if spec.SchedulingGroup != nil && !featuregates.Enabled(features.GenericWorkload) {
		return field.Forbidden(at.Child("schedulingGroup"), "the feature gate GenericWorkload is off, so the pods would be placed one by one; "+
			"if the cluster serves PodGroups, add --feature-gates=GenericWorkload=true")
	}
	return nil
}

// resolveGroupClass clears a PodGroup's PriorityClass if the input lists no PriorityClasses, as resolveClasses does for pods.
func (p *plan) resolveGroupClass(group *schedulingv1beta1.PodGroup) {
	_, known := snapshot.Find[*schedulingv1.PriorityClass](p.cluster, "", group.Spec.PriorityClassName)
	if !known && !snapshot.IsListed[*schedulingv1.PriorityClass](p.cluster) {
		group.Spec.PriorityClassName, group.Spec.Priority, group.Spec.PreemptionPolicy = "", nil, nil
	}
}

// lacksGroup reports whether a pod names a PodGroup that the schedulers cannot see.
func (p *plan) lacksGroup(pod *corev1.Pod) bool {
	_, found := snapshot.Find[*schedulingv1beta1.PodGroup](p.cluster, pod.Namespace, dryrun.GroupName(pod))
	return pod.Spec.SchedulingGroup != nil && (!found || !featuregates.Enabled(features.GenericWorkload))
}

// prepareGroup removes the fields that are not modelled from a pod's PodGroup, or notes that the group is unknown.
func (p *plan) prepareGroup(pod *newPod) {
	name := dryrun.GroupName(pod.Pod)
	if name == "" {
		return
	}
	group, found := snapshot.Find[*schedulingv1beta1.PodGroup](p.cluster, pod.Namespace, name)
	if !found {
		p.notes.aboutf(pod.workload, NoteMissingObjects, "Pending, as the PodGroup %q (%s) is unknown; add it to the files given with -f.",
			name, schedulingv1beta1.SchemeGroupVersion)
		return
	}
	if group.Spec.ParentCompositePodGroupName == nil && len(group.Spec.ResourceClaims) == 0 {
		return
	}
	p.notes.aboutf(pod.workload, NotePodGroups, "Placed without the parent and the resourceClaims of the PodGroup %q: neither is modelled.", name)
	group = group.DeepCopy()
	group.Spec.ParentCompositePodGroupName, group.Spec.ResourceClaims = nil, nil
	p.cluster.Put(group)
}
