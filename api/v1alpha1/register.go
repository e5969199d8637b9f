// Package v1alpha1 is the SchedulerProfile API.
//
// +kubebuilder:object:generate=true
// +groupName=plimsoll.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the kind of a SchedulerProfile.
const Kind = "SchedulerProfile"

// ProfileLabel holds the profile's name on every object that is run for it.
const ProfileLabel = "plimsoll.dev/profile"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "plimsoll.dev", Version: "v1alpha1"}

// AddToScheme registers this API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &SchedulerProfile{}, &SchedulerProfileList{}, &SchedulerCheckpoint{}, &SchedulerCheckpointList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
