// Package preflight finds out, by reads alone, what would keep Azure from making a machine. Masters and
// node groups ask it before they take a machine away, and so does a plan, which runs their code.
package preflight

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Request describes machines that are to be made.
type Request struct {
	model.Machine
	// SizeField is where the user writes the size.
	SizeField string
	// Zones are those that the machines may be in.
	Zones []string
	// EtcdEncryptionSet is that of a new etcd disk.
	EtcdEncryptionSet model.ID
	// EtcdDisks holds the storage type of each etcd disk that a master may get, or "" for the default. A worker has none.
	EtcdDisks []string

	// Count is how many machines must fit into the quotas, once those in Freed are gone. Zero leaves the quotas unchecked.
	Count int
	Freed []VM
}

// Checker checks the requests of one object.
type Checker struct {
	deps  *scope.Deps
	scope *scope.Base
}

// For returns the checker of a scope's object.
func For(deps *scope.Deps, p scope.Placed) Checker { return Checker{deps, p.Common()} }

// Check returns a stall that says what is in the way. What Azure does not let us read is in nobody's way, and gets an event.
func (c Checker) Check(ctx context.Context, r Request) error {
	region, err := c.scope.Azure.Region(ctx)
	if err != nil {
		return err
	}
	size, err := region.Size(r.SizeField, r.Size)
	if err != nil {
		return err
	}
	err = chain.Join(checkSize(r, size), checkNICs(r, size), checkSecurity(r, size), checkDisks(r, size, len(region.Zones()) > 0),
		checkEphemeral(r, size, r.OSDisk.SizeGB), CheckDiskZones(r, region, size), checkEdgeZoneDisks(r, region, c.scope.Placement.EdgeZone))
	if err != nil {
		return err
	}
	return chain.Join(c.checkImage(ctx, r, size), c.checkIdentities(ctx, r), c.checkEncryptionAtHost(ctx, r), c.checkEncryptionSets(ctx, r),
		c.checkReservation(ctx, r), c.checkQuotas(ctx, r, region, size))
}

func (c Checker) checkImage(ctx context.Context, r Request, size azure.Size) error {
	ref, location := r.EffectiveImage(), c.scope.Placement.Location
	lookUp := c.scope.Azure.Image
	if r.Count == 0 {
		lookUp = c.scope.Azure.RecentImage // No machine is about to be replaced.
	}
	image, err := lookUp(ctx, ref)
	switch {
	case azure.IsMissing(err) && r.Image == (model.Image{}):
		return c.missingDefaultImage(ctx, r.Version)
	case azure.IsMissing(err):
		return chain.Stalled(reason.ImageNotFound, "%s has no image %s for this subscription: correct the image's name or version", location, ref)
	case err != nil:
		return c.unlessRefused(err, "the image")
	}
	err = chain.Join(checkUsable(r, image, location), checkBoots(r, size, image), checkEphemeral(r, size, cmp.Or(r.OSDisk.SizeGB, image.OSDiskGB)))
	if err != nil || ref.Plan == (model.Product{}) {
		return err
	}
	if accepted, err := c.scope.Azure.TermsAccepted(ctx, ref.Plan); accepted || err != nil {
		return c.unlessRefused(err, "the acceptance of the image's terms")
	}
	return chain.Stalled(reason.TermsNotAccepted, "the subscription has not accepted the terms of the image %s: run `az vm image terms accept --publisher %s --offer %s --plan %s`",
		ref, ref.Plan.Publisher, ref.Plan.Offer, ref.Plan.SKU)
}

func (c Checker) checkIdentities(ctx context.Context, r Request) error {
	for _, id := range r.Identities {
		_, err := azure.Get[azure.Resource](ctx, c.scope.Azure, id)
		if azure.IsMissing(err) {
			return chain.Stalled(reason.IdentityMissing, "userAssignedIdentities: Azure has no identity %s: create it, or correct its ID", id)
		}
		if err := c.unlessRefused(err, "the identity "+id.Name()); err != nil {
			return err
		}
	}
	return nil
}

// unlessRefused turns Azure's refusal of a read into an event. Another error may pass, so the check waits for that.
func (c Checker) unlessRefused(err error, subject string) error {
	if !azure.IsRefused(err) {
		return err
	}
	c.deps.Events.Eventf(c.scope.Object, nil, corev1.EventTypeWarning, string(reason.NotChecked), "check "+subject,
		"%s is not checked before machines are made: %v", subject, err)
	return nil
}

// Image returns what Azure says of a machine's image, which is nothing if it is missing or may not be read.
func (c Checker) Image(ctx context.Context, m model.Machine) (azure.Image, error) {
	image, err := c.scope.Azure.RecentImage(ctx, m.EffectiveImage())
	if azure.IsRefused(err) {
		return azure.Image{}, nil
	}
	return image, err
}
