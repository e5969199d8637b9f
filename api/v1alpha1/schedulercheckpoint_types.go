package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SchedulerCheckpoint holds what must outlive a scheduler's pods, such as the usage history.
// The leading replica writes it, and the SchedulerProfile owns it. Do not create or edit one.
//
// +kubebuilder:object:root=true
type SchedulerCheckpoint struct {
	metav1.TypeMeta `json:",inline"`

	// metadata is the standard object metadata. Its name is that of the scheduler's Lease.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// entries has the saved state of each part of the scheduler, by that part's name.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Entries map[string]CheckpointEntry `json:"entries,omitempty"`
}

// SchedulerCheckpointList is a list of SchedulerCheckpoints.
//
// +kubebuilder:object:root=true
type SchedulerCheckpointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []SchedulerCheckpoint `json:"items"`
}

// CheckpointEntry is the saved state of one part of a scheduler.
type CheckpointEntry struct {
	// version identifies the format of the records. A scheduler discards a version that it does not know.
	// +required
	Version int32 `json:"version"`

	// records is the number of records in data.
	// +optional
	Records int32 `json:"records,omitempty"`

	// omittedRecords is the number of records that were left out to keep data within its size limit.
	// +optional
	OmittedRecords int32 `json:"omittedRecords,omitempty"`

	// data is a JSON list of the records, compressed with gzip.
	// +required
	// +kubebuilder:validation:MaxLength=1048576
	Data []byte `json:"data"`
}
