package masters

import (
	"context"
	"errors"
	"net/http"
	"net/netip"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// galleryVersion is the API version of galleries, which differs from the rest of Compute's.
var galleryVersion = azure.Parameter{Name: "api-version", Value: "2026-03-03"}

// preflight finds out, before a master is taken down, what would keep its successor from being made.
type preflight struct{ *common }

func (p preflight) check(ctx context.Context) error {
	if err := p.checkCustomData(); err != nil {
		return err
	}
	size, err := sku(ctx, p.scope)
	if err != nil {
		return err
	}
	for _, m := range p.in.seen.where(hasDisk) {
		if err := vm.CheckZones("spec.vmSize, for "+m.name(), m.zones, size); err != nil {
			return err
		}
	}

	image := p.in.spec.EffectiveImage().CommunityID
	if image == "" {
		return nil
	}
	region := model.Subscription(p.scope.Placement.SubscriptionID).Resource("Microsoft.Compute/locations", p.scope.Placement.Location)
	_, err = azure.Get[azure.Resource](ctx, p.scope.Azure, region+model.ID(image), galleryVersion)
	if refused, ok := errors.AsType[*azure.Error](err); ok && refused.Status == http.StatusNotFound {
		return chain.Stalled(reason.ImageNotFound, "%s has no image %s: choose a Kubernetes version that has one, or set spec.image", p.scope.Placement.Location, image)
	}
	return err
}

// checkCustomData finds out whether the user's files leave room for this cluster's own authorities.
func (p preflight) checkCustomData() error {
	if p.in.spec.Bootstrap == "" {
		return nil
	}
	if _, err := p.scope.Authorities.Get(); err != nil {
		return err
	}
	longest := bootData(p.deps.Settings, p.scope, p.in.seen.masters[0], netip.MustParseAddr("255.255.255.255"))
	longest.Restore = stamp(p.in.timestamp())
	if _, err := longest.CustomData(); err != nil {
		return scope.Invalid(err)
	}
	return nil
}

func sku(ctx context.Context, p *scope.Masters) (azure.Size, error) {
	region, err := p.Azure.Region(ctx)
	if err != nil {
		return azure.Size{}, err
	}
	return region.Size("spec.vmSize", p.Spec.Size)
}
