package dependents

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Server lets a MySQLServer go as its policy says, after its databases. In doubt, the data stays.
// Its rules are reconciled until it is gone, so that one which Azure refuses to delete keeps no rule unwatched.
func Server(deps *scope.Deps) chain.Resource[*scope.Server] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Server) error {
		rules, err := rulesOf(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		databases, err := databasesOf(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		// A database keeps its approval, without which it would count as deleted by name, and be dropped.
		if err := hold(ctx, deps, rules, checkDeletion(ctx, deps, p.Object)); err != nil {
			return err
		}

		why, err := whyOrphanServer(ctx, deps, p.Object)
		if why != "" {
			err = orphanDatabases(ctx, deps, databases)
		} else if err == nil {
			why, err = whyNotOurServer(ctx, p)
		}
		if err != nil {
			return err
		}
		if err := releasePassword(ctx, deps, p); err != nil {
			return err
		}
		if why != "" {
			return release(ctx, deps, rules, why)
		}
		holding := slices.DeleteFunc(rules, func(rule client.Object) bool { return !holdsServer(rule) })
		return afterChildren(ctx, deps, &p.Base, slices.Concat(holding, databases))
	})
}

// ServerRules deletes a MySQLServer's MySQLFirewallRules. It is listed before the server,
// and so runs once Azure has deleted that, and all its rules with it.
func ServerRules(deps *scope.Deps) chain.Resource[*scope.Server] {
	return chain.NewResource("rules", nil, func(ctx context.Context, p *scope.Server) error {
		rules, err := rulesOf(ctx, deps, p.Object)
		if err != nil {
			return err
		}
		return deleteInOrder(ctx, deps, rules)
	})
}

// holdsServer reports whether a rule is protected or paused, so that its server must not take it along.
func holdsServer(rule client.Object) bool {
	_, paused := rule.GetAnnotations()[clusterv1.PausedAnnotation]
	return paused || scope.CheckProtection(rule) != nil
}

// whyOrphanServer says why the deletion of a MySQLServer orphans its server, or returns "".
func whyOrphanServer(ctx context.Context, deps *scope.Deps, server client.Object) (string, error) {
	switch group, lost, err := readParent(ctx, deps, server); {
	case err != nil:
		return "", err
	case orphans(server):
		return askedFor, nil
	case lost || (group != nil && group.GetDeletionTimestamp() != nil && orphans(group) && !model.HasDeletionPolicy(server)):
		return "its ResourceGroup was orphaned, replaced or lost", nil
	}
	return "", nil
}

// whyNotOurServer returns "" unless the object has no server to delete. The rules and databases on someone else's must not go with it.
func whyNotOurServer(ctx context.Context, p *scope.Server) (string, error) {
	const why = "it made nothing there"
	if p.Azure == nil {
		return why, nil
	}
	live, err := azure.Get[azure.Resource](ctx, p.Azure, p.Placement.ID(model.MySQLServers, p.Object.GetName()))
	if err == nil && !p.Azure.Owns(*live) {
		return why, nil
	}
	return "", azure.IgnoreNotFound(err)
}

// releasePassword takes the finalizer off a server's Secret.
func releasePassword(ctx context.Context, deps *scope.Deps, p *scope.Server) error {
	secret, err := deps.Secrets(p).Get(ctx, p.Object.GetName())
	if secret == nil || secret.Labels[model.ServerLabel] != p.Object.GetName() {
		return err
	}
	return client.IgnoreNotFound(deps.Edit(ctx, secret, func() { controllerutil.RemoveFinalizer(secret, model.Finalizer) }))
}

// checkServerProtection returns a stall if a server is protected. A group's protection covers those of its servers that have no policy.
func checkServerProtection(ctx context.Context, deps *scope.Deps, server client.Object) error {
	if model.HasDeletionPolicy(server) {
		return scope.CheckProtection(server)
	}
	group, _, err := readParent(ctx, deps, server)
	if group == nil {
		return err
	}
	return scope.CheckProtection(group)
}
