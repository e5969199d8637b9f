package why

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/placement"
)

// recordOf returns the record in a pod's annotation, unless the pod's scheduler cannot have written it.
func recordOf(pod *corev1.Pod, annotation string) (*placement.Record, error) {
	record, err := placement.Decode(annotation)
	if err != nil {
		return nil, err
	}
	var conflicts []string
	if record.PodUID != pod.UID {
		conflicts = append(conflicts, "it was written for another pod, and may have been copied with a manifest")
	}
	if pod.Spec.NodeName == "" {
		conflicts = append(conflicts, fmt.Sprintf("it names the node %q, but the pod has no node", record.Node))
	} else if record.Node != pod.Spec.NodeName {
		conflicts = append(conflicts, fmt.Sprintf("it names the node %q, but the pod is on %q", record.Node, pod.Spec.NodeName))
	}
	if record.Profile != pod.Spec.SchedulerName {
		conflicts = append(conflicts, fmt.Sprintf("it names the profile %q, but the pod's scheduler is %q", record.Profile, pod.Spec.SchedulerName))
	}
	if wasCreatedWithNode(pod) {
		conflicts = append(conflicts, "no scheduler placed this pod")
	}
	if len(conflicts) > 0 {
		return nil, errors.New(strings.Join(conflicts, "; "))
	}
	return record, nil
}

func (a *Answer) explainBound(f *facts) {
	a.State = Bound
	record := a.Placement
	if record == nil {
		a.Message = f.whyNoRecord()
		return
	}
	if plugins := record.PluginsByDifference(); record.Tied == 0 && len(plugins) > 0 && record.Difference(plugins[0]) > 0 {
		a.DecidedBy = plugins[0]
	}
	a.Message = describe(record, a.DecidedBy)

	if record.Method == placement.Scored && !record.HasScores() {
		a.notef("a record names the runner-up and has absolute scores only if the profile sets spec.tuning.recordPlacements to true")
	}
	if record.NodeWithoutMetrics {
		a.notef("the scheduler had no recent metrics for this node, and estimated its load; see the profile's condition %s", v1alpha1.ConditionLoadMetricsAvailable)
	}
	if group := groupOf(f.pod); group != "" {
		a.notef("the pod was placed with PodGroup %q; the group's earlier pods counted as running, and a topology constraint of the group limits the nodes examined", group)
	}
	switch {
	case f.namesNoProfile():
		a.notef("the cluster has no SchedulerProfile %q now", record.Profile)
	case a.Profile != nil && a.Profile.Revision != "" && a.Profile.Revision != record.Revision:
		a.notef("the profile now runs revision %s, which may decide differently", a.Profile.Revision)
	}
}

func describe(r *placement.Record, decidedBy string) string {
	switch {
	case r.Method == placement.OnlyFeasible:
		return "It was the only examined node that passed the filters, so no node was scored."
	case r.Method == placement.FirstFeasible:
		return "It was the first node that passed the filters. The profile has no score plugin."
	case r.Method == placement.Nominated:
		return "It was the pod's nominated node, as after a preemption or when rebalancing has reserved it, and it passed the filters. No other node was examined."
	case r.Method == placement.Batched:
		earlier := "an earlier pod with the same signature"
		if r.RankedFor != "" {
			earlier = "the pod " + r.RankedFor
		}
		return fmt.Sprintf("The scheduler reused its ranking of the nodes for %s (opportunistic batching). This node was then the best, and it passed the filters.", earlier)
	case r.Tied > 0:
		return fmt.Sprintf("A tie decided: %d nodes had the highest score, and the scheduler took one of them.", r.Tied)
	case decidedBy == "":
		return "It had the highest score."
	}
	return fmt.Sprintf("It had the highest score. %s decided: it scored this node %s higher than the runner-up.",
		decidedBy, printer.Count(int(r.Difference(decidedBy)), "point"))
}

func (f *facts) whyNoRecord() string {
	const noRecord = "There is no record of the decision. "
	switch {
	case wasCreatedWithNode(f.pod):
		return "The pod was created with spec.nodeName, so no scheduler chose the node."
	case f.usesDefaultScheduler():
		return noRecord + "The pod belongs to the default scheduler, and only Plimsoll's schedulers record decisions."
	case f.namesNoProfile():
		return noRecord + "No SchedulerProfile has the pod's scheduler name, and only Plimsoll's schedulers record decisions."
	case f.profile == nil:
		return noRecord + "Only Plimsoll's schedulers record decisions, and not if spec.tuning.recordPlacements is false or an extender binds the pod."
	}
	running := cmp.Or(f.profile.Status.LastValidSpec, &f.profile.Spec)
	switch {
	case !ptr.Deref(running.Tuning.RecordPlacements, true):
		return noRecord + "The profile sets spec.tuning.recordPlacements to false."
	case slices.ContainsFunc(running.Extenders, func(e v1alpha1.Extender) bool { return e.BindVerb != "" }):
		return noRecord + "The profile has an extender that binds pods, and those pods get no record."
	}
	return noRecord + "The pod may have been bound before the profile kept records, or the annotation may have been changed since."
}

// wasCreatedWithNode relies on two facts: a binding does not change the field managers, and no update can change spec.nodeName.
func wasCreatedWithNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var owned struct {
			Spec struct {
				NodeName *struct{} `json:"f:nodeName"`
			} `json:"f:spec"`
		}
		return entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.FieldsV1 != nil &&
			json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil && owned.Spec.NodeName != nil
	})
}

func groupOf(pod *corev1.Pod) string {
	if pod.Spec.SchedulingGroup == nil {
		return ""
	}
	return ptr.Deref(pod.Spec.SchedulingGroup.PodGroupName, "")
}
