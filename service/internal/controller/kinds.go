package controller

import (
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// Kind is one kind of object and its controller.
type Kind struct {
	// Object is an empty one.
	Object     client.Object
	Reconciler reconcile.Reconciler
	watch      func(manager.Manager) *builder.Builder
}

// reconciler is what each kind's file provides.
type reconciler interface {
	controller() reconcile.Reconciler
	watches(manager.Manager) *builder.Builder
}

func kindOf(obj client.Object, r reconciler) Kind { return Kind{obj, r.controller(), r.watches} }

// Kinds returns every controller, owners before what they own.
func (r Controllers) Kinds() []Kind {
	return []Kind{
		kindOf(&infrav1.AzureClusterIdentity{}, azureClusterIdentityReconciler(r)),
		kindOf(&clusterv1.Cluster{}, clusterReconciler(r)),
		kindOf(&clusterv1.MachinePool{}, machinePoolReconciler(r)),
		kindOf(&infrav1.AzureCluster{}, azureClusterReconciler(r)),
		kindOf(&controlplanev1.KubeadmControlPlane{}, kubeadmControlPlaneReconciler(r)),
		kindOf(&infrav1.AzureMachine{}, azureMachineReconciler(r)),
		kindOf(&expv1.AzureMachinePool{}, azureMachinePoolReconciler(r)),
		kindOf(&clusterv1.MachineDeployment{}, machineDeploymentReconciler(r)),
		kindOf(&clusterv1.Machine{}, machineReconciler(r)),
		kindOf(&clusterv1.MachineHealthCheck{}, healthCheckReconciler(r)),
		kindOf(&addonsv1.ClusterResourceSet{}, resourceSetReconciler(r)),
		kindOf(&v1alpha1.EtcdBackup{}, etcdBackupReconciler(r)),
		kindOf(&azurev1.ResourceGroup{}, resourceGroupReconciler(r)),
		kindOf(&azurev1.MySQLServer{}, mysqlServerReconciler(r)),
		kindOf(&azurev1.MySQLDatabase{}, mysqlDatabaseReconciler(r)),
		kindOf(&azurev1.MySQLFirewallRule{}, mysqlFirewallRuleReconciler(r)),
	}
}
