package scope

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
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

// ConditionObserved stands in for the observedGeneration that an AzureMachine
// lacks. Its message is the Revision that the other conditions are about.
const ConditionObserved = "Observed"

// Revision changes with whatever a KubeadmControlPlane asks of its AzureMachine.
func Revision(obj *infrav1.AzureMachine) string {
	a := obj.Annotations
	return fmt.Sprintf("generation %d, %s x %s, kubeadm %s", obj.Generation, a[model.ReplicasAnnotation], a[model.VersionAnnotation], a[model.KubeadmAnnotation])
}

// IsObserved reports whether an AzureMachine's conditions are about its present Revision.
func IsObserved(obj *infrav1.AzureMachine) bool {
	c := meta.FindStatusCondition(ConditionsOf(obj).GetConditions(), ConditionObserved)
	return c != nil && c.Message == Revision(obj)
}
