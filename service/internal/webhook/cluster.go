package webhook

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func isOurs(cluster *clusterv1.Cluster) bool {
	return model.RefersTo(cluster.Spec.InfrastructureRef, model.KindAzureCluster)
}

func (r *review) cluster(ctx context.Context, stored, obj *clusterv1.Cluster) {
	if isOurs(obj) || model.AwaitsClass(obj) {
		r.add(model.CheckCluster(obj))
		r.roomBesideNetwork(ctx, obj)
	}
	infra, recorded := r.infrastructure(ctx, stored)
	switch {
	case recorded == nil:
	case obj.Spec.InfrastructureRef != stored.Spec.InfrastructureRef:
		r.refuse("spec.infrastructureRef", "cannot change once the AzureCluster %s has made anything in Azure: change it back", infra.Name)
	default:
		wanted, _ := model.NewCluster(r.settings, obj, infra)
		r.refuseMove(recorded, wanted.Placement)
		backups, _ := model.BackupsOf(obj)
		r.add(backups.CheckGroup(*recorded))
	}
}

// infrastructure returns a Cluster's AzureCluster, and its placement if it has been built for that Cluster.
func (r *review) infrastructure(ctx context.Context, cluster *clusterv1.Cluster) (*infrav1.AzureCluster, *model.Placement) {
	if !isOurs(cluster) {
		return nil, nil
	}
	infra := sibling[infrav1.AzureCluster](ctx, r, cluster.Namespace, cluster.Spec.InfrastructureRef.Name)
	if recorded := r.built(ctx, infra, infra.Status.Ready); recorded != nil && recorded.Cluster == cluster.Name {
		return infra, recorded
	}
	return infra, nil
}

func (r *review) azureCluster(ctx context.Context, stored, obj *infrav1.AzureCluster) {
	// A Cluster with no settings stands in for the real one, which answers for its own.
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name}}
	recorded := r.built(ctx, stored, stored.Status.Ready)
	if owner := model.OwnerOf(obj, model.KindCluster); owner != nil {
		cluster.Name = owner.Name
	}
	if recorded != nil {
		// The pods' IP families are the network's too.
		cluster.Name, cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = recorded.Cluster, recorded.PodRanges()
	}
	wanted, err := model.NewCluster(r.settings, cluster, withRecord(stored, obj))
	r.add(err)
	r.refuseMove(recorded, wanted.Placement)
	r.usableRanges(ctx, cluster.Name, stored, obj, recorded != nil)
	if recorded == nil {
		return
	}
	was, _ := model.NewCluster(r.settings, cluster, stored)
	r.keepVNetPrefix(obj, was.Network, wanted.Network)
	if !stalled(stored) {
		r.keepRanges(was.Network, wanted.Network, r.ownedIDs(ctx, stored), obj)
	}
}

// keepRanges refuses to move ranges that Azure has. A manifest without them asks for no change.
func (r *review) keepRanges(was, wanted model.Network, claims []model.ID, obj *infrav1.AzureCluster) {
	kept := slices.ContainsFunc(was.Ranges, func(p netip.Prefix) bool { return slices.Contains(wanted.Ranges, p) })
	if len(was.Ranges) > 0 && len(wanted.Ranges) > 0 && !kept {
		r.refuse("spec.networkSpec.vnet.cidrBlocks",
			"cannot change from %v once the VNet exists in Azure: change it back, and add a range if you need more room", was.Ranges)
	}
	for i, listed := range obj.Spec.NetworkSpec.Subnets {
		before, _ := was.Subnet(listed.Name)
		after, _ := wanted.Subnet(listed.Name)
		if before.Range.IsValid() && after.Range.IsValid() && before.Range != after.Range && slices.ContainsFunc(claims, before.ID.Equal) {
			r.refuse(fmt.Sprintf("spec.networkSpec.subnets[%d].cidrBlocks", i),
				"cannot change from %s once the subnet exists in Azure: change it back, or remove the field", before.Range)
		}
	}
}
