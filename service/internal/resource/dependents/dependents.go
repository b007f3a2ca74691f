// Package dependents orders deletion: pools, then masters, then infrastructure,
// whichever object was deleted first; and databases, servers, rules, then groups. Its resources come last in their chains,
// so they run first, and also decide whether Azure may be touched at all.
package dependents

import (
	"cmp"
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const name = "dependents"

// Cluster deletes a Cluster's objects, and last its Secrets. It needs no garbage collector.
func Cluster(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Cluster) error {
		cluster := client.ObjectKeyFromObject(p.Object)
		var stages [5][]client.Object
		for i, list := range []client.ObjectList{
			&clusterv1.MachinePoolList{}, &expv1.AzureMachinePoolList{}, &infrav1.AzureMachineList{}, &infrav1.AzureClusterList{},
			&controlplanev1.KubeadmControlPlaneList{},
		} {
			var err error
			if stages[i], err = members(ctx, deps, cluster, list); err != nil {
				return err
			}
		}
		// Those that came too late to be adopted have no label.
		for i := range p.Pools {
			stages[0] = withChild(stages[0], &p.Pools[i], p.Object)
		}
		deployments, err := members(ctx, deps, cluster, &clusterv1.MachineDeploymentList{})
		if err != nil {
			return err
		}
		stages[0] = append(stages[0], deployments...)
		for i := range p.Deployments {
			stages[0] = withChild(stages[0], &p.Deployments[i], p.Object)
		}
		stages[2], stages[3] = withChild(stages[2], p.AzureMachine, p.Object), withChild(stages[3], p.AzureCluster, p.Object)
		stages[4] = withChild(stages[4], p.ControlPlane, p.Object)
		children := slices.Concat(stages[:]...)
		if err := hold(ctx, deps, children, deps.CheckDeletion(ctx, p.Object)); err != nil {
			return err
		}
		if release := withoutCascade(p.Object, slices.Concat(stages[2:]...)); release != nil {
			return cmp.Or(leaveSecrets(ctx, deps, p.Object), release)
		}
		if policy, _ := model.DeletionPolicyOf(p.Object); policy == model.PolicyOrphan {
			return cmp.Or(leaveSecrets(ctx, deps, p.Object), orphan(ctx, deps, children))
		}
		backups, err := backupsOf(ctx, deps, p)
		if err != nil {
			return err
		}
		// They go with the masters, whose own data is just as final.
		stages[2] = append(stages[2], backups...)
		if err := deleteInOrder(ctx, deps, stages[:]...); err != nil {
			return err
		}
		return deps.ReleaseSecrets(ctx, cluster)
	})
}

// MachinePool deletes a MachinePool's AzureMachinePool, if the Cluster's deletion policy lets it.
func MachinePool(deps *scope.Deps) chain.Resource[*scope.MachinePool] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.MachinePool) error {
		var infra expv1.AzureMachinePool
		key := client.ObjectKey{Namespace: p.Object.Namespace, Name: p.Object.Spec.Template.Spec.InfrastructureRef.Name}
		if err := deps.Live.Get(ctx, key, &infra); err != nil {
			return microerror.Mask(client.IgnoreNotFound(err))
		}
		children := withChild(nil, &infra, p.Object)
		if release := withoutCascade(p.Object, children); release != nil && !deletionApproved(p.Object) {
			return release
		}
		if err := obeyClustersPolicy(ctx, deps, p.Object, p.Object.Spec.ClusterName, children); err != nil {
			return err
		}
		return deleteInOrder(ctx, deps, children)
	})
}

// Pool lets a pool's machines go with either of its objects, if the Cluster's deletion policy lets them.
func Pool(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.NodeGroup) error {
		var pool clusterv1.MachinePool
		found, err := readOwner(ctx, deps, p.Object, &pool, "")
		if err != nil {
			return err
		}
		if !found || pool.DeletionTimestamp != nil {
			return requireApproval(ctx, deps, &p.Base, &clusterv1.MachinePool{}, "")
		}
		outcome := obeyClustersPolicy(ctx, deps, &pool, pool.Spec.ClusterName, nil)
		return cmp.Or(outcome, setApproval(ctx, deps, []client.Object{p.Object}, outcome == nil))
	})
}

// Masters lets the masters go with their Cluster, after its pools.
func Masters(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Masters) error {
		return afterOthers(ctx, deps, &p.Base, &clusterv1.MachineDeploymentList{}, &expv1.AzureMachinePoolList{})
	})
}

// Infrastructure lets the infrastructure go with its Cluster, after its pools
// and masters, and after the firewall rules that admit its addresses.
func Infrastructure(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.Infrastructure) error {
		if err := afterOthers(ctx, deps, &p.Base, &clusterv1.MachineDeploymentList{}, &expv1.AzureMachinePoolList{}, &infrav1.AzureMachineList{}); err != nil {
			return err
		}
		return rulesClosed(ctx, deps, p.ClusterKey())
	})
}

func afterOthers(ctx context.Context, deps *scope.Deps, p *scope.Base, kinds ...client.ObjectList) error {
	if err := requireApproval(ctx, deps, p, &clusterv1.Cluster{}, p.Placement.Cluster); err != nil {
		return err
	}
	var stages [][]client.Object
	for _, list := range kinds {
		others, err := members(ctx, deps, p.ClusterKey(), list)
		if err != nil {
			return err
		}
		stages = append(stages, others)
	}
	return deleteInOrder(ctx, deps, stages...)
}

// members lists, afresh, the objects of one kind that have the cluster's label.
func members(ctx context.Context, deps *scope.Deps, cluster client.ObjectKey, list client.ObjectList) ([]client.Object, error) {
	err := deps.Live.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	if err != nil {
		return nil, microerror.Mask(err)
	}
	var objects []client.Object
	return objects, microerror.Mask(meta.EachListItem(list, func(item runtime.Object) error {
		// A label can be copied along with a manifest; the operator's own record outranks it.
		if obj, ok := item.(client.Object); ok && belongs(obj, cluster.Name) {
			objects = append(objects, obj)
		}
		return nil
	}))
}

func belongs(obj client.Object, cluster string) bool {
	switch group := obj.(type) {
	case *clusterv1.MachinePool:
		return group.Spec.ClusterName == cluster
	case *clusterv1.MachineDeployment:
		return group.Spec.ClusterName == cluster
	}
	placement, _ := model.PlacementOf(obj)
	return placement == nil || placement.Cluster == cluster
}

// withChild adds to objects one that owner refers to, unless it is missing or someone else's.
func withChild[C any, P interface {
	*C
	client.Object
}](objects []client.Object, child P, owner client.Object) []client.Object {
	if child == nil || slices.ContainsFunc(objects, func(o client.Object) bool { return o.GetUID() == child.GetUID() }) {
		return objects
	}
	if ref := model.OwnerOf(child, scope.Kind(owner)); ref != nil && ref.Name != owner.GetName() {
		return objects
	}
	if cluster, ok := owner.(*clusterv1.Cluster); ok && !belongs(child, cluster.Name) {
		return objects
	}
	return append(objects, child)
}

// deleteInOrder deletes the first stage that still has objects, and returns nil
// once none has. All are marked first, so that each can finish without its owner.
func deleteInOrder(ctx context.Context, deps *scope.Deps, stages ...[]client.Object) error {
	if err := setApproval(ctx, deps, slices.Concat(stages...), true); err != nil {
		return err
	}
	for _, stage := range stages {
		if len(stage) == 0 {
			continue
		}
		var errs []error
		for _, obj := range stage {
			errs = append(errs, deps.Delete(ctx, obj), awaitGone(obj))
		}
		return chain.Join(errs...)
	}
	return nil
}

func awaitGone(obj client.Object) error {
	if stalled := meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), chain.ConditionStalled); stalled != nil &&
		obj.GetDeletionTimestamp() != nil && stalled.Reason != string(reason.DeletionRefused) && stalled.Reason != string(reason.DeletionProtected) {
		return chain.Stalled(stalled.Reason, "%s %s: %s", scope.Kind(obj), obj.GetName(), stalled.Message).Because(scope.DependsOn(obj))
	}
	return chain.Pending(reason.Deleting, "waiting for the %s %s to be deleted", scope.Kind(obj), obj.GetName()).Because(scope.DependsOn(obj))
}
