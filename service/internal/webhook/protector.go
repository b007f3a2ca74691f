package webhook

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// protectorOf returns the protected object that is obj or needs it, or nil. It looks in obj's namespace only.
func (r *review) protectorOf(ctx context.Context, obj client.Object) client.Object {
	switch server, isServer := obj.(*azurev1.MySQLServer); {
	case obj.GetName() == "" || obj.GetDeletionTimestamp() != nil:
		return nil
	case isServer:
		return r.serverProtector(ctx, server)
	case mayBeExempted(obj) && model.ExplicitDelete(obj):
		return nil
	}
	if hasOwnPolicy(obj) && model.Protected(obj) {
		return obj
	}
	switch o := obj.(type) {
	case *azurev1.MySQLDatabase:
		return r.coveringProtector(ctx, o)
	case *azurev1.ResourceGroup:
		// An orphaned group stays in Azure, so its servers lose nothing.
		if policy, _ := model.DatabasePolicyOf(o); policy == model.PolicyOrphan {
			return nil
		}
	}
	for _, user := range r.usersOf(ctx, obj) {
		if protector := r.protectorOf(ctx, user); protector != nil {
			return protector
		}
	}
	return nil
}

// hasOwnPolicy reports whether all three policies have an effect on the object.
func hasOwnPolicy(obj client.Object) bool {
	switch o := obj.(type) {
	case *clusterv1.Cluster:
		return isOurs(o)
	case *azurev1.ResourceGroup, *azurev1.MySQLServer, *azurev1.MySQLDatabase, *azurev1.MySQLFirewallRule:
		return true
	}
	return false
}

// mayBeExempted reports whether the policy delete lets the object go while the one that needs it stays protected.
// The other kinds are never deleted alone, and an AzureMachinePool follows its MachinePool.
func mayBeExempted(obj client.Object) bool {
	switch obj.(type) {
	case *infrav1.AzureCluster, *infrav1.AzureMachine, *expv1.AzureMachinePool, *controlplanev1.KubeadmControlPlane, *azurev1.ResourceGroup:
		return false
	}
	return true
}

// usersOf returns the objects that need obj. A missing one is blank.
func (r *review) usersOf(ctx context.Context, obj client.Object) []client.Object {
	namespace := obj.GetNamespace()
	switch o := obj.(type) {
	case *azurev1.ResourceGroup:
		return r.serversIn(ctx, o)
	case *expv1.AzureMachinePool:
		if owner := model.OwnerOf(o, model.KindMachinePool); owner != nil {
			return []client.Object{sibling[clusterv1.MachinePool](ctx, r, namespace, owner.Name)}
		}
		return r.referringTo(ctx, obj, &clusterv1.MachinePoolList{})
	case *infrav1.AzureCluster, *controlplanev1.KubeadmControlPlane:
		if owner := clusterOf(o); owner != "" {
			return referringTo(obj, []client.Object{sibling[clusterv1.Cluster](ctx, r, namespace, owner)})
		}
		return r.referringTo(ctx, obj, &clusterv1.ClusterList{})
	case *bootstrapv1.KubeadmConfig:
		return r.referringTo(ctx, obj, &clusterv1.MachinePoolList{})
	case *bootstrapv1.KubeadmConfigTemplate, *infrav1.AzureMachineTemplate:
		return r.referringTo(ctx, obj, &clusterv1.MachineDeploymentList{}, &controlplanev1.KubeadmControlPlaneList{})
	case *infrav1.AzureClusterIdentity:
		return r.referringTo(ctx, obj, &infrav1.AzureClusterList{}, &azurev1.ResourceGroupList{}, &azurev1.MySQLServerList{},
			&azurev1.MySQLDatabaseList{}, &azurev1.MySQLFirewallRuleList{})
	case *corev1.Secret:
		return r.secretUsers(ctx, o)
	}
	return []client.Object{sibling[clusterv1.Cluster](ctx, r, namespace, model.MemberOf(obj))}
}

// secretUsers is asked about the Secrets of every namespace, so it first looks for anything that is protected.
func (r *review) secretUsers(ctx context.Context, secret *corev1.Secret) []client.Object {
	owners := r.list(ctx, secret.Namespace, &clusterv1.ClusterList{}, &azurev1.MySQLServerList{}, &azurev1.MySQLDatabaseList{}, &azurev1.ResourceGroupList{})
	if !slices.ContainsFunc(owners, func(o client.Object) bool { return model.Protected(o) }) {
		return nil
	}
	return append(referringTo(secret, owners), r.referringTo(ctx, secret,
		&infrav1.AzureClusterIdentityList{}, &controlplanev1.KubeadmControlPlaneList{}, &bootstrapv1.KubeadmConfigList{},
		&bootstrapv1.KubeadmConfigTemplateList{}, &clusterv1.MachinePoolList{}, &clusterv1.MachineDeploymentList{})...)
}

func (r *review) referringTo(ctx context.Context, obj client.Object, kinds ...client.ObjectList) []client.Object {
	return referringTo(obj, r.list(ctx, obj.GetNamespace(), kinds...))
}

func referringTo(obj client.Object, candidates []client.Object) []client.Object {
	wanted := model.Reference{Kind: scope.Kind(obj), Name: obj.GetName()}
	return slices.DeleteFunc(candidates, func(c client.Object) bool { return !slices.Contains(model.ReferencesOf(c), wanted) })
}

// clusterOf names the Cluster that has adopted obj, if one has.
func clusterOf(obj client.Object) string {
	if owner := model.OwnerOf(obj, model.KindCluster); owner != nil {
		return owner.Name
	}
	return ""
}

func (r *review) serversIn(ctx context.Context, group *azurev1.ResourceGroup) []client.Object {
	return r.referringTo(ctx, group, &azurev1.MySQLServerList{})
}

// groupOf returns a server's ResourceGroup, or nil. It lists them, since not every group's name can be an object's.
func (r *review) groupOf(ctx context.Context, server *azurev1.MySQLServer) client.Object {
	groups := r.list(ctx, server.Namespace, &azurev1.ResourceGroupList{})
	if i := slices.IndexFunc(groups, func(g client.Object) bool { return g.GetName() == model.GroupOf(server) }); i >= 0 {
		return groups[i]
	}
	return nil
}

// list returns a namespace's objects of some kinds.
func (r *review) list(ctx context.Context, namespace string, kinds ...client.ObjectList) []client.Object {
	for _, list := range kinds {
		r.read(r.reader.List(ctx, list, client.InNamespace(namespace)))
	}
	return scope.Items(kinds...)
}
