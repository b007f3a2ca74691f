package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EtcdBackup is one backup of a cluster's etcd. Creating it takes the backup, and deleting it deletes the backup.
// It is Ready once it can be restored.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".spec.clusterName"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Taken",type=string,JSONPath=".status.takenAt"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Snapshot",type=string,JSONPath=".status.snapshotID",priority=1
type EtcdBackup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: create another EtcdBackup"
	Spec EtcdBackupSpec `json:"spec"`
	// +optional
	Status EtcdBackupStatus `json:"status,omitzero"`
}

// EtcdBackupSpec says what is backed up. It cannot be changed.
type EtcdBackupSpec struct {
	// ClusterName names a Cluster in the same namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`
}

// EtcdBackupStatus describes the snapshot that holds a backup.
type EtcdBackupStatus struct {
	// SnapshotID is the snapshot's ID in Azure.
	// +optional
	SnapshotID string `json:"snapshotID,omitempty"`

	// TakenAt is when the snapshot was taken.
	// +optional
	TakenAt metav1.Time `json:"takenAt,omitzero"`

	// Version is the version of Kubernetes that the master ran.
	// +optional
	Version string `json:"version,omitempty"`

	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// GetConditions returns the conditions.
func (b *EtcdBackup) GetConditions() []metav1.Condition { return b.Status.Conditions }

// SetConditions replaces the conditions.
func (b *EtcdBackup) SetConditions(conditions []metav1.Condition) { b.Status.Conditions = conditions }

// EtcdBackupList is a list of EtcdBackups.
//
// +kubebuilder:object:root=true
type EtcdBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdBackup `json:"items"`
}
