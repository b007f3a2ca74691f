package mysql

import (
	"testing"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestOnlyAServerWithoutAnOwnerIsAdoptedAndOnlyOnRequest(t *testing.T) {
	unowned := azure.Resource{ID: idOf(serverScope())}
	owned := azure.Resource{ID: unowned.ID, Tags: map[string]string{model.TagPrefix + "installation": "other"}}
	assert.NoError(t, checkAdoption(unowned, true))
	assert.Equal(t, reason.NameInUse, reason.Of(checkAdoption(unowned, false)))
	assert.Equal(t, reason.NameInUse, reason.Of(checkAdoption(owned, true)))
}

func TestWhatKeepsAServerFromBeingAdopted(t *testing.T) {
	on := arm.EnableStatusEnumEnabled
	live := &arm.Server{Location: new("West Europe"), SKU: &arm.SKU{Name: new("Standard_D2ds_v4")}, Properties: &arm.ServerProperties{
		Version:          new(arm.ServerVersionEight021),
		Storage:          &arm.Storage{StorageSizeGB: new(int32(64)), AutoGrow: &on},
		Backup:           &arm.Backup{BackupRetentionDays: new(int32(14)), GeoRedundantBackup: &on},
		HighAvailability: &arm.HighAvailability{Mode: new(arm.HighAvailabilityModeSameZone)},
	}}
	tls := &arm.Configuration{Properties: &arm.ConfigurationProperties{Value: new("OFF")}}

	assert.Empty(t, differences(model.Server{Placement: model.Placement{Location: "westeurope"}, SKU: "Standard_D2ds_v4", StorageGB: 32}, live, tls),
		"what the spec leaves out, and storage beyond its minimum")
	assert.Equal(t, []string{
		"spec.location: westeurope, not eastus",
		"spec.serverVersion: 8.0.21, not 8.4",
		"spec.sku.name: Standard_D2ds_v4, not Standard_B1ms",
		"spec.sslEnforcement: Disabled, not Enabled",
		"spec.storageProfile.storageMB: 65536, not 131072",
		"spec.storageProfile.backupRetentionDays: 14, not 7",
		"spec.storageProfile.geoRedundantBackup: Enabled, not Disabled",
		"spec.storageProfile.storageAutogrow: Enabled, not Disabled",
		"spec.highAvailability.mode: SameZone, not Disabled",
	}, differences(model.Server{
		Placement: model.Placement{Location: "eastus"}, Version: "8.4", SKU: "Standard_B1ms", RequireTLS: true,
		StorageGB: 128, BackupDays: 7, GeoRedundant: "Disabled", AutoGrow: "Disabled", HighAvailability: model.NoStandby,
	}, live, tls))
}

func TestWhichSecretIsTakenWithAnAdoptedServer(t *testing.T) {
	for name, tc := range map[string]struct {
		secret *corev1.Secret
		stall  reason.Reason
	}{
		"one with our label":            {secretWith(func(s *corev1.Secret) { delete(s.Data, nameKey) }), ""},
		"Azure Service Operator's":      {secretWith(func(s *corev1.Secret) { s.Labels = nil }), ""},
		"no password is made up":        {nil, reason.AdoptionRefused},
		"not that of another server":    {secretWith(func(s *corev1.Secret) { s.Labels, s.Data[nameKey] = nil, []byte("other") }), reason.SecretInUse},
		"not another administrator's":   {secretWith(func(s *corev1.Secret) { s.Data[usernameKey] = []byte("other") }), reason.InvalidSecret},
		"not one that lacks a password": {secretWith(func(s *corev1.Secret) { delete(s.Data, passwordKey) }), reason.InvalidSecret},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.stall, reason.Of(checkAdoptedSecret(tc.secret, "db", "mysqladmin")))
		})
	}
}
