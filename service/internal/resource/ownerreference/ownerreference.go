// Package ownerreference ties a cluster's objects together, in whatever order they arrive.
package ownerreference

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Cluster makes a Cluster the owner of its AzureCluster, KubeadmControlPlane, AzureMachine, MachinePools and
// MachineDeployments. It is the controller of the AzureCluster and of the control plane.
func Cluster(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	return chain.NewResource("ownerreference", func(ctx context.Context, p *scope.Cluster) error {
		if model.AwaitsClass(p.Object) {
			return nil
		}
		cluster, masters := p.Object, model.MastersRef(p.Object.Name)
		a := adopter{deps: deps, owner: cluster, cluster: cluster.Name, controller: true}
		errs := []error{adopt(ctx, a, p.AzureCluster, model.KindAzureCluster, cluster.Spec.InfrastructureRef.Name)}
		controlPlane := model.ControlPlaneOf(cluster)
		if controlPlane != "" {
			errs = append(errs, adopt(ctx, a, p.ControlPlane, model.KindControlPlane, controlPlane))
		}
		a.controller = controlPlane == ""
		// A KubeadmControlPlane says why it has made no AzureMachine yet.
		if controlPlane == "" || p.AzureMachine != nil {
			errs = append(errs, adopt(ctx, a, p.AzureMachine, model.KindAzureMachine, masters.Name))
		}
		a.controller = false
		for i := range p.Deployments {
			if p.Deployments[i].DeletionTimestamp == nil {
				errs = append(errs, adopt(ctx, a, &p.Deployments[i], model.KindMachineDeployment, p.Deployments[i].Name))
			}
		}
		for i := range p.Pools {
			if p.Pools[i].DeletionTimestamp == nil {
				errs = append(errs, adopt(ctx, a, &p.Pools[i], model.KindMachinePool, p.Pools[i].Name))
			}
		}
		return chain.Join(append(errs, link(ctx, deps, p))...)
	}, nil)
}

// link fills in the fields by which Cluster API's tools find a cluster's control plane.
func link(ctx context.Context, deps *scope.Deps, p *scope.Cluster) error {
	spec := &p.Object.Spec
	var endpoint clusterv1beta1.APIEndpoint
	if p.AzureCluster != nil && p.AzureCluster.Status.Ready {
		endpoint = p.AzureCluster.Spec.ControlPlaneEndpoint
	}
	if endpoint.IsValid() && spec.ControlPlaneEndpoint.Host != "" && spec.ControlPlaneEndpoint != clusterv1.APIEndpoint(endpoint) {
		return chain.Stalled(reason.InvalidSpec, "spec.controlPlaneEndpoint: the load balancer is at %s: write that, or leave the field to the operator", endpoint)
	}
	return deps.Edit(ctx, p.Object, func() {
		spec.ControlPlaneRef = cmp.Or(spec.ControlPlaneRef, model.MastersRef(p.Object.Name))
		if endpoint.IsValid() {
			spec.ControlPlaneEndpoint = clusterv1.APIEndpoint(endpoint)
		}
	})
}

// MachinePool makes a MachinePool the controller of its AzureMachinePool.
func MachinePool(deps *scope.Deps) chain.Resource[*scope.MachinePool] {
	return chain.NewResource("ownerreference", func(ctx context.Context, p *scope.MachinePool) error {
		pool := p.Object
		if p.Cluster == nil {
			return chain.Halt(scope.WaitingFor(model.KindCluster, pool.Spec.ClusterName, "").UntilWoken())
		}
		a := adopter{deps: deps, owner: pool, cluster: pool.Spec.ClusterName, controller: true}
		if err := adopt(ctx, a, p.AzureMachinePool, model.KindAzureMachinePool, pool.Spec.Template.Spec.InfrastructureRef.Name); err != nil {
			return err
		}
		return deps.Edit(ctx, pool, func() { pool.Spec.ProviderIDList = p.AzureMachinePool.Spec.ProviderIDList })
	}, nil)
}

type adopter struct {
	deps    *scope.Deps
	owner   client.Object
	cluster string
	// controller makes the owner the controller of a child that has no other.
	controller bool
}

// adopt labels child and gives it the owner. A reference to an earlier owner of
// the same name, which a restore leaves behind, is replaced.
func adopt[C any, P interface {
	*C
	client.Object
}](ctx context.Context, a adopter, child P, kind, name string) error {
	if child == nil {
		return scope.WaitingFor(kind, name, "").UntilWoken()
	}
	ownerKind := scope.Kind(a.owner)
	if current := model.OwnerOf(child, ownerKind); current != nil && current.Name != a.owner.GetName() {
		return chain.Stalled(reason.AlreadyOwned, "the %s %s belongs to the %s %s: use another, or remove that owner reference", kind, name, ownerKind, current.Name)
	}
	if placement, _ := model.PlacementOf(child); placement != nil && placement.Cluster != a.cluster {
		return chain.Stalled(reason.AlreadyOwned, "the %s %s was built for the Cluster %s: use another", kind, name, placement.Cluster)
	}
	if scope.Owned.Restored(child) {
		return scope.WaitingFor(kind, name, ", which was restored, to be adopted")
	}
	if child.GetDeletionTimestamp() != nil {
		return scope.WaitingFor(kind, name, ", which is being deleted, to be applied again")
	}

	owners := a.withOwner(child.GetOwnerReferences())
	if child.GetLabels()[clusterv1.ClusterNameLabel] == a.cluster && reflect.DeepEqual(owners, child.GetOwnerReferences()) {
		return nil
	}
	err := a.deps.Edit(ctx, child, func() {
		child.SetOwnerReferences(owners)
		// The child's own reconcile would add these next.
		scope.Owned.Set(child)
		controllerutil.AddFinalizer(child, model.Finalizer)
		labels := child.GetLabels()
		if labels == nil {
			labels = map[string]string{}
		}
		labels[clusterv1.ClusterNameLabel] = a.cluster
		child.SetLabels(labels)
	})
	return client.IgnoreNotFound(err)
}

// withOwner returns the references with one to the owner, in the place of an earlier one of its kind.
func (a adopter) withOwner(refs []metav1.OwnerReference) []metav1.OwnerReference {
	ref := model.ControllerRef(a.owner)
	sameKind := func(r metav1.OwnerReference) bool { return model.IsReferenceTo(r, ref.Kind) }
	controlled := slices.ContainsFunc(refs, func(r metav1.OwnerReference) bool { return !sameKind(r) && ptr.Deref(r.Controller, false) })
	if !a.controller || controlled {
		ref.Controller = nil
	}
	if i := slices.IndexFunc(refs, sameKind); i >= 0 {
		return slices.Replace(slices.Clone(refs), i, i+1, ref)
	}
	return append(refs, ref)
}
