package mysql

import (
	"cmp"
	"testing"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func serverScope() *scope.Server {
	p := &scope.Server{Spec: model.Server{Host: "db.expected.example"}}
	p.Object = &azurev1.MySQLServer{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}}
	p.Placement = model.Placement{SubscriptionID: "s", ResourceGroup: "Data"}
	return p
}

func TestAServerThatDoesNotRunIsNotChanged(t *testing.T) {
	assert.NoError(t, checkPower(arm.ServerStateReady))
	for _, state := range []arm.ServerState{arm.ServerStateStopped, arm.ServerStateDisabled} {
		assert.Equal(t, reason.ServerUnavailableForOperation, reason.Of(checkPower(state)), state)
	}
}

func TestWhatANewServerIsSent(t *testing.T) {
	for name, tc := range map[string]struct{ inSpec, want string }{
		"the default version": {"", "8.4"},
		"the spec's version":  {"8.0.21", "8.0.21"},
	} {
		t.Run(name, func(t *testing.T) {
			var server arm.Server
			require.NoError(t, setServer(&server, model.Server{Version: tc.inSpec}, credentials{"admin", "secret"}))
			assert.EqualValues(t, tc.want, *server.Properties.Version)
			assert.Equal(t, "admin", *server.Properties.AdministratorLogin)
			assert.Equal(t, "secret", *server.Properties.AdministratorLoginPassword)
		})
	}
}

func TestHowAnExistingServerChanges(t *testing.T) {
	existing := func() *arm.Server {
		return &arm.Server{ID: new("id"), SKU: &arm.SKU{Name: new("Standard_B1ms"), Tier: new(arm.SKUTierBurstable)}, Properties: &arm.ServerProperties{
			Version: new(arm.ServerVersion("8.0.21")), Storage: &arm.Storage{StorageSizeGB: new(int32(64))}, Backup: &arm.Backup{BackupRetentionDays: new(int32(14))},
		}}
	}
	for name, tc := range map[string]struct {
		spec   model.Server
		change func(*arm.Server)
		stall  reason.Reason
	}{
		"what the spec leaves out stays, and no password is sent": {},
		"storage does not shrink":                                 {spec: model.Server{StorageGB: 32}},
		"storage grows":                                           {spec: model.Server{StorageGB: 128}, change: func(s *arm.Server) { *s.Properties.Storage.StorageSizeGB = 128 }},
		"backups follow the spec":                                 {spec: model.Server{BackupDays: 7}, change: func(s *arm.Server) { *s.Properties.Backup.BackupRetentionDays = 7 }},
		"the size follows the spec":                               {spec: model.Server{SKU: "Standard_B2s"}, change: func(s *arm.Server) { *s.SKU.Name = "Standard_B2s" }},
		"its own version is accepted":                             {spec: model.Server{Version: "8.0.21"}},
		"another version stalls":                                  {spec: model.Server{Version: "8.4"}, stall: reason.ImmutableField},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := existing(), existing()
			if tc.change != nil {
				tc.change(want)
			}
			tc.spec.SKU, tc.spec.Tier = cmp.Or(tc.spec.SKU, "Standard_B1ms"), "Burstable"
			assert.Equal(t, tc.stall, reason.Of(setServer(got, tc.spec, credentials{"admin", "secret"})))
			assert.Equal(t, want, got)
		})
	}
}

func TestWhenTheTLSParameterIsWritten(t *testing.T) {
	for name, tc := range map[string]struct {
		live     *string
		required bool
		want     string
	}{
		"not for another case": {new("on"), true, ""},
		"to turn it on":        {new("OFF"), true, "ON"},
		"to turn it off":       {new("ON"), false, "OFF"},
		"if it has no value":   {nil, true, "ON"},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			if patch := tlsPatch(&arm.Configuration{Properties: &arm.ConfigurationProperties{Value: tc.live}}, tc.required); patch != nil {
				got = *patch.Properties.Value
			}
			assert.Equal(t, tc.want, got)
		})
	}
}
