package bootstrap_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/azure-operator/azure-operator/internal/scenario"
	"github.com/azure-operator/azure-operator/internal/stocktest"
	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// useTemplate gives the masters the kubeadm settings of one of upstream's templates, filled in for a version, and returns its worker.
func (c *cluster) useTemplate(name, version string) bootstrap.Worker {
	variables := stocktest.Variables("subscription", "tenant", "client")
	variables["KUBERNETES_VERSION"], variables["FLATCAR_VERSION"], variables["AZURE_SERVER_APP_ID"] = version, "latest", "app"
	specs := map[string]model.Kubeadm{}
	for _, obj := range stocktest.Generate(c.T, stocktest.Templates(c.T, "cluster-template-"+name+".yaml")[0], "default", variables) {
		path, wanted := map[string]string{
			model.KindControlPlane: "spec.kubeadmConfigSpec", model.KindKubeadmConfigTemplate: "spec.template.spec",
		}[obj.GetKind()]
		if !wanted {
			continue
		}
		stored, err := apis.ToStored(obj)
		require.NoError(c, err)
		fields, _, _ := unstructured.NestedMap(stored.Object, strings.Split(path, ".")...)
		var spec bootstrapv1.KubeadmConfigSpec
		require.NoError(c, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec))
		spec.PostKubeadmCommands = append(spec.PostKubeadmCommands, "echo "+joined)
		specs[obj.GetKind()], err = model.ResolveKubeadm(spec, model.CloudSecret(obj.GetName()), func(string) (*corev1.Secret, error) { return nil, nil })
		require.NoError(c, err)
	}
	master, worker := specs[model.KindControlPlane], specs[model.KindKubeadmConfigTemplate]
	c.template.Version, c.template.Spec, c.template.CloudFiles = version, master.Spec, master.CloudFiles
	c.template.Spec.InitConfiguration.BootstrapTokens = []bootstrapv1.BootstrapToken{{Token: bootstrapv1.BootstrapTokenString{ID: token[:6], Secret: token[7:]}}}
	return bootstrap.Worker{
		Cluster: c.template.Cluster, Version: version, CACert: c.template.Authorities.Cluster.Cert, Token: token, Spec: worker.Spec, CloudFiles: worker.CloudFiles,
	}
}

// recreate gives a lone master a new VM around its disk.
func (c *cluster) recreate(m bootstrap.Master, image, size string, luns ...int) remote.Report {
	c.Helper()
	c.call(http.MethodDelete, vms+m.Name, "")
	m.MayInit, m.NVMe = false, size == nvmeSize
	c.putSizedVM(m.Name, image, size, m, luns...)
	c.awaitConsole(m.Name, joined)
	return c.awaitReport(m.Name, remote.Inspect(), 1)
}

func TestUpstreamsTemplatesForFlatcarBootAndKeepTheirData(t *testing.T) {
	scenario.Long(t)
	t.Parallel() // It mostly waits.
	for _, tc := range []struct{ template, image, version, upgraded, size string }{
		{"flatcar", flatcar, "v1.31.1", "v1.31.1", scsiSize},
		// The template goes on naming the extension of the old version.
		{"flatcar-sysext", bareFlatcar, "v1.34.3", "v1.35.1", nvmeSize},
	} {
		t.Run(tc.template, func(t *testing.T) {
			c := newCluster(t)
			worker := c.useTemplate(tc.template, tc.version)
			worker.Ignition, worker.Sysext = true, tc.image == bareFlatcar
			worker.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs = []bootstrapv1.Arg{{Name: "node-labels", Value: new("vm=@@HOSTNAME@@")}}
			first := c.master("first", 10, tc.image, "")
			first.MayInit = true
			c.putVM("first", tc.image, first)
			c.equip("Worker", address(30), "")
			c.putVM("Worker", tc.image, worker)
			c.awaitConsole("Worker", joined)
			assert.Contains(t, c.run("first", kubectl+"get nodes -l vm=Worker -o name"), "node/worker", "the template's sed edits what kubeadm reads")
			before := c.awaitReport("first", remote.Inspect(), 1)

			first.Version = tc.upgraded
			assert.Equal(t, before.ClusterID, c.recreate(first, tc.image, tc.size).ClusterID)
			assert.Contains(t, c.run("first", "PATH=$PATH:/opt/bin kubeadm version"), tc.upgraded)

			c.call(http.MethodPost, vms+"first/deallocate", "")
			c.putDisk("Compute/snapshots/etcd", "Compute/disks/first")
			restored, second := c.master("restored", 20, tc.image, "Compute/snapshots/etcd"), c.master("second", 21, tc.image, "")
			restored.Restore = "restore"
			for _, m := range []bootstrap.Master{restored, second} {
				m.Version, m.NVMe = tc.upgraded, tc.size == nvmeSize
				c.putSizedVM(m.Name, tc.image, tc.size, m)
				c.awaitConsole(m.Name, joined)
			}
			assert.Equal(t, before.ClusterID, c.awaitReport("second", remote.Inspect(), 2).ClusterID)
		})
	}
}

func TestAnUbuntuMasterMovesBetweenControllersAroundItsDisk(t *testing.T) {
	c := newCluster(t)
	c.useTemplate("aad", "v1.34.3")
	id, err := c.sim.PublishImage(azuresim.GalleryImage{
		ResourceGroup: "images", Gallery: "own", Name: "ubuntu", Version: "1.0.0", Regions: []string{"westeurope"}, Kubernetes: "v1.34.3", NVMe: true,
	})
	require.NoError(t, err)
	image := `"id": "` + id + `"`
	const logs = "/dev/disk/azure/scsi1/lun10"
	spec := &c.template.Spec
	spec.DiskSetup.Partitions = append(spec.DiskSetup.Partitions, bootstrapv1.Partition{Device: logs, Layout: new(true)})
	spec.DiskSetup.Filesystems = append(spec.DiskSetup.Filesystems, bootstrapv1.Filesystem{Device: logs, Filesystem: "xfs"})
	spec.Mounts = append(spec.Mounts, bootstrapv1.MountPoints{logs + "-part1", "/logs"})
	spec.Files = append(spec.Files, bootstrapv1.File{Path: "/etc/audit/policy.yaml", Content: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [create]}]"})
	api := &spec.ClusterConfiguration.APIServer
	api.ExtraArgs = append(api.ExtraArgs, bootstrapv1.Arg{Name: "audit-policy-file", Value: new("/audit/policy.yaml")}, bootstrapv1.Arg{Name: "audit-log-path", Value: new("/logs/audit.log")})
	api.ExtraVolumes = []bootstrapv1.HostPathMount{{Name: "policy", HostPath: "/etc/audit", MountPath: "/audit"}, {Name: "logs", HostPath: "/logs", MountPath: "/logs"}}
	m := c.master("lone", 10, ubuntu, "")
	m.MayInit, m.NVMe = true, true
	c.putSizedVM("lone", image, nvmeSize, m, 1, 10)
	c.awaitConsole("lone", joined)
	before := c.awaitReport("lone", remote.Inspect(), 1)
	assert.Contains(t, c.sim.Console(c.id(vms+"lone")), "--oidc-issuer-url", "the real API server is not sent to Entra")
	assert.Contains(t, c.run("lone", "head -n 1 /logs/audit.log"), `"verb":"create"`)

	c.call(http.MethodPost, vms+"lone/restart", "")
	assert.Contains(t, c.run("lone", "blkid -L etcd_disk; blkid /dev/nvme0n3; mountpoint /logs"), "/dev/nvme0n2p1\n/logs is a mountpoint")

	assert.Equal(t, before.ClusterID, c.recreate(m, image, scsiSize, 1, 10).ClusterID)
	m.HoldsData = true
	assert.Equal(t, before.ClusterID, c.recreate(m, image, nvmeSize, 1, 10).ClusterID)
}

func TestFlatcarTakesAnEtcdDiskWithoutAPartition(t *testing.T) {
	c := newCluster(t)
	m := c.master("lone", 10, ubuntu, "")
	m.MayInit, m.Spec.DiskSetup.Partitions = true, []bootstrapv1.Partition{{Device: "/dev/disk/azure/scsi1/lun0", Layout: new(false)}}
	c.putVM("lone", ubuntu, m)
	c.awaitConsole("lone", joined)
	before := c.awaitReport("lone", remote.Inspect(), 1)

	m.Ignition, m.Sysext, m.Spec.DiskSetup.Partitions = true, true, nil
	assert.Equal(t, before.ClusterID, c.recreate(m, bareFlatcar, scsiSize).ClusterID)
}

func TestMastersOfAnIPv6ClusterAreRestoredJoinedAndForgotten(t *testing.T) {
	scenario.Long(t)
	t.Parallel() // It mostly waits.
	c := newCluster(t)
	c.template.Cluster.Pods, c.template.Cluster.Services = model.MustParseRanges("2001:1234:5678:9a40::/58"), model.MustParseRanges("fd00::/108")
	worker := c.useTemplate("ipv6", "v1.34.3")
	first := c.master("first", 10, ubuntu, "")
	first.MayInit = true
	c.putVM("first", ubuntu, first)
	c.equip("worker", address(30), "")
	c.putVM("worker", ubuntu, worker)
	c.awaitConsole("worker", joined)
	before := c.awaitReport("first", remote.Inspect(), 1)
	assert.Contains(t, c.run("first", kubectl+"get nodes -o 'jsonpath={.items[*].spec.podCIDR}'"), "2001:1234:5678:9a40::/64 2001:1234:5678:9a41::/64")
	assert.Contains(t, c.run("first", "curl https://127.0.0.1:2379"), "connection refused")

	c.call(http.MethodPost, vms+"first/deallocate", "")
	c.putDisk("Compute/snapshots/etcd", "Compute/disks/first")
	restored, second := c.master("restored", 20, ubuntu, "Compute/snapshots/etcd"), c.master("second", 21, ubuntu, "")
	restored.Restore = "restore"
	for _, m := range []bootstrap.Master{restored, second} {
		c.putVM(m.Name, ubuntu, m)
		c.awaitConsole(m.Name, joined)
	}
	assert.Equal(t, before.ClusterID, c.awaitReport("second", remote.Inspect(), 2).ClusterID)

	c.awaitReport("restored", remote.Forget("known-by-its-address", second.Address), 0)
	assert.Len(t, c.awaitReport("restored", remote.Inspect(), 1).Members, 1)
}

func TestNodesOfADualStackClusterGetARangeOfEachFamily(t *testing.T) {
	c := newCluster(t)
	c.template.Cluster.Pods = model.MustParseRanges("10.244.0.0/16", "2001:1234:5678:9a40::/58")
	c.template.Cluster.Services = model.MustParseRanges("10.96.0.0/16", "fd00::/108")
	c.useTemplate("dual-stack", "v1.34.3")
	m := c.master("lone", 10, ubuntu, "")
	m.MayInit, m.Spec.InitConfiguration.NodeRegistration.KubeletExtraArgs = true, []bootstrapv1.Arg{{Name: "max-pods", Value: new("60")}}
	c.putVM("lone", ubuntu, m)
	c.awaitConsole("lone", joined)
	c.awaitReport("lone", remote.Inspect(), 1)
	assert.Contains(t, c.run("lone", kubectl+"get node lone -o 'jsonpath={.spec.podCIDRs[*]} {.status.addresses[*].address} {.status.capacity.pods}'"),
		"10.244.0.0/24 2001:1234:5678:9a40::/64 10.0.0.10 2001:db8::10 lone 60")
}
