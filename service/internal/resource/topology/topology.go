// Package topology makes a Cluster's objects from its ClusterClass, with Cluster API's topology reconciler.
package topology

import (
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/topology"
)

// settledFor is how long a Cluster none of whose objects has changed goes without the reconciler, which reads them all from the API server.
const settledFor = 12 * time.Hour

type resource struct {
	deps     *scope.Deps
	upstream topology.Reconciler
	// settled holds, by a Cluster's UID, the revisions with which the reconciler last had nothing to do.
	settled *cache.Expiring
}

// New returns the resource. It runs within the Cluster's reconcile, so the two never write the Cluster at once.
func New(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	r := resource{deps, topology.ForClusters(deps), cache.NewExpiring()}
	return chain.NewResource("topology", r.ensure, r.deleteCopies)
}

func (r resource) ensure(ctx context.Context, p *scope.Cluster) error {
	cluster := p.Object
	if !cluster.Spec.Topology.IsDefined() {
		return nil
	}
	if err := checkClass(cluster, p.Class); err != nil {
		return err
	}
	cached, err := listObjects(ctx, r.deps.Client, cluster)
	if err != nil {
		return err
	}
	revisions := revisionsOf(slices.Concat(cached, p.Templates, []client.Object{cluster, p.Class}))
	if last, _ := r.settled.Get(cluster.UID); last == revisions {
		return nil
	}
	if err := checkRemovals(cluster, cached); err != nil {
		return err
	}
	if err := r.reconcile(ctx, cluster); err != nil || !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition) {
		return err
	}
	if err := r.deleteUnused(ctx, cluster, cached); err != nil {
		return err
	}
	r.settled.Set(cluster.UID, revisions, settledFor)
	return nil
}

// reconcile returns nil if the Cluster's objects were as its topology asks for now.
func (r resource) reconcile(ctx context.Context, cluster *clusterv1.Cluster) error {
	writes, outcome := r.upstream.Reconcile(ctx, cluster)
	if writes.Objects || writes.Status {
		// The conditions are written as one list, which must have the reconciler's.
		var written clusterv1.Cluster
		if err := r.deps.Live.Get(ctx, client.ObjectKeyFromObject(cluster), &written); err != nil {
			return microerror.Mask(err)
		}
		*cluster = written
	}
	if outcome == nil && writes.Objects {
		return chain.Pending(reason.ApplyingTopology, "applying the topology to the cluster's objects").After(time.Second)
	}
	return outcome
}

func checkClass(cluster *clusterv1.Cluster, class *clusterv1.ClusterClass) error {
	key := cluster.GetClassKey()
	if class == nil {
		return scope.WaitingFor(model.KindClusterClass, key.Name, " in the namespace "+key.Namespace)
	}
	if !topology.SharedWith(class, cluster.Namespace) {
		return chain.Stalled(reason.NotShared, "spec.topology.classRef.namespace: the ClusterClass %s is not shared with this namespace: have it annotated with %s=%s",
			key, azure.SharedWithAnnotation, cluster.Namespace)
	}
	if _, paused := class.Annotations[clusterv1.PausedAnnotation]; paused && class.Status.ObservedGeneration != class.Generation {
		return scope.WaitingFor(model.KindClusterClass, key.Name, ", which is paused and has changed")
	}
	if err := model.CheckClusterClass(class); err != nil {
		return chain.Stalled(reason.InvalidSpec, "ClusterClass %s: %v", key.Name, err)
	}
	return nil
}

// checkRemovals keeps the deletion of a protected Cluster's workers from beginning, since Kubernetes cannot take one back.
func checkRemovals(cluster *clusterv1.Cluster, objects []client.Object) error {
	workers := cluster.Spec.Topology.Workers
	for _, obj := range objects {
		listed := true
		switch obj.(type) {
		case *clusterv1.MachineDeployment:
			name := obj.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
			listed = slices.ContainsFunc(workers.MachineDeployments, func(t clusterv1.MachineDeploymentTopology) bool { return t.Name == name })
		case *clusterv1.MachinePool:
			name := obj.GetLabels()[clusterv1.ClusterTopologyMachinePoolNameLabel]
			listed = slices.ContainsFunc(workers.MachinePools, func(t clusterv1.MachinePoolTopology) bool { return t.Name == name })
		}
		if !listed && obj.GetDeletionTimestamp() == nil && model.Protected(cluster) && !model.ExplicitDelete(obj) {
			return chain.Stalled(reason.DeletionProtected, "spec.topology.workers: the %s %s is no longer listed, and the Cluster is protected: list it again, or annotate it with %s=delete",
				scope.Kind(obj), obj.GetName(), model.DeletionPolicyAnnotation)
		}
	}
	return nil
}
