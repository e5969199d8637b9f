package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/controller"
	labelsutil "k8s.io/kubernetes/pkg/util/labels"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
)

// podSource is an object from the input, seen as the pods that it would make.
// For the controller of running pods that are placed again, only Workload is set.
type podSource struct {
	workload.Workload
	inputObject
	// controller owns the pods. It is nil for a bare pod.
	controller snapshot.Object
	template   *corev1.PodTemplateSpec
	replicas   int
	// replaced counts its running pods, which were taken out for the new ones.
	replaced int
	// idle says why there are no replicas.
	idle string
	// paused is true if its running pods stay.
	paused bool
	// identify, if not nil, gives the i-th pod what sets it apart from the others.
	identify func(pod *corev1.Pod, i int) []*corev1.PersistentVolumeClaim
	// ordered is true if each pod is created only when the one before it runs.
	ordered bool
}

// newPodSource takes a pod, or a controller as the API server has stored it.
func newPodSource(key workload.Workload, given inputObject) *podSource {
	w := &podSource{Workload: key, inputObject: given, controller: given.object, idle: "spec.replicas is 0"}
	switch obj := given.object.(type) {
	case *corev1.Pod:
		w.controller, w.replicas = nil, 1
		w.template = &corev1.PodTemplateSpec{ObjectMeta: obj.ObjectMeta, Spec: obj.Spec}
	case *appsv1.Deployment:
		set := replicaSetFor(obj)
		w.controller, w.template, w.replicas = set, &set.Spec.Template, int(*obj.Spec.Replicas)
		if obj.Spec.Paused {
			w.replicas, w.idle, w.paused = 0, "spec.paused is true", true
		}
	case *appsv1.ReplicaSet:
		w.template, w.replicas = &obj.Spec.Template, int(*obj.Spec.Replicas)
	case *corev1.ReplicationController:
		w.template, w.replicas = obj.Spec.Template, int(*obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		w.template, w.replicas = &obj.Spec.Template, int(*obj.Spec.Replicas)
		w.identify = statefulIdentity(obj)
		w.ordered = obj.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement
	case *batchv1.Job:
		w.template, w.idle = &obj.Spec.Template, "spec.parallelism or spec.completions is 0"
		w.replicas = int(min(*obj.Spec.Parallelism, ptr.Deref(obj.Spec.Completions, *obj.Spec.Parallelism)))
		if ptr.Deref(obj.Spec.Suspend, false) {
			w.replicas, w.idle = 0, "spec.suspend is true"
		}
		if ptr.Deref(obj.Spec.CompletionMode, "") == batchv1.IndexedCompletion {
			w.identify = jobIndex
		}
	}
	return w
}

// String gives the kind and name, such as "Deployment/web".
func (w *podSource) String() string {
	return w.Kind + "/" + w.Name
}

// podName returns "" for a pod that the API server would name.
func (w *podSource) podName(i int) string {
	switch obj := w.object.(type) {
	case *corev1.Pod:
		return obj.Name
	case *appsv1.StatefulSet:
		return fmt.Sprintf("%s-%d", obj.Name, firstOrdinal(obj)+i)
	}
	return ""
}

func firstOrdinal(set *appsv1.StatefulSet) int {
	return int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

// hasIdenticalPods reports whether the pods differ only in their names, and so can share one spec.
func (w *podSource) hasIdenticalPods() bool {
	return w.identify == nil && !slices.ContainsFunc(w.template.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil })
}

// pod returns the i-th pod as its controller would send it, and the claims that would be created for it.
func (w *podSource) pod(i int, name string) (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
	template := w.template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Namespace, pod.Name, pod.Labels, pod.Annotations = w.Namespace, name, template.Labels, template.Annotations
	if w.controller == nil {
		pod.OwnerReferences = template.OwnerReferences
		return pod, nil
	}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.controller, snapshot.KindOf(w.controller).GVK())}
	if w.identify == nil {
		return pod, nil
	}
	return pod, w.identify(pod, i)
}

// oneRunOf names the Job as a CronJob does, after a time in minutes. That is how load plugins recognise the workload.
func oneRunOf(cron *batchv1.CronJob) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: cron.Namespace, Name: cron.Name + "-10000000"}, Spec: *cron.Spec.JobTemplate.Spec.DeepCopy()}
	if *cron.Spec.Suspend {
		job.Spec.Suspend = cron.Spec.Suspend
	}
	return job
}

// locate takes errors whose paths are within the object that makes the pods. For a CronJob that is its Job.
func (w *podSource) locate(errs ...*field.Error) error {
	for _, err := range errs {
		if w.Kind == "CronJob" && strings.HasPrefix(err.Field, "spec") {
			err.Field = "spec.jobTemplate." + err.Field
		}
	}
	return snapshot.Locate(w.source, errs...)
}

func replicaSetFor(d *appsv1.Deployment) *appsv1.ReplicaSet {
	const key = appsv1.DefaultDeploymentUniqueLabelKey
	revision := controller.ComputeHash(&d.Spec.Template, nil)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name + "-" + revision},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: d.Spec.Replicas,
			Selector: labelsutil.CloneSelectorAndAddLabel(d.Spec.Selector, key, revision),
			Template: *d.Spec.Template.DeepCopy(),
		},
	}
	set.UID = snapshot.UIDFor(set)
	metav1.SetMetaDataLabel(&set.Spec.Template.ObjectMeta, key, revision)
	return set
}

func statefulIdentity(set *appsv1.StatefulSet) func(*corev1.Pod, int) []*corev1.PersistentVolumeClaim {
	revision := set.Name + "-" + controller.ComputeHash(&set.Spec.Template, nil)
	return func(pod *corev1.Pod, i int) (claims []*corev1.PersistentVolumeClaim) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, pod.Name)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.PodIndexLabel, strconv.Itoa(firstOrdinal(set)+i))
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, revision)
		for _, template := range set.Spec.VolumeClaimTemplates {
			claim := &corev1.PersistentVolumeClaim{Spec: *template.Spec.DeepCopy()}
			claim.Namespace, claim.Name = set.Namespace, template.Name+"-"+pod.Name
			claim.Annotations = maps.Clone(template.Annotations)
			claims = append(claims, claim)

			pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
			}})
		}
		return claims
	}
}

func jobIndex(pod *corev1.Pod, i int) []*corev1.PersistentVolumeClaim {
	// The label has the annotation's name.
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, strconv.Itoa(i))
	return nil
}

func keyOf(obj snapshot.Object) workload.Workload {
	return workload.Workload{Namespace: obj.GetNamespace(), Kind: snapshot.KindOf(obj).GVK().Kind, Name: obj.GetName()}
}

// workloadIndex has the workloads of the input.
type workloadIndex map[workload.Workload]*podSource

func indexOf(workloads []*podSource) workloadIndex {
	index := make(workloadIndex, len(workloads))
	for _, w := range workloads {
		index[w.Workload] = w
	}
	return index
}

// controllerOf returns the workload that a pod or a ReplicaSet comes from, or nil.
func (index workloadIndex) controllerOf(obj snapshot.Object) *podSource {
	owner := metav1.GetControllerOfNoCopy(obj)
	// A custom resource may have the name of a built-in kind.
	if owner == nil || strings.Contains(owner.APIVersion, ".") {
		return nil
	}
	keys := []workload.Workload{{Namespace: obj.GetNamespace(), Kind: owner.Kind, Name: owner.Name}}
	if pod, ok := obj.(*corev1.Pod); ok {
		keys = append(keys, workload.Of(pod))
	}
	for _, key := range keys {
		if w := index[key]; w != nil && w.controller != nil && key != keyOf(obj) {
			return w
		}
	}
	return nil
}

// replacing returns the workload whose new pods take the place of a pod in the cluster, or nil.
func (index workloadIndex) replacing(pod *corev1.Pod) *podSource {
	if w := index[keyOf(pod)]; w != nil {
		return w
	}
	if w := index.controllerOf(pod); w != nil && !w.paused {
		return w
	}
	return nil
}
