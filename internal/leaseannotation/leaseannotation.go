// Package leaseannotation carries what a leading scheduler has to tell the operator.
// The annotations are on the Lease that the scheduler renews anyway,
// so they cost no request and no further permission.
package leaseannotation

import (
	"encoding/json"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	loadMetricsAnnotation  = "plimsoll.dev/load-metrics"
	reportAnnotation       = "plimsoll.dev/report"
	lastBindTimeAnnotation = "plimsoll.dev/last-bind-time"
)

// LoadMetrics is the scheduler's view of its load source, in the terms of the
// LoadMetricsAvailable condition.
type LoadMetrics struct {
	Available bool   `json:"available"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
}

// SetLoadMetrics annotates the Lease. Nil removes an earlier holder's.
func SetLoadMetrics(lease *coordinationv1.Lease, load *LoadMetrics) error {
	if load == nil {
		delete(lease.Annotations, loadMetricsAnnotation)
		return nil
	}
	encoded, err := json.Marshal(load)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, loadMetricsAnnotation, string(encoded))
	return nil
}

// GetLoadMetrics returns the Lease's annotation, or nil if it has none that can be read.
func GetLoadMetrics(lease *coordinationv1.Lease) *LoadMetrics {
	var load LoadMetrics
	if json.Unmarshal([]byte(lease.Annotations[loadMetricsAnnotation]), &load) != nil {
		return nil
	}
	return &load
}

// Report is what the holder adds to its profile's status. A field is nil until the holder knows its value.
type Report struct {
	// Version is Plimsoll's.
	Version     string                      `json:"version"`
	NodesInUse  *int32                      `json:"nodesInUse,omitempty"`
	Rebalancing *v1alpha1.RebalancingStatus `json:"rebalancing,omitempty"`
}

// SetReport replaces the report on the Lease.
func SetReport(lease *coordinationv1.Lease, report Report) error {
	encoded, err := json.Marshal(report)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, reportAnnotation, string(encoded))
	return err
}

// GetReport returns an empty report if the Lease has none that can be read.
func GetReport(lease *coordinationv1.Lease) Report {
	var report Report
	if json.Unmarshal([]byte(lease.Annotations[reportAnnotation]), &report) != nil {
		return Report{}
	}
	return report
}

// SetLastBindTime records when the holder last bound a pod. Nil leaves an earlier holder's annotation, which is still true.
func SetLastBindTime(lease *coordinationv1.Lease, bound *metav1.Time) {
	if bound != nil {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, lastBindTimeAnnotation, bound.UTC().Format(time.RFC3339))
	}
}

// GetLastBindTime returns when a holder last bound a pod, or nil if the lease has no such annotation that can be read.
func GetLastBindTime(lease *coordinationv1.Lease) *metav1.Time {
	bound, err := time.Parse(time.RFC3339, lease.Annotations[lastBindTimeAnnotation])
	if err != nil || bound.Unix() <= 0 {
		return nil
	}
	return &metav1.Time{Time: bound}
}

// NewIdentity returns a holder identity for one process in the named pod.
func NewIdentity(pod string) string {
	return pod + "_" + string(uuid.NewUUID())
}

// HolderPod returns the name of the pod that last held the lease, or "" if it was released.
func HolderPod(lease *coordinationv1.Lease) string {
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod
}

// Expiry returns when the Lease runs out unless it is renewed.
func Expiry(lease *coordinationv1.Lease) time.Time {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{})
	return renewed.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
}
