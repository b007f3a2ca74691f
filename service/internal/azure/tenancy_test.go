package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// tenant returns the client of another namespace that has the same identity, and a group of its own.
func (w *world) tenant() (*azure.Client, model.Placement) {
	o, at := owner, w.at
	o.Namespace, at.ResourceGroup = "tenant", "tenant"
	c := newClient(w.backend, o, at)
	w.settle(own(w, c, at.Group(), nil, armresources.ResourceGroup{}))
	return c, at
}

func disk(creation string) armcompute.Disk {
	return parse[armcompute.Disk](`{"properties":{"diskSizeGB":4,"creationData":{` + creation + `}}}`)
}

func TestANamespaceCanNeitherChangeNorBorrowAnothersResources(t *testing.T) {
	w := newWorld(t, fast)
	ctx, nodes := t.Context(), w.vnet.Child("subnets", "nodes")
	etcd, identity := w.at.ID(model.Disks, "etcd"), w.at.ID(model.Identities, "masters")
	w.settle(own(w, w.c, w.vnet, nil, vnet()))
	w.settle(ensure(t, w.c, nodes, subnet(0)))
	w.settle(own(w, w.c, etcd, nil, disk(`"createOption":"Empty"`)))
	w.settle(own(w, w.c, identity, nil, armmsi.Identity{}))
	tenant, at := w.tenant()

	w.assertNotShared(map[string]func() error{
		"naming its group": func() error {
			return errOf(azure.Own(ctx, tenant, model.Ref{ID: w.at.Group(), Named: true}, nil, azure.With(armresources.ResourceGroup{})))
		},
		"creating in its group": own(w, tenant, w.nsg, nil, nsg("open", 100)),
		"a role on its group":   assign(t, tenant, w.at.Group()),
		"a role on its subnet":  assign(t, tenant, nodes),
		"changing its subnet":   ensure(t, tenant, nodes, subnet(1)),
		"deleting its subnet":   func() error { return azure.Delete(ctx, tenant, nodes) },
		"deleting its disk":     func() error { return azure.Delete(ctx, tenant, etcd) },
		"an action on its disk": func() error { return errOf(azure.Action[struct{}, struct{}](ctx, tenant, etcd, "beginGetAccess", nil)) },
		"copying its disk":      own(w, tenant, at.ID(model.Disks, "copy"), nil, disk(fmt.Sprintf(`"createOption":"Copy","sourceResourceId":%q`, etcd))),
		"joining its subnet":    own(w, tenant, at.ID(model.NetworkInterfaces, "nic"), nil, nic(nodes)),
		"its identity, in a deployment": func() error {
			template := azure.NewTemplate()
			azure.Declare(template, tenant, at.ID(model.VirtualMachines, "vm"), nil,
				parse[armcompute.VirtualMachine](fmt.Sprintf(`{"identity":{"userAssignedIdentities":{%q:{}}}}`, identity)))
			return azure.Submit(ctx, tenant, at.ID(model.Deployments, "masters"), template.Deployment(tenant))
		},
	})
	for _, roundabout := range []model.ID{at.Group() + "/../rg", at.Group() + "/subnets/..", at.Group() + `/subnets/a\..\..\..\rg`} {
		assert.Equal(t, "InvalidSpec", chain.OutcomeOf(azure.Submit(ctx, tenant, roundabout, new(vnet()))).Reason, roundabout)
	}
}

func TestSharingFollowsTheOwnersAnnotation(t *testing.T) {
	w := newWorld(t, fast)
	tenant, _ := w.tenant()
	for i, step := range []struct{ sharedWith, reason string }{{"Shop, Tenant", ""}, {"tenants", "NotShared"}, {"*", ""}, {"", "NotShared"}} {
		o := owner
		o.SharedWith = step.sharedWith
		w.settle(own(w, newClient(w.backend, o, w.at), w.vnet, nil, vnet()))
		err := finish(t, ensure(t, tenant, w.vnet.Child("subnets", fmt.Sprint("tenant", i)), subnet(i)))
		assert.Equal(t, step.reason, chain.OutcomeOf(err).Reason, "shared with %q", step.sharedWith)
	}
}

func nic(subnet model.ID) armnetwork.Interface {
	return parse[armnetwork.Interface](fmt.Sprintf(`{"properties":{"ipConfigurations":[{"name":"main","properties":{"subnet":{"id":%q}}}]}}`, subnet))
}

func assign(t *testing.T, c *azure.Client, scope model.ID) func() error {
	return ensure(t, c, scope.Resource(model.RoleAssignments, uuid.NewString()), parse[armauthorization.RoleAssignment](`{"properties":{"principalId":"tenant"}}`))
}

func (w *world) assertNotShared(attempts map[string]func() error) {
	w.Helper()
	writes := func() int { return w.sent(http.MethodPut) + w.sent(http.MethodDelete) + w.sent(http.MethodPost) }
	before := writes()
	for name, attempt := range attempts {
		outcome := chain.OutcomeOf(attempt())
		assert.Equal(w, "NotShared", outcome.Reason, name)
		assert.Contains(w, outcome.Message, "AzureCluster default/demo", name)
	}
	assert.Equal(w, before, writes())
}

func TestWhatANamespaceKeepsAmongUnmanagedResourcesIsItsOwnToo(t *testing.T) {
	w := newWorld(t, fast)
	ctx, common := t.Context(), w.at
	common.ResourceGroup = "common"
	hub, zone, etcd := common.ID(model.VirtualNetworks, "hub"), common.ID(model.PrivateDNSZones, "example.test"), common.ID(model.Disks, "etcd")
	nodes, peering, link := hub.Child("subnets", "nodes"), hub.Child("virtualNetworkPeerings", "demo"), zone.Child("virtualNetworkLinks", "demo")
	w.settle(ensure(t, w.other, common.Group(), armresources.ResourceGroup{Location: new("westeurope")}))
	w.settle(ensure(t, w.other, hub, parse[armnetwork.VirtualNetwork](`{"location":"westeurope","properties":{"addressSpace":{"addressPrefixes":["10.1.0.0/16"]}}}`)))
	w.settle(ensure(t, w.other, zone, armprivatedns.PrivateZone{Location: new("global")}))
	w.settle(own(w, w.c, w.vnet, nil, vnet()))
	w.settle(own(w, w.c, w.nsg, nil, nsg("api", 100)))
	w.settle(own(w, w.c, etcd, nil, disk(`"createOption":"Empty"`)))
	w.settle(ensure(t, w.c, nodes, parse[armnetwork.Subnet](fmt.Sprintf(`{"properties":{"addressPrefix":"10.1.0.0/24","networkSecurityGroup":{"id":%q}}}`, w.nsg))))
	w.settle(ensure(t, w.c, peering, parse[armnetwork.VirtualNetworkPeering](fmt.Sprintf(`{"properties":{"remoteVirtualNetwork":{"id":%q}}}`, w.vnet))))
	w.settle(own(w, w.c, link, nil, parse[armprivatedns.VirtualNetworkLink](
		fmt.Sprintf(`{"location":"global","properties":{"registrationEnabled":false,"virtualNetwork":{"id":%q}}}`, w.vnet))))
	tenant, at := w.tenant()

	w.assertNotShared(map[string]func() error{
		"a role on the group":    assign(t, tenant, common.Group()),
		"copying its disk there": own(w, tenant, common.ID(model.Disks, "copy"), nil, disk(fmt.Sprintf(`"createOption":"Copy","sourceResourceId":%q`, etcd))),
		"a role on its subnet":   assign(t, tenant, nodes),
		"changing its subnet":    ensure(t, tenant, nodes, subnet(1)),
		"joining its subnet":     own(w, tenant, at.ID(model.NetworkInterfaces, "nic"), nil, nic(nodes)),
		"deleting its subnet":    func() error { return azure.Delete(ctx, tenant, nodes) },
		"deleting its peering":   func() error { return azure.Delete(ctx, tenant, peering) },
		"deleting its DNS link":  func() error { return azure.Delete(ctx, tenant, link) },
	})

	// Every namespace may use the unmanaged VNet itself.
	theirs := hub.Child("subnets", "tenant")
	w.settle(ensure(t, tenant, theirs, parse[armnetwork.Subnet](`{"properties":{"addressPrefix":"10.1.1.0/24"}}`)))
	w.settle(own(w, tenant, common.ID(model.NetworkInterfaces, "nic"), nil, nic(theirs)))
}

func TestAnIDInATagIsText(t *testing.T) {
	w := newWorld(t, fast)
	w.settle(own(w, w.c, w.nsg, nil, nsg("api", 100)))
	tenant, at := w.tenant()
	id, tags := at.ID(model.VirtualNetworks, "vnet"), model.Tags{"see": string(w.nsg)}
	w.settle(own(w, tenant, id, tags, vnet()))
	w.assertNotShared(map[string]func() error{"which does not pass for a reference that was there": own(w, tenant, id, tags, parse[armnetwork.VirtualNetwork](
		fmt.Sprintf(`{"properties":{"subnets":[{"name":"a","properties":{"addressPrefix":"10.0.0.0/24","networkSecurityGroup":{"id":%q}}}]}}`, w.nsg))),
	})
}

func TestAStoredOperationThatWasWrittenByHandBlocksNobody(t *testing.T) {
	w := newWorld(t, fast)
	w.settle(own(w, w.c, w.vnet, nil, vnet()))
	driver, otherOwner := azure.NewDriver(func(string) azure.Backend { return w.backend }, time.Hour), owner
	otherOwner.Namespace = "tenant"
	host, tenant := driver.Client(owner, w.at, func(context.Context, azure.Write) {}), driver.Client(otherOwner, w.at, nil)
	operation := "/subscriptions/" + w.at.SubscriptionID + "/providers/Microsoft.Network/locations/westeurope/operations/" + uuid.NewString()

	for i, c := range []struct {
		name   string
		client *azure.Client
		status string
		ended  bool
		reason string
	}{
		{"no operation", host, w.sim.URL() + string(w.at.Group()) + "?api-version=2025-04-01", true, ""},
		{"another's resource", tenant, w.sim.URL() + operation + "?api-version=2025-03-01", true, "NotShared"},
		{"a link that is never followed", host, operation, false, "Error"},
	} {
		ended, err := c.client.Await(t.Context(), azure.Operation{Verb: "update", ID: w.vnet, Status: c.status})
		assert.Equal(t, c.ended, ended, c.name)
		assert.Equal(t, c.reason, chain.OutcomeOf(err).Reason, c.name)
		require.NoError(t, finish(t, ensure(t, host, w.vnet.Child("subnets", fmt.Sprint("s", i)), subnet(i))), c.name)
	}
}
