package controller

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/connectivity"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/firewall"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// mysqlFirewallRuleReconciler reconciles MySQLFirewallRules.
type mysqlFirewallRuleReconciler struct{ *common }

func (r mysqlFirewallRuleReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Firewall]{
		ownerreference.Parent[*scope.Firewall](r.deps),
		placement.New[*scope.Firewall](r.deps),
		firewall.Rules(r.deps),
		dependents.Firewall(r.deps),
		firewall.Revoke(r.deps),
	}, r.begin, r.reportFirewallRule)
}

func (r mysqlFirewallRuleReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &azurev1.MySQLFirewallRuleList{}
	return r.watch(mgr, &azurev1.MySQLFirewallRule{}).
		Watches(&azurev1.ResourceGroup{}, r.related(list, byGroup), builder.WithPredicates(readinessChanged)).
		Watches(&azurev1.MySQLServer{}, r.related(list, byServer), builder.WithPredicates(readinessChanged)).
		Watches(&clusterv1.Cluster{}, r.related(list, byFollowed), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, r.related(list, byFollowed))
}

func (r mysqlFirewallRuleReconciler) begin(ctx context.Context, obj *azurev1.MySQLFirewallRule) (p *scope.Firewall, err error) {
	p = &scope.Firewall{Base: scope.Base{Object: obj}, Cluster: byFollowed.value(obj)}
	if p.Cluster != "" {
		if p.ClusterGone, err = r.deps.ClusterGone(ctx, obj.Namespace, p.Cluster); err != nil {
			return p, err
		}
	}
	if begun, err := r.beginWithoutSpec(ctx, &p.Base); begun {
		return p, err
	}
	if err := r.awaitRestoredCluster(ctx, p); err != nil {
		return p, err
	}
	at, fixed, invalid := model.NewFirewall(r.deps.Settings, obj)
	if recorded, _ := model.PlacementOf(obj); p.ClusterGone && len(p.Record().OwnedIDs) > 0 && (invalid != nil || recorded.CheckChange(at) != nil) {
		at, invalid = *recorded, nil // Closing needs no valid spec.
	}
	if invalid != nil {
		return p, scope.Invalid(invalid)
	}
	r.place(&p.Base, at)
	if !p.ClusterGone { // Otherwise it has rules to delete, and so goes ahead of others.
		if p.Queued = p.Azure.Queued(at.Server()); p.Queued != nil {
			return p, nil
		}
	}
	switch {
	case p.Cluster == "":
		p.Wanted = fixed
	case p.ClusterGone:
		p.Unwanted = chain.Pending(reason.WaitingForCluster, "admitting nothing, since the Cluster %s does not exist or is being deleted", p.Cluster).
			Because(scope.DependencyError{Kind: model.KindCluster, Name: p.Cluster})
	default:
		r.follow(ctx, p)
	}
	r.placeFor(&p.Base, at, hashOf(p.Wanted), r.announceRepairs(&p.Base))
	return p, nil
}

// awaitRestoredCluster keeps a rule that was restored before its Cluster from taking that for deleted.
func (r mysqlFirewallRuleReconciler) awaitRestoredCluster(ctx context.Context, p *scope.Firewall) error {
	if !p.ClusterGone || !scope.Following.Restored(p.Object) {
		return nil
	}
	if cluster, err := find[clusterv1.Cluster](ctx, r.deps.Live, p.Object.GetNamespace(), p.Cluster); err != nil || (cluster != nil && cluster.DeletionTimestamp != nil) {
		return err
	}
	return chain.Pending(reason.WaitingForRestore,
		"waiting for the Cluster %s to be restored too, and admitting its addresses meanwhile: if it will not be, delete this object", p.Cluster)
}

// follow makes the reconcile want a rule for each of its cluster's outbound addresses.
func (r mysqlFirewallRuleReconciler) follow(ctx context.Context, p *scope.Firewall) {
	p.Wanted, p.Unwanted = r.clusterRules(ctx, p)
	if p.AddressesUnknown = p.Unwanted != nil; !p.AddressesUnknown && len(p.Wanted) == 0 {
		p.Unwanted = chain.Stalled(reason.NoOutboundAddresses,
			"Azure shows no outbound address for the Cluster %s: if it leaves through a firewall, give that one's in startIpAddress and endIpAddress", p.Cluster)
	}
}

func (r mysqlFirewallRuleReconciler) clusterRules(ctx context.Context, p *scope.Firewall) ([]model.FirewallRule, error) {
	cluster, err := r.activeCluster(ctx, p.Object.GetNamespace(), p.Cluster)
	if err != nil {
		return nil, err
	}
	m, _, err := r.readyInfrastructure(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// The addresses are read where, and as whom, the cluster works.
	reader := scope.Base{Object: p.Object}
	r.place(&reader, m.Placement)
	addresses, err := connectivity.ClusterEgress(ctx, reader.Azure.During(azure.Reconcile{ReadSet: &p.ReadSet}), m)
	addresses = slices.DeleteFunc(addresses, netip.Addr.Is6)
	return model.ClusterFirewallRules(p.Placement.Server(), p.Object.GetName(), p.Cluster, addresses), err
}

func (r mysqlFirewallRuleReconciler) reportFirewallRule(obj *azurev1.MySQLFirewallRule, p *scope.Firewall, outcome chain.Outcome) {
	if obj.Status.ObservedGeneration != observedGeneration(obj) && slices.ContainsFunc(p.Wanted, model.FirewallRule.AdmitsAzure) {
		r.deps.Events.Eventf(obj, nil, corev1.EventTypeWarning, string(reason.OpenToAllOfAzure), "Reconcile",
			"0.0.0.0 to 0.0.0.0 admits every customer of Azure: use clusterName to admit one cluster")
	}
	var id chain.Value[model.ID]
	if open, observed := p.Open.Lookup(); observed {
		id.Set("")
		var ranges []string
		for _, o := range open {
			ranges = append(ranges, o.Range())
		}
		if obj.Status.Range = strings.Join(ranges, ","); len(open) > 0 {
			id.Set(open[0].ID)
		}
	}
	reportProvisioning(obj, &obj.Status.Status, id, outcome)
}
