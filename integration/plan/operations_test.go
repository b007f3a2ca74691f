package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

// annotated returns the example with an annotation on its Cluster.
func annotated(cluster, annotation string) string {
	return strings.Replace(cluster, "spec:\n", "  annotations: {azure-operator.dev/"+annotation+"}\nspec:\n", 1)
}

// onMasters returns the example with another annotation on its AzureMachine.
func onMasters(cluster, annotation string) string {
	const replicas = "    azure-operator.dev/replicas:"
	return strings.Replace(cluster, replicas, "    azure-operator.dev/"+annotation+"\n"+replicas, 1)
}

// sound plans manifests that must neither wait nor fail.
func (p *planner) sound(manifests string) plan {
	p.T.Helper()
	planned := p.plan(manifests)
	assert.Empty(p.T, slices.Concat(planned.Waits, planned.Problems), planned.text)
	return planned
}

func (p plan) machines() (all []string) {
	for _, m := range p.Machines {
		all = append(all, m.Action+" "+m.Name)
	}
	return all
}

func (p plan) outages() (all []string) {
	for _, o := range p.Outages {
		all = append(all, o.When)
	}
	return all
}

func TestAPlanShowsBackupsRestoresRotationsAndHibernation(t *testing.T) {
	scenario.Long(t)
	l := &life{planner: newPlanner(t), cluster: example(t, "cluster.yaml")}
	l.apply()

	inPlace := l.sound(onMasters(withMasters(l.cluster, "vmSize: Standard_D8s_v5"), `max-surge: "0"`))
	assert.Equal(t, []string{"while its only master is replaced"}, inPlace.outages())
	surge := l.sound(withMasters(l.cluster, "vmSize: Standard_D8s_v5"))
	assert.Empty(t, surge.Outages)
	require.Equal(t, []string{"replace demo-master-0"}, surge.machines())
	assert.Equal(t, "demo-master-1", surge.Machines[0].Successor)
	assert.Equal(t, 8, surge.Quotas[0].Needed)

	schedule := l.sound(annotated(l.cluster, "backup-schedule: 30 2 * * *"))
	require.Equal(t, []string{"BackupScheduled"}, reasons(schedule.Notes))
	assert.Contains(t, schedule.Notes[0].Message, "T02:30:00Z")

	const backup = "{apiVersion: azure-operator.dev/v1alpha1, kind: EtcdBackup, metadata: {name: good}, spec: {clusterName: demo}}"
	taken := l.sound(backup)
	require.Len(t, taken.Resources, 1)
	assert.Contains(t, taken.Resources[0].ID, "/snapshots/")

	rotateAfter := func(d time.Duration) plan {
		return l.sound(annotated(l.cluster, "rotate-after: '"+time.Now().Add(d).UTC().Format(time.RFC3339)+"'"))
	}
	assert.Equal(t, []string{"RotatingAuthorities"}, reasons(rotateAfter(time.Hour).Notes))
	rotation := rotateAfter(0)
	assert.Contains(t, reasons(rotation.Notes), "RotatingAuthorities")
	assert.Len(t, rotation.Machines, 3)
	assert.Empty(t, rotation.Outages)

	l.Run("backup", "demo", "--name", "good")
	restore := l.sound(onMasters(l.cluster, "restore-from: good"))
	assert.Contains(t, reasons(restore.Notes), "Gate")
	assert.Equal(t, []string{"while etcd's data moves to new masters"}, restore.outages())

	stop := l.sound(annotated(l.cluster, `hibernate: "true"`))
	assert.ElementsMatch(t, []string{"delete demo-workers000000", "delete demo-workers000001"}, stop.machines())
	assert.Equal(t, []string{"until the cluster is started again"}, stop.outages())

	l.planner.apply(annotated(l.cluster, `hibernate: "true"`))
	l.AwaitCondition(l.Example("demo").Cluster, "Hibernated", "Hibernated")
	start := l.sound(l.cluster)
	assert.Len(t, start.Machines, 2)
	assert.Empty(t, start.Outages)
}
