package bootstrap_test

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	token   = "abcdef.0123456789abcdef"
	kubectl = "PATH=$PATH:/opt/bin KUBECONFIG=/etc/kubernetes/admin.conf kubectl "
	joined  = "bootstrap has ended"
)

// cluster boots what the renderer makes on simulated Azure.
type cluster struct {
	*azure
	template bootstrap.Master
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{azure: newAzure(t)}
	keys := secret.NewCertificatesForInitialControlPlane(nil)
	require.NoError(t, keys.Generate())
	pair := func(purpose secret.Purpose) certs.KeyPair { return *keys.GetByPurpose(purpose).KeyPair }
	c.template = bootstrap.Master{
		Version: "v1.34.3",
		Cluster: bootstrap.Cluster{
			Name: "demo", Host: c.host, Port: 6443,
			Pods: model.MustParseRanges("192.168.0.0/16"), Services: model.MustParseRanges("172.20.0.0/16"),
		},
		Authorities: bootstrap.Authorities{
			Cluster: pair(secret.ClusterCA), Etcd: pair(secret.EtcdCA), FrontProxy: pair(secret.FrontProxyCA), ServiceAccount: pair(secret.ServiceAccount),
		},
		Spec: bootstrapv1.KubeadmConfigSpec{
			Files:               []bootstrapv1.File{{Path: "/etc/cni/net.d/10-test.conflist", Content: "{}"}},
			PostKubeadmCommands: []string{"echo " + joined},
		},
	}
	return c
}

func address(n byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, n}) }

// master equips a VM, and describes it as a master on the image.
func (c *cluster) master(name string, n byte, image, snapshot string) bootstrap.Master {
	c.Helper()
	c.equip(name, address(n), snapshot)
	m := c.template
	m.Name, m.Address, m.Ignition, m.Sysext = name, address(n), image != ubuntu, image == bareFlatcar
	if model.IsIPv6(m.Cluster.Services[0]) {
		m.Address = ipv6Of(m.Address)
	}
	return m
}

func (c *cluster) report(name, script string) remote.Report {
	c.Helper()
	output := c.run(name, script)
	report, err := remote.Parse(output)
	require.NoError(c, err, output)
	return report
}

// awaitReport repeats a script until it succeeds with a report of that many healthy members.
func (c *cluster) awaitReport(name, script string, healthy int) remote.Report {
	c.Helper()
	for deadline := time.Now().Add(patience); ; {
		output := c.run(name, script)
		report, err := remote.Parse(output)
		if err == nil && len(healthyMembers(report)) == healthy {
			return report
		}
		require.True(c, time.Now().Before(deadline), output)
	}
}

func healthyMembers(report remote.Report) (names []string) {
	for _, member := range report.Members {
		if member.Healthy {
			names = append(names, member.Name)
		}
	}
	return names
}

func TestAClusterMovesFromUbuntuToFlatcarByASnapshot(t *testing.T) {
	scenario.Long(t)
	t.Parallel() // It mostly waits.
	c := newCluster(t)
	before := c.runOnUbuntu()
	level := c.snapshotFrozen("old-1")

	restored := c.master("new-0", 20, bareFlatcar, "Compute/snapshots/etcd")
	restored.Restore = "the first/restore"
	c.putVM("new-0", bareFlatcar, restored)
	first, second := c.master("new-1", 21, bareFlatcar, ""), c.master("new-2", 22, bareFlatcar, "")
	c.awaitConsole("new-0", joined)
	alone := c.report("new-0", remote.Inspect())
	assert.Equal(t, before.ClusterID, alone.ClusterID)
	assert.GreaterOrEqual(t, alone.RestoredRevision, level)
	assert.Greater(t, alone.Revision, alone.RestoredRevision)
	assert.Equal(t, []remote.Member{{Name: "new-0", Healthy: true}}, alone.Members)
	require.Len(t, alone.Nodes, 1, "the former masters' Nodes are gone")
	assert.Equal(t, c.call(http.MethodGet, vms+"new-0", "").Properties.VMID, alone.Nodes[0].SystemUUID)
	assert.Contains(t, c.run("new-0", kubectl+"get configmap last-words -o name"), "configmap/last-words")
	assert.NotContains(t, c.run("new-0", kubectl+"get pods -n kube-system -l tier=control-plane -o name"), "old-")

	c.putVM("new-1", bareFlatcar, first)
	c.putVM("new-2", bareFlatcar, second)
	c.equip("Worker", address(30), "")
	c.putVM("Worker", bareFlatcar, bootstrap.Worker{
		Cluster: c.template.Cluster, Version: "1.34.3", CACert: c.template.Authorities.Cluster.Cert, Token: token, Ignition: true, Sysext: true, Spec: c.template.Spec,
	})
	for _, name := range []string{"new-1", "new-2", "Worker"} {
		c.awaitConsole(name, joined)
	}
	assert.Contains(t, c.run("new-1", kubectl+"get nodes -o name"), "node/worker")

	// The same custom data on the same disk must leave the grown cluster whole.
	c.call(http.MethodDelete, vms+"new-0", "")
	c.putVM("new-0", bareFlatcar, restored)
	c.awaitConsole("new-0", joined)
	grown := c.awaitReport("new-0", remote.Inspect(), 3)
	assert.Len(t, grown.Nodes, 3)
	assert.Equal(t, alone.RestoredRevision, grown.RestoredRevision)

	c.forgetFrozen(second)
}

// runOnUbuntu starts two masters, and writes to them.
func (c *cluster) runOnUbuntu() remote.Report {
	first := c.master("old-0", 10, ubuntu, "")
	first.MayInit = true
	first.Spec.InitConfiguration.BootstrapTokens = []bootstrapv1.BootstrapToken{{Token: bootstrapv1.BootstrapTokenString{ID: token[:6], Secret: token[7:]}}}
	c.putVM("old-0", ubuntu, first)
	c.putVM("old-1", ubuntu, c.master("old-1", 11, ubuntu, ""))
	for _, name := range []string{"old-0", "old-1"} {
		c.awaitConsole(name, joined)
	}
	c.run("old-0", kubectl+`apply -f - <<END
{apiVersion: v1, kind: ConfigMap, metadata: {name: last-words}}
---
{apiVersion: v1, kind: Node, metadata: {name: old-1}, spec: {taints: []}}
END`)
	report := c.awaitReport("old-0", remote.Inspect(), 2)
	assert.Zero(c, report.RestoredRevision)
	require.Len(c, report.Nodes, 2)
	for _, node := range report.Nodes {
		assert.Equal(c, "v1.34.3", node.Version)
		assert.Equal(c, node.Name == "old-1", node.Ready, "only old-1 has lost the uninitialized taint")
	}
	return report
}

// snapshotFrozen stops the masters, takes a snapshot of one while its etcd runs, and returns its revision.
func (c *cluster) snapshotFrozen(source string) int64 {
	_, err := remote.Parse(c.run(source, remote.SyncMember()))
	require.EqualError(c, err, "this master is not frozen")
	for _, name := range []string{"old-0", "old-1", "old-1"} {
		c.report(name, remote.StopAPIServer())
	}
	_, err = remote.Parse(c.run(source, remote.Inspect()))
	require.EqualError(c, err, "the API server does not answer")
	revision := c.report(source, remote.SyncMember()).Revision
	require.Positive(c, revision)
	c.putDisk("Compute/snapshots/etcd", "Compute/disks/"+source)
	for _, name := range []string{"old-0", "old-1"} {
		c.call(http.MethodPost, vms+name+"/deallocate", "")
	}
	return revision
}

// forgetFrozen removes a master whose image would start a stopped kubelet again.
func (c *cluster) forgetFrozen(m bootstrap.Master) {
	c.report(m.Name, remote.StopAPIServer())
	assert.Contains(c, c.run(m.Name, "sleep 30; systemctl is-active kubelet"), "inactive")
	assert.ElementsMatch(c, []string{"new-0", "new-1"}, healthyMembers(c.report("new-0", remote.Inspect())))
	c.report(m.Name, remote.RestartKubelet())
	assert.Regexp(c, `\[stdout\]\n\w+\n`, c.run(m.Name, "sleep 30; crictl ps -q --name kube-apiserver"))

	_, err := remote.Parse(c.run("new-1", remote.Forget("new-1", address(21))))
	require.EqualError(c, err, "a master cannot forget itself")
	c.sim.Crash(c.id(vms + m.Name))
	c.awaitReport("new-1", remote.Forget(m.Name, m.Address), 0)
	c.report("new-1", remote.Forget(m.Name, m.Address))
	left := c.awaitReport("new-1", remote.Inspect(), 2)
	assert.Len(c, left.Members, 2)
	assert.Len(c, left.Nodes, 2)
}

func TestAFlatcarImageThatHoldsKubernetesNeedsNoSysext(t *testing.T) {
	c := newCluster(t)
	m := c.master("built", 10, flatcar, "")
	m.Version, m.MayInit = "v1.31.1", true
	c.putVM("built", flatcar, m)
	c.awaitConsole("built", joined)
	assert.Equal(t, "v1.31.1", c.awaitReport("built", remote.Inspect(), 1).Nodes[0].Version)
}

func TestTheFirstMasterStartsOverOnlyIfEtcdHadWrittenNothing(t *testing.T) {
	c := newCluster(t)
	m := c.master("first", 10, ubuntu, "")
	m.MayInit = true
	interrupted := m
	interrupted.Spec.PreKubeadmCommands = []string{
		"mkdir -p /var/lib/etcddisk/etcd/member/wal",
		"touch /var/lib/etcddisk/etcd/member/wal/0000000000000000-0000000000000000.wal",
	}
	c.putVM("first", ubuntu, interrupted)
	c.awaitConsole("first", joined)
	before := c.awaitReport("first", remote.Inspect(), 1)

	c.call(http.MethodDelete, vms+"first", "")
	c.putVM("first", ubuntu, m)
	c.awaitConsole("first", joined)
	assert.Equal(t, before.ClusterID, c.awaitReport("first", remote.Inspect(), 1).ClusterID)
}

func TestPatchingEtcdBringsBackAMasterThatAKilledRunLeftDown(t *testing.T) {
	c := newCluster(t)
	m := c.master("lone", 10, ubuntu, "")
	m.MayInit = true
	c.putVM("lone", ubuntu, m)
	c.awaitConsole("lone", joined)
	c.report("lone", remote.StopAPIServer())
	c.run("lone", "crictl stop $(crictl ps --quiet --name etcd)")

	c.awaitReport("lone", remote.PatchEtcd(6), 0)
	c.awaitReport("lone", remote.Inspect(), 1)
	assert.Contains(t, c.run("lone", "cat /etc/kubernetes/manifests/etcd.yaml"), "etcd:3.6.11-0")
}

func TestAMasterThatCannotBootSaysWhy(t *testing.T) {
	c := newCluster(t)
	empty := c.master("empty", 10, flatcar, "")
	empty.MayInit, empty.Restore = true, "restore"
	c.putVM("empty", flatcar, empty)
	c.putVM("ubuntu", ubuntu, c.master("ubuntu", 11, flatcar, ""))
	c.putVM("flatcar", flatcar, c.master("flatcar", 12, ubuntu, ""))
	c.putVM("bare", bareFlatcar, c.master("bare", 13, flatcar, ""))
	for name, want := range map[string]string{
		"empty": "has no file system with the label etcd_disk", "ubuntu": "unhandled custom data", "flatcar": "unhandled custom data", "bare": "kubeadm: command not found",
	} {
		c.awaitConsole(name, want)
		assert.NotContains(t, c.run(name, "ls /etc/kubernetes/manifests"), "etcd.yaml")
	}
}
