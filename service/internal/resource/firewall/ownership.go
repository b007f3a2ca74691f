package firewall

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// own returns nil once the rule is among the object's owned IDs.
func (k keeper) own(ctx context.Context, p *scope.Firewall, id model.ID) error {
	if k.deps.OwnedIDs(p).Has(id) {
		return nil
	}
	k.ruleLocks.LockKey(id.Key())
	defer func() { _ = k.ruleLocks.UnlockKey(id.Key()) }()

	if err := k.takeFromOthers(ctx, p, id); err != nil {
		return err
	}
	_, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if err == nil {
		err = checkAdoption(p.Object, id)
	}
	if azure.IgnoreNotFound(err) != nil {
		return err
	}
	if err := k.deps.OwnedIDs(p).Add(ctx, id); err != nil || p.Cluster == "" {
		return err
	}
	// A cluster's deletion waits for owned rules. If it checked just before this one was recorded, we see the deletion here.
	gone, err := k.deps.ClusterGone(ctx, p.Object.GetNamespace(), p.Cluster)
	if gone {
		return chain.Pending(reason.WaitingForCluster, "the Cluster %s is being deleted", p.Cluster)
	}
	return err
}

// checkAdoption refuses a rule that exists in Azure and has no owner, unless the object asks to adopt it.
func checkAdoption(obj client.Object, id model.ID) error {
	if model.Adopts(obj) {
		return nil
	}
	return chain.Stalled(reason.NameInUse, "%s exists, and this object did not make it: rename the object, or annotate it with %s=true to take the rule over",
		id.Describe(), model.AdoptAnnotation)
}

// dropAdoptedElsewhere drops the owned IDs that a new object has from an earlier
// one of its name, if another object has adopted the rule meanwhile.
func (k keeper) dropAdoptedElsewhere(ctx context.Context, p *scope.Firewall) error {
	if meta.IsStatusConditionTrue(scope.ConditionsOf(p.Object).GetConditions(), chain.ConditionReady) {
		return nil
	}
	owned := k.deps.OwnedIDs(p)
	for _, id := range owned.All() {
		if err := k.takeFromOthers(ctx, p, id); reason.Of(err) == reason.NameInUse {
			return chain.Join(owned.Drop(ctx, id), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// takeFromOthers returns nil once no other object owns the rule. Rules are named after
// their objects, so only an object of the same name in another namespace can.
func (k keeper) takeFromOthers(ctx context.Context, p *scope.Firewall, id model.ID) error {
	others, err := k.deps.OtherOwners(ctx, p.Object, &azurev1.MySQLFirewallRuleList{}, id)
	if err != nil {
		return err
	}
	for _, owned := range others {
		server, err := azure.Get[azure.Resource](ctx, p.Azure, id.Parent())
		if err != nil {
			return azure.IgnoreNotFound(err)
		}
		take, err := decideTakeover(p.Azure, p.Object, owned.Owner(), id, *server)
		if take {
			err = owned.Drop(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decideTakeover reports whether obj takes a rule from other, which has it among its owned IDs. Anyone can
// write those, so they count only if both namespaces may use the server. c is obj's, and sends no request.
func decideTakeover(c *azure.Client, obj, other client.Object, rule model.ID, server azure.Resource) (bool, error) {
	switch {
	case !c.OpenTo(other.GetNamespace(), server) || !c.OpenTo(obj.GetNamespace(), server):
		return false, nil
	case model.Adopts(obj) && !model.Adopts(other):
		return true, nil
	}
	return false, chain.Stalled(reason.NameInUse,
		"%s belongs to the MySQLFirewallRule %s/%s: rename this object, or annotate it, and not the other, with %s=true to take the rule over",
		rule.Describe(), other.GetNamespace(), other.GetName(), model.AdoptAnnotation)
}
