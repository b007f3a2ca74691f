package network

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const (
	zoneLinks = "virtualNetworkLinks"
	global    = "global"
	// recordTTL is short, in seconds: a load balancer that is made again may get another address.
	recordTTL = 60
)

// PrivateDNS keeps the name of an internal load balancer, lets the cluster's
// VNet and its peers resolve it, and publishes it as the endpoint.
func PrivateDNS(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("privatedns", inGroup(func(ctx context.Context, p *scope.Infrastructure) error {
		api, owned := p.Cluster.API, deps.OwnedIDs(p)
		if !api.Private {
			return nil
		}
		zone, err := azure.Own(ctx, p.Azure, api.DNSZone, p.Cluster.Tags, azure.With(armprivatedns.PrivateZone{Location: new(global)}))
		if err != nil {
			return err
		}
		if err := chain.Join(ensureRecord(ctx, p, owned, zone), ensureLinks(ctx, p, owned)); err != nil {
			return err
		}
		return publish(ctx, deps, p, api.PrivateHost())
	}), func(ctx context.Context, p *scope.Infrastructure) error {
		if err := deps.OwnedIDs(p).Delete(ctx, func(id model.ID) bool { return id.Is(model.PrivateDNSZones) }); err != nil {
			return err
		}
		return deleteAll(ctx, p, model.PrivateDNSZones)
	})
}

func ensureRecord(ctx context.Context, p *scope.Infrastructure, owned scope.OwnedIDs, zone *armprivatedns.PrivateZone) error {
	address, err := p.PrivateIP.Get()
	if err != nil {
		return err
	}
	id := p.Cluster.API.Record()
	if !owned.Has(id) && !p.Azure.Owns(azure.ResourceOf(zone)) {
		live, err := azure.Get[armprivatedns.RecordSet](ctx, p.Azure, id)
		switch {
		case azure.IsNotFound(err):
		case err != nil || leadsTo(live, address):
			return err
		default:
			return chain.Stalled(reason.NameInUse, "%s is someone else's, and does not lead to %s: delete it, or use another spec.networkSpec.privateDNSZoneName", id.Describe(), address)
		}
	}
	if err := owned.Add(ctx, id); err != nil {
		return err
	}
	_, err = azure.Ensure(ctx, p.Azure, id, azure.With(armprivatedns.RecordSet{
		Properties: &armprivatedns.RecordSetProperties{TTL: new(int64(recordTTL)), ARecords: []*armprivatedns.ARecord{{IPv4Address: &address}}},
	}))
	return err
}

func leadsTo(record *armprivatedns.RecordSet, address string) bool {
	return slices.ContainsFunc(filled(&record.Properties).ARecords, func(a *armprivatedns.ARecord) bool { return ptr.Deref(a.IPv4Address, "") == address })
}

func ensureLinks(ctx context.Context, p *scope.Infrastructure, owned scope.OwnedIDs) error {
	if _, err := p.VNet.Get(); err != nil {
		return err
	}
	existing, err := azure.List[armprivatedns.VirtualNetworkLink](ctx, p.Azure, p.Cluster.API.DNSZone.ID.Children(zoneLinks))
	if err != nil {
		return err
	}
	var wanted []model.ID
	var errs []error
	for _, link := range p.Cluster.DNSLinks() {
		live := first(existing, func(l *armprivatedns.VirtualNetworkLink) bool { return linked(l).Equal(link.VNet) })
		if live != nil && !p.Azure.Owns(azure.ResourceOf(live)) {
			continue // A VNet can have only one link to a zone, and anyone's will do.
		}
		namesake := first(existing, func(l *armprivatedns.VirtualNetworkLink) bool { return model.IDOf(l.ID).Equal(link.ID) })
		switch {
		case namesake == live:
			wanted, errs = append(wanted, link.ID), append(errs, ensureLink(ctx, p, owned, link))
		case namesake != nil && !p.Azure.Owns(azure.ResourceOf(namesake)):
			errs = append(errs, azure.Foreign(azure.ResourceOf(namesake)))
		default:
			errs = append(errs, chain.Pending(reason.WaitingForAzure, "waiting for an earlier link to make way for %s", link.ID.Describe()))
		}
	}
	// Links carry tags, so one that is listed as someone else's is theirs whatever was claimed.
	for _, live := range existing {
		if r := azure.ResourceOf(live); !p.Azure.Owns(r) {
			errs = append(errs, owned.Drop(ctx, r.ID))
			wanted = append(wanted, r.ID)
		}
	}
	return chain.Join(append(errs, owned.Delete(ctx, in(zoneLinks, wanted...)))...)
}

func linked(link *armprivatedns.VirtualNetworkLink) model.ID {
	return model.IDOf(filled(&filled(&link.Properties).VirtualNetwork).ID)
}

func ensureLink(ctx context.Context, p *scope.Infrastructure, owned scope.OwnedIDs, link model.DNSLink) error {
	if err := owned.Add(ctx, link.ID); err != nil {
		return err
	}
	_, err := azure.Own(ctx, p.Azure, model.Ref{ID: link.ID}, p.Cluster.Tags, azure.With(armprivatedns.VirtualNetworkLink{
		Location: new(global),
		Properties: &armprivatedns.VirtualNetworkLinkProperties{
			VirtualNetwork: &armprivatedns.SubResource{ID: link.VNet.Ptr()}, RegistrationEnabled: new(false),
		},
	}))
	return err
}
