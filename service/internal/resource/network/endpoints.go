package network

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// PrivateEndpoints keeps the private endpoints of the listed subnets.
func PrivateEndpoints() chain.Resource[*scope.Infrastructure] {
	return resource("privateendpoints", func(ctx context.Context, p *scope.Infrastructure) error {
		if err := scope.Await(p.Subnets); err != nil {
			return err
		}
		var errs []error
		for _, e := range p.Cluster.Network.PrivateEndpoints {
			_, err := azure.Own(ctx, p.Azure, model.Ref{ID: e.ID}, p.Cluster.Tags, func(live *armnetwork.PrivateEndpoint) error { return setPrivateEndpoint(live, e) })
			errs = append(errs, err)
		}
		return chain.Join(errs...)
	}, model.PrivateEndpoints)
}

// setPrivateEndpoint refuses what Azure cannot change. Making the endpoint again would lose its approval and its address.
func setPrivateEndpoint(live *armnetwork.PrivateEndpoint, e model.PrivateEndpoint) error {
	want := privateEndpoint(e)
	// Upstream names the configuration of a static address otherwise.
	if has, wanted := filled(&live.Properties).IPConfigurations, want.Properties.IPConfigurations; len(has) == 1 && len(wanted) == 1 {
		wanted[0].Name = has[0].Name
	}
	if live.ID != nil && azure.Changes(live, func(live *armnetwork.PrivateEndpoint) { _ = azure.Merge(live, want) }) {
		return chain.Stalled(reason.ImmutableField, "spec.networkSpec.subnets[%s].privateEndpoints: of %s, only applicationSecurityGroups can change: change the rest back, or give it another name to have it replaced",
			e.Subnet.Name(), e.ID.Name())
	}
	if err := azure.Merge(live, want); err != nil {
		return err
	}
	groups, wanted := &live.Properties.ApplicationSecurityGroups, e.ApplicationSecurityGroups
	*groups = slices.DeleteFunc(*groups, func(g *armnetwork.ApplicationSecurityGroup) bool {
		return !slices.ContainsFunc(wanted, model.IDOf(g.ID).Equal)
	})
	for _, id := range wanted {
		if !slices.ContainsFunc(*groups, func(g *armnetwork.ApplicationSecurityGroup) bool { return id.Equal(model.IDOf(g.ID)) }) {
			*groups = append(*groups, &armnetwork.ApplicationSecurityGroup{ID: id.Ptr()})
		}
	}
	return nil
}

func privateEndpoint(e model.PrivateEndpoint) armnetwork.PrivateEndpoint {
	c := e.Connection
	connection := &armnetwork.PrivateLinkServiceConnectionProperties{PrivateLinkServiceID: c.Target.Ptr()}
	if len(c.Groups) > 0 {
		connection.GroupIDs = to.SliceOfPtrs(c.Groups...)
	}
	if c.Message != "" {
		connection.RequestMessage = &c.Message
	}
	p := &armnetwork.PrivateEndpointProperties{Subnet: &armnetwork.Subnet{ID: e.Subnet.Ptr()}}
	if connections := []*armnetwork.PrivateLinkServiceConnection{{Name: &c.Name, Properties: connection}}; e.ManualApproval {
		p.ManualPrivateLinkServiceConnections = connections
	} else {
		p.PrivateLinkServiceConnections = connections
	}
	if e.NIC != "" {
		p.CustomNetworkInterfaceName = &e.NIC
	}
	if e.Address.IsValid() {
		address := &armnetwork.PrivateEndpointIPConfigurationProperties{PrivateIPAddress: new(e.Address.String())}
		if len(c.Groups) > 0 { // Most groups have one member, of their own name.
			address.GroupID, address.MemberName = &c.Groups[0], &c.Groups[0]
		}
		p.IPConfigurations = []*armnetwork.PrivateEndpointIPConfiguration{{Name: new("ipconfig"), Properties: address}}
	}
	return armnetwork.PrivateEndpoint{Properties: p}
}

// serviceEndpointID is the ID under which a service endpoint is on record. It has none in Azure.
func serviceEndpointID(subnet model.ID, service string) model.ID {
	return subnet.Child("serviceEndpoints", service)
}

// missingServiceEndpoints goes by the service alone, since Azure replaces the locations with the service's own.
func missingServiceEndpoints(live *armnetwork.Subnet, wanted []model.ServiceEndpoint) []model.ServiceEndpoint {
	return slices.DeleteFunc(slices.Clone(wanted), func(w model.ServiceEndpoint) bool {
		return slices.ContainsFunc(filled(&live.Properties).ServiceEndpoints, func(e *armnetwork.ServiceEndpointPropertiesFormat) bool {
			return strings.EqualFold(ptr.Deref(e.Service, ""), w.Service)
		})
	})
}

func setServiceEndpoints(live *armnetwork.Subnet, wanted []model.ServiceEndpoint, unlisted func(model.ID) bool) {
	p := filled(&live.Properties)
	p.ServiceEndpoints = slices.DeleteFunc(p.ServiceEndpoints, func(e *armnetwork.ServiceEndpointPropertiesFormat) bool {
		return unlisted(serviceEndpointID(model.IDOf(live.ID), ptr.Deref(e.Service, "")))
	})
	for _, e := range missingServiceEndpoints(live, wanted) {
		p.ServiceEndpoints = append(p.ServiceEndpoints, &armnetwork.ServiceEndpointPropertiesFormat{Service: &e.Service, Locations: to.SliceOfPtrs(e.Locations...)})
	}
}

// checkServiceEndpoints is for someone else's subnet, which the operator never changes.
func checkServiceEndpoints(live *armnetwork.Subnet, wanted []model.ServiceEndpoint) error {
	if missing := missingServiceEndpoints(live, wanted); len(missing) > 0 {
		return chain.Stalled(reason.InvalidSpec, "spec.networkSpec.subnets[%s].serviceEndpoints: the subnet is not managed by the operator, and has no endpoint for %s: add it in Azure, or remove it here",
			model.IDOf(live.ID).Name(), missing[0].Service)
	}
	return nil
}
