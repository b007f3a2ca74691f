package scope

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Cluster is the scope of a Cluster. Children that do not exist are nil.
type Cluster struct {
	Object       *clusterv1.Cluster
	AzureCluster *infrav1.AzureCluster
	ControlPlane *controlplanev1.KubeadmControlPlane
	AzureMachine *infrav1.AzureMachine
	Pools        []clusterv1.MachinePool
	Deployments  []clusterv1.MachineDeployment
	Backups      []v1alpha1.EtcdBackup
	// Class and its Templates are those of a Cluster that has a topology.
	Class     *clusterv1.ClusterClass
	Templates []client.Object

	// BackedUp is the condition of that name. It is zero if the Cluster is to have none.
	BackedUp chain.Value[metav1.Condition]
}

// Subject returns the Cluster.
func (p *Cluster) Subject() client.Object { return p.Object }

// Hibernation returns how far the cluster is stopped.
func (p *Cluster) Hibernation() model.HibernationPhase {
	if p.AzureMachine == nil {
		return ""
	}
	return model.HibernationPhaseOf(p.AzureMachine)
}

// MachinePool is the scope of a MachinePool. Relatives that do not exist are nil.
type MachinePool struct {
	Object           *clusterv1.MachinePool
	Cluster          *clusterv1.Cluster
	AzureMachinePool *expv1.AzureMachinePool
}

// Subject returns the MachinePool.
func (p *MachinePool) Subject() client.Object { return p.Object }
