package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MySQLServer is the Azure Database for MySQL Flexible Server of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="SKU",type=string,JSONPath=".spec.sku.name"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type MySQLServer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MySQLServerSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// MySQLServerSpec describes a server.
type MySQLServerSpec struct {
	Account `json:",inline"`

	// Location is an Azure region, such as westeurope.
	Location string `json:"location"`
	// +kubebuilder:validation:MinLength=1
	ResourceGroup string `json:"resourceGroup"`
	// ServerVersion is "5.7", "8.0" or "8.4", which a new server gets by default.
	// +optional
	ServerVersion string `json:"serverVersion,omitempty"`
	// +optional
	SKU SKU `json:"sku,omitzero"`
	// SSLEnforcement is Enabled, the default, or Disabled.
	// +optional
	SSLEnforcement string `json:"sslEnforcement,omitempty"`
	// +optional
	StorageProfile StorageProfile `json:"storageProfile,omitzero"`
	// +optional
	HighAvailability HighAvailability `json:"highAvailability,omitzero"`

	// CreateMode can only be Default.
	// +optional
	CreateMode string `json:"createMode,omitempty"`
	// ReplicaProperties is refused, with what to write instead.
	// +optional
	ReplicaProperties ReplicaProperties `json:"replicaProperties,omitzero"`
	// KeyVaultToStoreSecrets is refused, with what to write instead.
	// +optional
	KeyVaultToStoreSecrets string `json:"keyVaultToStoreSecrets,omitempty"`
	// AdminSecret is refused, with what to write instead.
	// +optional
	AdminSecret string `json:"adminSecret,omitempty"`
}

// SKU is a server's size.
type SKU struct {
	// Name is a size of Flexible Server, such as Standard_B1ms.
	// +optional
	Name string `json:"name,omitempty"`
	// Tier is Burstable, GeneralPurpose or MemoryOptimized. It defaults to the size's.
	// +optional
	Tier string `json:"tier,omitempty"`

	// Family is Single Server's, and is refused.
	// +optional
	Family string `json:"family,omitempty"`
	// Size is Single Server's, and is refused.
	// +optional
	Size string `json:"size,omitempty"`
	// Capacity is Single Server's, and is refused.
	// +optional
	Capacity int32 `json:"capacity,omitempty"`
}

// StorageProfile is a server's storage and backups. What it leaves out is Azure's to choose.
type StorageProfile struct {
	// StorageMB is the least storage that the server has.
	// +optional
	StorageMB int32 `json:"storageMB,omitempty"`
	// +optional
	BackupRetentionDays int32 `json:"backupRetentionDays,omitempty"`
	// GeoRedundantBackup is Enabled or Disabled.
	// +optional
	GeoRedundantBackup string `json:"geoRedundantBackup,omitempty"`
	// StorageAutogrow is Enabled or Disabled.
	// +optional
	StorageAutogrow string `json:"storageAutogrow,omitempty"`
}

// HighAvailability says whether a server has a standby.
type HighAvailability struct {
	// Mode is ZoneRedundant or Disabled. Only a new server can be made ZoneRedundant. If it is
	// left out, a new server has no standby, and an existing one keeps what it has.
	// +optional
	Mode string `json:"mode,omitempty"`
}

// ReplicaProperties name the source of a replica.
type ReplicaProperties struct {
	// +optional
	SourceServerID string `json:"sourceServerId,omitempty"`
}

// GetConditions returns the conditions.
func (s *MySQLServer) GetConditions() []metav1.Condition { return s.Status.Conditions }

// SetConditions replaces the conditions.
func (s *MySQLServer) SetConditions(conditions []metav1.Condition) { s.Status.Conditions = conditions }

// MySQLServerList is a list of MySQLServers.
//
// +kubebuilder:object:root=true
type MySQLServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MySQLServer `json:"items"`
}
