package masters

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

var update = flag.Bool("update", false, "rewrite the diagram in the manual")

func TestTheManualsDiagramIsTheTables(t *testing.T) {
	require.NoError(t, table.Validate())
	const path = "../../../../docs/masters.md"
	manual, err := os.ReadFile(path)
	require.NoError(t, err)
	diagram := "```mermaid\n" + table.Mermaid() + "```"
	if *update {
		manual = regexp.MustCompile("(?s)```mermaid\n.*?```").ReplaceAllLiteral(manual, []byte(diagram))
		require.NoError(t, os.WriteFile(path, manual, 0o644))
	}
	assert.Contains(t, string(manual), diagram, "run `make generate`")
}

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// cluster returns the input for masters that are given as a letter each: h is healthy,
// j is joining, d has only its disk, - has nothing, and N is healthy on the next minor version.
func cluster(masters string, replicas int, wanted string) *input {
	r := &input{record: &state.Masters{RunningVersion: "v1.33.2", ClusterUID: "uid"}, now: noon}
	r.spec.Replicas = replicas
	r.spec.Version, _ = model.ParseVersion(wanted)
	for i, letter := range masters {
		m, made := master{Master: model.MasterSet{Placement: model.Placement{Cluster: "demo"}, OS: model.Ubuntu}.Master(i)}, model.Machine{Version: model.Version{Minor: 33, Patch: 2}}
		if letter == 'N' {
			made.Version = model.Version{Minor: 34}
		}
		if letter != '-' {
			m.disk = &azure.Resource{}
		}
		if letter != '-' && letter != 'd' {
			m.vmID = fmt.Sprint("vm", i)
			m.vm = &azure.Resource{Tags: map[string]string{vm.HashTag: made.Hash(), model.VersionTag: made.Version.String()}}
			m.node = workload.Node{ControlPlane: letter != 'j', Ready: letter != 'j', Version: made.Version.String()}
		}
		m.os, r.seen.OS = model.Ubuntu, model.Ubuntu
		r.seen.masters = append(r.seen.masters, m)
	}
	return r
}

func TestWhichMastersAreMadeNext(t *testing.T) {
	for reason, c := range map[string]struct {
		in  *input
		due []int
	}{
		"the first comes alone":                              {cluster("---", 3, "1.33.2"), []int{0}},
		"the second waits for the first to join":             {cluster("j--", 3, "1.33.2"), nil},
		"members are added one at a time":                    {cluster("h--", 3, "1.33.2"), []int{1}},
		"an upgrade comes before growth":                     {cluster("h--", 3, "1.34.0"), nil},
		"two become three before the roll goes on":           {cluster("N-h", 3, "1.34.0"), []int{1}},
		"members that have disks come back together":         {cluster("jdd", 3, "1.33.2"), []int{1, 2}},
		"a member comes back even if replicas leaves it out": {cluster("hhd", 1, "1.33.2"), []int{2}},
	} {
		var due []int
		for _, m := range c.in.due() {
			due = append(due, m.Index)
		}
		assert.Equal(t, c.due, due, reason)
	}
}

func TestUnsafeChangesAreRefused(t *testing.T) {
	lagging := cluster("h--", 1, "1.34.0")
	lagging.seen.nodes = workload.Nodes{"old": {Version: "v1.30.1"}}
	migrating := cluster("---", 1, "1.34.0")
	migrating.seen.other = cluster("h--", 1, "1.33.2").seen.set

	for want, r := range map[string]*input{
		"v1.33.1 would be a downgrade: set v1.33.2": cluster("h--", 1, "1.33.1"),
		"v1.33.2 would be a downgrade: set v1.34.0": cluster("Nhh", 3, "1.33.2"),
		"go to v1.34 first":                         cluster("h--", 1, "1.35.0"),
		"the node old runs v1.30.1":                 lagging,
		"cannot change during a migration":          migrating,
	} {
		assert.ErrorContains(t, r.refusal(), want)
	}
	assert.NoError(t, cluster("dhh", 3, "1.33.2").refusal(), "a version that never came up can be taken back")
	assert.NoError(t, cluster("Nhh", 3, "1.34.1").refusal())
}

func TestARollEndsBeforeTheNextMinorBegins(t *testing.T) {
	assert.Equal(t, "v1.34.0", cluster("Nhh", 3, "1.35.1").nextVersion().String())
	assert.Equal(t, "v1.34.2", cluster("Nhh", 3, "1.34.2").nextVersion().String())
}

func TestTheOldImageRollsBackUntilTheLegacyMastersAreDeleted(t *testing.T) {
	var reversible []stage
	for _, row := range table {
		if slices.Contains(row.Next, RollingBack) {
			r := cluster("---", 1, "1.33.2")
			r.record.Migration = &state.EtcdMigration{From: model.Ubuntu, To: model.Flatcar}
			next, err := row.Run(t.Context(), &common{in: r})
			require.NoError(t, err)
			assert.Equal(t, RollingBack, next)
			reversible = append(reversible, row.State)
		}
	}
	assert.ElementsMatch(t, []stage{
		DeallocateLegacyInstance, BlockAPICalls, DeploymentUninitialized, DeploymentInitialized, ProvisioningSuccessful,
		ClusterUpgradeRequirementCheck, WaitForRestore, WaitForMastersToBecomeReady, ManualInterventionRequired,
	}, reversible)
}

func TestNamingAnotherSnapshotUndoesARestore(t *testing.T) {
	restore := state.EtcdMigration{Restore: true, From: model.Ubuntu, To: model.Ubuntu, Source: "/snapshots/bad"}
	for name, undone := range map[string]bool{"bad": false, "": false, "good": true} {
		assert.Equal(t, undone, (&input{spec: model.Masters{RestoreFrom: name}, record: &state.Masters{Migration: &restore}}).wantsRollback(), name)
	}
}

func TestAMasterWithAnotherKubeletThanWasMeantIsNotHealthy(t *testing.T) {
	m := cluster("N", 1, "1.34.0").seen.masters[0]
	require.True(t, healthy(m))
	m.node.Version = "v1.33.2"
	assert.ErrorContains(t, awaitHealthy(m), "runs v1.33.2, not v1.34.0")
}
