package webhook

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func (r *review) database(ctx context.Context, stored, obj client.Object) {
	switch o := obj.(type) {
	case *azurev1.ResourceGroup:
		r.resourceGroup(ctx, like(o, stored), o)
	case *azurev1.MySQLServer:
		r.server(ctx, like(o, stored), o)
	case *azurev1.MySQLDatabase:
		r.mysqlDatabase(ctx, like(o, stored), o)
	case *azurev1.MySQLFirewallRule:
		r.firewallRule(ctx, like(o, stored), o)
	}
}

func (r *review) resourceGroup(ctx context.Context, stored, obj *azurev1.ResourceGroup) {
	wanted, err := model.NewResourceGroup(r.settings, withRecord(stored, obj))
	r.add(err)
	r.refuseMove(r.built(ctx, stored, stored.Status.ResourceID != ""), wanted)
}

func (r *review) server(ctx context.Context, stored, obj *azurev1.MySQLServer) {
	wanted, err := model.NewServer(r.settings, withRecord(stored, obj))
	r.add(err)
	r.refuseMove(r.built(ctx, stored, stored.Status.ResourceID != ""), wanted.Placement)
	was, _ := model.NewServer(r.settings, stored)
	// If the field was left out, only Azure knows whether the server has a standby.
	if stored.Status.Provisioned && was.HighAvailability == model.NoStandby && wanted.HighAvailability == model.ZoneRedundant {
		r.refuse("spec.highAvailability.mode", "Azure makes only a new server %s: move the data to a new server", model.ZoneRedundant)
	}
	if stored.Status.Provisioned && differ(was.Version, wanted.Version) {
		r.refuse("spec.serverVersion", "the server runs %s: upgrade it in Azure first, and write the new version once this object has stalled", was.Version)
	}
}

func (r *review) mysqlDatabase(ctx context.Context, stored, obj *azurev1.MySQLDatabase) {
	wanted, err := model.NewDatabase(r.settings, withRecord(stored, obj))
	r.add(err)
	r.refuseMove(r.built(ctx, stored, stored.Status.ResourceID != ""), wanted)
}

func (r *review) firewallRule(ctx context.Context, stored, obj *azurev1.MySQLFirewallRule) {
	wanted, _, err := model.NewFirewall(r.settings, withRecord(stored, obj))
	r.add(err)
	r.refuseMove(r.built(ctx, stored, false), wanted)
}

// differ is false if either is unset, since the default may be the other.
func differ[T comparable](a, b T) bool {
	var unset T
	return a != b && a != unset && b != unset
}
