package masters

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// machines gives each master that has a VM its Machine, which the Cluster "uid" owns.
func machines(in *input) {
	for _, m := range in.seen.all() {
		if hasVM(*m) {
			m.node.Name = m.name()
			m.machine = &machine.Machine{Machine: &clusterv1.Machine{}, Record: state.Machine{VMID: m.vmID}}
			m.machine.Name, m.machine.Status.NodeRef.Name = m.name(), m.name()
			m.machine.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: model.KindCluster, UID: "uid"}}
		}
	}
}

func TestOnlyAUsersDeletionOfAMachineReplacesItsVM(t *testing.T) {
	for name, c := range map[string]struct {
		cluster metav1.ObjectMeta
		vmID    string
		want    bool
	}{
		"the Cluster lives":                 {metav1.ObjectMeta{UID: "uid"}, "vm0", true},
		"the Machine has yet to record it":  {metav1.ObjectMeta{UID: "uid"}, "", true},
		"the VM is already the successor":   {metav1.ObjectMeta{UID: "uid"}, "earlier", false},
		"the Cluster is being deleted":      {metav1.ObjectMeta{UID: "uid", DeletionTimestamp: new(metav1.NewTime(noon))}, "vm0", false},
		"its Cluster was lost, and is back": {metav1.ObjectMeta{UID: "later"}, "vm0", false},
	} {
		m := with(cluster("h--", 1, "1.33.2"), machines).seen.masters[0]
		m.machine.DeletionTimestamp, m.machine.Record.VMID = new(metav1.NewTime(noon)), c.vmID
		assert.Equal(t, c.want, deletedByUser(m, &clusterv1.Cluster{ObjectMeta: c.cluster}), name)
	}
}

func TestWhichMastersHaveAMachine(t *testing.T) {
	deploying := func(in *input) { in.record.Stage = string(DeploymentUninitialized) }
	migrating := func(in *input) { in.seen.other = cluster("h--", 1, "1.33.2").seen.set }
	for name, c := range map[string]struct {
		in   *input
		want []int
	}{
		"those with a VM or a disk":         {cluster("hd-", 3, "1.33.2"), []int{0, 1}},
		"and the one that is deployed next": {with(cluster("h--", 3, "1.33.2"), deploying), []int{0, 1}},
		"but not before a migration begins": {with(cluster("---", 1, "1.33.2"), deploying, migrating), nil},
	} {
		var got []int
		for _, m := range c.in.seen.where(c.in.needsMachine) {
			got = append(got, m.Index)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAMasterHasTheNamesThatItsMachineRecords(t *testing.T) {
	s := model.MasterSet{Placement: model.Placement{Cluster: "demo"}, OS: model.Ubuntu}
	recorded := &machine.Machine{Machine: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "own"}}}
	recorded.Record.Master = state.MasterMachine{OS: model.Ubuntu, Index: 1, VM: "own", NIC: "its-nic", EtcdDisk: "its-disk"}
	copied := &machine.Machine{Machine: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "copy"}}, Record: recorded.Record}
	all := []*machine.Machine{copied, recorded}

	m := masterOf(s, 1, all)
	assert.Same(t, recorded, m.machine)
	assert.Equal(t, []string{"own", "its-nic", "its-disk"}, []string{m.name(), m.NIC.Name(), m.EtcdDisk.Name()})
	assert.Equal(t, s.Master(0), masterOf(s, 0, all).Master)
}
