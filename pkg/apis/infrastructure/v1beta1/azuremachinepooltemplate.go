package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capzexp "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AzureMachinePoolTemplate is what a ClusterClass makes AzureMachinePools from. Cluster API
// derives the kind of the copy from the template's, so the two must share their API group.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
type AzureMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AzureMachinePoolTemplateSpec `json:"spec"`
}

// AzureMachinePoolTemplateSpec has the shape that Cluster API asks of every template.
type AzureMachinePoolTemplateSpec struct {
	Template AzureMachinePoolTemplateResource `json:"template"`
}

// AzureMachinePoolTemplateResource is an AzureMachinePool without a name.
type AzureMachinePoolTemplateResource struct {
	// +optional
	ObjectMeta capi.ObjectMeta `json:"metadata,omitempty,omitzero"`

	Spec capzexp.AzureMachinePoolSpec `json:"spec"`
}

// AzureMachinePoolTemplateList is a list of AzureMachinePoolTemplates.
//
// +kubebuilder:object:root=true
type AzureMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AzureMachinePoolTemplate `json:"items"`
}
