// Package why says why a pod is on its node, or why it has none.
package why

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/placement"
)

// State is how far the scheduling of a pod has got.
type State string

const (
	// Bound means that the pod has a node.
	Bound State = "Bound"
	// Ended means that the pod is being deleted, or has failed, without a node.
	Ended State = "Ended"
	// Gated means that the pod has scheduling gates.
	Gated State = "SchedulingGated"
	// Unschedulable means that the pod's scheduler found no node for it.
	Unschedulable State = "Unschedulable"
	// SchedulerError means that the scheduler's last attempt failed with an error.
	SchedulerError State = "SchedulerError"
	// SchedulerNotFound means that no scheduler has reported on the pod, and that no profile has its scheduler name.
	SchedulerNotFound State = "SchedulerNotFound"
	// Waiting means that the pod's scheduler has not yet bound it or found it unschedulable.
	Waiting State = "Waiting"
)

// Answer is the result of "plimsoll why", and its JSON output.
type Answer struct {
	Namespace     string `json:"namespace"`
	Name          string `json:"name"`
	SchedulerName string `json:"schedulerName"`
	State         State  `json:"state"`
	// Message is the answer in words.
	Message string `json:"message"`

	Node string `json:"node,omitempty"`
	// Placement is set only if the pod's record is valid and agrees with the pod.
	Placement *placement.Record `json:"placement,omitempty"`
	// DecidedBy is the plugin that favoured the node most over the runner-up. It is empty for a tie.
	DecidedBy string `json:"decidedBy,omitempty"`

	// SchedulerMessage is that of the pod's PodScheduled condition.
	SchedulerMessage string `json:"schedulerMessage,omitempty"`
	NominatedNode    string `json:"nominatedNode,omitempty"`
	// Requests and NearestFit are set for an Unschedulable pod. NearestFit needs permission to list nodes and all pods.
	Requests   corev1.ResourceList `json:"requests,omitempty"`
	NearestFit *Fit                `json:"nearestFit,omitempty"`
	// NearestScheduler is the name that SchedulerName may be a misspelling of.
	NearestScheduler string  `json:"nearestScheduler,omitempty"`
	Events           []Event `json:"events,omitempty"`

	Profile *Profile `json:"profile,omitempty"`
	// Warnings say why the pod's record was ignored.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Profile is the present state of the SchedulerProfile that a pod names.
type Profile struct {
	Revision string `json:"revision,omitempty"`
	// Ready, Reason and Message are from its Ready condition.
	Ready   bool   `json:"ready"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message"`
}

// Fit is a node that a pod may run on, and the free amounts of the resources that the node has too little of.
type Fit struct {
	Node string              `json:"node"`
	Free corev1.ResourceList `json:"free,omitempty"`
}

// Event is one of a pending pod's events.
type Event struct {
	Time    metav1.Time `json:"time"`
	From    string      `json:"from"`
	Reason  string      `json:"reason"`
	Message string      `json:"message"`
}

// facts are what could be read of the cluster.
type facts struct {
	pod *corev1.Pod
	// profile is the one that the pod names. It is nil if there is none, or if profileErr is set.
	profile    *v1alpha1.SchedulerProfile
	profileErr error
	// profileNames is read only if the pod names no profile.
	profileNames []string
	// events, the oldest first, are read only for a pod without a node.
	events    []Event
	eventsErr error
}

func (f *facts) usesDefaultScheduler() bool {
	return f.pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

// namesNoProfile reports whether the pod's scheduler is known to be neither a profile nor the default one.
func (f *facts) namesNoProfile() bool {
	return f.profile == nil && f.profileErr == nil && !f.usesDefaultScheduler()
}

func (f *facts) answer() *Answer {
	a := &Answer{Namespace: f.pod.Namespace, Name: f.pod.Name, SchedulerName: f.pod.Spec.SchedulerName, Node: f.pod.Spec.NodeName}
	if f.profile != nil {
		a.Profile = &Profile{Revision: f.profile.Status.Revision, Message: "the operator has not reported on it; check that the operator runs"}
		if ready := meta.FindStatusCondition(f.profile.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
			a.Profile.Ready, a.Profile.Reason, a.Profile.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
		}
	}
	if annotation, ok := f.pod.Annotations[placement.Annotation]; ok {
		var err error
		if a.Placement, err = recordOf(f.pod, annotation); err != nil {
			a.Warnings = append(a.Warnings, fmt.Sprintf("ignoring the annotation %s: %v", placement.Annotation, err))
		}
	}
	if a.Node != "" {
		a.explainBound(f)
	} else {
		a.explainPending(f)
	}
	return a
}

func (a *Answer) notef(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
