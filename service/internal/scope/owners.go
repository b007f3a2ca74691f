package scope

import (
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster is the scope of a Cluster. Children that do not exist are nil.
type Cluster struct {
	Object       *clusterv1.Cluster
	AzureCluster *infrav1.AzureCluster
	ControlPlane *controlplanev1.KubeadmControlPlane
	AzureMachine *infrav1.AzureMachine
	Pools        []clusterv1.MachinePool
	Deployments  []clusterv1.MachineDeployment
}

// Subject returns the Cluster.
func (p *Cluster) Subject() client.Object { return p.Object }

// MachinePool is the scope of a MachinePool. Relatives that do not exist are nil.
type MachinePool struct {
	Object           *clusterv1.MachinePool
	Cluster          *clusterv1.Cluster
	AzureMachinePool *expv1.AzureMachinePool
}

// Subject returns the MachinePool.
func (p *MachinePool) Subject() client.Object { return p.Object }
