// Package controlplane maps a KubeadmControlPlane onto the AzureMachine that describes its masters.
package controlplane

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// AzureMachine returns the resource. It deletes nothing: the masters go with their Cluster.
func AzureMachine(deps *scope.Deps) chain.Resource[*scope.ControlPlane] {
	return chain.NewResource("azuremachine", func(ctx context.Context, p *scope.ControlPlane) error {
		switch masters := p.AzureMachine; {
		case masters == nil:
			return chain.Halt(create(ctx, deps, p))
		case masters.DeletionTimestamp != nil:
			return nil // It says itself how to go on, and is made again once it is gone.
		case scope.Owned.Restored(masters):
			return chain.Halt(scope.WaitingFor(model.KindAzureMachine, masters.Name, ", which was restored, to be adopted"))
		default:
			if err := deps.Edit(ctx, p.Object, func() { scope.Following.Set(p.Object) }); err != nil {
				return err
			}
			return deps.Edit(ctx, masters, func() { describe(masters, p) })
		}
	}, nil)
}

func create(ctx context.Context, deps *scope.Deps, p *scope.ControlPlane) error {
	// Only the backup's AzureMachine continues the masters' record, with any upgrade under way.
	if scope.Following.Restored(p.Object) {
		if err := deps.AwaitRestore(p.Object, model.KindAzureMachine, p.Cluster.Name+model.MastersSuffix); err != nil {
			return err
		}
	}
	// Until the AzureCluster has its record, the cluster may turn out to be one that upstream built.
	if p.AzureCluster == nil || p.AzureCluster.Annotations[model.PlacementAnnotation] == "" {
		return scope.WaitingFor(model.KindAzureCluster, p.Cluster.Spec.InfrastructureRef.Name, "")
	}
	// The cache may not know yet that the masters are gone because their Cluster is going.
	var cluster clusterv1.Cluster
	if err := deps.Live.Get(ctx, client.ObjectKeyFromObject(p.Cluster), &cluster); err != nil {
		return microerror.Mask(err)
	}
	if cluster.DeletionTimestamp != nil || cluster.UID != p.Cluster.UID {
		return chain.Pending(reason.Deleting, "the Cluster %s is being deleted", cluster.Name).Because(scope.DependsOn(&cluster))
	}

	masters := &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name + model.MastersSuffix}}
	describe(masters, p)
	if err := deps.Create(ctx, masters); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return scope.WaitingFor(model.KindAzureMachine, masters.Name, " to observe its spec")
}

// describe leaves the mirrors of the record, and the annotations by which a user steers a migration or a restore.
// The Cluster is an owner too, so the garbage collector does not take the masters with their KubeadmControlPlane.
func describe(masters *infrav1.AzureMachine, p *scope.ControlPlane) {
	p.Spec.Apply(masters)
	if shard, ok := p.Object.Labels[clusterv1.WatchLabel]; ok {
		metav1.SetMetaDataLabel(&masters.ObjectMeta, clusterv1.WatchLabel, shard)
	}
	if !metav1.IsControlledBy(masters, p.Object) {
		// The Cluster is the controller while it has no KubeadmControlPlane, and an object can have only one.
		for i, ref := range masters.OwnerReferences {
			if ref.Kind == model.KindCluster {
				masters.OwnerReferences[i].Controller = nil
			}
		}
		masters.OwnerReferences = append(slices.DeleteFunc(masters.OwnerReferences, isControlPlane), metav1.OwnerReference{
			APIVersion: controlplanev1.GroupVersion.String(), Kind: model.KindControlPlane, Name: p.Object.Name, UID: p.Object.UID, Controller: new(true),
		})
	}
}

// isControlPlane also finds the reference to one that was renamed or restored.
func isControlPlane(ref metav1.OwnerReference) bool { return ref.Kind == model.KindControlPlane }
