package masters

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machines"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// galleryVersion is the API version of galleries, which differs from the rest of Compute's.
var galleryVersion = azure.Parameter{Name: "api-version", Value: "2026-03-03"}

// preflight finds out, before a master is taken down, what would keep its successor from being made.
func (r *run) preflight(ctx context.Context) error {
	if err := r.checkCustomData(); err != nil {
		return err
	}
	size, err := r.sku(ctx)
	if err != nil {
		return err
	}
	for _, m := range r.seen.where(hasDisk) {
		if err := machines.CheckZones("spec.vmSize, for "+m.name(), m.zones, size); err != nil {
			return err
		}
	}

	image := cmp.Or(r.Spec.Image, model.DefaultImage(r.Spec.Version)).CommunityID
	if image == "" {
		return nil
	}
	region := model.Subscription(r.Placement.SubscriptionID).Resource("Microsoft.Compute/locations", r.Placement.Location)
	_, err = azure.Get[azure.Resource](ctx, r.Azure, region+model.ID(image), galleryVersion)
	if refused, ok := errors.AsType[*azure.Error](err); ok && refused.Status == http.StatusNotFound {
		return chain.Stalled(reason.ImageNotFound, "%s has no image %s: choose a Kubernetes version that has one, or set spec.image", r.Placement.Location, image)
	}
	return err
}

// checkCustomData finds out whether the user's files leave room for this cluster's own authorities.
func (r *run) checkCustomData() error {
	if r.Spec.Bootstrap == "" {
		return nil
	}
	if _, err := r.Authorities.Get(); err != nil {
		return err
	}
	longest := r.boot(r.seen.masters[0], netip.MustParseAddr("255.255.255.255"))
	longest.Restore = stamp(r.now())
	if _, err := longest.CustomData(); err != nil {
		return scope.Invalid(err)
	}
	return nil
}

func (r *run) sku(ctx context.Context) (azure.Size, error) {
	region, err := r.Azure.Region(ctx)
	if err != nil {
		return azure.Size{}, err
	}
	return region.Size("spec.vmSize", r.Spec.Size)
}
