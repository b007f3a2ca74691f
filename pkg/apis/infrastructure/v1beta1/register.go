// Package v1beta1 holds the one kind of the API group infrastructure.cluster.x-k8s.io that Cluster API Provider Azure lacks.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1beta1

import (
	"k8s.io/apimachinery/pkg/runtime"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

//go:generate controller-gen object paths=.

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(capz.GroupVersion, &AzureMachinePoolTemplate{}, &AzureMachinePoolTemplateList{})
	return nil
}
