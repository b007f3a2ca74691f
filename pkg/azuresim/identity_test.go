package azuresim_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	contributor = "b24988ac-6180-42a0-ab88-20f7382dd24c"
	reader      = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
)

func (a *azure) withIdentity() armmsi.Identity {
	identities := client(a, armmsi.NewUserAssignedIdentitiesClient)
	return try(identities.CreateOrUpdate(a.ctx, group, "masters", armmsi.Identity{Location: new(location)}, nil)).must(a).Identity
}

func (a *azure) assign(scope, name, role string, identity armmsi.Identity, principalType string) result[armauthorization.RoleAssignmentsClientCreateResponse] {
	return try(client(a, armauthorization.NewRoleAssignmentsClient).Create(a.ctx, scope, name, model[armauthorization.RoleAssignmentCreateParameters](a,
		`{"properties": {"roleDefinitionId": "/providers/Microsoft.Authorization/roleDefinitions/%s", "principalId": %q, "principalType": %q}}`,
		role, *identity.Properties.PrincipalID, principalType), nil))
}

func TestFreshPrincipalNeedsItsType(t *testing.T) {
	a := newAzure(t)
	a.sim.SetSpeed(frozen)
	identity := a.withIdentity()
	a.assign(a.groupID(), uuid.NewString(), reader, identity, "").refused(a, 400, "PrincipalNotFound")
	a.assign(a.groupID(), uuid.NewString(), reader, identity, "ServicePrincipal").must(a)
}

func TestRoleAssignmentIsUniqueAndImmutable(t *testing.T) {
	a := newAzure(t)
	identity, name := a.withIdentity(), uuid.NewString()
	assign := func(name, role string) result[armauthorization.RoleAssignmentsClientCreateResponse] {
		return a.assign(a.groupID(), name, role, identity, "ServicePrincipal")
	}
	assign(name, reader).must(a)
	assign(name, reader).must(a)
	assign(name, contributor).refused(a, 400, "RoleAssignmentUpdateNotPermitted")
	assign(uuid.NewString(), reader).refused(a, 409, "RoleAssignmentExists")
	assign("masters", contributor).refused(a, 400, "InvalidRoleAssignmentId")
	assign(uuid.NewString(), uuid.NewString()).refused(a, 400, "RoleDefinitionDoesNotExist")
}

func TestRoleAssignmentGoesWithItsScopeButNotWithItsPrincipal(t *testing.T) {
	a := newAzure(t).withSubnet()
	a.assign(*a.id(subnetPath), uuid.NewString(), reader, a.withIdentity(), "ServicePrincipal").must(a)
	count := func() int {
		return len(pages(a, client(a, armauthorization.NewRoleAssignmentsClient).NewListForResourceGroupPager(group, nil))[0].Value)
	}
	try(client(a, armmsi.NewUserAssignedIdentitiesClient).Delete(a.ctx, group, "masters", nil)).must(a)
	assert.Equal(t, 1, count())
	await(a.network.NewSubnetsClient().BeginDelete(a.ctx, group, "vnet", "nodes", nil)).must(a)
	assert.Zero(t, count())
}

func TestMachineHasTheRightsOfItsIdentity(t *testing.T) {
	a := newAzure(t).withSubnet()
	identity := a.withIdentity()
	vm := a.withVM("vm", "", func(vm *armcompute.VirtualMachine) {
		vm.Identity = model[*armcompute.VirtualMachineIdentity](a, `{"type": "UserAssigned", "userAssignedIdentities": {%q: {}}}`, *identity.ID)
	}).Cloud
	const read = "Microsoft.Network/virtualNetworks/subnets/read"
	subnet := *a.id(subnetPath)
	require.ErrorContains(t, vm.Authorize("", read, subnet), "AuthorizationFailed")

	a.assign(a.groupID(), uuid.NewString(), contributor, identity, "ServicePrincipal").must(a)
	a.eventually(func() bool { return vm.Authorize(*identity.Properties.ClientID, read, subnet) == nil })
	assert.ErrorContains(t, vm.Authorize("", "Microsoft.Authorization/roleAssignments/write", subnet), "AuthorizationFailed")
	assert.ErrorContains(t, vm.Authorize("", read, a.groupID()+"2"), "AuthorizationFailed")
	assert.ErrorContains(t, vm.Authorize("", read, subnet+"2"), "not found")
	assert.ErrorContains(t, vm.Authorize(uuid.NewString(), read, subnet), "0 managed identities")
}

func TestRoleOnOneGroupDoesNotReachALinkedResource(t *testing.T) {
	a := newAzure(t).withSubnet()
	p := a.sim.AddPrincipal("tenant")
	scope := *a.putGroup("other", location).must(a).ID
	a.assign(scope, uuid.NewString(), contributor, armmsi.Identity{Properties: &armmsi.UserAssignedIdentityProperties{PrincipalID: &p.ObjectID}}, "").must(a)
	tenant := a.as(p)
	a.eventually(func() bool { return tenant.putGroup("other", location).err == nil })

	tenant.putNSG().refused(a, 403, "AuthorizationFailed")
	nic := model[armnetwork.Interface](a, "{%s}", nicJSON(""))
	try(tenant.network.NewInterfacesClient().BeginCreateOrUpdate(a.ctx, "other", "nic", nic, nil)).refused(a, 403, "LinkedAuthorizationFailed")
}

func TestImpersonationFollowsAnIdentitysRoleAssignments(t *testing.T) {
	a := newAzure(t)
	identity, name := a.withIdentity(), uuid.NewString()
	groups := a.as(a.sim.Impersonate("program", *identity.Properties.PrincipalID)).resources.NewResourceGroupsClient()
	try(groups.Get(a.ctx, group, nil)).refused(a, 403, "AuthorizationFailed")

	a.assign(a.groupID(), name, reader, identity, "ServicePrincipal").must(a)
	a.eventually(func() bool { return try(groups.Get(a.ctx, group, nil)).err == nil })
	try(client(a, armauthorization.NewRoleAssignmentsClient).Delete(a.ctx, a.groupID(), name, nil)).must(a)
	try(groups.Get(a.ctx, group, nil)).refused(a, 403, "AuthorizationFailed")
}

func TestASystemAssignedIdentityGoesWithItsVMAndLeavesItsAssignments(t *testing.T) {
	a := newAzure(t).withSubnet()
	ofType := func(kind armcompute.ResourceIdentityType) vmEdit {
		return func(vm *armcompute.VirtualMachine) { vm.Identity = &armcompute.VirtualMachineIdentity{Type: &kind} }
	}
	system, none := ofType(armcompute.ResourceIdentityTypeSystemAssigned), ofType(armcompute.ResourceIdentityTypeNone)
	cloud := a.withVM("vm", "", system).Cloud
	first := a.getVM("vm").Identity.PrincipalID
	assert.Equal(t, first, a.putVM("vm").must(a).Identity.PrincipalID, "an update that names no identity keeps it")
	a.assign(a.groupID(), uuid.NewString(), reader, principal(first), "ServicePrincipal").must(a)
	read := func() error {
		return cloud.Authorize("", "Microsoft.Network/virtualNetworks/subnets/read", *a.id(subnetPath))
	}
	a.eventually(func() bool { return read() == nil })

	assert.Nil(t, a.putVM("vm", none).must(a).Identity)
	second := a.putVM("vm", system).must(a).Identity.PrincipalID
	assert.NotEqual(t, first, second)
	assert.ErrorContains(t, read(), "AuthorizationFailed")

	a.deleteVM("vm")
	a.assign(a.groupID(), uuid.NewString(), reader, principal(second), "ServicePrincipal").refused(a, 400, "PrincipalNotFound")
	assert.Len(t, pages(a, client(a, armauthorization.NewRoleAssignmentsClient).NewListForResourceGroupPager(group, nil))[0].Value, 1)
}

func TestInstancesShareTheSystemAssignedIdentityOfTheirSet(t *testing.T) {
	a := newAzure(t).withSubnet()
	set := a.pool(1)
	set.Identity = &armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeSystemAssigned)}
	a.assign(a.groupID(), uuid.NewString(), reader, principal(await(a.beginSet(set)).must(a).Identity.PrincipalID), "ServicePrincipal").must(a)
	set.SKU.Capacity = new(int64(2))
	await(a.beginSet(set)).must(a)
	a.eventually(func() bool {
		return a.host.machine("pool000001").Cloud.Authorize("", "Microsoft.Network/virtualNetworks/subnets/read", *a.id(subnetPath)) == nil
	})
}

func principal(id *string) armmsi.Identity {
	return armmsi.Identity{Properties: &armmsi.UserAssignedIdentityProperties{PrincipalID: id}}
}

func TestAMachineSignsInWithAClientSecret(t *testing.T) {
	const read = "Microsoft.Compute/virtualMachines/read"
	a := newAzure(t).withSubnet()
	vm := a.withVM("vm", "").Cloud
	owner, other := a.sim.AddPrincipal("owner", a.sim.SubscriptionID()), a.sim.AddPrincipal("other")

	assert.NoError(t, vm.AuthorizeClient(owner.ClientID, owner.ClientSecret, read, a.groupID()))
	assert.ErrorContains(t, vm.AuthorizeClient(owner.ClientID, other.ClientSecret, read, a.groupID()), "AADSTS7000215")
	assert.ErrorContains(t, vm.AuthorizeClient(uuid.NewString(), "", read, a.groupID()), "AADSTS700016")
	assert.ErrorContains(t, vm.AuthorizeClient(other.ClientID, other.ClientSecret, read, a.groupID()), "AuthorizationFailed")
}
