package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// maxEventNote is the API server's limit.
const maxEventNote = 1024

// The events of a cluster-scoped object go to the default namespace.
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type statusEvent struct {
	kind   string
	reason string
	field  string
	note   string
}

// statusEvents returns the news in a status. A message that only changes its figures is none.
func statusEvents(before, after *v1alpha1.SchedulerProfileStatus) []statusEvent {
	var news []statusEvent
	add := func(bad bool, reason, field, note string) {
		kind := corev1.EventTypeNormal
		if bad {
			kind = corev1.EventTypeWarning
		}
		news = append(news, statusEvent{kind: kind, reason: reason, field: field, note: shorten(note, maxEventNote)})
	}
	conditions := func(kind string) (was, is metav1.Condition) {
		return ptr.Deref(meta.FindStatusCondition(before.Conditions, kind), metav1.Condition{}),
			ptr.Deref(meta.FindStatusCondition(after.Conditions, kind), metav1.Condition{})
	}

	// NoLeader keeps its reason when it becomes Stalled.
	stalled := meta.IsStatusConditionTrue(after.Conditions, v1alpha1.ConditionStalled)
	newlyStalled := stalled && !meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionStalled)
	if was, is := conditions(v1alpha1.ConditionReady); is.Reason != was.Reason || is.ObservedGeneration != was.ObservedGeneration || newlyStalled {
		add(stalled, is.Reason, "", is.Message)
	}
	if was, is := conditions(v1alpha1.ConditionLoadMetricsAvailable); is.Reason != was.Reason && is.Reason != "" && is.Status != metav1.ConditionUnknown {
		add(is.Reason != v1alpha1.ReasonMetricsComplete, is.Reason, "", is.Message)
	}
	// It is no news that the guard starts, or has always been off. Ready has the event about an uninstall.
	if was, is := conditions(v1alpha1.ConditionBindingsGuarded); is.Reason != was.Reason &&
		is.Reason != v1alpha1.ReasonGuardStarting && is.Reason != v1alpha1.ReasonUninstalled && (was.Reason != "" || is.Reason != v1alpha1.ReasonGuardNotInstalled) {
		add(is.Status != metav1.ConditionTrue, is.Reason, "", is.Message)
	}
	for _, w := range after.Warnings {
		if !slices.ContainsFunc(before.Warnings, func(old v1alpha1.Warning) bool { return old.Reason == w.Reason && old.Field == w.Field }) {
			add(true, string(w.Reason), w.Field, WarningText(w))
		}
	}
	return news
}

// WarningText puts a warning's field before its message.
func WarningText(w v1alpha1.Warning) string {
	if w.Field == "" {
		return w.Message
	}
	return w.Field + ": " + w.Message
}

// referenceTo names a field of a profile. The recorder would merge events that differ only in their note.
func referenceTo(sp metav1.Object, field string) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion:      v1alpha1.GroupVersion.String(),
		Kind:            v1alpha1.Kind,
		Name:            sp.GetName(),
		UID:             sp.GetUID(),
		ResourceVersion: sp.GetResourceVersion(),
		FieldPath:       field,
	}
}
