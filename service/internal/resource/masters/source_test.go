package masters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func TestABackupMustSuitTheMasters(t *testing.T) {
	at := model.Placement{SubscriptionID: "s", ResourceGroup: "demo", Location: "westeurope"}
	for name, c := range map[string]struct{ uid, version, etcd, group, wanted, refusal string }{
		"of this version":             {"uid", "v1.34.3", "3.6", "DEMO", "1.34.0", ""},
		"of the etcd before":          {"uid", "v1.33.2", "3.5", "demo", "1.36.0", ""},
		"a snapshot that has no tags": {"", "", "", "another", "1.34.0", ""},
		"of an earlier cluster":       {"former", "v1.34.3", "3.6", "demo", "1.34.0", "an earlier cluster"},
		"with another endpoint":       {"uid", "v1.34.3", "3.6", "another", "1.34.0", "the group another"},
		"of a newer version":          {"uid", "v1.35.0", "3.6", "demo", "1.34.0", "newer than the masters'"},
		"two versions of etcd ago":    {"uid", "v1.33.2", "", "demo", "1.37.0", "etcd 3.7 cannot start from a backup of etcd 3.5"},
	} {
		in := cluster("h", 1, c.wanted)
		in.spec.Placement = at
		source := azure.Resource{Location: "West Europe", Tags: map[string]string{model.ClusterUIDTag: c.uid, model.VersionTag: c.version, model.EtcdTag: c.etcd}}
		source.Properties.CreationData.SourceResourceID = model.Subscription("s").Group(c.group).Resource(model.Disks, "demo-master-0_etcddisk")
		if err := in.checkBackup(source); c.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.refusal, name)
		}
	}
}

func TestARestoreThatWasRefusedStaysSoUntilItIsAskedForAgain(t *testing.T) {
	in := cluster("h", 1, "1.33.2")
	in.spec.RestoreFrom, in.record.Restore = "earlier", &state.RestoreRequest{Snapshot: "earlier", Refused: true}
	assert.False(t, in.wantsRestore())
	assert.ErrorContains(t, in.refusedRestore(), "set it again")
	in.spec.RestoreRequest = "again"
	assert.True(t, in.wantsRestore())
}
