package masters

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/azure"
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

func TestAMasterHasUpstreamsNamesWhileItsVMOrItsDiskDoes(t *testing.T) {
	s := model.MasterSet{Placement: model.Placement{SubscriptionID: "s", ResourceGroup: "g", Cluster: "demo"}, OS: model.Ubuntu}
	tags := map[string]string{model.MasterTag: "demo-master-1", model.VMTag: "cp-x7"}
	disk := azure.Resource{ID: s.Placement.ID(model.Disks, "cp-x7_etcd"), Tags: tags}
	vm := azure.Resource{ID: s.Placement.ID(model.VirtualMachines, "cp-x7"), Tags: tags}
	object := &machine.Machine{Machine: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "cp-x7"}}}
	all := []*machine.Machine{object}

	for _, adopted := range [][]azure.Resource{{vm, disk}, {disk}} {
		m := masterOf(s, 1, all, adopted)
		assert.Same(t, object, m.machine)
		assert.Equal(t, []string{"cp-x7", "cp-x7-nic", "cp-x7_etcd"}, []string{m.name(), m.NIC.Name(), m.EtcdDisk.Name()})
		assert.Equal(t, "demo-master-1-etcd-now", m.EtcdSnapshot("now").Name(), "a snapshot counts as ours by its name")
		assert.Equal(t, s.Master(0), masterOf(s, 0, all, adopted).Master)
	}
	assert.Equal(t, s.Master(1), masterOf(s, 1, all, nil).Master, "a disk from a snapshot would not be ours under upstream's name")
}
