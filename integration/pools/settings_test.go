package pools_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

const (
	password = "hunter2"
	// hardened is what masters and both kinds of worker share in the test below. Its arguments are the image and the disk encryption set.
	hardened = `
vmSize: Standard_D4ds_v6
image: {id: %s}
osDisk: {osType: Linux, diskSizeGB: 64, diffDiskSettings: {option: Local}}
dataDisks:
  - {nameSuffix: scratch, lun: 1, diskSizeGB: 16, managedDisk: {diskEncryptionSet: {id: %s}}}
  - {nameSuffix: fast, lun: 2, diskSizeGB: 16, managedDisk: {storageAccountType: PremiumV2_LRS}}
securityProfile: {encryptionAtHost: true, securityType: TrustedLaunch, uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}}
networkInterfaces: [{privateIPConfigs: 3}, {subnetName: storage}]
vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: "2.1", protectedSettings: {commandToExecute: "echo ` + password + `"}}]
`
)

func overlay[S any](t *testing.T, spec *S, format string, args ...any) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), spec))
}

// settings is a cluster with a Uniform pool and a MachineDeployment, and one machine of each kind.
type settings struct {
	*pool

	deployment deployment
}

func newSettings(t *testing.T) (s settings, image string) {
	w := world.New(t)
	s = settings{&pool{World: w, Manifests: w.Example("demo")}, newDeployment(w, 1)}
	s.MachinePool.Spec.Replicas = new(int32(1))
	image, err := w.Sim.PublishImage(azuresim.GalleryImage{
		Subscription: w.Subscription, ResourceGroup: "shared", Gallery: "images", Name: "node", Version: "1.0.0", Regions: []string{"westeurope"},
		Kubernetes: s.MachinePool.Spec.Template.Spec.Version, NVMe: true, SecurityType: "TrustedLaunchAndConfidentialVmSupported",
	})
	require.NoError(t, err)
	return s, image
}

func (s settings) create() {
	s.Create(append(s.All(), s.deployment.md, s.deployment.template)...)
}

func (s settings) awaitReady() {
	s.AwaitReady(s.Cluster, s.AzureMachine, s.AzureMachinePool, s.deployment.md)
	s.api = s.Workload("demo")
	s.deployment.api = s.api
}

func (s settings) vm(name string) *armcompute.VirtualMachine {
	return world.Get[armcompute.VirtualMachine](s.World, s.Compute("demo", "virtualMachines/"+name))
}

func (s settings) nic(name string) *armnetwork.InterfacePropertiesFormat {
	return world.Get[armnetwork.Interface](s.World, s.Network("demo", "networkInterfaces/"+name)).Properties
}

func (s settings) set() *scaleSet {
	return world.Get[scaleSet](s.World, s.Compute("demo", "virtualMachineScaleSets/demo-workers"))
}

// principals returns who has a role in the cluster's group.
func (s settings) principals() (ids []string) {
	for _, a := range world.List[armauthorization.RoleAssignment](s.World, s.Group("demo")+"/providers/Microsoft.Authorization/roleAssignments") {
		ids = append(ids, *a.Properties.PrincipalID)
	}
	return ids
}

func (s settings) master() (name string) {
	s.Await(func() error {
		masters := s.Machines(client.MatchingLabels{clusterv1.MachineControlPlaneLabel: ""})
		if len(masters) == 1 {
			name = masters[0].Name
		}
		return world.Unless(name != "", "there are %d masters", len(masters))
	})
	return name
}

// editAll makes the same change to all three kinds, and waits until their machines are replaced.
func (s settings) editAll(change string) {
	master, instances, vms := *s.vm(s.master()).Properties.VMID, s.names(), s.deployment.names()
	s.Edit(s.AzureMachine, func() { overlay(s.T, &s.AzureMachine.Spec, "%s", change) })
	s.Await(func() error {
		vm, err := world.Find[armcompute.VirtualMachine](s.World, s.Compute("demo", "virtualMachines/"+s.master()))
		require.NoError(s.T, s.Refresh(s.AzureMachine))
		return world.Unless(err == nil && *vm.Properties.VMID != master, "the master is not replaced: %s", world.Condition(s.AzureMachine, "Ready").Message)
	})
	s.AwaitReady(s.AzureMachine)
	s.edit(func(spec *expv1.AzureMachinePoolSpec) { overlay(s.T, &spec.Template, "%s", change) })
	template := s.deployment.template
	s.Edit(template, func() { overlay(s.T, &template.Spec.Template.Spec, "%s", change) })
	s.awaitNodes(1, notAmong(instances...))
	s.deployment.awaitNodes(1, notAmong(vms...))
}

func (s settings) assertNothingIsWrittenAtRest() {
	s.Stop()
	writes := s.AzureWrites()
	s.Start()
	s.awaitPass()
	s.AwaitReads(2, "/networkInterfaces/"+s.master()+"-nic")
	assert.Equal(s.T, writes, s.AzureWrites())
}

func TestHardenedMachinesOfEachKind(t *testing.T) {
	scenario.Long(t)
	s, image := newSettings(t)
	keys := s.Compute("shared", "diskEncryptionSets/disks")
	role, err := world.DefineMastersRole(s.Sim) // It is the only one that the manual's condition lets the operator assign.
	require.NoError(t, err)
	masters, pool, template := &s.AzureMachine.Spec, &s.AzureMachinePool.Spec, &s.deployment.template.Spec.Template.Spec
	overlay(t, &s.AzureCluster.Spec, "networkSpec: {subnets: [{name: storage, role: node}, {name: spare, role: node}]}")
	overlay(t, masters, hardened+"dnsServers: [168.63.129.16]\nidentity: SystemAssigned", image, keys)
	overlay(t, template, hardened+"identity: SystemAssigned\nsystemAssignedIdentityRole: {definitionID: %s}", image, keys, role)
	overlay(t, &pool.Template, hardened+"terminateNotificationTimeout: 5", image, keys)
	pool.Identity, pool.SystemAssignedIdentityRole = template.Identity, template.SystemAssignedIdentityRole
	masters.DataDisks = append(masters.DataDisks, infrav1.DataDisk{NameSuffix: "etcddisk", Lun: new(int32(0)), DiskSizeGB: 64, ManagedDisk: masters.DataDisks[0].ManagedDisk})
	s.MachinePool.Spec.FailureDomains, s.deployment.md.Spec.Template.Spec.FailureDomain = []string{"1"}, "2"

	s.Sim.SetEncryptionAtHost(s.Subscription, false)
	s.create()
	assert.Contains(t, s.AwaitStalled(s.AzureMachine, "FeatureNotRegistered"), "az feature register")
	s.Sim.SetEncryptionAtHost(s.Subscription, true)
	assert.Contains(t, s.AwaitStalled(s.AzureMachine, "UnsuitableDisk"), "does not exist")
	assert.NotContains(t, strings.Join(s.Resources(), " "), "demo-master-0")
	world.Put(s.World, keys, json.RawMessage(`{"location": "westeurope", "identity": {"type": "SystemAssigned"}, "properties": {
		"encryptionType": "EncryptionAtRestWithPlatformAndCustomerKeys", "activeKey": {"keyUrl": "https://vault.invalid/keys/disks/1"}}}`))
	s.awaitReady()

	s.assertHardened(keys)
	s.assertNothingIsWrittenAtRest()
	s.refusesAnotherKeyForEtcd()

	s.editAll("{networkInterfaces: null, vmExtensions: null, acceleratedNetworking: false, securityProfile: {encryptionAtHost: false}}")
	s.assertPlainAgain(keys)
	s.assertNothingIsWrittenAtRest()

	s.Delete(s.Cluster)
	s.AwaitGone(s.All()...)
	assert.NotContains(t, strings.Join(s.Resources(), " "), "/demo")
	assert.NotContains(t, s.Log(), password)
}

func (s settings) assertHardened(keys string) {
	t, set, worker := s.T, s.set(), s.deployment.names()[0]
	principals := []string{*set.Identity.PrincipalID}
	for name, nic := range map[string]string{"demo-master-0": "demo-master-0-nic", worker: worker + "_nic"} {
		vm := s.vm(name)
		principals = append(principals, *vm.Identity.PrincipalID)
		assert.EqualValues(t, "NvmeDisk", *vm.Properties.StorageProfile.OSDisk.DiffDiskSettings.Placement)
		assert.True(t, *vm.Properties.SecurityProfile.EncryptionAtHost)
		assert.Len(t, vm.Resources, 1, "the extension")
		assert.Len(t, s.nic(nic).IPConfigurations, 3)
		assert.True(t, *s.nic(nic).EnableAcceleratedNetworking)
		assert.Contains(t, *s.nic(nic + "-1").IPConfigurations[0].Properties.Subnet.ID, "/storage")
	}
	assert.ElementsMatch(t, principals, s.principals())
	assert.NotContains(t, strings.Join(s.Resources(), " "), "userAssignedIdentities")
	etcd := world.Get[armcompute.Disk](s.World, s.Compute("demo", "disks/demo-master-0_etcddisk"))
	assert.Equal(t, keys, *etcd.Properties.Encryption.DiskEncryptionSetID)

	profile := set.Properties.VirtualMachineProfile
	assert.Len(t, profile.NetworkProfile.NetworkInterfaceConfigurations, 2)
	assert.Len(t, profile.ExtensionProfile.Extensions, 1)
	assert.Equal(t, "PT5M", *profile.ScheduledEventsProfile.TerminateNotificationProfile.NotBeforeTimeout)
}

func (s settings) refusesAnotherKeyForEtcd() {
	etcd := func() *infrav1.DataDisk { return &s.AzureMachine.Spec.DataDisks[2] }
	was := etcd().ManagedDisk.DeepCopy()
	s.Edit(s.AzureMachine, func() { etcd().ManagedDisk = nil })
	assert.Contains(s.T, s.AwaitStalled(s.AzureMachine, "UnsupportedChange"), "keeps its diskEncryptionSet")
	s.Edit(s.AzureMachine, func() { etcd().ManagedDisk = was })
	s.AwaitReady(s.AzureMachine)
}

func (s settings) assertPlainAgain(keys string) {
	t, set, worker := s.T, s.set(), s.deployment.names()[0]
	for _, nic := range []string{"demo-master-1-nic", worker + "_nic"} {
		assert.Len(t, s.nic(nic).IPConfigurations, 1)
		assert.False(t, *s.nic(nic).EnableAcceleratedNetworking)
	}
	assert.NotRegexp(t, "nic-1|demo-master-0[^-]|demo-master-0-nic", strings.Join(s.Resources(), " "))
	assert.ElementsMatch(t, []string{*set.Identity.PrincipalID, *s.vm("demo-master-1").Identity.PrincipalID, *s.vm(worker).Identity.PrincipalID}, s.principals())
	snapshots := world.List[armcompute.Snapshot](s.World, s.Compute("demo", "snapshots"))
	require.Len(t, snapshots, 1)
	assert.Equal(t, keys, *snapshots[0].Properties.Encryption.DiskEncryptionSetID)

	profile := set.Properties.VirtualMachineProfile
	require.Len(t, profile.NetworkProfile.NetworkInterfaceConfigurations, 1)
	assert.False(t, *profile.NetworkProfile.NetworkInterfaceConfigurations[0].Properties.EnableAcceleratedNetworking)
	assert.False(t, *profile.SecurityProfile.EncryptionAtHost)
	assert.Empty(t, ptr.Deref(profile.ExtensionProfile, armcompute.VirtualMachineScaleSetExtensionProfile{}).Extensions)
}

func TestAcceleratedNetworkingFollowsTheSizeAndTheSpec(t *testing.T) {
	scenario.Long(t)
	s, _ := newSettings(t)
	world.SetAnnotation(s.AzureMachine, "max-surge", "0") // So the master keeps its NIC.
	s.create()
	s.awaitReady()
	accelerated := func() []bool {
		uniform := s.set().Properties.VirtualMachineProfile.NetworkProfile.NetworkInterfaceConfigurations[0].Properties
		return []bool{
			*s.nic("demo-master-0-nic").EnableAcceleratedNetworking, *s.nic(s.deployment.names()[0] + "_nic").EnableAcceleratedNetworking, *uniform.EnableAcceleratedNetworking,
		}
	}
	assert.Equal(t, []bool{true, true, true}, accelerated())

	s.editAll("vmSize: Standard_B2s")
	assert.Equal(t, []bool{false, false, false}, accelerated())
	s.editAll("vmSize: " + small)
	assert.Equal(t, []bool{true, true, false}, accelerated(), "a Uniform set does not gain it")
	s.editAll("{vmSize: " + large + ", acceleratedNetworking: false}")
	assert.Equal(t, []bool{false, false, false}, accelerated())
	s.assertNothingIsWrittenAtRest()
}

func TestConfidentialReservedAndUltraMachines(t *testing.T) {
	scenario.Long(t)
	s, image := newSettings(t)
	group := s.Compute("shared", "capacityReservationGroups/held")
	overlay(t, &s.AzureMachine.Spec, `
vmSize: Standard_DC2as_v5
image: {sharedGallery: {subscriptionID: %s, resourceGroup: shared, gallery: images, name: node, version: 1.0.0}}
osDisk: {managedDisk: {securityProfile: {securityEncryptionType: DiskWithVMGuestState}}}
securityProfile: {securityType: ConfidentialVM, uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}}`, s.Subscription)
	overlay(t, &s.AzureMachinePool.Spec.Template, "{image: {id: %s}, dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: UltraSSD_LRS}}]}", image)
	s.deployment.template.Spec.Template.Spec.CapacityReservationGroupID, s.deployment.md.Spec.Template.Spec.FailureDomain = &group, "1"
	world.Put(s.World, group, json.RawMessage(`{"location": "westeurope", "zones": ["1"]}`))
	s.create()

	assert.Contains(t, s.AwaitStalled(s.AzureMachinePool, "UnsuitableVMSize"), "takes no Ultra disks without a zone")
	assert.Contains(t, s.AwaitStalled(s.deployment.md, "UnsuitableReservation"), "reserves no "+large+" in zone 1")
	s.Edit(s.MachinePool, func() { s.MachinePool.Spec.FailureDomains = []string{"1"} })
	world.Put(s.World, group+"/capacityReservations/one", json.RawMessage(`{"location": "westeurope", "zones": ["1"], "sku": {"name": "`+large+`", "capacity": 1}}`))
	s.awaitReady()

	assert.EqualValues(t, "ConfidentialVM", *s.vm("demo-master-0").Properties.SecurityProfile.SecurityType)
	assert.True(t, strings.EqualFold(group, *s.vm(s.deployment.names()[0]).Properties.CapacityReservation.CapacityReservationGroup.ID))
	assert.True(t, *s.set().Properties.AdditionalCapabilities.UltraSSDEnabled)
	s.assertNothingIsWrittenAtRest()

	s.edit(func(spec *expv1.AzureMachinePoolSpec) { spec.Template.DataDisks = nil })
	assert.Contains(t, s.AwaitStalled(s.AzureMachinePool, "ImmutableField"), "ultraSSDEnabled")
}
