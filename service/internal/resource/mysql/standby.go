package mysql

import (
	"cmp"
	"context"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func standbyOf(live *arm.ServerProperties) model.HighAvailability {
	return cmp.Or(model.HighAvailability(text(ptr.Deref(live.HighAvailability, arm.HighAvailability{}).Mode)), model.NoStandby)
}

// ensureStandby returns nil if the server has the spec's high availability or, if live is nil, can be created with it.
func ensureStandby(ctx context.Context, p *scope.Server, live *arm.ServerProperties) error {
	switch want := p.Spec.HighAvailability; {
	case live == nil && want == model.ZoneRedundant:
		return checkZones(ctx, p)
	case live == nil || want == "" || want == standbyOf(live):
		return nil
	case want == model.ZoneRedundant:
		return chain.Stalled(reason.ImmutableField,
			"spec.highAvailability.mode: the server has %s, and Azure makes only a new server %s: remove the field, or move the data to a new server", standbyOf(live), want)
	}
	// The standby goes in a request of its own, since it stands in the way of a Burstable size and of fixed storage.
	return azure.Patch(ctx, p.Azure, idOf(p), func(now *arm.Server) *arm.Server {
		if standbyOf(propertiesOf(now)) == model.NoStandby {
			return nil
		}
		return &arm.Server{Properties: &arm.ServerProperties{HighAvailability: &arm.HighAvailability{Mode: new(arm.HighAvailabilityModeDisabled)}}}
	})
}

func checkZones(ctx context.Context, p *scope.Server) error {
	region, err := p.Azure.Region(ctx)
	if err == nil && len(region.Zones()) < 2 {
		return chain.Stalled(reason.UnknownZone,
			"spec.highAvailability.mode: %s has no second availability zone for a standby: use another region, or remove the field", p.Placement.Location)
	}
	return err
}
