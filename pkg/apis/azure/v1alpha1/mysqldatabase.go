package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MySQLDatabase is the database of the same name on a MySQL server. Deleting it drops the database.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=".spec.server"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type MySQLDatabase struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MySQLDatabaseSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// MySQLDatabaseSpec says where a database is.
type MySQLDatabaseSpec struct {
	Account `json:",inline"`

	// ResourceGroup is the server's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=90
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="resourceGroup is immutable: a database cannot move"
	ResourceGroup string `json:"resourceGroup"`

	// Server is the server's name in Azure. It needs no MySQLServer object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="server is immutable: a database cannot move"
	Server string `json:"server"`
}

// GetConditions returns the conditions.
func (d *MySQLDatabase) GetConditions() []metav1.Condition { return d.Status.Conditions }

// SetConditions replaces the conditions.
func (d *MySQLDatabase) SetConditions(conditions []metav1.Condition) {
	d.Status.Conditions = conditions
}

// MySQLDatabaseList is a list of MySQLDatabases.
//
// +kubebuilder:object:root=true
type MySQLDatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MySQLDatabase `json:"items"`
}
