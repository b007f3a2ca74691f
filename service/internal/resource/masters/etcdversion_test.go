package masters

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// upgraded is cluster for masters that finished with etcd 3.5, and whose API is down.
// Those of the indexes have a VM with etcd 3.6 that has not joined.
func upgraded(masters string, indexes ...int) *input {
	in := cluster(masters, 3, "1.33.2")
	in.seen.unreachable = waiting("the API does not answer")
	in.record.Etcd = state.Etcd{Minor: 5, Snapshot: metav1.NewTime(noon)}
	for _, i := range indexes {
		in.seen.masters[i].vm.Tags[model.EtcdTag], in.seen.masters[i].node = "3.6", workload.Node{}
		in.seen.masters[i].vm.Properties.ProvisioningState = "Succeeded"
	}
	in.record.Etcd = in.observedEtcd()
	return in
}

func (in *input) after(change func(*input)) *input {
	change(in)
	in.record.Etcd = in.observedEtcd()
	return in
}

func TestGoingBackIsRefusedWhereItCouldLoseAWrite(t *testing.T) {
	finished := cluster("h--", 1, "1.33.2").after(func(in *input) { in.etcdImageTag = "3.6.5-0" })
	finished.etcdImageTag = "3.5.26-0"
	for want, in := range map[string]*input{
		"the API has served since the upgrade": upgraded("h--", 0).after(func(in *input) { in.seen.unreachable = nil }),
		"no snapshot is known":                 upgraded("h--", 0).after(func(in *input) { in.record.Etcd.Snapshot = metav1.Time{} }),
		"has no VM to tell":                    upgraded("h--", 0).after(func(in *input) { in.seen.masters[0].vm = nil }),
		"every member has been upgraded":       upgraded("hhh", 0, 1, 2),
		"etcd.local.imageTag: etcd 3.5 cannot": finished,
	} {
		require.ErrorContains(t, in.refusal(), want)
		require.ErrorContains(t, in.refusal(), model.RestoreAnnotation)
		in.spec.RestoreFrom = "earlier"
		assert.NoError(t, in.refusal(), "the restore that it names must be allowed: %s", want)
	}
}

func TestGoingBackIsLeftToTheRollWhereNoWriteIsKnownToBeLost(t *testing.T) {
	failed := upgraded("h--").after(func(in *input) {
		in.seen.masters[0] = upgraded("h--", 0).seen.masters[0]
		in.seen.masters[0].vm.Properties.ProvisioningState = "Failed"
	})
	for why, in := range map[string]*input{
		"the lone master will be asked": upgraded("h--", 0),
		"a member still runs the older": upgraded("hhh", 0, 1),
		"Azure never made the VM":       failed.after(func(in *input) { in.seen.masters[0].vm = nil }),
		"it has been decided": upgraded("h--", 0).after(func(in *input) {
			in.record.Etcd.Revert, in.seen.masters[0].vm = &state.EtcdRevert{Source: "snapshot"}, nil
		}),
	} {
		assert.NoError(t, in.refusal(), why)
	}
}

func TestEtcdIsUpgradedOneMinorVersionAtATimeAndNotInAMigration(t *testing.T) {
	assert.ErrorContains(t, upgraded("h--").after(func(in *input) { in.etcdImageTag = "3.7.0-0" }).refusal(), "go to 3.6 first")
	migrating := upgraded("h--").after(func(in *input) { in.etcdImageTag, in.record.Migration = "3.6.5-0", &state.EtcdMigration{} })
	assert.ErrorContains(t, migrating.refusal(), "cannot change during a migration")
	assert.NoError(t, upgraded("h--").after(func(in *input) { in.etcdImageTag = "3.6.5-0" }).refusal())
	assert.NoError(t, upgraded("h--").after(func(in *input) { in.etcdImageTag = "custom" }).refusal())
}

func TestAnUpgradeOfEtcdEndsWhenAllMastersAreHealthyOnOneMinorVersion(t *testing.T) {
	for masters, want := range map[string]model.EtcdMinor{"NNN": 6, "NNh": 5, "NNd": 5, "N--": 6} {
		assert.Equal(t, want, upgraded(masters).record.Etcd.Minor, masters)
	}
	assert.Equal(t, state.Etcd{Minor: 5}, upgraded("hhh").record.Etcd, "a snapshot is stale once the older etcd has served")
}

func TestAMasterWhoseDiskIsToBeReplacedGoesWhateverTheSpecSaysNext(t *testing.T) {
	in := upgraded("h--", 0)
	require.False(t, in.mustGo(in.seen.masters[0]))
	in.record.Etcd.Revert = &state.EtcdRevert{}
	assert.True(t, in.mustGo(in.seen.masters[0]))
}
