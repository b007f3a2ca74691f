package controller

import (
	"context"
	"errors"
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
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/certificates"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/group"
	"github.com/azure-operator/azure-operator/service/internal/resource/network"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/resource/upstream"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// azureClusterReconciler reconciles AzureClusters.
type azureClusterReconciler struct{ *common }

func (r azureClusterReconciler) controller() reconcile.Reconciler {
	return newController(r.common, slices.Concat([]chain.Resource[*scope.Infrastructure]{
		upstream.Check(r.deps),
		placement.New[*scope.Infrastructure](r.deps),
		certificates.Release(r.deps),
		upstream.Network(r.deps),
		network.Check(),
		r.ipam.VNet(),
		group.New(r.deps),
	}, upstream.UnlessUnchanged(group.Members(
		network.AdoptedOutbound(),
		network.VNet(),
		network.SecurityGroups(r.deps),
		network.RouteTables(),
		network.NATGateways(r.deps),
		network.Subnets(r.deps),
		network.LoadBalancer(r.deps),
		network.Outbound(r.deps),
		network.Backends(),
		network.SecurityRules(r.deps),
		network.Unlisted(r.deps),
		network.Bastion(r.deps),
		network.Peerings(r.deps),
		network.PrivateDNS(r.deps),
		network.Services(),
		network.OrphanedVMs(),
		network.PrivateEndpoints(), // Deleted first: their NICs may have our tags, and go only with them.
	)...), []chain.Resource[*scope.Infrastructure]{
		upstream.NetworkChanged(r.deps),
		dependents.Infrastructure(r.deps),
	}), r.begin, reportAzureCluster)
}

func (r azureClusterReconciler) watches(mgr manager.Manager) *builder.Builder {
	kind, list := &infrav1.AzureCluster{}, &infrav1.AzureClusterList{}
	return r.watch(mgr, kind).
		Watches(&clusterv1.Cluster{}, r.named(kind, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureMachine{}, r.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&expv1.AzureMachinePool{}, r.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&clusterv1.MachineDeployment{}, r.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&v1alpha1.AddressRange{}, r.rangeFreed(list, kind), builder.WithPredicates(deleted))
}

func (r azureClusterReconciler) begin(ctx context.Context, obj *infrav1.AzureCluster) (*scope.Infrastructure, error) {
	p := &scope.Infrastructure{Base: scope.Base{Object: obj}, AzureCluster: obj}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	if obj.DeletionTimestamp != nil {
		return p, r.beginDeletion(&p.Base)
	}
	unclaimed := chain.Pending(reason.WaitingForCluster, "waiting for a Cluster whose spec.infrastructureRef names this AzureCluster").UntilWoken()
	owner := model.OwnerOf(obj, model.KindCluster)
	if owner == nil {
		return p, unclaimed
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, owner.Name)
	if err != nil {
		return p, err
	}
	if cluster.Spec.InfrastructureRef.Name != obj.Name {
		return p, unclaimed
	}
	if err := awaitAdoption(obj, cluster); err != nil {
		return p, err
	}
	if p.Cluster, err = model.NewCluster(r.deps.Settings, cluster, obj); err != nil {
		return p, scope.Invalid(err)
	}
	r.placeFor(&p.Base, p.Cluster.Placement, infrastructureHash(p.Cluster), r.announceRepairs(&p.Base))

	p.Adopt = model.Adopts(cluster)
	p.Pools, err = r.groupsWithSubnets(ctx, cluster)
	return p, err
}

// groupsWithSubnets names the cluster's node groups that have, or may come to have, a subnet of their own.
func (r *common) groupsWithSubnets(ctx context.Context, cluster *clusterv1.Cluster) (names []string, err error) {
	var labelled expv1.AzureMachinePoolList
	pools, deployments, err := r.groupsOf(ctx, cluster.Namespace, cluster.Name, client.UnsafeDisableDeepCopy)
	errs := []error{err, r.deps.Client.List(ctx, &labelled, client.InNamespace(cluster.Namespace), client.MatchingFields{byCluster.name: cluster.Name}, client.UnsafeDisableDeepCopy)}
	infras := labelled.Items
	// `kubectl replace` takes the label off for a moment, in which the pool's subnet must not pass for the AzureCluster's.
	for _, pool := range pools {
		name := byInfrastructure.value(&pool)
		if slices.ContainsFunc(infras, func(infra expv1.AzureMachinePool) bool { return infra.Name == name }) {
			continue
		}
		infra, err := find[expv1.AzureMachinePool](ctx, r.deps.Client, cluster.Namespace, name)
		if errs = append(errs, err); infra != nil {
			infras = append(infras, *infra)
		}
	}
	for _, infra := range infras {
		if model.SubnetOf(&infra) == infra.Name {
			names = append(names, infra.Name)
		}
	}
	for _, md := range deployments {
		if placement, _ := model.PlacementOf(&md); placement == nil || placement.Subnet() == md.Name {
			names = append(names, md.Name)
		}
	}
	return names, microerror.Mask(errors.Join(errs...))
}

// infrastructureHash leaves out the endpoint, which the very reconcile that makes the cluster Ready writes.
func infrastructureHash(c model.Cluster) string {
	c.API.Host, c.Fixed = "", nil
	return hashOf(c)
}

// reportAzureCluster sets status.ready, which in Cluster API means "has been provisioned" and never turns false again.
func reportAzureCluster(obj *infrav1.AzureCluster, p *scope.Infrastructure, outcome chain.Outcome) {
	obj.Status.Ready = obj.Status.Ready || outcome.State == chain.StateDone
	zones, known := p.Zones.Lookup()
	if !known {
		return
	}
	obj.Status.FailureDomains = clusterv1beta1.FailureDomains{}
	for _, zone := range zones {
		obj.Status.FailureDomains[zone] = clusterv1beta1.FailureDomainSpec{ControlPlane: slices.Contains(p.Cluster.MasterZones([]string{zone}), zone)}
	}
}
