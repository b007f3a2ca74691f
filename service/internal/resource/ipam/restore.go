package ipam

import (
	"context"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// restoreClaims rebuilds the lost claims of other clusters' VNets. Each cluster does that in its
// own next reconcile, but until then a new cluster could not tell that a range was allocated.
func (m *IPAM) restoreClaims(ctx context.Context, s *survey) error {
	if s.restored {
		return nil
	}
	clusters, err := m.clusters(ctx)
	if err != nil {
		return err
	}
	known, err := m.knownIn(ctx, globalScope)
	if err != nil {
		return err
	}
	claimed := sets.New[string]()
	for _, c := range known {
		claimed.Insert(c.resourceKey)
	}
	unclaimed := map[string]*azureVNet{}
	for _, v := range s.vnets {
		if !claimed.Has(v.ID.Key()) {
			unclaimed[v.ID.Key()] = v
		}
	}
	for _, c := range clusters {
		if c.vnet == "" || c.DeletionTimestamp != nil {
			continue
		}
		if vnet, ok := unclaimed[c.vnet.Key()]; ok && m.clientOf(c).Owns(vnet.resource()) {
			// A wait or a stall is reported by that cluster's own reconcile.
			if err := m.restoreVNet(ctx, c, vnet); chain.OutcomeOf(err).State == chain.StateFailed {
				return err
			}
		}
	}
	s.restored = true
	return nil
}

func (m *IPAM) restoreVNet(ctx context.Context, c cluster, vnet *azureVNet) error {
	// Someone else may have added an IPv6 range that the spec does not have.
	ranges := ipv4.among(vnet.ranges())
	if written := parseAll(c.Spec.NetworkSpec.Vnet.CIDRBlocks); len(written) > 0 {
		ranges = without(written, without(written, vnet.ranges()))
	}
	var held claims
	for _, cidr := range ranges {
		f := familyOf(cidr)
		draft := network{Namespace: c.Namespace, Name: c.Name}.vnetClaim(c.vnet, f, held).with(cidr, m.poolOf(f).cidr)
		restored, err := m.claimBuilt(ctx, c.AzureCluster, draft)
		if err != nil {
			return err
		}
		held = append(held, restored)
	}
	return nil
}

// claimBuilt claims a range that a cluster's VNet has in Azure. Nothing says any more who chose it,
// so it counts as allocated if it could have been.
func (m *IPAM) claimBuilt(ctx context.Context, infra *infrav1.AzureCluster, draft claim) (claim, error) {
	cidr := draft.cidr()
	length, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(infra.Annotations[model.VNetPrefixAnnotation]), "/"))
	if err != nil {
		length = m.deps.Settings.IPAM.VNetPrefix
	}
	if draft.Spec.Parent != "" && cidr.Bits() == m.vnetLength(model.Network{VNetBits: length}, familyOf(cidr)) {
		draft.Labels[allocatedLabel] = "true"
	}
	return m.acquire(ctx, request{by: infra, draft: draft, choose: asBuilt(draft), built: true})
}
