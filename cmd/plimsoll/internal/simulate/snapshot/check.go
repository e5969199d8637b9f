package snapshot

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checkSaved finds the values in a snapshot's object that no cluster stores, and that a scheduler would pass
// over in silence. The API server's whole validation would refuse a snapshot that was cut down or is of another version.
func checkSaved(obj Object) field.ErrorList {
	var errs field.ErrorList
	spec, status := field.NewPath("spec"), field.NewPath("status")
	switch obj := obj.(type) {
	case *corev1.Node:
		for i, taint := range obj.Spec.Taints {
			errs = append(errs, oneOf(spec.Child("taints").Index(i).Child("effect"), taint.Effect,
				corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)...)
		}
		errs = append(errs, checkResourceNames(status.Child("capacity"), obj.Status.Capacity)...)
		errs = append(errs, checkResourceNames(status.Child("allocatable"), obj.Status.Allocatable)...)
	case *corev1.Pod:
		errs = slices.Concat(checkContainers(spec.Child("containers"), obj.Spec.Containers), checkContainers(spec.Child("initContainers"), obj.Spec.InitContainers))
		if phase := obj.Status.Phase; phase != "" {
			errs = append(errs, oneOf(status.Child("phase"), phase,
				corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown)...)
		}
	case *storagev1.StorageClass:
		if mode := obj.VolumeBindingMode; mode != nil {
			errs = oneOf(field.NewPath("volumeBindingMode"), *mode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)
		}
	}
	return errs
}

func oneOf[T ~string](at *field.Path, value T, supported ...T) field.ErrorList {
	if slices.Contains(supported, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(at, string(value), supported)}
}

func checkContainers(at *field.Path, containers []corev1.Container) field.ErrorList {
	var errs field.ErrorList
	for i := range containers {
		at, resources := at.Index(i).Child("resources"), &containers[i].Resources
		errs = append(errs, checkResourceNames(at.Child("requests"), resources.Requests)...)
		errs = append(errs, checkResourceNames(at.Child("limits"), resources.Limits)...)
	}
	return errs
}

var basicResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage}

func checkResourceNames(at *field.Path, resources corev1.ResourceList) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if lower := strings.ToLower(string(name)); lower != string(name) && slices.Contains(basicResources, corev1.ResourceName(lower)) {
			errs = append(errs, field.Invalid(at.Key(string(name)), string(name), "resource names are case-sensitive; write "+lower))
		}
	}
	return errs
}
