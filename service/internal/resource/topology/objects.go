package topology

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/giantswarm/microerror"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// listObjects returns all that a Cluster's topology has made.
func listObjects(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) ([]client.Object, error) {
	lists := []client.ObjectList{
		&infrav1.AzureClusterList{}, &controlplanev1.KubeadmControlPlaneList{}, &clusterv1.MachineDeploymentList{},
		&clusterv1.MachinePoolList{}, &expv1.AzureMachinePoolList{}, &clusterv1.MachineHealthCheckList{},
		&infrav1.AzureMachineTemplateList{}, &bootstrapv1.KubeadmConfigTemplateList{}, &bootstrapv1.KubeadmConfigList{},
	}
	owned := client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name, clusterv1.ClusterTopologyOwnedLabel: ""}
	for _, list := range lists {
		if err := reader.List(ctx, list, client.InNamespace(cluster.Namespace), owned); err != nil {
			return nil, microerror.Mask(err)
		}
	}
	return scope.Items(lists...), nil
}

func revisionsOf(objects []client.Object) [sha256.Size]byte {
	var revisions []string
	for _, obj := range objects {
		revisions = append(revisions, string(obj.GetUID())+obj.GetResourceVersion())
	}
	slices.Sort(revisions)
	return sha256.Sum256(fmt.Append(nil, revisions))
}

// unused returns the copies of the class's templates that none of the objects refers to.
func unused(objects []client.Object) (copies []client.Object) {
	var used []model.Reference
	for _, obj := range objects {
		used = append(used, model.ReferencesOf(obj)...)
	}
	for _, obj := range objects {
		switch obj.(type) {
		case *infrav1.AzureMachineTemplate, *bootstrapv1.KubeadmConfigTemplate, *bootstrapv1.KubeadmConfig:
			if !slices.Contains(used, model.Reference{Kind: scope.Kind(obj), Name: obj.GetName()}) {
				copies = append(copies, obj)
			}
		}
	}
	return copies
}

// deleteUnused deletes the templates that were replaced by newer copies, or whose workers are gone. Every group
// of the topology must exist: in a restore, its templates may come first.
func (r resource) deleteUnused(ctx context.Context, cluster *clusterv1.Cluster, cached []client.Object) error {
	if len(unused(cached)) == 0 {
		return nil
	}
	live, err := listObjects(ctx, r.deps.Live, cluster)
	if err != nil {
		return err
	}
	return r.deleteAll(ctx, unused(live))
}

// deleteCopies runs once the Cluster's other objects are gone. What is left has no owner and no finalizer.
func (r resource) deleteCopies(ctx context.Context, p *scope.Cluster) error {
	if !p.Object.Spec.Topology.IsDefined() {
		return nil
	}
	r.settled.Delete(p.Object.UID)
	left, err := listObjects(ctx, r.deps.Live, p.Object)
	if err != nil {
		return err
	}
	copies := unused(left)
	for _, obj := range left {
		if _, ok := obj.(*clusterv1.MachineHealthCheck); ok {
			copies = append(copies, obj)
		}
	}
	return r.deleteAll(ctx, copies)
}

func (r resource) deleteAll(ctx context.Context, objects []client.Object) error {
	for _, obj := range objects {
		if err := r.deps.Delete(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}
