package firewall

import (
	"context"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// claim returns nil once the rule is the object's to write.
func (k keeper) claim(ctx context.Context, p *scope.Firewall, id model.ID) error {
	if k.deps.OwnedIDs(p).Has(id) {
		return nil
	}
	k.claiming.LockKey(id.Key())
	defer func() { _ = k.claiming.UnlockKey(id.Key()) }()

	if err := k.outbid(ctx, p, id); err != nil {
		return err
	}
	if _, err := azure.Get[azure.Resource](ctx, p.Azure, id); err == nil && !model.Adopts(p.Object) {
		return chain.Stalled(reason.NameInUse, "%s exists, and this object did not make it: rename the object, or annotate it with %s=true to take the rule over",
			id.Describe(), model.AdoptAnnotation)
	} else if azure.IgnoreNotFound(err) != nil {
		return err
	}
	if err := k.deps.OwnedIDs(p).Add(ctx, id); err != nil || p.Cluster == "" {
		return err
	}
	// A deleted cluster looks for claims. Had it looked just before this one was made, we see that it is leaving.
	departed, err := k.deps.ClusterGone(ctx, p.Object.GetNamespace(), p.Cluster)
	if departed {
		return chain.Pending(reason.WaitingForCluster, "the Cluster %s is being deleted", p.Cluster)
	}
	return err
}

// yield gives up the claims that a new object has inherited, if another has adopted the rule meanwhile.
func (k keeper) yield(ctx context.Context, p *scope.Firewall) error {
	if meta.IsStatusConditionTrue(scope.ConditionsOf(p.Object).GetConditions(), chain.ConditionReady) {
		return nil
	}
	claims := k.deps.OwnedIDs(p)
	for _, id := range claims.All() {
		if err := k.outbid(ctx, p, id); reason.Of(err) == reason.NameInUse {
			return chain.Join(claims.Drop(ctx, id), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// outbid returns nil once no other object claims the rule. Rules are named after
// their objects, so only a namesake in another namespace can.
func (k keeper) outbid(ctx context.Context, p *scope.Firewall, id model.ID) error {
	var namesakes azurev1.MySQLFirewallRuleList
	// A daemon that is confined to a namespace may have no right to look, and then goes by what Azure holds.
	if err := k.deps.Live.List(ctx, &namesakes, client.MatchingFields{"metadata.name": p.Object.GetName()}); err != nil && !apierrors.IsForbidden(err) {
		return microerror.Mask(err)
	}
	for i := range namesakes.Items {
		rival := &namesakes.Items[i]
		if rival.UID == p.Object.GetUID() {
			continue
		}
		// A record that cannot be read owns nothing: another namespace must not be able to block this one with it.
		claims, err := k.deps.OwnedIDsOf(ctx, rival)
		if chain.OutcomeOf(err).State == chain.StateFailed {
			return err
		}
		if !claims.Has(id) {
			continue
		}
		server, err := azure.Get[azure.Resource](ctx, p.Azure, id.Parent())
		switch {
		case err != nil:
			return azure.IgnoreNotFound(err)
		case !p.Azure.OpenTo(rival.Namespace, *server) || p.Azure.MayUse(*server) != nil: // Anyone can write a claim.
		case !model.Adopts(p.Object) || model.Adopts(rival):
			return chain.Stalled(reason.NameInUse,
				"%s belongs to the MySQLFirewallRule %s/%s: rename this object, or annotate it, and not the other, with %s=true to take the rule over",
				id.Describe(), rival.Namespace, rival.Name, model.AdoptAnnotation)
		default:
			if err := claims.Drop(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}
