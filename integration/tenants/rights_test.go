package tenants_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

const contributor = "b24988ac-6180-42a0-ab88-20f7382dd24c"

func assignments(w *world.World) []*armauthorization.RoleAssignment {
	return world.List[armauthorization.RoleAssignment](w, w.Group("demo")+"/providers/Microsoft.Authorization/roleAssignments")
}

// awaitRoles waits until just these roles are assigned on the group demo.
func awaitRoles(w *world.World, want ...string) {
	w.T.Helper()
	slices.Sort(want)
	w.Await(func() error {
		var roles []string
		for _, a := range assignments(w) {
			roles = append(roles, path.Base(*a.Properties.RoleDefinitionID))
		}
		slices.Sort(roles)
		return world.Unless(slices.Equal(roles, want), "the roles are %q, not %q", roles, want)
	})
}

func putSomeonesAddress(w *world.World) {
	world.Put(w, w.Network("demo", "publicIPAddresses/theirs"), armnetwork.PublicIPAddress{
		Location: new("westeurope"), SKU: &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
	})
}

func TestTheFirstReleasesRoleStillWorksAndIsNarrowedWithoutAGap(t *testing.T) {
	scenario.Long(t)
	sim := world.StartAzure(t, true)
	require.NoError(t, world.AssignFirstReleasesRole(sim))
	w := world.NewOn(t, sim)
	world.Put(w, w.Group("demo"), armresources.ResourceGroup{Location: new("westeurope")})
	m := w.Example("demo")
	m.AzureCluster.Spec.ResourceGroup = "demo"
	w.Create(m.Cluster, m.AzureCluster, m.AzureMachine)
	w.AwaitReady(m.AzureMachine)
	awaitRoles(w, contributor)
	assert.Contains(t, w.AwaitEvent(m.AzureMachine, "MastersRoleMissing"), `"Narrow the masters' role" in docs/security.md`)
	w.AwaitCondition(m.AzureMachine, "LeastPrivilege", "MastersRoleMissing")

	w.Remove(*assignments(w)[0].ID)
	awaitRoles(w, contributor)
	w.AwaitEvent(m.AzureMachine, "Repaired")

	// The group's owner has given no consent, and none is needed to take rights away.
	putSomeonesAddress(w)
	masters, err := world.DefineMastersRole(sim)
	require.NoError(t, err)
	w.AwaitCondition(m.AzureMachine, "LeastPrivilege", "MastersRoleRefused")
	w.AwaitReady(m.AzureMachine)

	require.NoError(t, world.AssignRoles(sim))
	w.AwaitCondition(m.AzureMachine, "LeastPrivilege", "NarrowingRole")
	awaitRoles(w, contributor, masters)
	w.Clock.Skip(31 * time.Minute)
	w.Restart()
	awaitRoles(w, masters)
	w.Await(func() error {
		if err := w.Refresh(m.AzureMachine); err != nil {
			return err
		}
		return world.Unless(world.Condition(m.AzureMachine, "LeastPrivilege").Reason == "", "the condition is still there")
	})
	w.AwaitReady(m.AzureMachine)
	var repairs []string
	for _, event := range w.Events(m.AzureMachine) {
		if event.Reason == "Repaired" && strings.Contains(event.Note, "roleAssignments") {
			repairs = append(repairs, event.Note)
		}
	}
	assert.Len(t, repairs, 1, "narrowing is no repair")
}

func TestMastersGetARoleAmongOthersResourcesOnlyWithConsent(t *testing.T) {
	scenario.Long(t)
	w := world.NewOn(t, world.StartAzure(t, true))
	world.Put(w, w.Group("demo"), armresources.ResourceGroup{Location: new("westeurope")})
	putSomeonesAddress(w)
	m := w.Example("demo")
	m.AzureCluster.Spec.ResourceGroup = "demo"
	world.SetAnnotation(m.AzureCluster, "shared-with", "*") // This tags only what the operator creates.
	w.Create(m.Cluster, m.AzureCluster, m.AzureMachine)
	assert.Contains(t, w.AwaitStalled(m.AzureMachine, "NotShared"), "azure-operator-shared-with="+w.Namespace)
	assert.Empty(t, assignments(w))

	world.Update(w, w.Group("demo"), func(g *armresources.ResourceGroup) {
		g.Tags = map[string]*string{"azure-operator-shared-with": &w.Namespace}
	})
	w.AwaitReady(m.AzureMachine)
	masters, err := world.DefineMastersRole(w.Sim)
	require.NoError(t, err)
	awaitRoles(w, masters)
}
