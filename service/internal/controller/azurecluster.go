package controller

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/pass"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/group"
	"github.com/azure-operator/azure-operator/service/internal/resource/network"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/resource/upstream"
)

// AzureCluster returns the controller of AzureClusters.
func (s *Set) AzureCluster() reconcile.Reconciler {
	return newController(s, slices.Concat([]chain.Resource[*pass.Infrastructure]{
		upstream.Refuse(s.deps),
		placement.New[*pass.Infrastructure](s.deps),
		s.ipam.VNet(),
		group.New(),
	}, group.Holding(
		network.VNet(),
		network.SecurityGroups(s.deps),
		network.RouteTables(),
		network.NATGateways(s.deps),
		network.Subnets(s.deps),
		network.LoadBalancer(s.deps),
		network.Outbound(s.deps),
		network.Backends(),
		network.SecurityRules(s.deps),
		network.Peerings(s.deps),
		network.PrivateDNS(s.deps),
		network.Services(),
		network.Strays(),
	), []chain.Resource[*pass.Infrastructure]{
		dependents.Infrastructure(s.deps),
	}), s.beginAzureCluster, reportAzureCluster)
}

func (s *Set) watchAzureClusters(mgr manager.Manager) *builder.Builder {
	kind, list := &infrav1.AzureCluster{}, &infrav1.AzureClusterList{}
	return s.watch(mgr, kind).
		Watches(&clusterv1.Cluster{}, s.named(kind, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureMachine{}, s.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&expv1.AzureMachinePool{}, s.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&v1alpha1.AddressRange{}, s.rangeFreed(list, kind), builder.WithPredicates(deleted))
}

func (s *Set) beginAzureCluster(ctx context.Context, obj *infrav1.AzureCluster) (*pass.Infrastructure, error) {
	p := &pass.Infrastructure{Base: pass.Base{Object: obj}, AzureCluster: obj}
	if obj.DeletionTimestamp != nil {
		return p, s.beginDeletion(&p.Base)
	}
	unclaimed := chain.Pending("WaitingForCluster", "waiting for a Cluster whose spec.infrastructureRef names this AzureCluster").UntilWoken()
	owner := model.OwnerOf(obj, model.KindCluster)
	if owner == nil {
		return p, unclaimed
	}
	cluster, err := s.livingCluster(ctx, obj.Namespace, owner.Name)
	if err != nil {
		return p, err
	}
	if cluster.Spec.InfrastructureRef.Name != obj.Name {
		return p, unclaimed
	}
	if err := awaitAdoption(obj, cluster); err != nil {
		return p, err
	}
	if p.Cluster, err = model.NewCluster(s.deps.Settings, cluster, obj); err != nil {
		return p, pass.Invalid(err)
	}
	intent := infrastructureIntent(p.Cluster)
	s.placeFor(&p.Base, p.Cluster.Placement, intent, s.announceRepairs(obj, intent))

	var pools expv1.AzureMachinePoolList
	err = s.deps.Client.List(ctx, &pools, client.InNamespace(obj.Namespace), client.MatchingFields{byCluster.name: cluster.Name})
	for _, pool := range pools.Items {
		if model.SubnetOf(&pool) == pool.Name {
			p.Pools = append(p.Pools, pool.Name)
		}
	}
	return p, microerror.Mask(err)
}

// infrastructureIntent leaves out the endpoint, which the very pass that makes the cluster Ready writes.
func infrastructureIntent(c model.Cluster) intent {
	c.API.Host, c.Fixed = "", nil
	return intentOf(c)
}

// reportAzureCluster sets status.ready, which in Cluster API means "has been provisioned" and never turns false again.
func reportAzureCluster(obj *infrav1.AzureCluster, p *pass.Infrastructure, outcome chain.Outcome) {
	obj.Status.Ready = obj.Status.Ready || outcome.State == chain.StateDone
	reportIntent(obj, infrastructureIntent(p.Cluster), outcome)
	zones, known := p.Zones.Lookup()
	if !known {
		return
	}
	obj.Status.FailureDomains = clusterv1beta1.FailureDomains{}
	for _, zone := range zones {
		obj.Status.FailureDomains[zone] = clusterv1beta1.FailureDomainSpec{ControlPlane: slices.Contains(p.Cluster.MasterZones([]string{zone}), zone)}
	}
}
