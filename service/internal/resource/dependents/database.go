package dependents

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Group lets a ResourceGroup go as its policy says, after its rules and servers.
func Group(deps *scope.Deps) chain.Resource[*scope.Group] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Group) error {
		return afterChildren(ctx, deps, &p.Base, model.PolicyDelete, &azurev1.MySQLFirewallRuleList{}, &azurev1.MySQLServerList{})
	})
}

// Server lets a MySQLServer go as its policy says, after its rules. In doubt, the data stays.
func Server(deps *scope.Deps) chain.Resource[*scope.Server] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Server) error {
		inherited, _, err := parentsPolicy(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		if inherited == model.PolicyDelete && !deletionApproved(p.Object) {
			if inherited, err = unlessOthers(ctx, p); err != nil {
				return err
			}
		}
		if own, _ := model.DeletionPolicyOf(p.Object); own != model.PolicyProtect && inherited != model.PolicyProtect {
			if err := releasePassword(ctx, deps, p); err != nil {
				return err
			}
		}
		return afterChildren(ctx, deps, &p.Base, inherited, &azurev1.MySQLFirewallRuleList{})
	})
}

// unlessOthers orphans an object that stands for no server of ours: the rules on someone else's must not go with it.
func unlessOthers(ctx context.Context, p *scope.Server) (model.DeletionPolicy, error) {
	if p.Azure == nil {
		return model.PolicyOrphan, nil
	}
	live, err := azure.Get[azure.Resource](ctx, p.Azure, p.Placement.ID(model.MySQLServers, p.Object.GetName()))
	if err == nil && !p.Azure.Owns(*live) {
		return model.PolicyOrphan, nil
	}
	return model.PolicyDelete, azure.IgnoreNotFound(err)
}

// releasePassword takes off the finalizer that the Secret of a protected server has.
func releasePassword(ctx context.Context, deps *scope.Deps, p *scope.Server) error {
	secret, err := deps.Secrets(p).Get(ctx, p.Object.GetName())
	if secret == nil || secret.Labels[model.ServerLabel] != p.Object.GetName() {
		return err
	}
	return client.IgnoreNotFound(deps.Edit(ctx, secret, func() { controllerutil.RemoveFinalizer(secret, model.Finalizer) }))
}

// Firewall lets a MySQLFirewallRule go as its policy says. Fixed addresses outlive
// a lost parent, since they stay the user's. A cluster's do not: nothing would
// be left to remove them before they pass to someone else.
func Firewall(deps *scope.Deps) chain.Resource[*scope.Firewall] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Firewall) error {
		inherited, lost, err := parentsPolicy(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		if inherited == model.PolicyOrphan && (!lost || p.Cluster != "") {
			inherited = model.PolicyDelete
		}
		return afterChildren(ctx, deps, &p.Base, inherited)
	})
}

// parentsPolicy returns the policy of a parent that is being deleted too. If the
// parent is lost, the garbage collector is at work and no person, so it orphans.
func parentsPolicy(ctx context.Context, deps *scope.Deps, obj client.Object) (policy model.DeletionPolicy, lost bool, err error) {
	ref := model.ParentOf(obj)
	if ref == nil || deletionApproved(obj) {
		return model.PolicyDelete, false, nil
	}
	var parent client.Object = &azurev1.MySQLServer{}
	if ref.Kind != scope.Kind(parent) {
		parent = &azurev1.ResourceGroup{}
	}
	switch err := deps.Live.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name}, parent); {
	case client.IgnoreNotFound(err) != nil:
		return "", false, microerror.Mask(err)
	case parent.GetUID() != ref.UID:
		return model.PolicyOrphan, true, nil
	case parent.GetDeletionTimestamp() == nil:
		return model.PolicyDelete, false, nil
	}
	if policy, _ = model.DatabasePolicyOf(parent); policy == model.PolicyDelete {
		// A server whose deletion its group holds must keep its rules.
		if above, _, err := parentsPolicy(ctx, deps, parent); err != nil || above == model.PolicyProtect {
			return above, false, err
		}
	}
	return policy, false, nil
}

// afterChildren returns nil once the object's children are gone, and its things may be deleted.
func afterChildren(ctx context.Context, deps *scope.Deps, p *scope.Base, inherited model.DeletionPolicy, kinds ...client.ObjectList) error {
	stages, err := childrenOf(ctx, deps, p.Object, kinds)
	if err != nil {
		return err
	}
	if controllerutil.ContainsFinalizer(p.Object, metav1.FinalizerOrphanDependents) {
		stages = nil // It was deleted with --cascade=orphan, and the garbage collector is cutting them loose.
	}
	switch own, _ := model.DatabasePolicyOf(p.Object); {
	case own == model.PolicyProtect:
		return chain.Join(setApproval(ctx, deps, slices.Concat(stages...), false), protected(p.Object))
	case own == model.PolicyOrphan:
		return release(ctx, deps, slices.Concat(stages...), "its annotations ask for that")
	case inherited == model.PolicyOrphan:
		return release(ctx, deps, slices.Concat(stages...), "it made nothing there, or its owner was orphaned, replaced or lost")
	case inherited == model.PolicyProtect:
		parent := model.ParentOf(p.Object)
		return chain.Stalled(reason.DeletionProtected, "nothing is deleted while the deletion of the %s %s is held", parent.Kind, parent.Name)
	}
	if err := deleteInOrder(ctx, deps, stages...); err != nil || p.Azure != nil {
		return err
	}
	return chain.Release("", "") // Nothing is made before the record is.
}

func childrenOf(ctx context.Context, deps *scope.Deps, parent client.Object, kinds []client.ObjectList) ([][]client.Object, error) {
	stages := make([][]client.Object, len(kinds))
	for i, list := range kinds {
		if err := deps.Live.List(ctx, list, client.InNamespace(parent.GetNamespace())); err != nil {
			return nil, microerror.Mask(err)
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if child, ok := item.(client.Object); ok && model.ParentOf(child) != nil && model.ParentOf(child).UID == parent.GetUID() {
				stages[i] = append(stages[i], child)
			}
			return nil
		})
	}
	return stages, nil
}

// release leaves the object's things in Azure. Its children live on without it, so that no rule is left unwatched.
func release(ctx context.Context, deps *scope.Deps, children []client.Object, why string) error {
	for _, child := range children {
		if child.GetDeletionTimestamp() != nil && !deletionApproved(child) {
			// It must still find this parent, to learn of its policy.
			return awaitGone(child)
		}
		err := deps.Edit(ctx, child, func() {
			child.SetOwnerReferences(slices.DeleteFunc(child.GetOwnerReferences(), model.IsParent))
			// The same command may be about to delete the server too, which could no longer learn of this.
			if _, server := child.(*azurev1.MySQLServer); server && child.GetAnnotations()[model.DeletionPolicyAnnotation] == "" {
				model.Annotate(child, model.DeletionPolicyAnnotation, string(model.PolicyOrphan))
			}
		})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return chain.Release(reason.LeftInAzure, "nothing in Azure is deleted, since %s: apply the manifest again to take it up", why)
}

// rulesClosed returns nil once no firewall rule admits the cluster, whose addresses may then go to strangers.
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
