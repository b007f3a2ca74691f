package dependents

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Firewall lets a MySQLFirewallRule go as its policy says. Fixed addresses outlive
// a lost parent, since they stay the user's. A cluster's do not: nothing would
// be left to remove them before they pass to someone else.
func Firewall(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Firewall) error {
		if err := scope.CheckProtection(p.Object); err != nil {
			return err
		}
		if orphans(p.Object) {
			return release(ctx, deps, nil, askedFor)
		}
		if deletionApproved(p.Object) {
			return afterChildren(ctx, deps, &p.Base, nil)
		}
		switch parent, lost, err := readParent(ctx, deps, p.Object); {
		case err != nil:
			return err
		case lost && p.Cluster == "":
			return release(ctx, deps, nil, "its owner was replaced or lost")
		case parent != nil && (parent.GetDeletionTimestamp() != nil || deps.NamespaceTerminating(ctx, parent.GetNamespace())):
			// A server whose deletion is blocked must stay reachable.
			if err := checkDeletion(ctx, deps, parent); err != nil {
				return err
			}
		}
		return afterChildren(ctx, deps, &p.Base, nil)
	})
}

// rulesClosed returns nil once no firewall rule admits the cluster, whose addresses may then go to another customer.
func rulesClosed(ctx context.Context, deps *scope.Deps, cluster client.ObjectKey) error {
	var rules azurev1.MySQLFirewallRuleList
	if err := deps.Live.List(ctx, &rules, client.InNamespace(cluster.Namespace)); err != nil {
		return microerror.Mask(err)
	}
	var waits []error
	for _, rule := range rules.Items {
		owned, err := state.OwnedIDsOf(ctx, deps.Live, &rule)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(owned, func(id model.ID) bool { return id.AdmitsCluster(cluster.Name) }) {
			continue
		}
		const waiting = "waiting for the MySQLFirewallRule %s to stop admitting the cluster's addresses"
		switch stalled := meta.FindStatusCondition(rule.Status.Conditions, chain.ConditionStalled); {
		case meta.IsStatusConditionTrue(rule.Status.Conditions, chain.ConditionPaused):
			waits = append(waits, chain.Pending(reason.WaitingForFirewallRule, waiting+", which it cannot while it is paused", rule.Name).Because(scope.DependsOn(&rule)))
		case stalled != nil:
			waits = append(waits, chain.Pending(reason.WaitingForFirewallRule, waiting+": %s", rule.Name, stalled.Message).Because(scope.DependsOn(&rule)))
		default:
			waits = append(waits, chain.Pending(reason.WaitingForFirewallRule, waiting, rule.Name).Because(scope.DependsOn(&rule)))
		}
	}
	return chain.Join(waits...)
}
