// Package trim drops from cached objects what none of Kubernetes' or Plimsoll's
// scheduler plugins reads. It names what goes, so a field that it does not know stays.
//
// Its functions change their argument, and a second call changes nothing more.
// Afterwards the object shares parts with others, and must only be read.
package trim

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/internal/workload"
)

// Trimmer trims pods and nodes. It drops every annotation but those whose keys it lists.
type Trimmer struct {
	PodAnnotations, NodeAnnotations []string
	// ForRebalancing keeps pods' local volumes, and the pod templates of the controllers that have replicas.
	ForRebalancing bool
	// WithoutImages drops the nodes' lists of images, which only ImageLocality reads.
	WithoutImages bool
}

// Pod keeps what decides how much of a node a pod takes, which pods it attracts, repels or
// is counted with, and whether it is a preemption's victim. A pod that still waits for a
// node must stay whole: NodeDeclaredFeatures may read any of its spec.
func (t Trimmer) Pod(pod *corev1.Pod) {
	metadata(&pod.ObjectMeta, t.PodAnnotations...)

	spec := &pod.Spec
	keepLocal := t.ForRebalancing && !workload.BelongsToNode(pod)
	spec.Volumes = without(spec.Volumes, func(v corev1.Volume) bool {
		return isConfiguration(v) || !keepLocal && (v.EmptyDir != nil || v.HostPath != nil)
	})
	spec.EphemeralContainers, spec.SecurityContext, spec.ImagePullSecrets = nil, nil, nil
	spec.Hostname, spec.Subdomain, spec.HostnameOverride = "", "", nil
	spec.HostAliases, spec.DNSConfig, spec.ReadinessGates = nil, nil, nil
	spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""

	status := &pod.Status
	status.HostIP, status.HostIPs, status.PodIP, status.PodIPs = "", nil, "", nil
	status.EphemeralContainerStatuses = nil
	status.Conditions = without(status.Conditions, reportsProgress)

	spec.InitContainers, spec.Containers = containers(spec.InitContainers), containers(spec.Containers)
	containerStatuses(status.InitContainerStatuses)
	containerStatuses(status.ContainerStatuses)
	shareList(&status.AllocatedResources)
	shareBoth(status.Resources)
}

// without is slices.DeleteFunc, but lets go of the old array.
func without[T any](items []T, drop func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(items, drop)...)
}

// reportsProgress picks the conditions that every pod has. Preemption patches its own into a victim's by type, so the stored pod keeps them.
func reportsProgress(c corev1.PodCondition) bool {
	return slices.Contains([]corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady,
	}, c.Type)
}

func isConfiguration(v corev1.Volume) bool {
	return v.ConfigMap != nil || v.Secret != nil || v.Projected != nil || v.DownwardAPI != nil
}

// containers returns a copy, because an informer may trim a pod again that shares them with others.
func containers(all []corev1.Container) []corev1.Container {
	all = slices.Clone(all)
	for i := range all {
		c := &all[i]
		c.Command, c.Args, c.WorkingDir, c.Env, c.EnvFrom = nil, nil, "", nil, nil
		c.VolumeMounts, c.VolumeDevices = nil, nil
		c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
		c.SecurityContext, c.TerminationMessagePath, c.TerminationMessagePolicy, c.ImagePullPolicy = nil, "", "", ""
		shareBoth(&c.Resources)
	}
	return all
}

// containerStatuses keeps the resources, which count during a resize, and
// when a container started, which tells whether a measurement of load shows it.
func containerStatuses(all []corev1.ContainerStatus) {
	for i := range all {
		s := &all[i]
		s.State.Waiting, s.State.Terminated, s.LastTerminationState = nil, nil, corev1.ContainerState{}
		s.Image, s.ImageID, s.ContainerID = "", "", ""
		s.VolumeMounts, s.User = nil, nil
		shareList(&s.AllocatedResources)
		shareBoth(s.Resources)
	}
}

// Node drops a node's annotations, conditions and volumes. The scheduler goes by the taints that follow from the conditions.
func (t Trimmer) Node(node *corev1.Node) {
	metadata(&node.ObjectMeta, t.NodeAnnotations...)
	status := &node.Status
	status.Conditions, status.VolumesInUse, status.VolumesAttached, status.RuntimeHandlers = nil, nil, nil, nil
	shareList(&status.Capacity)
	shareList(&status.Allocatable)
	if t.WithoutImages {
		status.Images = nil
	}
	for i := range status.Images {
		shareNames(&status.Images[i])
	}
}

// Service keeps the selector, which default spreading reads.
func Service(service *corev1.Service) {
	metadata(&service.ObjectMeta)
	service.Spec, service.Status = corev1.ServiceSpec{Selector: service.Spec.Selector}, corev1.ServiceStatus{}
}

// ManagedFields is all that can go from a volume or a claim, because VolumeBinding writes the cached object back.
// An update without managed fields leaves the stored ones as they are.
func ManagedFields[T metav1.Object](object T) { object.SetManagedFields(nil) }

// DesiredReplicasAnnotation is where a Deployment writes its own number of replicas on a ReplicaSet.
const DesiredReplicasAnnotation = "deployment.kubernetes.io/desired-replicas"

// ReplicaSet keeps the selector and the number of replicas, which default spreading reads.
func (t Trimmer) ReplicaSet(set *appsv1.ReplicaSet) {
	metadata(&set.ObjectMeta, DesiredReplicasAnnotation)
	t.template(&set.Spec.Template, set.Spec.Replicas)
}

// StatefulSet keeps what ReplicaSet does.
func (t Trimmer) StatefulSet(set *appsv1.StatefulSet) {
	metadata(&set.ObjectMeta)
	t.template(&set.Spec.Template, set.Spec.Replicas)
	set.Spec.VolumeClaimTemplates = nil
}

func (t Trimmer) template(template *corev1.PodTemplateSpec, replicas *int32) {
	if !t.ForRebalancing || replicas != nil && *replicas == 0 {
		*template = corev1.PodTemplateSpec{}
	}
	template.Spec.InitContainers, template.Spec.Containers = containers(template.Spec.InitContainers), containers(template.Spec.Containers)
}

func metadata(meta *metav1.ObjectMeta, keptAnnotations ...string) {
	annotations := meta.Annotations
	meta.Annotations, meta.ManagedFields = nil, nil
	for _, key := range keptAnnotations {
		if value, ok := annotations[key]; ok {
			metav1.SetMetaDataAnnotation(meta, key, value)
		}
	}
}
