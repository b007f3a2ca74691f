package dependents

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// MachineDeployment lets a MachineDeployment's VMs go with it, if the Cluster's deletion policy allows that.
func MachineDeployment(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource(name, nil, func(ctx context.Context, p *scope.NodeGroup) error {
		if deletionApproved(p.Object) {
			return nil
		}
		var sets clusterv1.MachineSetList
		err := deps.Live.List(ctx, &sets, client.InNamespace(p.Object.GetNamespace()),
			client.MatchingLabels{machine.KindLabel: model.KindMachineDeployment, machine.NameLabel: p.Object.GetName()})
		if err != nil {
			return microerror.Mask(err)
		}
		// With --cascade=orphan, the finalizer is there until the garbage collector has taken the owner off the sets.
		if controllerutil.ContainsFinalizer(p.Object, metav1.FinalizerOrphanDependents) ||
			slices.ContainsFunc(sets.Items, func(set clusterv1.MachineSet) bool { return len(set.OwnerReferences) == 0 && set.Status.Selector != "" }) {
			return releaseWithoutCascade()
		}
		return obeyClustersPolicy(ctx, deps, p.Object, p.Placement.Cluster, nil)
	})
}
