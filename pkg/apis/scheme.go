// Package apis gathers the Kubernetes kinds that the operator reads and writes.
package apis

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	capzexp "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1" //nolint:staticcheck // Users still write it.
	addons "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	kubeadmv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // Users still write it.
	kubeadm "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kcpv1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // Users still write it.
	kcp "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	azurev2 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha2"
	infrastructure "github.com/azure-operator/azure-operator/pkg/apis/infrastructure/v1beta1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// AddToScheme registers CustomResourceDefinition and the custom kinds: Cluster API's, Cluster API Provider Azure's and ours.
func AddToScheme(scheme *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(
		capi.AddToScheme, kcp.AddToScheme, kubeadm.AddToScheme, addons.AddToScheme,
		capiv1beta1.AddToScheme, kcpv1beta1.AddToScheme, kubeadmv1beta1.AddToScheme, addonsv1beta1.AddToScheme,
		capz.AddToScheme, capzexp.AddToScheme, infrastructure.AddToScheme,
		v1alpha1.AddToScheme, azurev1.AddToScheme, azurev2.AddToScheme, apiextensionsv1.AddToScheme,
	)
	return builder.AddToScheme(scheme)
}

// NewScheme returns a scheme of Kubernetes' built-in kinds and the custom ones.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(AddToScheme(scheme))
	return scheme
}
