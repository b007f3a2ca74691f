package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Account says in which subscription an object's things are, and who makes them.
type Account struct {
	// SubscriptionID defaults to the daemon's.
	// +optional
	SubscriptionID string `json:"subscriptionID,omitempty"`

	// IdentityRef defaults to the daemon's own identity.
	// +optional
	IdentityRef *IdentityReference `json:"identityRef,omitempty"`
}

// IdentityReference names an AzureClusterIdentity.
type IdentityReference struct {
	Name string `json:"name"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Kind string `json:"kind,omitempty"`
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
}

// Status is what every kind of this group reports.
type Status struct {
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Provisioning says that the operator is working towards the spec, or waiting for something.
	// +optional
	Provisioning bool `json:"provisioning,omitempty"`
	// Provisioned says that Azure is as specified.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`
	// FailedProvisioning says that a person must act.
	// +optional
	FailedProvisioning bool `json:"failedProvisioning,omitempty"`
	// State is Provisioning, Succeeded, Failed or Deleting.
	// +optional
	State string `json:"state,omitempty"`
	// Message is "successfully provisioned", or says what is awaited or wrong.
	// +optional
	Message string `json:"message,omitempty"`
	// ResourceID is set while the thing exists in Azure.
	// +optional
	ResourceID string `json:"resourceId,omitempty"`
}
