package controller

import (
	"context"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/hold"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// azureClusterIdentityReconciler reconciles AzureClusterIdentities.
type azureClusterIdentityReconciler struct{ *common }

func (r azureClusterIdentityReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Identity]{
		hold.New(r.deps, &infrav1.AzureClusterList{}, &infrav1.AzureMachineList{}, &expv1.AzureMachinePoolList{}, &clusterv1.MachineDeploymentList{},
			&v1alpha1.EtcdBackupList{}, &azurev1.ResourceGroupList{}, &azurev1.MySQLServerList{}, &azurev1.MySQLDatabaseList{}, &azurev1.MySQLFirewallRuleList{}),
	}, r.begin, nil)
}

func (r azureClusterIdentityReconciler) watches(mgr manager.Manager) *builder.Builder {
	return r.watch(mgr, &infrav1.AzureClusterIdentity{})
}

func (azureClusterIdentityReconciler) begin(_ context.Context, obj *infrav1.AzureClusterIdentity) (p *scope.Identity, err error) {
	p = &scope.Identity{Object: obj}
	if p.Spec, err = model.NewIdentity(obj); err != nil && obj.DeletionTimestamp == nil {
		return p, scope.Invalid(err)
	}
	return p, nil
}
