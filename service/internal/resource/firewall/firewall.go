// Package firewall keeps the rules in Azure that a MySQLFirewallRule stands for.
package firewall

import (
	"context"
	"net/netip"
	"slices"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"k8s.io/utils/keymutex"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

type keeper struct {
	deps *scope.Deps
	// ruleLocks let one object at a time become a rule's owner.
	ruleLocks keymutex.KeyMutex
}

// Rules returns the resource.
func Rules(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	k := keeper{deps, keymutex.NewHashed(64)}
	return chain.NewResource("rules", scope.Resuming(deps, k.ensure), scope.Resuming(deps, k.closeAll))
}

// Revoke closes the rules of a cluster that is being deleted, even while their object's deletion
// is blocked. It must come last in the chain, so that it runs before the resource that blocks it.
func Revoke(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	closeAll := scope.Resuming(deps, keeper{deps: deps}.closeAll)
	return chain.NewResource("revoke", nil, func(ctx context.Context, p *scope.Firewall) error {
		if p.Azure == nil || !revokes(p.Object, p.ClusterGone) {
			return nil
		}
		return closeAll(ctx, p)
	})
}

func revokes(obj client.Object, clusterGone bool) bool {
	policy, _ := model.DeletionPolicyOf(obj)
	return clusterGone && policy != model.PolicyOrphan && !model.Skipped(obj)
}

func (k keeper) ensure(ctx context.Context, p *scope.Firewall) error {
	if p.Queued != nil {
		return p.Queued
	}
	if p.Cluster != "" && !p.ClusterGone {
		if err := k.deps.Edit(ctx, p.Object, func() { scope.Following.Set(p.Object) }); err != nil {
			return err
		}
	}
	if err := k.dropAdoptedElsewhere(ctx, p); err != nil {
		return err
	}
	open, err := k.observe(ctx, p)
	if err != nil {
		return err
	}
	var errs []error
	for _, want := range rulesToWrite(p.Wanted, open) {
		errs = append(errs, k.open(ctx, p, want))
	}
	// New addresses come before old ones go, but one that Azure refuses keeps no old one open.
	opening := chain.Join(errs...)
	if chain.OutcomeOf(opening).State == chain.StatePending {
		return opening
	}
	return chain.Join(opening, k.close(ctx, p, p.Wants), p.Unwanted)
}

// rulesToWrite returns the wanted rules that Azure lacks, or has with other addresses.
func rulesToWrite(wanted, open []model.FirewallRule) []model.FirewallRule {
	return slices.DeleteFunc(slices.Clone(wanted), func(r model.FirewallRule) bool { return slices.Contains(open, r) })
}

// observe reads the owned rules that exist.
func (k keeper) observe(ctx context.Context, p *scope.Firewall) (open []model.FirewallRule, err error) {
	for _, id := range k.deps.OwnedIDs(p).All() {
		live, err := azure.Get[mysql.FirewallRule](ctx, p.Azure, id)
		if azure.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		open = append(open, ruleOf(id, live))
	}
	p.Open.Set(open)
	return open, nil
}

// ruleOf leaves an address invalid that cannot be parsed, so that the rule is written again.
func ruleOf(id model.ID, live *mysql.FirewallRule) model.FirewallRule {
	addresses := ptr.Deref(live.Properties, mysql.FirewallRuleProperties{})
	start, _ := netip.ParseAddr(ptr.Deref(addresses.StartIPAddress, ""))
	end, _ := netip.ParseAddr(ptr.Deref(addresses.EndIPAddress, ""))
	return model.FirewallRule{ID: id, Start: start, End: end}
}

func (k keeper) open(ctx context.Context, p *scope.Firewall, want model.FirewallRule) error {
	// An ID that was recorded before the server exists would make us the owner of any rule of that name that it comes with.
	// The driver would refuse a write to another namespace's server, but by then the rule might have been taken from its owner.
	if err := scope.AwaitServer(ctx, &p.Base, want.ID); err != nil {
		return err
	}
	if err := k.own(ctx, p, want.ID); err != nil {
		return err
	}
	_, err := azure.Ensure(ctx, p.Azure, want.ID, azure.With(mysql.FirewallRule{
		Properties: &mysql.FirewallRuleProperties{StartIPAddress: new(want.Start.String()), EndIPAddress: new(want.End.String())},
	}))
	if err == nil { // It was adopted as it is.
		_, err = k.observe(ctx, p)
	}
	return err
}

func (k keeper) closeAll(ctx context.Context, p *scope.Firewall) error {
	return k.close(ctx, p, func(model.ID) bool { return false })
}

// close deletes the owned rules that are not kept.
func (k keeper) close(ctx context.Context, p *scope.Firewall, kept func(model.ID) bool) error {
	owned := k.deps.OwnedIDs(p)
	unwanted := func(id model.ID) bool { return id.IsRuleOf(p.Placement.Server()) && !kept(id) }
	if i := slices.IndexFunc(owned.All(), unwanted); i >= 0 {
		if err := p.Azure.AwaitTurn(ctx, azure.Write{Verb: "delete", ID: owned.All()[i]}); err != nil {
			return err
		}
	}
	err := owned.Delete(ctx, unwanted)
	if len(owned.All()) == 0 {
		p.Open.Set(nil)
	}
	return err
}
