package ipam

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// checkUsable holds the network's ranges, and those of its peers, against the pod and service ranges.
// What would be unusable stalls a new cluster. A built one cannot move those ranges, and gets a warning.
func (m *IPAM) checkUsable(ctx context.Context, p *scope.Infrastructure, n model.Network, held claims) error {
	if p.Applied() {
		return nil
	}
	isNew := !p.AzureCluster.Status.Ready && p.Cluster.API.Host == ""
	if err := p.Cluster.CheckRanges(n); err != nil {
		if isNew {
			return chain.Stalled(reason.RangeInUse, "%v", err)
		}
		m.warn(&p.Base, reason.RangeOverlaps, "CheckRanges", err)
	}
	if cidr := n.ControlPlane.Range; p.Cluster.InStaticBand(cidr) {
		m.warn(&p.Base, reason.RangeOverlaps, "ShareServiceRange", fmt.Errorf("%s: %s overlaps the Cluster's spec.clusterNetwork.services, "+
			"so the masters cannot be reached if kube-proxy runs in another mode than iptables: keep that mode, or give a new Cluster another service range",
			subnetField(n.ControlPlane), cidr))
	}
	m.warn(&p.Base, reason.RangeImmutable, "Resize", model.CheckVNetPrefix(p.AzureCluster.Annotations, n.Ranges))
	return m.checkPeers(ctx, p, n, held, isNew)
}

func (m *IPAM) checkPeers(ctx context.Context, p *scope.Infrastructure, n model.Network, held claims, isNew bool) error {
	if len(n.Peerings) == 0 {
		return nil
	}
	vnet, err := readVNet(ctx, p.Azure, n.VNet.ID)
	if err != nil {
		return err
	}
	peered, err := m.readPeered(ctx, p, vnet)
	if !isNew && chain.OutcomeOf(err).State == chain.StateStalled {
		return nil // The peerings report it, after the rest of the network has been reconciled.
	} else if err != nil {
		return err
	}
	for _, remote := range peered.peers {
		overlap := peerOverlap(p.Cluster.Kubernetes, remote)
		if isNew && p.Cluster.CoversAll(remote.ranges()) {
			return chain.Stalled(reason.RangeInUse, "%v: give the Cluster another range", overlap)
		}
		m.warn(&p.Base, reason.RangeOverlaps, "Peer "+remote.ID.Name(), overlap)
	}
	if err := peered.check(n.Ranges); err != nil {
		return err
	}
	return m.recordPeers(ctx, p, peered, held)
}

func peerOverlap(k model.Kubernetes, remote azureVNet) error {
	for _, cidr := range remote.ranges() {
		if with, _ := k.Overlap(cidr); with != "" {
			return fmt.Errorf("spec.networkSpec.vnet.peerings: %s of the VNet %s overlaps %s, so the cluster cannot reach those addresses", cidr, remote.ID.Name(), with)
		}
	}
	return nil
}

// warn reports a problem, if there is one, until the spec has been applied.
func (m *IPAM) warn(p *scope.Base, r reason.Reason, action string, problem error) {
	if problem != nil && !p.Applied() {
		m.deps.Events.Eventf(p.Object, nil, corev1.EventTypeWarning, string(r), action, "%v", problem)
	}
}
