package dependents

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Database lets a MySQLDatabase go as its policy says, or else as its server's does. In doubt, the data stays.
func Database(deps *scope.Deps) chain.Resource[*scope.Database] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Database) error {
		if p.GoesWithServer = deletionApproved(p.Object); !p.GoesWithServer {
			why, err := whyKeepDatabase(ctx, deps, p.Object)
			if err != nil {
				return err
			}
			if why != "" {
				return release(ctx, deps, nil, why)
			}
		}
		return afterChildren(ctx, deps, &p.Base, nil)
	})
}

// whyKeepDatabase says why a deleted MySQLDatabase is not dropped, or returns "". Its error is what blocks the deletion.
func whyKeepDatabase(ctx context.Context, deps *scope.Deps, obj client.Object) (string, error) {
	if orphans(obj) {
		return askedFor, nil
	}
	if _, lost, err := readParent(ctx, deps, obj); lost || err != nil {
		return "its owner was replaced or lost", err
	}
	server, err := serverOf(ctx, deps, obj)
	if err != nil {
		return "", err
	}
	if server != nil && !model.HasDeletionPolicy(obj) {
		// Tools delete a file's objects in any order, so the server's policy counts before the server is deleted.
		if why, err := whyOrphanServer(ctx, deps, server); why != "" || err != nil {
			return "its MySQLServer is to be kept there", err
		}
		if err := checkServerProtection(ctx, deps, server); err != nil {
			return "", err
		}
	}
	return "", deps.CheckDeletion(ctx, obj)
}

// serverOf returns a database's MySQLServer, or nil.
func serverOf(ctx context.Context, deps *scope.Deps, obj client.Object) (*azurev1.MySQLServer, error) {
	var servers azurev1.MySQLServerList
	if err := deps.Live.List(ctx, &servers, client.InNamespace(obj.GetNamespace())); err != nil {
		return nil, microerror.Mask(err)
	}
	for i := range servers.Items {
		if model.IsDatabaseOf(obj, &servers.Items[i]) {
			return &servers.Items[i], nil
		}
	}
	return nil, nil
}

// databasesOf returns a server's MySQLDatabases. They have no owner reference, or the garbage collector could delete them.
func databasesOf(ctx context.Context, deps *scope.Deps, server client.Object) ([]client.Object, error) {
	var list azurev1.MySQLDatabaseList
	err := deps.Live.List(ctx, &list, client.InNamespace(server.GetNamespace()))
	return slices.DeleteFunc(scope.Items(&list), func(d client.Object) bool { return !model.IsDatabaseOf(d, server) }), microerror.Mask(err)
}

// checkDatabases returns a stall if a server's deletion would take a protected database along.
func checkDatabases(ctx context.Context, deps *scope.Deps, server client.Object) error {
	if why, err := whyOrphanServer(ctx, deps, server); why != "" || err != nil {
		return err
	}
	databases, err := databasesOf(ctx, deps, server)
	for _, database := range databases {
		if err := scope.CheckProtection(database); err != nil {
			return err
		}
	}
	return err
}

// orphanDatabases passes an orphaned server's policy on: the same command may be about to delete its databases too.
func orphanDatabases(ctx context.Context, deps *scope.Deps, databases []client.Object) error {
	for _, database := range databases {
		if err := deps.Edit(ctx, database, func() { orphanByDefault(database) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
