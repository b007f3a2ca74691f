package webhook

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// serverProtector returns the protected ResourceGroup that covers a server, or the protected database that would go with it, or nil.
func (r *review) serverProtector(ctx context.Context, server *azurev1.MySQLServer) client.Object {
	if protector := r.coveringProtector(ctx, server); protector != nil {
		return protector
	}
	if policy, _ := model.DatabasePolicyOf(server); policy == model.PolicyOrphan {
		return nil
	}
	for _, database := range r.list(ctx, server.Namespace, &azurev1.MySQLDatabaseList{}) {
		if model.IsDatabaseOf(database, server) && model.Protected(database) {
			return database
		}
	}
	return nil
}

// coveringProtector returns the object whose policy protect holds for a server or a database: its own, or else the nearest parent's.
func (r *review) coveringProtector(ctx context.Context, obj client.Object) client.Object {
	switch server, isServer := obj.(*azurev1.MySQLServer); {
	case obj == nil:
		return nil
	case model.Protected(obj):
		return obj
	case model.HasDeletionPolicy(obj):
		return nil
	case isServer:
		return r.coveringProtector(ctx, r.groupOf(ctx, server))
	}
	return r.coveringProtector(ctx, serverAmong(r.list(ctx, obj.GetNamespace(), &azurev1.MySQLServerList{}), obj))
}

// serverAmong returns a database's MySQLServer, or nil.
func serverAmong(objects []client.Object, database client.Object) client.Object {
	if i := slices.IndexFunc(objects, func(o client.Object) bool { return model.IsDatabaseOf(database, o) }); i >= 0 {
		return objects[i]
	}
	return nil
}

// needsDeletionByName reports whether an object's data would keep its namespace from being deleted. all are the namespace's objects.
func needsDeletionByName(obj client.Object, all []client.Object) bool {
	if obj.GetDeletionTimestamp() != nil || model.ExplicitDelete(obj) {
		return false
	}
	switch obj.(type) {
	case *clusterv1.Cluster, *azurev1.MySQLServer:
		return true
	case *azurev1.MySQLDatabase:
		// One that has a MySQLServer goes or stays with that.
		policy, _ := model.DatabasePolicyOf(obj)
		return policy == model.PolicyDelete && serverAmong(all, obj) == nil
	}
	return false
}
