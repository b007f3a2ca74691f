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
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/pass"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/firewall"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
)

// MySQLFirewallRule returns the controller of MySQLFirewallRules.
func (s *Set) MySQLFirewallRule() reconcile.Reconciler {
	return newController(s, []chain.Resource[*pass.Firewall]{
		ownerreference.Parent[*pass.Firewall](s.deps),
		placement.New[*pass.Firewall](s.deps),
		firewall.Rules(s.deps),
		dependents.Firewall(s.deps),
		firewall.Revoke(s.deps),
	}, s.beginFirewallRule, s.reportFirewallRule)
}

func (s *Set) watchFirewallRules(mgr manager.Manager) *builder.Builder {
	list := &azurev1.MySQLFirewallRuleList{}
	return s.watch(mgr, &azurev1.MySQLFirewallRule{}).
		Watches(&azurev1.ResourceGroup{}, s.related(list, byGroup), builder.WithPredicates(readinessChanged)).
		Watches(&azurev1.MySQLServer{}, s.related(list, byServer), builder.WithPredicates(readinessChanged)).
		Watches(&clusterv1.Cluster{}, s.related(list, byFollowed), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, s.related(list, byFollowed))
}

func (s *Set) beginFirewallRule(ctx context.Context, obj *azurev1.MySQLFirewallRule) (p *pass.Firewall, err error) {
	p = &pass.Firewall{Base: pass.Base{Object: obj}, Cluster: byFollowed.value(obj)}
	if p.Cluster != "" {
		if p.Departed, err = s.deps.Departed(ctx, obj.Namespace, p.Cluster); err != nil {
			return p, err
		}
	}
	if begun, err := s.beginWithoutSpec(&p.Base); begun {
		return p, err
	}
	if err := s.awaitRestoredCluster(ctx, p); err != nil {
		return p, err
	}
	at, fixed, invalid := model.NewFirewall(s.deps.Settings, obj)
	if recorded, _ := model.PlacementOf(obj); p.Departed && len(model.ClaimsOf(obj)) > 0 && (invalid != nil || recorded.CheckChange(at) != nil) {
		at, invalid = *recorded, nil // Closing needs no valid spec.
	}
	if invalid != nil {
		return p, pass.Invalid(invalid)
	}
	s.place(&p.Base, at)
	switch {
	case p.Cluster == "":
		p.Wanted = fixed
	case p.Departed:
		p.Unwanted = chain.Pending("WaitingForCluster", "admitting nothing, since the Cluster %s does not exist or is being deleted", p.Cluster)
	default:
		s.follow(ctx, p)
	}
	intent := intentOf(p.Wanted)
	s.placeFor(&p.Base, at, intent, s.announceRepairs(obj, intent))
	return p, nil
}

// awaitRestoredCluster keeps a rule that was restored before its Cluster from taking that for deleted.
func (s *Set) awaitRestoredCluster(ctx context.Context, p *pass.Firewall) error {
	if !p.Departed || !pass.Following.Inherited(p.Object) {
		return nil
	}
	if cluster, err := find[clusterv1.Cluster](ctx, s.deps.Live, p.Object.GetNamespace(), p.Cluster); err != nil || (cluster != nil && cluster.DeletionTimestamp != nil) {
		return err
	}
	return chain.Pending("WaitingForRestore",
		"waiting for the Cluster %s to be restored too, and admitting its addresses meanwhile: if it will not be, delete this object", p.Cluster)
}

// follow makes the pass want a rule for each of its cluster's outbound addresses.
func (s *Set) follow(ctx context.Context, p *pass.Firewall) {
	p.Wanted, p.Unwanted = s.clusterOpenings(ctx, p)
	if p.Unsure = p.Unwanted != nil; !p.Unsure && len(p.Wanted) == 0 {
		p.Unwanted = chain.Stalled("NoOutboundAddresses",
			"Azure shows no outbound address for the Cluster %s: if it leaves through a firewall, give that one's in startIpAddress and endIpAddress", p.Cluster)
	}
}

func (s *Set) clusterOpenings(ctx context.Context, p *pass.Firewall) ([]model.Opening, error) {
	cluster, err := s.livingCluster(ctx, p.Object.GetNamespace(), p.Cluster)
	if err != nil {
		return nil, err
	}
	m, _, err := s.standingInfrastructure(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// The addresses are read where, and as whom, the cluster works.
	reader := pass.Base{Object: p.Object}
	s.place(&reader, m.Placement)
	addresses, err := machines.ClusterEgress(ctx, reader.Azure.During(azure.Pass{Trail: &p.Trail}), m)
	addresses = slices.DeleteFunc(addresses, netip.Addr.Is6)
	return model.ClusterOpenings(p.Placement.Server(), p.Object.GetName(), p.Cluster, addresses), err
}

func (s *Set) reportFirewallRule(obj *azurev1.MySQLFirewallRule, p *pass.Firewall, outcome chain.Outcome) {
	if obj.Status.ObservedGeneration != observedGeneration(obj) && slices.ContainsFunc(p.Wanted, model.Opening.AdmitsAzure) {
		s.deps.Events.Eventf(obj, nil, corev1.EventTypeWarning, "OpenToAllOfAzure", "Reconcile",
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
	reportIntent(obj, intentOf(p.Wanted), outcome)
	reportProvisioning(obj, &obj.Status.Status, id, outcome)
}
