package scope

import (
	"crypto/sha256"
	"fmt"
	"strings"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// ControlPlane is the scope of a KubeadmControlPlane. Relatives that do not exist are nil.
type ControlPlane struct {
	Object       *controlplanev1.KubeadmControlPlane
	Cluster      *clusterv1.Cluster
	AzureCluster *infrav1.AzureCluster
	Template     *infrav1.AzureMachineTemplate
	AzureMachine *infrav1.AzureMachine
	Spec         model.ControlPlane
}

// Subject returns the KubeadmControlPlane.
func (p *ControlPlane) Subject() client.Object { return p.Object }

// ObservedAnnotation stands in for the observedGeneration that an AzureMachine lacks. It holds the
// Revision that the status is about, and is written after the status.
const ObservedAnnotation = model.Prefix + "observed"

// Revision changes with whatever a KubeadmControlPlane asks of its AzureMachine.
func Revision(obj *infrav1.AzureMachine) string {
	a := obj.Annotations
	asked := strings.Join([]string{a[model.ReplicasAnnotation], a[model.VersionAnnotation], a[model.KubeadmAnnotation], a[model.MasterTemplateAnnotation]}, "\n")
	return fmt.Sprintf("%d-%.8x", obj.Generation, sha256.Sum256([]byte(asked)))
}

// IsObserved reports whether an AzureMachine's status is about its present Revision.
func IsObserved(obj *infrav1.AzureMachine) bool {
	return obj.Annotations[ObservedAnnotation] == Revision(obj)
}
