package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// These API versions differ from the rest of Compute's.
var (
	galleryVersion   = Parameter{"api-version", "2026-03-03"}
	agreementVersion = Parameter{"api-version", "2021-01-01"}
)

var errNoImage = &Error{Status: http.StatusNotFound, Code: "NotFound", Message: "there is no such image"}

// Image is what Azure says of a VM image. What it does not say is zero.
type Image struct {
	// Generation is Hyper-V's: V1 or V2.
	Generation      string
	Architecture    armcompute.Architecture
	DiskControllers []string
	OSDiskGB        int32
	// Plan is the purchase plan that the image needs. NoPlan says that it is known to take none.
	Plan   model.Product
	NoPlan bool
	// Regions are those that have a private image, as NormalLocation spells them.
	Regions              []string
	Windows, Specialized bool
	// SecurityTypes are those that its VMs can have, beside the standard one.
	SecurityTypes []model.SecurityType
}

func (i Image) clone() Image {
	i.DiskControllers, i.Regions, i.SecurityTypes = slices.Clone(i.DiskControllers), slices.Clone(i.Regions), slices.Clone(i.SecurityTypes)
	return i
}

// imageReply holds what is needed of an image of any kind, or of a version. The SDK has six models for these.
type imageReply struct {
	Location   string
	Properties struct {
		HyperVGeneration, OSType, OSState string
		Architecture                      armcompute.Architecture
		Features                          []struct{ Name, Value string }
		Plan, PurchasePlan                struct{ Publisher, Product, Name string }
		OSDiskImage                       imageDisk
		StorageProfile                    struct{ OSDisk, OSDiskImage imageDisk }
		PublishingProfile                 struct{ TargetRegions []struct{ Name string } }
	}
}

type imageDisk struct {
	OperatingSystem, OSType, OSState string
	SizeInGB, DiskSizeGB             int32
}

func (r *imageReply) image() Image {
	p := r.Properties
	disk, plan := cmp.Or(p.OSDiskImage, p.StorageProfile.OSDisk, p.StorageProfile.OSDiskImage), cmp.Or(p.Plan, p.PurchasePlan)
	image := Image{
		Generation: p.HyperVGeneration, Architecture: p.Architecture, OSDiskGB: cmp.Or(disk.SizeInGB, disk.DiskSizeGB),
		Plan:    model.Product{Publisher: plan.Publisher, Offer: plan.Product, SKU: plan.Name},
		Windows: cmp.Or(p.OSType, disk.OSType, disk.OperatingSystem) == "Windows", Specialized: cmp.Or(p.OSState, disk.OSState) == "Specialized",
	}
	for _, region := range p.PublishingProfile.TargetRegions {
		image.Regions = append(image.Regions, model.NormalLocation(region.Name))
	}
	image.DiskControllers = diskControllers(r.feature("DiskControllerTypes"))
	// The feature is a name such as TrustedLaunchAndConfidentialVmSupported.
	for _, t := range []model.SecurityType{model.TrustedLaunch, model.ConfidentialVM} {
		if strings.Contains(strings.ToLower(r.feature("SecurityType")), strings.ToLower(string(t))) {
			image.SecurityTypes = append(image.SecurityTypes, t)
		}
	}
	return image
}

func (r *imageReply) feature(name string) string {
	for _, feature := range r.Properties.Features {
		if strings.EqualFold(feature.Name, name) {
			return feature.Value
		}
	}
	return ""
}

// diskControllers reads the list of a size or an image. One that has none has only SCSI.
func diskControllers(list string) []string { return commaList(cmp.Or(list, SCSI)) }

// SCSI is the disk controller of all but recent sizes.
const SCSI = "SCSI"

func commaList(list string) []string {
	return strings.FieldsFunc(strings.ToUpper(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// Image looks an image up in the cluster's region. Test its error with IsMissing.
func (c *Client) Image(ctx context.Context, ref model.Image) (Image, error) {
	image, err := c.readImage(ctx, ref)
	if err == nil {
		c.driver.images.Set(c.imageKey(ref), image.clone(), c.driver.readTTL)
	} else {
		c.driver.images.Delete(c.imageKey(ref))
	}
	return image, err
}

// RecentImage is Image, unless any object has just found the image. No machine may be taken away on its word.
func (c *Client) RecentImage(ctx context.Context, ref model.Image) (Image, error) {
	if image, ok := c.driver.images.get(c.imageKey(ref)); ok && c.usable() {
		return image.clone(), nil
	}
	return c.Image(ctx, ref)
}

func (c *Client) imageKey(ref model.Image) string { return c.region().Key() + " " + ref.String() }

func (c *Client) readImage(ctx context.Context, ref model.Image) (Image, error) {
	switch id := model.ID(ref.ID); {
	case strings.Contains(ref.String(), ".."): // The path would lead elsewhere.
		return Image{}, errNoImage
	case ref.CommunityID != "":
		return c.galleryImage(ctx, c.region()+model.ID(ref.CommunityID))
	case id == "":
		return c.marketplaceImage(ctx, ref)
	case id.Is("Microsoft.Compute/galleries"):
		return c.galleryImage(ctx, id)
	case id.Is("Microsoft.Compute/images"):
		reply, err := Get[imageReply](ctx, c, id)
		if err != nil {
			return Image{}, err
		}
		image := reply.image()
		image.Regions = []string{model.NormalLocation(reply.Location)}
		return image, nil
	}
	return Image{}, nil
}

// galleryImage takes the ID of an image's definition, or of a version.
func (c *Client) galleryImage(ctx context.Context, id model.ID) (Image, error) {
	definition := id
	if id.In("versions") {
		definition = id.Parent()
	}
	reply, err := Get[imageReply](ctx, c, definition, galleryVersion)
	if err != nil {
		return Image{}, err
	}
	image := reply.image()
	// Only a community gallery answers for the name "latest".
	if id == definition || (strings.EqualFold(id.Name(), "latest") && id.Is("Microsoft.Compute/galleries")) {
		return image, nil
	}
	if reply, err = Get[imageReply](ctx, c, id, galleryVersion); err != nil {
		return Image{}, err
	}
	version := reply.image()
	image.OSDiskGB, image.Regions = version.OSDiskGB, version.Regions
	return image, nil
}

func (c *Client) marketplaceImage(ctx context.Context, ref model.Image) (Image, error) {
	product, name := ref.Marketplace, ref.Version
	versions := c.region().Child("publishers", product.Publisher).Child("artifacttypes", "vmimage").
		Child("offers", product.Offer).Child("skus", product.SKU).Children("versions")
	if name == "" || strings.EqualFold(name, "latest") {
		listed, err := Get[[]struct{ Name string }](ctx, c, versions) // This list is a bare array.
		if err != nil {
			return Image{}, err
		}
		if len(*listed) == 0 {
			return Image{}, errNoImage
		}
		name = slices.MaxFunc(*listed, func(a, b struct{ Name string }) int { return compareVersions(a.Name, b.Name) }).Name
	}
	reply, err := Get[imageReply](ctx, c, versions.Children(name))
	if err != nil {
		return Image{}, err
	}
	image := reply.image()
	image.NoPlan = image.Plan == model.Product{}
	return image, nil
}

func compareVersions(a, b string) int {
	if v, err := version.ParseGeneric(a); err == nil {
		if order, err := v.Compare(b); err == nil {
			return order
		}
	}
	return strings.Compare(a, b)
}

// TermsAccepted reports whether the subscription has accepted the terms of a marketplace plan.
func (c *Client) TermsAccepted(ctx context.Context, plan model.Product) (bool, error) {
	id := model.Subscription(c.placement.SubscriptionID).Resource("Microsoft.MarketplaceOrdering/offerTypes", "virtualmachine").
		Child("publishers", plan.Publisher).Child("offers", plan.Offer).Child("plans", plan.SKU).Child("agreements", "current")
	terms, err := Get[struct{ Properties struct{ Accepted bool } }](ctx, c, id, agreementVersion)
	return err == nil && terms.Properties.Accepted, err
}

// IsMissing is IsNotFound for something that is only to be used: whatever Azure's code, a VM could not find it either.
func IsMissing(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusNotFound
}

// IsRefused reports whether Azure has answered a request with an error that repeating it would not end.
func IsRefused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status >= http.StatusBadRequest && e.Status != http.StatusUnauthorized && !IsTransient(e)
}
