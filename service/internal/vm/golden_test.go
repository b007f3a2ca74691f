package vm

import (
	"encoding/json"
	"flag"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

const (
	resourceGroup model.ID = "/subscriptions/s/resourceGroups/demo/providers/"
	apiPool                = resourceGroup + "Microsoft.Network/loadBalancers/api/backendAddressPools/masters"
	keys                   = resourceGroup + "Microsoft.Compute/diskEncryptionSets/keys"
	nodesIdentity          = resourceGroup + "Microsoft.ManagedIdentity/userAssignedIdentities/nodes"
)

// minimal sets only what a manifest must.
func minimal() Spec {
	return Spec{
		Machine:       model.Machine{Version: model.Version{Minor: 35, Patch: 4}, Size: "standard_d4_v5"},
		SKU:           azure.Size{Name: "Standard_D4_v5"},
		ClusterSSHKey: "ssh-ed25519 cluster",
		Attachment:    model.Attachment{Subnet: resourceGroup + "Microsoft.Network/virtualNetworks/demo/subnets/nodes"},
		BootstrapData: []byte("#cloud-config\n"),
	}
}

// full sets every field that alternative does not.
func full() Spec {
	s, product := minimal(), model.Product{Publisher: "kinvolk", Offer: "flatcar", SKU: "stable"}
	s.Size, s.SKU = "standard_d4s_v5", azure.Size{Name: "Standard_D4s_v5", PremiumDisks: true}
	s.Image = model.Image{Marketplace: product, Version: "1.2.3", Plan: product}
	s.OSDisk = model.Disk{SizeGB: 128, StorageType: "StandardSSD_LRS", Caching: "ReadWrite"}
	s.DataDisks = []model.DataDisk{{LUN: 1, Disk: model.Disk{SizeGB: 64}}, {LUN: 4, Disk: model.Disk{SizeGB: 32, StorageType: "Standard_LRS", Caching: "ReadOnly"}}}
	s.SSHKey, s.Identities = "ssh-ed25519 own", []model.ID{nodesIdentity}
	s.AcceleratedNetworking, s.NoBootDiagnostics = true, true
	s.Spot = model.Spot{Enabled: true, MaxPrice: 0.07, Delete: true}
	s.Bootstrap, s.Tags = "digest", model.Tags{"team": "shop"}
	s.Attachment.SecurityGroup = resourceGroup + "Microsoft.Network/networkSecurityGroups/nodes"
	s.Attachment.Outbound.Pool = resourceGroup + "Microsoft.Network/loadBalancers/demo/backendAddressPools/outbound"
	s.Attachment.IPv6, s.Accelerated = true, []bool{true, false}
	s.SecondaryAddresses, s.DNSServers = 2, []string{"10.0.0.53", "10.0.0.10"}
	s.FurtherNICs = []model.FurtherNIC{{Subnet: "storage"}}
	s.FurtherAttachments = []model.Attachment{{Subnet: resourceGroup + "Microsoft.Network/virtualNetworks/demo/subnets/storage", Outbound: s.Attachment.Outbound}}
	s.DataDisks[0].EncryptionSet, s.UltraSSD, s.TerminateNotificationMinutes = keys, true, 7
	s.Security = model.Security{EncryptionAtHost: true, Type: model.TrustedLaunch, SecureBoot: true, VTPM: true}
	s.Extensions = []model.Extension{{
		Name: "CustomScript", Publisher: "Microsoft.Azure.Extensions", Version: "2.1",
		Settings: map[string]string{"timestamp": "1"}, Protected: map[string]string{"commandToExecute": "true"},
	}}
	return s
}

// alternative sets the fields that exclude one of full's.
func alternative() Spec {
	s := minimal()
	s.SKU.LocalDisks, s.SKU.DiskControllers = []azure.LocalDisk{{Placement: "NvmeDisk", GB: 220}}, []string{"NVME"}
	s.Ephemeral, s.OSDisk.Caching = model.Ephemeral{Enabled: true}, "ReadOnly"
	s.Security = model.Security{
		Type: model.ConfidentialVM, SecureBoot: true, VTPM: true, ConfidentialDisk: model.ConfidentialDisk{Encryption: "DiskWithVMGuestState", EncryptionSet: keys},
	}
	s.Authorities = 1
	s.NoAcceleratedNetworking, s.SystemIdentity, s.Role = true, true, model.Role{Definition: "reader"}
	s.CapacityReservationGroup = resourceGroup + "Microsoft.Compute/capacityReservationGroups/reserved"
	return s
}

func TestTheSpecsSetEveryField(t *testing.T) {
	other := reflect.ValueOf(alternative().Machine)
	for field, value := range reflect.ValueOf(full().Machine).Fields() {
		// These are no settings, and would keep the hash from following the others.
		if field.Name != "Revision" && field.Name != "HashesNoAcceleration" {
			assert.False(t, value.IsZero() && other.FieldByName(field.Name).IsZero(), "set %s in full, so that the other tests cover it", field.Name)
		}
	}
}

func jsonOf[A any](t *testing.T, a A) string {
	t.Helper()
	text, err := json.MarshalIndent(a, "", "  ")
	require.NoError(t, err)
	return string(text) + "\n"
}

func assertGolden(t *testing.T, name string, resources map[string]any) {
	t.Helper()
	path := filepath.Join("testdata", name+".json")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(jsonOf(t, resources)), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), jsonOf(t, resources), "if the change is meant, run the test with -update")
}

func TestMastersMatchTheGoldenFiles(t *testing.T) {
	placement := model.Placement{SubscriptionID: "s", ResourceGroup: "demo", Cluster: "demo"}
	set := model.MasterSet{Placement: placement, OS: model.Ubuntu}
	for name, c := range map[string]struct {
		spec     Spec
		etcd     model.Disk
		zones    []string
		zone     string
		former   Addresses
		snapshot model.ID
	}{
		"master-minimal": {spec: minimal()},
		"master-full": {
			spec: full(), etcd: model.Disk{SizeGB: 512, Caching: "ReadOnly", EncryptionSet: keys}, zones: []string{"1", "2"}, zone: "2",
			former: Addresses{netip.MustParseAddr("10.0.0.5"), netip.MustParseAddr("fd00::5")}, snapshot: placement.ID(model.Snapshots, "before"),
		},
	} {
		s := c.spec
		s.TerminateNotificationMinutes, s.Spot = 0, model.Spot{} // The model gives masters neither.
		var nic armnetwork.Interface
		require.NoError(t, s.UpdateMasterNIC(&nic, apiPool, c.former))
		disk := s.EtcdDisk(c.etcd, c.zone, c.snapshot, "")
		m := Master{Master: set.Master(1), Set: set.ID(), Zones: disk.Zones, Etcd: c.etcd, DefaultIdentity: placement.MastersIdentity()}
		vm := s.MasterVM(m, func(value string) *string { return new("secret(" + value + ")") })
		assertGolden(t, name, map[string]any{"set": FlexibleSet(c.zones, 3), "nic": nic, "etcdDisk": disk, "vm": vm})
	}
}

func TestFlexibleGroupsMatchTheGoldenFiles(t *testing.T) {
	for name, c := range map[string]struct {
		spec  Spec
		zones []string
		zone  string
	}{
		"flexible-minimal":     {spec: minimal()},
		"flexible-alternative": {spec: alternative()},
		"flexible-full":        {spec: full(), zones: []string{"1", "2"}, zone: "2"},
	} {
		resources := map[string]any{"set": FlexibleSet(c.zones, 3)}
		for i := range c.spec.NICs() {
			var nic armnetwork.Interface
			require.NoError(t, c.spec.UpdateNIC(&nic, i))
			resources[numbered("nic", i)] = nic
		}
		resources["vm"] = c.spec.WorkerVM(resourceGroup+"Microsoft.Compute/virtualMachines/workers-000001", resourceGroup+"Microsoft.Compute/virtualMachineScaleSets/vmo", c.zone)
		assertGolden(t, name, resources)
	}
}

func TestUniformGroupsMatchTheGoldenFiles(t *testing.T) {
	for name, c := range map[string]struct {
		spec  Spec
		group model.NodeGroup
	}{
		"uniform-minimal":     {minimal(), model.NodeGroup{Name: "workers"}},
		"uniform-alternative": {alternative(), model.NodeGroup{Name: "workers"}},
		"uniform-full":        {full(), model.NodeGroup{Name: "workers", Replicas: 3, Zones: []string{"1", "2"}, FaultDomains: 1}},
	} {
		c.spec.DNSServers, c.spec.CapacityReservationGroup = nil, "" // A pool has neither.
		var set armcompute.VirtualMachineScaleSet
		require.NoError(t, c.spec.UpdateUniformSet(&set, c.group))
		assertGolden(t, name, map[string]any{"set": set})
	}
}
