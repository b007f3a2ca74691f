// Package machinedeployment holds what only a node group of a MachineDeployment needs.
package machinedeployment

import (
	"context"

	"github.com/giantswarm/microerror"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

func deploymentOf(p *scope.NodeGroup) *clusterv1.MachineDeployment {
	md, _ := p.Object.(*clusterv1.MachineDeployment)
	return md
}

// Defaults writes what upstream's webhook would. The scale subresource needs the replicas, and the
// cluster autoscaler would take an empty selector for all the machines of the cluster.
func Defaults(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("defaults", func(ctx context.Context, p *scope.NodeGroup) error {
		md := deploymentOf(p)
		return deps.Edit(ctx, md, func() {
			md.Spec.Replicas = new(int32(p.Spec.Replicas))
			if selector := &md.Spec.Selector; len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
				selector.MatchLabels = model.DeploymentLabels(md)
			}
		})
	}, nil)
}

// Capacity tells the cluster autoscaler, in the AzureMachineTemplate's status, what a first node would offer.
func Capacity(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("capacity", func(ctx context.Context, p *scope.NodeGroup) error {
		spec, known := p.VMSpec.Lookup()
		if !known {
			return nil
		}
		var template infrav1.AzureMachineTemplate
		err := deps.Client.Get(ctx, client.ObjectKey{Namespace: p.Object.GetNamespace(), Name: p.Spec.InfrastructureRef.Name}, &template)
		if err != nil {
			return microerror.Mask(client.IgnoreNotFound(err))
		}
		return deps.EditStatus(ctx, &template, func() { template.Status = vm.TemplateStatus(spec.SKU) })
	}, nil)
}
