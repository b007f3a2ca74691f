package service

import (
	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// modelSettings returns what manifests fall back on.
func modelSettings(settings flag.Service) model.Settings {
	return model.Settings{
		Installation:   settings.Installation,
		Cloud:          settings.Azure.Cloud,
		TenantID:       settings.Azure.TenantID,
		SubscriptionID: settings.Azure.SubscriptionID,
		IPAM:           model.IPAM(settings.IPAM),
		Shard:          settings.Kubernetes.WatchFilter,
		Namespace:      settings.Kubernetes.Namespace,
	}
}
