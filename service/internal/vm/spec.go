// Package vm builds Azure's models of VMs, NICs, disks and scale sets, for masters
// and for Uniform and Flexible groups. Its functions are pure: callers do the I/O.
package vm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// HashTag holds the model.Machine.Hash of a VM, or of a Uniform set's model.
const HashTag = model.TagPrefix + "hash"

// adminUser is the account that the SSH key opens.
const adminUser = "capi"

// Spec is all that a new machine is made from.
type Spec struct {
	model.Machine
	SKU azure.Size
	// ClusterSSHKey is used unless the machine has a key of its own.
	ClusterSSHKey string
	Attachment    model.Attachment
	// BootstrapData is the custom data, not yet encoded.
	BootstrapData []byte
}

// properties is the one place where a setting of a VM is written. A Uniform
// set's model has the same JSON, and is converted from it. What the spec leaves
// out is an explicit null, which removes it from a model that had it.
func (s Spec) properties() *armcompute.VirtualMachineProperties {
	p := &armcompute.VirtualMachineProperties{
		DiagnosticsProfile: s.diagnostics(),
		StorageProfile:     s.storage(),
		OSProfile: &armcompute.OSProfile{
			AdminUsername: new(adminUser),
			CustomData:    new(base64.StdEncoding.EncodeToString(s.BootstrapData)),
			LinuxConfiguration: &armcompute.LinuxConfiguration{
				DisablePasswordAuthentication: new(true),
				SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{{
					Path:    new("/home/" + adminUser + "/.ssh/authorized_keys"),
					KeyData: new(cmp.Or(s.SSHKey, s.ClusterSSHKey)),
				}}},
			},
		},
		Priority:       nullUnless(s.Spot.Enabled, armcompute.VirtualMachinePriorityTypesSpot),
		EvictionPolicy: nullUnless(s.Spot.Enabled, armcompute.VirtualMachineEvictionPolicyTypesDeallocate),
		BillingProfile: nullUnless(s.Spot.Enabled, armcompute.BillingProfile{MaxPrice: new(cmp.Or(s.Spot.MaxPrice, regularPrice))}),
	}
	if s.Spot.Delete {
		p.EvictionPolicy = new(armcompute.VirtualMachineEvictionPolicyTypesDelete)
	}
	return p
}

// regularPrice is the Spot price limit at which a machine is never evicted for its price.
const regularPrice = -1

// diagnostics are on by default, since they are the only view of a machine that never joined.
func (s Spec) diagnostics() *armcompute.DiagnosticsProfile {
	return &armcompute.DiagnosticsProfile{BootDiagnostics: &armcompute.BootDiagnostics{Enabled: new(!s.NoBootDiagnostics)}}
}

func (s Spec) storage() *armcompute.StorageProfile {
	image := s.EffectiveImage()
	profile := &armcompute.StorageProfile{
		ImageReference: &armcompute.ImageReference{
			ID:                      nullIfZero(image.ID),
			CommunityGalleryImageID: nullIfZero(image.CommunityID),
			Publisher:               nullIfZero(image.Marketplace.Publisher),
			Offer:                   nullIfZero(image.Marketplace.Offer),
			SKU:                     nullIfZero(image.Marketplace.SKU),
			Version:                 nullIfZero(image.Version),
		},
		OSDisk: &armcompute.OSDisk{
			CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
			Caching:      caching(s.OSDisk),
			DiskSizeGB:   nullIfZero(s.OSDisk.SizeGB),
			ManagedDisk:  s.managedDisk(s.OSDisk),
		},
	}
	for _, disk := range s.DataDisks {
		profile.DataDisks = append(profile.DataDisks, &armcompute.DataDisk{
			Lun:          &disk.LUN,
			CreateOption: new(armcompute.DiskCreateOptionTypesEmpty),
			Caching:      caching(disk.Disk),
			DiskSizeGB:   &disk.SizeGB,
			ManagedDisk:  s.managedDisk(disk.Disk),
		})
	}
	return profile
}

func (s Spec) managedDisk(disk model.Disk) *armcompute.ManagedDiskParameters {
	return &armcompute.ManagedDiskParameters{StorageAccountType: new(armcompute.StorageAccountTypes(s.storageType(disk)))}
}

// storageType returns a disk's type: unless it names one, the best that the VM size takes.
func (s Spec) storageType(disk model.Disk) string {
	best := armcompute.StorageAccountTypesStandardSSDLRS
	if s.SKU.PremiumDisks {
		best = armcompute.StorageAccountTypesPremiumLRS
	}
	return cmp.Or(disk.StorageType, string(best))
}

func caching(disk model.Disk) *armcompute.CachingTypes {
	return new(cmp.Or(armcompute.CachingTypes(disk.Caching), armcompute.CachingTypesNone))
}

func (s Spec) plan() *armcompute.Plan {
	plan := s.EffectiveImage().Plan
	if plan == (model.Product{}) {
		return nil
	}
	return &armcompute.Plan{Publisher: &plan.Publisher, Product: &plan.Offer, Name: &plan.SKU}
}

func (s Spec) identity() *armcompute.VirtualMachineIdentity {
	if len(s.Identities) == 0 {
		return nil
	}
	assigned := map[string]*armcompute.UserAssignedIdentitiesValue{}
	for _, id := range s.Identities {
		assigned[string(id)] = &armcompute.UserAssignedIdentitiesValue{}
	}
	return &armcompute.VirtualMachineIdentity{Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: assigned}
}

// nic is to NICs what properties is to VMs. It has no nulls, since others may add to a NIC what it leaves out.
func (s Spec) nic() *armnetwork.InterfacePropertiesFormat {
	address := &armnetwork.InterfaceIPConfigurationPropertiesFormat{Primary: new(true), Subnet: &armnetwork.Subnet{ID: s.Attachment.Subnet.Ptr()}}
	if pool := s.Attachment.Outbound.Pool; pool != "" {
		address.LoadBalancerBackendAddressPools = []*armnetwork.BackendAddressPool{{ID: pool.Ptr()}}
	}
	nic := &armnetwork.InterfacePropertiesFormat{
		EnableAcceleratedNetworking: &s.AcceleratedNetworking,
		// A routed pod network sends from pods' addresses, which Azure would otherwise drop. Masters run pods too.
		EnableIPForwarding: new(true),
		IPConfigurations:   []*armnetwork.InterfaceIPConfiguration{{Name: new("ipconfig"), Properties: address}},
	}
	if group := s.Attachment.SecurityGroup; group != "" {
		nic.NetworkSecurityGroup = &armnetwork.SecurityGroup{ID: group.Ptr()}
	}
	return nic
}

// nullUnless returns value if set, and otherwise what the SDK encodes as null.
// That is a shared sentinel, so it leaves this package only through convert.
func nullUnless[V any](set bool, value V) *V {
	if !set {
		return azcore.NullValue[*V]()
	}
	return &value
}

func nullIfZero[V comparable](value V) *V {
	var zero V
	return nullUnless(value != zero, value)
}

// convert copies one of the SDK's models into another with the same JSON. Nulls become nil.
func convert[To, From any](from *From) *To {
	if from == nil {
		return nil
	}
	to := new(To)
	encoded, _ := json.Marshal(from) //nolint:errchkjson // The SDK's models always encode.
	_ = json.Unmarshal(encoded, to)  // The tests show that every field arrives.
	return to
}
