package azuresim

import (
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/compute"
)

// registerCompute lists the types and routes of Microsoft.Compute.
func (s *Simulator) registerCompute() {
	s.cloud.Register(
		compute.Disks(s.machines),
		compute.Snapshots(s.machines),
		compute.EncryptionSets(),
		compute.AvailabilitySets(),
		compute.VirtualMachines(s.machines),
		compute.Extensions(),
		compute.ScaleSets(s.machines),
		compute.Instances(),
	)
	s.cloud.Register(compute.Reservations(s.machines)...)
	s.cloud.Register(compute.Galleries()...)
	s.cloud.Handle(arm.ComputeProvider(), compute.SKUs(), compute.Usages(s.machines), compute.ManagedImages(), compute.EncryptionAtHostFeature(s.machines))
	s.cloud.Handle(compute.CommunityImages(s.machines)...)
	s.cloud.Handle(compute.Marketplace(s.machines)...)
}

// GalleryImage is a version of an Ubuntu image in an Azure Compute Gallery.
type GalleryImage struct {
	// Subscription defaults to the simulator's first. A Gallery's name has no hyphens, and a Version is like 1.0.0.
	Subscription, ResourceGroup, Gallery, Name, Version string
	// Regions are those that the version is replicated to. The gallery is in the first.
	Regions []string
	// Kubernetes is the version that the image holds, such as v1.34.3, if any.
	Kubernetes string
	// Generation is V1 or V2, which is the default, and which each field below needs.
	Generation  string
	Arm64, NVMe bool
	// SecurityType is the value of that feature, if the image has it: TrustedLaunchSupported, ConfidentialVmSupported,
	// TrustedLaunchAndConfidentialVmSupported, or TrustedLaunch or ConfidentialVM for an image that allows nothing else.
	SecurityType string
}

// PublishImage adds the version, and whichever of its resource group, gallery and definition are missing.
// It returns the version's resource ID.
func (s *Simulator) PublishImage(image GalleryImage) (string, error) {
	var err error
	if image.Subscription, err = s.subscriptionOrFirst(image.Subscription); err != nil {
		return "", err
	}
	return s.machines.Publish(compute.Publication(image))
}

// SetEncryptionAtHost says whether a subscription has registered the feature Microsoft.Compute/EncryptionAtHost. At first it has.
func (s *Simulator) SetEncryptionAtHost(subscriptionID string, registered bool) {
	s.machines.SetEncryptionAtHost(subscriptionID, registered)
}

// SetFamilyQuota sets how many cores of a family, such as standardDSv5Family, a subscription may use in each region.
func (s *Simulator) SetFamilyQuota(subscriptionID, family string, cores int) {
	s.machines.SetFamilyQuota(subscriptionID, family, cores)
}

// SetTermsAccepted says whether a subscription has accepted the terms of the marketplace's plans. At first it has.
func (s *Simulator) SetTermsAccepted(subscriptionID string, accepted bool) {
	s.machines.SetTermsAccepted(subscriptionID, accepted)
}

// WithdrawImage takes a version of an image away from a subscription, as its publisher would. The name is its ID in a
// community gallery, or its URN in the marketplace. VMs that were made from it go on. It reports whether there is such an image.
func (s *Simulator) WithdrawImage(subscriptionID, name string) bool {
	return s.machines.WithdrawImage(subscriptionID, name)
}
