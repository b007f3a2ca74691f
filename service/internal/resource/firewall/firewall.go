// Package firewall keeps the rules in Azure that a MySQLFirewallRule stands for.
package firewall

import (
	"context"
	"net/netip"
	"slices"

	mysql "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"k8s.io/utils/keymutex"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

type keeper struct {
	deps *scope.Deps
	// claiming lets one object at a time claim a rule.
	claiming keymutex.KeyMutex
}

// Rules returns the resource.
func Rules(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	k := keeper{deps, keymutex.NewHashed(64)}
	return chain.NewResource("rules", scope.Resuming(deps, k.ensure), scope.Resuming(deps, k.closeAll))
}

// Revoke closes the rules of a cluster that is leaving, even while their object's
// deletion is held. It must come last, so that it runs before what holds that.
func Revoke(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	closeAll := scope.Resuming(deps, keeper{deps: deps}.closeAll)
	return chain.NewResource("revoke", nil, func(ctx context.Context, p *scope.Firewall) error {
		policy, _ := model.DeletionPolicyOf(p.Object)
		if !p.ClusterGone || p.Azure == nil || policy == model.PolicyOrphan || model.Skipped(p.Object) {
			return nil
		}
		return closeAll(ctx, p)
	})
}

func (k keeper) ensure(ctx context.Context, p *scope.Firewall) error {
	if p.Cluster != "" && !p.ClusterGone {
		if err := k.deps.Edit(ctx, p.Object, func() { scope.Following.Set(p.Object) }); err != nil {
			return err
		}
	}
	if err := k.yield(ctx, p); err != nil {
		return err
	}
	open, err := k.observe(ctx, p)
	if err != nil {
		return err
	}
	var errs []error
	for _, want := range p.Wanted {
		if !slices.Contains(open, want) {
			errs = append(errs, k.open(ctx, p, want))
		}
	}
	// New addresses come before old ones go, but one that Azure refuses keeps no old one open.
	opening := chain.Join(errs...)
	if chain.OutcomeOf(opening).State == chain.StatePending {
		return opening
	}
	return chain.Join(opening, k.close(ctx, p, p.Wants), p.Unwanted)
}

// observe reads the claimed rules that exist.
func (k keeper) observe(ctx context.Context, p *scope.Firewall) (open []model.FirewallRule, err error) {
	for _, id := range k.deps.OwnedIDs(p).All() {
		live, err := azure.Get[mysql.FirewallRule](ctx, p.Azure, id)
		if azure.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		addresses := ptr.Deref(live.Properties, mysql.FirewallRuleProperties{})
		start, _ := netip.ParseAddr(ptr.Deref(addresses.StartIPAddress, ""))
		end, _ := netip.ParseAddr(ptr.Deref(addresses.EndIPAddress, ""))
		open = append(open, model.FirewallRule{ID: id, Start: start, End: end})
	}
	p.Open.Set(open)
	return open, nil
}

func (k keeper) open(ctx context.Context, p *scope.Firewall, want model.FirewallRule) error {
	if err := p.Azure.AwaitTurn(ctx, want.ID); err != nil {
		return err
	}
	// A claim on a server that is not there would cover whatever rule it arrives with.
	server := p.Placement.Server()
	live, err := azure.Get[azure.Resource](ctx, p.Azure, server)
	if azure.IsNotFound(err) {
		return chain.Pending(reason.WaitingForServer, "waiting for the server %s in the resource group %s", server.Name(), p.Placement.ResourceGroup)
	} else if err != nil {
		return err
	}
	// The driver would refuse the write, but by then the owner's claim might have been taken.
	if err := p.Azure.MayUse(*live); err != nil {
		return err
	}
	if err := k.claim(ctx, p, want.ID); err != nil {
		return err
	}
	_, err = azure.Ensure(ctx, p.Azure, want.ID, azure.With(mysql.FirewallRule{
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

// close deletes the claimed rules that are not kept.
func (k keeper) close(ctx context.Context, p *scope.Firewall, kept func(model.ID) bool) error {
	claims := k.deps.OwnedIDs(p)
	err := claims.Delete(ctx, func(id model.ID) bool { return id.IsRuleOf(p.Placement.Server()) && !kept(id) })
	if len(claims.All()) == 0 {
		p.Open.Set(nil)
	}
	return err
}
