package masters

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func with(in *input, changes ...func(*input)) *input {
	for _, change := range changes {
		change(in)
	}
	return in
}

func replacing(r state.Replacement) func(*input) {
	return func(in *input) { in.record.Replacement = &r }
}

func createdAgo(i int, age time.Duration) func(*input) {
	return func(in *input) { in.seen.masters[i].vm.Tags[model.CreatedTag] = noon.Add(-age).Format(time.RFC3339) }
}

func rolloutAgo(age time.Duration) func(*input) {
	return func(in *input) { in.spec.Template.RolloutAfter = noon.Add(-age) }
}

func deleted(indices ...int) func(*input) {
	return func(in *input) {
		for _, i := range indices {
			in.seen.masters[i].deleted = true
		}
	}
}

func windowClosed(t *testing.T) func(*input) {
	window, err := model.WindowOf(&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{model.WindowAnnotation: "0 2 * * * 1h"}}})
	require.NoError(t, err)
	return func(in *input) { in.cluster.Window = window }
}

func TestWhichMasterIsReplacedNext(t *testing.T) {
	for name, c := range map[string]struct {
		in         *input
		next, wait string
	}{
		"none while all are up to date":     {in: cluster("hhh", 3, "1.33.2")},
		"the first that is outdated":        {in: cluster("Nhh", 3, "1.34.0"), next: "demo-master-1"},
		"an unhealthy one comes first":      {in: cluster("hhj", 3, "1.34.0"), next: "demo-master-2"},
		"not with two unhealthy":            {in: cluster("hjj", 3, "1.34.0"), next: "demo-master-1", wait: "another master is unhealthy"},
		"not while a member lacks a VM":     {in: cluster("hhd", 3, "1.34.0"), next: "demo-master-0", wait: "another master is unhealthy"},
		"one with old certificates":         {in: with(cluster("hhh", 3, "1.33.2"), createdAgo(0, renewalAge), createdAgo(1, renewalAge+time.Hour)), next: "demo-master-1"},
		"not outside the window":            {in: with(cluster("h--", 1, "1.34.0"), windowClosed(t)), next: "demo-master-0", wait: "maintenance window"},
		"a deleted Machine needs no window": {in: with(cluster("hhh", 3, "1.34.0"), windowClosed(t), deleted(2)), next: "demo-master-2"},
		"but it needs the others":           {in: with(cluster("hjh", 3, "1.33.2"), deleted(2)), next: "demo-master-2", wait: "another master is unhealthy"},
		"of many deleted, the unhealthy":    {in: with(cluster("hjh", 3, "1.33.2"), deleted(0, 1, 2)), next: "demo-master-1"},
		"one older than rollout.after":      {in: with(cluster("hhh", 3, "1.33.2"), rolloutAgo(time.Hour), createdAgo(0, time.Hour), createdAgo(1, 2*time.Hour)), next: "demo-master-1"},
		"none before rollout.after":         {in: with(cluster("h--", 1, "1.33.2"), rolloutAgo(-time.Hour), createdAgo(0, time.Hour))},
		"a new cluster needs no window":     {in: with(cluster("j--", 1, "1.34.0"), windowClosed(t), func(in *input) { in.record.ClusterUID = "" }), next: "demo-master-0"},
	} {
		t.Run(name, func(t *testing.T) {
			m, found := c.in.nextToReplace()
			if require.Equal(t, c.next != "", found); !found {
				return
			}
			assert.Equal(t, c.next, m.name())
			if err := c.in.mayReplace(m); c.wait == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.wait)
			}
		})
	}
}

func TestWhatAReplacementDoesNext(t *testing.T) {
	roll, repair := replacing(state.Replacement{VMID: "vm0"}), replacing(state.Replacement{VMID: "vm0", Cause: model.Unhealthy})
	deleting := func(in *input) { in.seen.masters[0].vm.Properties.ProvisioningState = "Deleting" }
	for name, c := range map[string]struct {
		in   *input
		want phase
	}{
		"an outdated VM goes":                  {with(cluster("hhh", 3, "1.34.0"), roll), phasePrepare},
		"a spec that is changed back cancels":  {with(cluster("hhh", 3, "1.33.2"), roll), phaseCancel},
		"but not once Azure deletes":           {with(cluster("hhh", 3, "1.33.2"), roll, deleting), phaseDeleting},
		"the VM of a deleted Machine goes":     {with(cluster("hhh", 3, "1.33.2"), roll, deleted(0)), phasePrepare},
		"an unreachable VM goes":               {with(cluster("jhh", 3, "1.33.2"), repair), phasePrepare},
		"one that has recovered stays":         {with(cluster("hhh", 3, "1.33.2"), repair), phaseCancel},
		"a successor is not deleted":           {with(cluster("hhh", 3, "1.34.0"), replacing(state.Replacement{VMID: "earlier"})), phaseFinish},
		"a cancelled one is only uncordoned":   {with(cluster("hhh", 3, "1.34.0"), replacing(state.Replacement{VMID: "vm0", Cancelled: true})), phaseFinish},
		"a master without a VM has none to go": {with(cluster("-hh", 3, "1.34.0"), replacing(state.Replacement{})), phaseFinish},
	} {
		assert.Equal(t, c.want, c.in.replacementPhase(), name)
	}
}

func TestWhatFollowsADeployment(t *testing.T) {
	migration := func(serving bool) func(*input) {
		return func(in *input) { in.record.Migration = &state.EtcdMigration{Serving: serving} }
	}
	for name, c := range map[string]struct {
		in   *input
		want stage
	}{
		"nothing is outdated":       {cluster("hhh", 3, "1.33.2"), WaitForMastersToBecomeReady},
		"a roll goes on":            {cluster("Nhh", 3, "1.34.0"), MasterInstancesUpgrading},
		"an upgrade has yet to end": {cluster("NNN", 3, "1.34.0"), MasterInstancesUpgrading},
		"restored data is awaited":  {with(cluster("j--", 3, "1.33.2"), migration(false)), WaitForRestore},
		"a migration does not roll": {with(cluster("hj-", 3, "1.34.0"), migration(true)), WaitForMastersToBecomeReady},
	} {
		assert.Equal(t, c.want, c.in.afterDeployment(), name)
	}
}

func TestAFailedDeploymentWaitsLongerEachTimeUnlessTheSpecChanges(t *testing.T) {
	for failures, want := range map[int]time.Duration{0: 6 * time.Second, 2: 36 * time.Second, 99: lastRetry - 4*time.Second} {
		in := cluster("---", 1, "1.33.2")
		in.record.Deployment.Checksum, in.record.Deployment.Failures, in.record.Deployment.FailedAt = checksum(in.spec, nil), failures, metav1.NewTime(noon.Add(-4*time.Second))
		assert.Equal(t, want, in.retryIn())
		in.spec.EtcdDisk.SizeGB = 64
		assert.Zero(t, in.retryIn())
	}
}

func TestRestoredDataMustBeTheClustersAndNoOlder(t *testing.T) {
	in := cluster("h--", 1, "1.33.2")
	in.record.Migration = &state.EtcdMigration{From: model.Ubuntu, To: model.Flatcar, Revision: 40}
	assert.Empty(t, in.dataMismatch("uid", 40))
	assert.Contains(t, in.dataMismatch("uid", 39), "their old image back")
	in.record.Migration.From = ""
	assert.Regexp(t, "another cluster.*name another snapshot", in.dataMismatch("other", 40))
}
