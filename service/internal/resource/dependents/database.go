package dependents

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const askedFor = "its annotations ask for that"

// Group lets a ResourceGroup go as its policy says, after its servers and rules.
func Group(deps *scope.Deps) chain.Resource[*scope.Group] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Group) error {
		rules, err := rulesOf(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		if err := hold(ctx, deps, rules, scope.CheckProtection(p.Object)); err != nil {
			return err
		}
		var servers azurev1.MySQLServerList
		if err := deps.Live.List(ctx, &servers, client.InNamespace(p.Object.GetNamespace())); err != nil {
			return microerror.Mask(err)
		}
		servers.Items = slices.DeleteFunc(servers.Items, func(s azurev1.MySQLServer) bool { return model.GroupOf(&s) != p.Object.GetName() })
		if orphans(p.Object) {
			return orphanServers(ctx, deps, servers.Items, rules)
		}
		if err := awaitServers(ctx, deps, servers.Items); err != nil {
			return err
		}
		return afterChildren(ctx, deps, &p.Base, rules)
	})
}

// awaitServers returns nil once there are no servers. It deletes only those that say delete.
func awaitServers(ctx context.Context, deps *scope.Deps, servers []azurev1.MySQLServer) error {
	var errs []error
	var living []string
	for i := range servers {
		if server := &servers[i]; server.DeletionTimestamp == nil && !model.ExplicitDelete(server) {
			living = append(living, server.Name)
		} else {
			errs = append(errs, deps.Delete(ctx, server), awaitGone(server))
		}
	}
	if len(living) > 0 {
		errs = append(errs, chain.Stalled(reason.DeletionRefused,
			"the group holds the MySQLServer %s, which is deleted only by name: delete it to go on, or set this object's annotation %s to orphan to keep the group in Azure",
			scope.Some(living), model.DeletionPolicyAnnotation))
	}
	return chain.Join(errs...)
}

// orphanServers passes a group's policy on: the same command may be about to delete its servers too.
func orphanServers(ctx context.Context, deps *scope.Deps, servers []azurev1.MySQLServer, rules []client.Object) error {
	for i := range servers {
		server := &servers[i]
		err := deps.Edit(ctx, server, func() {
			disown(server)
			orphanByDefault(server)
		})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return release(ctx, deps, rules, askedFor)
}

func orphanByDefault(obj client.Object) {
	if !model.HasDeletionPolicy(obj) {
		model.Annotate(obj, model.DeletionPolicyAnnotation, string(model.PolicyOrphan))
	}
}

// checkDeletion returns what blocks the deletion of a ResourceGroup or a MySQLServer.
func checkDeletion(ctx context.Context, deps *scope.Deps, obj client.Object) error {
	if _, isServer := obj.(*azurev1.MySQLServer); !isServer {
		return scope.CheckProtection(obj)
	}
	if err := deps.CheckDeletion(ctx, obj); err != nil {
		return err
	}
	if err := checkServerProtection(ctx, deps, obj); err != nil {
		return err
	}
	return checkDatabases(ctx, deps, obj)
}

func orphans(obj client.Object) bool {
	policy, _ := model.DatabasePolicyOf(obj)
	return policy == model.PolicyOrphan
}

// readParent returns a rule's owner or a server's ResourceGroup, or nil. lost says that an
// owner reference names an object that is gone, so that the garbage collector is at work and no person.
func readParent(ctx context.Context, deps *scope.Deps, obj client.Object) (parent client.Object, lost bool, err error) {
	ref, key := model.ParentOf(obj), client.ObjectKey{Namespace: obj.GetNamespace()}
	parent = &azurev1.ResourceGroup{}
	switch server, isServer := obj.(*azurev1.MySQLServer); {
	case ref != nil:
		if key.Name = ref.Name; ref.Kind != scope.Kind(parent) {
			parent = &azurev1.MySQLServer{}
		}
	case isServer && len(validation.IsDNS1123Subdomain(model.GroupOf(server))) == 0:
		key.Name = model.GroupOf(server)
	default:
		return nil, false, nil
	}
	if err := deps.Live.Get(ctx, key, parent); err != nil || (ref != nil && ref.UID != parent.GetUID()) {
		err = client.IgnoreNotFound(err)
		return nil, ref != nil && err == nil, microerror.Mask(err)
	}
	return parent, false, nil
}

// rulesOf returns the rules that go with a server or a group. With --cascade=orphan none does.
func rulesOf(ctx context.Context, deps *scope.Deps, parent client.Object) (rules []client.Object, err error) {
	if controllerutil.ContainsFinalizer(parent, metav1.FinalizerOrphanDependents) {
		return nil, nil
	}
	var list azurev1.MySQLFirewallRuleList
	err = deps.Live.List(ctx, &list, client.InNamespace(parent.GetNamespace()))
	for i := range list.Items {
		if ref := model.ParentOf(&list.Items[i]); ref != nil && ref.UID == parent.GetUID() {
			rules = append(rules, &list.Items[i])
		}
	}
	return rules, microerror.Mask(err)
}

// afterChildren returns nil once the children are gone, and the object's own resources may be deleted.
func afterChildren(ctx context.Context, deps *scope.Deps, p *scope.Base, children []client.Object) error {
	if err := deleteInOrder(ctx, deps, children); err != nil || p.Azure != nil {
		return err
	}
	return chain.Release("", "") // Nothing is made before the record is.
}

// release leaves the object's resources in Azure. Its rules live on without it, so that none is left unwatched.
func release(ctx context.Context, deps *scope.Deps, rules []client.Object, why string) error {
	for _, rule := range rules {
		if rule.GetDeletionTimestamp() != nil && !deletionApproved(rule) {
			return awaitGone(rule) // It must still find this parent, or it would take it for lost.
		}
		if err := deps.Edit(ctx, rule, func() { disown(rule) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return chain.Release(reason.LeftInAzure, "nothing in Azure is deleted, since %s: apply the manifest again to adopt it", why)
}

func disown(obj client.Object) {
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), model.IsParent))
}
