// Package machines turns the model of a machine into the parts of Azure's
// models that masters and workers have in common, and fills in the operator's defaults.
package machines

import (
	"cmp"
	"encoding/base64"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// AdminUser is the account that the SSH key opens.
const AdminUser = "capi"

// Profile is a machine, with what is known only once its cluster stands.
type Profile struct {
	model.Machine
	SKU azure.Size
	// ClusterSSHKey is used unless the machine has a key of its own.
	ClusterSSHKey string
}

func (p Profile) image() model.Image {
	return cmp.Or(p.Image, model.DefaultImage(p.Version))
}

// ImageReference returns the machine's image.
func (p Profile) ImageReference() *armcompute.ImageReference {
	image := p.image()
	return &armcompute.ImageReference{
		ID:                      Optional(image.ID),
		CommunityGalleryImageID: Optional(image.CommunityID),
		Publisher:               Optional(image.Marketplace.Publisher),
		Offer:                   Optional(image.Marketplace.Offer),
		SKU:                     Optional(image.Marketplace.SKU),
		Version:                 Optional(image.Version),
	}
}

// Plan returns the image's purchase plan, or nil.
func (p Profile) Plan() *armcompute.Plan {
	plan := p.image().Plan
	if plan == (model.Product{}) {
		return nil
	}
	return &armcompute.Plan{Publisher: &plan.Publisher, Product: &plan.Offer, Name: &plan.SKU}
}

// Linux returns the login settings: a key, and no password.
func (p Profile) Linux() *armcompute.LinuxConfiguration {
	return &armcompute.LinuxConfiguration{
		DisablePasswordAuthentication: new(true),
		SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{{
			Path:    new("/home/" + AdminUser + "/.ssh/authorized_keys"),
			KeyData: new(cmp.Or(p.SSHKey, p.ClusterSSHKey)),
		}}},
	}
}

// Diagnostics returns the boot diagnostics, which are the only view of a machine that never joined.
func (p Profile) Diagnostics() *armcompute.DiagnosticsProfile {
	return &armcompute.DiagnosticsProfile{BootDiagnostics: &armcompute.BootDiagnostics{Enabled: new(!p.NoBootDiagnostics)}}
}

// StorageType returns a disk's type: unless it names one, the best that the VM size takes.
func (p Profile) StorageType(disk model.Disk) *armcompute.StorageAccountTypes {
	best := armcompute.StorageAccountTypesStandardSSDLRS
	if p.SKU.PremiumDisks {
		best = armcompute.StorageAccountTypesPremiumLRS
	}
	return new(cmp.Or(armcompute.StorageAccountTypes(disk.StorageType), best))
}

// Caching returns a disk's host caching.
func Caching(disk model.Disk) *armcompute.CachingTypes {
	return new(cmp.Or(armcompute.CachingTypes(disk.Caching), armcompute.CachingTypesNone))
}

// UserAssigned returns the identities as VMs and scale sets list them.
func UserAssigned(ids []model.ID) map[string]*armcompute.UserAssignedIdentitiesValue {
	assigned := map[string]*armcompute.UserAssignedIdentitiesValue{}
	for _, id := range ids {
		assigned[string(id)] = &armcompute.UserAssignedIdentitiesValue{}
	}
	return assigned
}

// CustomData encodes a bootstrap document as Azure takes it.
func CustomData(bootstrapData []byte) string { return base64.StdEncoding.EncodeToString(bootstrapData) }

// Optional returns nil for a zero value, which leaves the choice to Azure.
func Optional[V comparable](value V) *V {
	var zero V
	if value == zero {
		return nil
	}
	return &value
}
