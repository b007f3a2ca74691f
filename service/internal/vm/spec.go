// Package vm builds Azure's models of VMs, NICs, disks and scale sets, for masters
// and for Uniform and Flexible groups. Its functions are pure: callers do the I/O.
package vm

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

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
	// Attachment is the primary NIC's, and FurtherAttachments are those of the FurtherNICs.
	Attachment         model.Attachment
	FurtherAttachments []model.Attachment
	// Accelerated is model.Revisions.Accelerated of the machine.
	Accelerated []bool
	// BootstrapData is the custom data, not yet encoded.
	BootstrapData []byte
}

// properties is the one place where a setting of a VM is written. A Uniform
// set's model has the same JSON, and is converted from it. What the spec leaves
// out is an explicit null, which removes it from a model that had it,
// or nil if it is a model.Feature, which is for Detach to remove.
func (s Spec) properties() *armcompute.VirtualMachineProperties {
	p := &armcompute.VirtualMachineProperties{
		DiagnosticsProfile: s.diagnostics(),
		StorageProfile:     s.storage(),
		SecurityProfile:    s.security(),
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
		CapacityReservation: ifSet(s.CapacityReservationGroup != "", armcompute.CapacityReservationProfile{
			CapacityReservationGroup: &armcompute.SubResource{ID: s.CapacityReservationGroup.Ptr()},
		}),
		ScheduledEventsProfile: ifSet(s.TerminateNotificationMinutes > 0, armcompute.ScheduledEventsProfile{
			TerminateNotificationProfile: &armcompute.TerminateNotificationProfile{
				Enable: new(true), NotBeforeTimeout: new(fmt.Sprintf("PT%dM", s.TerminateNotificationMinutes)),
			},
		}),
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

func (s Spec) security() *armcompute.SecurityProfile {
	typed := s.Security.Type != ""
	return ifSet(s.Security != model.Security{}, armcompute.SecurityProfile{
		EncryptionAtHost: ifSet(s.Security.EncryptionAtHost, true),
		SecurityType:     ifSet(typed, armcompute.SecurityTypes(s.Security.Type)),
		UefiSettings:     ifSet(typed, armcompute.UefiSettings{SecureBootEnabled: &s.Security.SecureBoot, VTpmEnabled: &s.Security.VTPM}),
	})
}

// capabilities are no part of properties, since a Uniform set keeps them outside its model.
func (s Spec) capabilities() *armcompute.AdditionalCapabilities {
	return ifSet(s.UltraSSD, armcompute.AdditionalCapabilities{UltraSSDEnabled: new(true)})
}

func (s Spec) plan() *armcompute.Plan {
	plan := s.EffectiveImage().Plan
	if plan == (model.Product{}) {
		return nil
	}
	return &armcompute.Plan{Publisher: &plan.Publisher, Product: &plan.Offer, Name: &plan.SKU}
}

func (s Spec) identity() *armcompute.VirtualMachineIdentity {
	if s.CloudIdentity() == "" {
		return nil
	}
	identity := &armcompute.VirtualMachineIdentity{Type: new(identityType(s.SystemIdentity, len(s.Identities) > 0))}
	if len(s.Identities) > 0 {
		identity.UserAssignedIdentities = map[string]*armcompute.UserAssignedIdentitiesValue{}
	}
	for _, id := range s.Identities {
		identity.UserAssignedIdentities[string(id)] = &armcompute.UserAssignedIdentitiesValue{}
	}
	return identity
}

func identityType(system, user bool) armcompute.ResourceIdentityType {
	switch {
	case system && user:
		return armcompute.ResourceIdentityTypeSystemAssignedUserAssigned
	case system:
		return armcompute.ResourceIdentityTypeSystemAssigned
	case user:
		return armcompute.ResourceIdentityTypeUserAssigned
	}
	return armcompute.ResourceIdentityTypeNone
}

// ifSet returns value if set, and otherwise nil, which leaves a model that has one as it is.
func ifSet[V any](set bool, value V) *V {
	if !set {
		return nil
	}
	return &value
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
	_ = azure.Merge(to, from) // The tests show that every field arrives.
	return to
}
